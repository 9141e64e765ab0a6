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
