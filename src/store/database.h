/* What the store's files share: one SQLite connection, its prepared statements, and its errors. */
#pragma once

#include "store/store.h"

#include <sqlite3.h>
#include <sys/types.h>

#define SCHEMA_VERSION INT64_C(2)
#define LOCK_FILE "daemon.lock"
#define DEADLINE_TIMING "deadline"

struct Store {
	sqlite3 *connection;
	char *path;
	ino_t journal[2];       /* its two files, as last seen */
	int lock;               /* keeps a second daemon out; -1 without one */
	char *fingerprint;      /* NULL without a lock */
	bool changed;           /* by a save, since it was opened */
	GHashTable *statements; /* by the address of their SQL */
};

/* A statement's parameter. */
typedef struct {
	int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB; 0 past the last one */
	int64_t number;
	const void *data;
} SqlValue;

#define NUMBER(value) ((SqlValue){ .type = SQLITE_INTEGER, .number = (value) })
#define NUMBER_IF(known, value) ((known) ? NUMBER(value) : TEXT(NULL))
#define TEXT(value) ((SqlValue){ .type = SQLITE_TEXT, .data = (value) })
#define BLOB(value, size) ((SqlValue){ .type = SQLITE_BLOB, .number = (size), .data = (value) })
#define VALUES(...) ((const SqlValue[]){ __VA_ARGS__, { 0 } })

/* It may run any statement but the one that calls it. */
typedef bool (*RowReader)(sqlite3_stmt *row, void *data, GError **error);

/* In each of these `sql` is a constant, prepared once, and `values` may be NULL. */
bool database_select(Store *store, const char *sql, const SqlValue *values, RowReader read,
		     void *data, GError **error);
bool database_run(Store *store, const char *sql, const SqlValue *values, GError **error);

/* The first row's columns; NULL reads as 0. Without a row, `numbers` is left alone. */
bool database_numbers(Store *store, const char *sql, const SqlValue *values, int64_t *numbers,
		      GError **error);

/* Several statements, run once. */
bool database_script(Store *store, const char *sql, GError **error);

/* Both return false: for the connection's latest error, and for contents that make no sense. */
bool database_fail(Store *store, GError **error);
bool database_fail_damaged(Store *store, const char *cause, GError **error);

/* Before it is opened: fails where the files show that a state was there, and is not whole. */
bool files_check_unopened(Store *store, GError **error);

/* Once it is open: leaves the mark by which its loss will be known. */
bool files_mark_used(Store *store, GError **error);

/* Borrowed until the next row. */
char *column_text(sqlite3_stmt *row, int column);

/* Fails on a file of another program or a newer version. An empty one has version 0. */
bool schema_version(Store *store, int64_t *version, GError **error);
bool schema_upgrade(Store *store, int64_t version, GError **error);

void fingerprint_take(Store *store);
bool fingerprint_differs(Store *store, bool *differs, GError **error);
bool fingerprint_save(Store *store, GError **error);
void fingerprint_renew(Store *store);

#define RUN_COLUMNS                                                                                \
	"id, job, state, reason, message, cause, attempt, due_at, started_at, ended_at, blocker, " \
	"blocker_run, requested_by, external_id, url, changed, loaded_bytes"

enum {
	RUN_COLUMN_COUNT = 17,
};

/* From a row that begins with RUN_COLUMNS. The strings are borrowed until the next row. */
bool run_from_row(Store *store, sqlite3_stmt *row, RunRecord *record, GError **error);
