/* The history of runs, and of the requests that led to them. */
#include "store/history.h"

#include "base/error.h"
#include "store/database.h"

#include <inttypes.h>

typedef struct {
	Store *store;
	RunVisitor visit;
	void *data;
	size_t count;
} RunVisit;

static bool visit_row(sqlite3_stmt *row, void *data, GError **error)
{
	RunVisit *visit = data;
	RunRecord record;

	if (!run_from_row(visit->store, row, &record, error))
		return false;
	visit->visit(&record, visit->data);
	visit->count++;
	return true;
}

static char *states_as_json(unsigned states)
{
	g_autoptr(json_t) words = json_array();

	for (size_t state = 0; state < RUN_STATE_COUNT; state++)
		if (!states || states & 1U << state)
			json_array_append_new(words, json_string(run_state_words[state]));
	return json_compact(words);
}

#define SELECT_RUNS(index, condition)                                 \
	"SELECT " RUN_COLUMNS " FROM runs " index " WHERE " condition \
	" AND id BETWEEN ?3 AND ?4 AND due_at >= ?5 AND due_at < ?6 ORDER BY id DESC LIMIT ?7"
#define IN_STATES "state IN (SELECT value FROM json_each(?2))"

/* Within a state, each index is in the order of ids, so SQLite reads only the newest of each. */
static const char *runs_query(const HistoryFilter *filter)
{
	if (filter->jobs)
		return SELECT_RUNS("INDEXED BY runs_by_job",
				   "job IN (SELECT value FROM json_each(?1)) AND " IN_STATES);
	if (filter->job)
		return SELECT_RUNS("INDEXED BY runs_by_job", "job = ?1 AND " IN_STATES);
	if (filter->states)
		return SELECT_RUNS("INDEXED BY runs_by_state", IN_STATES);
	return SELECT_RUNS("NOT INDEXED", "true");
}

bool history_runs(Store *store, const HistoryFilter *filter, RunVisitor visit, void *data,
		  GError **error)
{
	g_autofree char *states = states_as_json(filter->states);
	int64_t ids[2] = { 0 };

	return database_numbers(
		       store,
		       "SELECT min(first_run), max(last_run) FROM hours WHERE hour BETWEEN ? AND ?",
		       VALUES(NUMBER(filter->since / HOUR), NUMBER(filter->until / HOUR)), ids,
		       error) &&
	       database_select(store, runs_query(filter),
			       VALUES(TEXT(filter->jobs ? filter->jobs : filter->job), TEXT(states),
				      NUMBER(ids[0]), NUMBER(MIN(ids[1], filter->before - 1)),
				      NUMBER(filter->since), NUMBER(filter->until),
				      NUMBER(filter->limit)),
			       visit_row, &(RunVisit){ store, visit, data }, error);
}

bool history_run(Store *store, RunId id, RunVisitor visit, void *data, GError **error)
{
	RunVisit found = { store, visit, data };

	if (!database_select(store, "SELECT " RUN_COLUMNS " FROM runs WHERE id = ?",
			     VALUES(NUMBER(id)), visit_row, &found, error))
		return false;
	return found.count > 0 || fail_with(error, ERROR_NOT_FOUND, "there is no run %" PRId64, id);
}

bool history_last_started(Store *store, const char *job, RunId *id, GError **error)
{
	g_autofree char *states = states_as_json(~(1U << RUN_SKIPPED));

	*id = 0;
	return database_numbers(
		store,
		"SELECT id FROM runs INDEXED BY runs_by_job WHERE job = ?1 AND " IN_STATES
		" AND started_at > 0 ORDER BY id DESC LIMIT 1",
		VALUES(TEXT(job), TEXT(states)), id, error);
}

static bool read_output(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
	const void *bytes = sqlite3_column_blob(row, 0);

	*(GBytes **)data = g_bytes_new(bytes, (size_t)sqlite3_column_bytes(row, 0));
	return true;
}

bool history_output(Store *store, RunId run, GBytes **output, GError **error)
{
	*output = NULL;
	return database_select(store, "SELECT output FROM outputs WHERE run = ?",
			       VALUES(NUMBER(run)), read_output, output, error);
}

bool history_request(Store *store, RequestId request, RequestProgress *progress, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT max(revision) FROM request_runs WHERE request = ?1), CASE"
		" WHEN EXISTS (SELECT 1 FROM request_runs INDEXED BY request_runs_unfinished"
		"  WHERE request = ?1 AND NOT ended) THEN -1"
		" ELSE EXISTS (SELECT 1 FROM request_runs CROSS JOIN runs ON id = run"
		"  WHERE request = ?1 AND state != 'succeeded' AND reason IS NOT 'unchanged') END";
	int64_t row[2] = { 0 }; /* the cursor, and whether any went wrong: -1 until all end */

	if (!database_numbers(store, sql, VALUES(NUMBER(request)), row, error))
		return false;
	*progress = (RequestProgress){ row[0], .ended = row[1] >= 0, .succeeded = row[1] == 0 };
	return progress->cursor ||
	       fail_with(error, ERROR_NOT_FOUND, "there is no request %" PRId64, request);
}

bool history_request_runs(Store *store, RequestId request, int64_t after, RunVisitor visit,
			  void *data, GError **error)
{
	return database_select(store,
			       "SELECT " RUN_COLUMNS
			       " FROM request_runs CROSS JOIN runs ON id = run"
			       " WHERE request = ? AND revision > ? ORDER BY revision",
			       VALUES(NUMBER(request), NUMBER(after)), visit_row,
			       &(RunVisit){ store, visit, data }, error);
}
