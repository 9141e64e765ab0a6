/* An account's groups and connectors, and the names that people give them. */
#pragma once

#include "ctl/fivetran/caller.h"

#define FREQUENCY_DAILY 1440 /* minutes */

typedef struct {
	Caller *caller;
	json_t *connections;
	json_t *by_name; /* each under its id, and under "group/schema" by both names of its group
			  */
	bool paged;      /* so one may have slipped between two pages */
	int hints_given;
} Inventory;

/* Reads every connector of the account. */
Inventory *inventory_read(Caller *caller, GError **error);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* By id or "group/schema". Borrowed; NULL with ERROR_NOT_FOUND and the nearest name. */
json_t *inventory_find(Inventory *inventory, const char *name, GError **error);

bool groups_read(Caller *caller, GError **error);

/* The id of the group with this id or name; NULL with ERROR_NOT_FOUND and the nearest name. */
const char *group_resolve(Caller *caller, const char *name, GError **error);

/* Its name if the groups have been read, else its id. */
const char *group_name_of(const Caller *caller, const json_t *connection);

/* "group/schema". */
char *connection_name(const Caller *caller, const json_t *connection);

/* The id for "group/schema". An id is taken as it is, without a request. */
char *connection_resolve(Caller *caller, const char *name, GError **error);

json_t *connection_read(Caller *caller, const char *id, GError **error);

/* A member of its `status`, or an empty string. */
const char *connection_status(const json_t *connection, const char *key);

/* Fivetran's own schedule for it, from either of the two forms. The strings may be NULL. */
typedef struct {
	const char *cron;
	int64_t minutes;  /* between syncs; 0 if it does not say */
	const char *time; /* "HH:00", of a daily one */
	char days[32];    /* as "mon,tue"; empty for every day */
} OwnSchedule;

OwnSchedule connection_schedule(const json_t *connection);

/* The same in words, or "manual". */
char *connection_schedule_text(const json_t *connection);
