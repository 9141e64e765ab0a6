/*
 * The connectors that `adopt` switched to manual, with the schedules to restore. They are kept in
 * a file of their own in the state folder, since the command line writes it and the daemon reads.
 */
#pragma once

#include "engine/engine.h"

/* Replaced by a rename, which the daemon watches for. */
#define ADOPTIONS_FILE "adoptions.json"

/* Passes the file's entries to engine_set_adoptions(). An absent file has none. */
bool adoptions_apply(const char *state_dir, Engine *engine, Now now, GError **error);

/*
 * The file's entries: an array of objects with the strings `account`, `id`, `group_id`, `group`
 * and `schema`, in `previous` the schedule to restore, and the flag `released`. An entry is
 * `pending` until its connector is known to be manual, and `missing` if release did not find it.
 */
json_t *adoptions_load(const char *state_dir, GError **error);

/* Creates the folder, and keeps other writers out until the descriptor is closed. -1 on failure. */
int adoptions_lock(const char *state_dir, GError **error);

/* Durably, and readable by the daemon whoever writes it. */
bool adoptions_save(const char *state_dir, json_t *entries, GError **error);
