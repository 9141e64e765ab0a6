/* The tables, as the steps that lead from an empty file to the present version. */
#include "store/database.h"

#include "base/error.h"

#include <inttypes.h>

#define APPLICATION_ID 0x53796e63 /* "Sync" */

/* Once released, a step never changes: add another. Times are as in WallTime, 0 for none. */
static const char *const migrations[SCHEMA_VERSION] = {
	"CREATE TABLE runs (id INTEGER PRIMARY KEY, job TEXT NOT NULL, state TEXT NOT NULL,"
	"  reason TEXT, message TEXT, cause TEXT NOT NULL, attempt INT, due_at INT, started_at INT,"
	"  ended_at INT, blocker TEXT, blocker_run INT, requested_by TEXT, external_id TEXT,"
	"  progress TEXT);"
	"CREATE INDEX runs_by_job ON runs (job, state);"
	"CREATE INDEX runs_by_state ON runs (state);"

	/* Turns due times into ids, so that neither `history --since` nor pruning scans runs. */
	"CREATE TABLE hours (hour INTEGER PRIMARY KEY, first_run INT, last_run INT);"

	"CREATE TABLE outputs (run INTEGER PRIMARY KEY, output BLOB);"

	/* Within a request, the run that changed last has the highest revision. */
	"CREATE TABLE request_runs (run INT, request INT, revision INT, ended INT,"
	"  PRIMARY KEY (run, request)) WITHOUT ROWID;"
	"CREATE INDEX request_runs_by_revision ON request_runs (request, revision);"
	"CREATE INDEX request_runs_unfinished ON request_runs (request) WHERE NOT ended;"

	"CREATE TABLE memos (key TEXT PRIMARY KEY, value TEXT NOT NULL, run INT) WITHOUT ROWID;"
	"CREATE INDEX memos_by_run ON memos (run) WHERE run > 0;"

	"CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, notifier TEXT, payload TEXT);"
	"CREATE INDEX outbox_by_notifier ON outbox (notifier);"

	"CREATE TABLE actions (id INTEGER PRIMARY KEY, at INT, user TEXT, verb TEXT, detail TEXT);"
	"CREATE INDEX actions_by_time ON actions (at);"
	"CREATE TABLE action_jobs (action INT, job TEXT, PRIMARY KEY (action, job)) WITHOUT ROWID;"
	"CREATE INDEX action_jobs_by_job ON action_jobs (job, action);",

	/* Format 2 */

	"ALTER TABLE runs ADD COLUMN url TEXT;"
	"ALTER TABLE runs ADD COLUMN changed INT;"
	"ALTER TABLE runs ADD COLUMN loaded_bytes INT;"

	"CREATE TABLE fingerprint (value TEXT);"
	"INSERT INTO fingerprint VALUES (NULL);"

	/* A kind is "deadline", or the reason of a wait. */
	"CREATE TABLE timings (at INT, job TEXT, kind TEXT, value INT, PRIMARY KEY (at, job, kind))"
	"  WITHOUT ROWID;"
	"CREATE INDEX timings_by_job ON timings (job);"

	/* Standing alerts become incidents. Who was told is not known, as the empty name says. */
	"INSERT INTO memos SELECT 'incident ' || subject, json_object('id', subject,"
	"  'causes', json_group_object(cause, 1), 'told', json_object('', 1)), 0 FROM ("
	"  SELECT iif(key GLOB 'alert stale *', 'job ' || substr(key, 13),"
	"    iif(key GLOB 'alert orphan *', 'orphans all', substr(key, 7))) AS subject,"
	"    value AS cause FROM memos WHERE key GLOB 'alert *'"
	"  UNION SELECT 'orphans all', substr(key, 14) FROM memos WHERE key GLOB 'alert orphan *')"
	"  GROUP BY subject;"
	"DELETE FROM memos WHERE key GLOB 'alert *';"

	/* A hold that all jobs got at one moment is the drain for this very upgrade. */
	"UPDATE memos SET value = json_remove(json_set(value, '$.all_hold',"
	"    json_extract(value, '$.hold')), '$.hold')"
	"  WHERE key GLOB 'job *' AND (SELECT count(since) = count(*) AND min(since) = max(since)"
	"    FROM (SELECT iif(json_valid(value), json_extract(value, '$.hold.since'), NULL) AS "
	"since"
	"      FROM memos WHERE key GLOB 'job *'));",
};

bool schema_version(Store *store, int64_t *version, GError **error)
{
	int64_t application = 0, tables = 0;

	if (!database_numbers(store, "SELECT count(*) FROM sqlite_schema", NULL, &tables, error) ||
	    !database_numbers(store, "PRAGMA application_id", NULL, &application, error) ||
	    !database_numbers(store, "PRAGMA user_version", NULL, version, error))
		return false;
	if (*version < 0 || (application != APPLICATION_ID && (tables > 0 || *version > 0)))
		return fail(
			error,
			"%s belongs to another program; move it away, or choose another state_dir",
			store->path);
	if (*version > SCHEMA_VERSION)
		return fail(error,
			    "%s was written by a newer Syncron (format %" PRId64
			    ", and this one reads up to %" PRId64
			    "); upgrade Syncron, or restore a backup from before the upgrade",
			    store->path, *version, SCHEMA_VERSION);
	return true;
}

bool schema_upgrade(Store *store, int64_t version, GError **error)
{
	if (version == SCHEMA_VERSION)
		return true;

	g_autofree char *stamp =
		g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %" PRId64,
				APPLICATION_ID, SCHEMA_VERSION);
	bool ok = store_begin(store, error);

	for (; ok && version < SCHEMA_VERSION; version++)
		ok = database_script(store, migrations[version], error);
	return store_finish(store, ok && database_script(store, stamp, error), error);
}
