/* What the engine saves, and gets back after a restart. */
#include "store/database.h"

#include "base/text.h"

typedef struct {
	Store *store;
	Engine *engine;
} Restoration;

static bool save_record(Store *store, const RunRecord *run, const char *progress, GError **error)
{
	return database_run(
		store,
		"REPLACE INTO runs (" RUN_COLUMNS ", progress)"
		" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		VALUES(NUMBER(run->id), TEXT(run->job), TEXT(run_state_words[run->state]),
		       TEXT(reason_words[run->reason]), TEXT(run->message),
		       TEXT(cause_words[run->cause]), NUMBER(run->attempt), NUMBER(run->due_at),
		       NUMBER(run->started_at), NUMBER(run->ended_at), TEXT(run->blocker),
		       NUMBER(run->blocker_run), TEXT(run->requested_by), TEXT(run->external_id),
		       TEXT(run->url), NUMBER_IF(run->changed, run->changed == CHANGED_YES),
		       NUMBER_IF(run->measured, run->loaded_bytes), TEXT(progress)),
		error);
}

static bool save_hour(Store *store, const RunRecord *run, GError **error)
{
	return database_run(store,
			    "INSERT INTO hours VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE"
			    " SET first_run = min(first_run, ?2), last_run = max(last_run, ?2)"
			    " WHERE ?2 NOT BETWEEN first_run AND last_run",
			    VALUES(NUMBER(run->due_at / HOUR), NUMBER(run->id)), error);
}

static bool save_requests(Store *store, const SavedRun *run, GError **error)
{
	const RunId id = run->record->id;

	for (size_t i = 0; i < run->request_count; i++)
		if (!database_run(store, "INSERT OR IGNORE INTO request_runs VALUES (?, ?, 0, 0)",
				  VALUES(NUMBER(id), NUMBER(run->requests[i])), error))
			return false;
	return database_run(
		store,
		"UPDATE request_runs SET ended = ?2, revision = 1 +"
		" (SELECT max(revision) FROM request_runs AS others"
		"  WHERE others.request = request_runs.request) WHERE run = ?1 AND NOT ended",
		VALUES(NUMBER(id), NUMBER(run_state_ended(run->record->state))), error);
}

static bool save_entry(Store *store, const StateEntry *entry, GError **error)
{
	if (!entry->value)
		return database_run(store, "DELETE FROM memos WHERE key = ?",
				    VALUES(TEXT(entry->key)), error);
	return database_run(store, "REPLACE INTO memos VALUES (?, ?, ?)",
			    VALUES(TEXT(entry->key), TEXT(entry->value), NUMBER(entry->run)),
			    error);
}

static bool save_rename(Store *store, const Rename *rename, GError **error)
{
	const SqlValue *names = VALUES(TEXT(rename->from), TEXT(rename->to));

	return database_run(store, "UPDATE runs SET job = ?2 WHERE job = ?1", names, error) &&
	       database_run(store, "UPDATE OR REPLACE timings SET job = ?2 WHERE job = ?1", names,
			    error) &&
	       database_run(store, "UPDATE OR REPLACE action_jobs SET job = ?2 WHERE job = ?1",
			    names, error);
}

static bool save_timing(Store *store, const Timing *timing, GError **error)
{
	const char *kind = timing->waited_for ? reason_words[timing->waited_for] : DEADLINE_TIMING;

	return database_run(
		store, "REPLACE INTO timings VALUES (?, ?, ?, ?)",
		VALUES(NUMBER(timing->at), TEXT(timing->job), TEXT(kind), NUMBER(timing->value)),
		error);
}

bool store_save(Store *store, const Saves *saves, GError **error)
{
	for (size_t i = 0; saves->timings && i < saves->timings->len; i++)
		if (!save_timing(store, &g_array_index(saves->timings, Timing, i), error))
			return false;
	for (size_t i = 0; saves->renames && i < saves->renames->len; i++)
		if (!save_rename(store, &g_array_index(saves->renames, Rename, i), error))
			return false;
	FOR_EACH_ELEMENT(const SavedRun, run, saves->runs)
		if (!save_record(store, run->record, run->progress, error) ||
		    !save_hour(store, run->record, error) || !save_requests(store, run, error))
			return false;
	for (size_t i = 0; i < saves->entries->len; i++)
		if (!save_entry(store, &g_array_index(saves->entries, StateEntry, i), error))
			return false;
	return fingerprint_save(store, error);
}

bool saves_are_minor(const Saves *saves)
{
	for (size_t i = 0; i < saves->entries->len; i++)
		if (!g_array_index(saves->entries, StateEntry, i).minor)
			return false;
	return saves->runs->len + saves->alerts->len == 0 &&
	       !(saves->renames && saves->renames->len);
}

bool store_save_minor(Store *store, const Saves *saves, GError **error)
{
	const bool written = database_script(store, "PRAGMA synchronous = NORMAL", error) &&
			     store_begin(store, error) && store_save(store, saves, error);
	const bool saved = store_finish(store, written, error);

	return database_script(store, "PRAGMA synchronous = FULL", saved ? error : NULL) && saved;
}

bool store_save_output(Store *store, RunId run, GBytes *output, GError **error)
{
	size_t size;
	const void *bytes = g_bytes_get_data(output, &size);

	return database_run(store, "REPLACE INTO outputs VALUES (?, ?)",
			    VALUES(NUMBER(run), BLOB(bytes, (int64_t)size)), error);
}

bool run_from_row(Store *store, sqlite3_stmt *row, RunRecord *record, GError **error)
{
	const char *reason_word = column_text(row, 3);
	const int state = text_index(column_text(row, 2), run_state_words, RUN_STATE_COUNT);
	const int reason =
		reason_word ? text_index(reason_word, reason_words, REASON_COUNT) : REASON_NONE;
	const int cause = text_index(column_text(row, 5), cause_words, CAUSE_COUNT);

	*record = (RunRecord){
		.id = sqlite3_column_int64(row, 0),
		.job = column_text(row, 1),
		.state = (RunState)state,
		.reason = (Reason)reason,
		.message = column_text(row, 4),
		.cause = (Cause)cause,
		.attempt = sqlite3_column_int(row, 6),
		.due_at = sqlite3_column_int64(row, 7),
		.started_at = sqlite3_column_int64(row, 8),
		.ended_at = sqlite3_column_int64(row, 9),
		.blocker = column_text(row, 10),
		.blocker_run = sqlite3_column_int64(row, 11),
		.requested_by = column_text(row, 12),
		.external_id = column_text(row, 13),
		.url = column_text(row, 14),
		.changed = sqlite3_column_type(row, 15) == SQLITE_NULL ? CHANGED_UNKNOWN
			   : sqlite3_column_int(row, 15)               ? CHANGED_YES
								       : CHANGED_NO,
		.measured = sqlite3_column_type(row, 16) != SQLITE_NULL,
		.loaded_bytes = sqlite3_column_int64(row, 16),
	};
	if (!record->job || state < 0 || reason < 0 || cause < 0)
		return database_fail_damaged(store, "a run's record cannot be read", error);
	return true;
}

static bool restore_entry(sqlite3_stmt *row, void *data, GError **error)
{
	const Restoration *restoration = data;
	const StateEntry entry = { .key = column_text(row, 0),
				   .value = column_text(row, 1),
				   .run = sqlite3_column_int64(row, 2) };
	g_autoptr(GError) refusal = NULL;

	if (!entry.key || !entry.value)
		return database_fail_damaged(restoration->store, "a note is empty", error);
	return engine_restore_entry(restoration->engine, &entry, &refusal) ||
	       database_fail_damaged(restoration->store, refusal->message, error);
}

static bool collect_request(sqlite3_stmt *row, void *requests, G_GNUC_UNUSED GError **error)
{
	const RequestId request = sqlite3_column_int64(row, 0);

	g_array_append_val(requests, request);
	return true;
}

static bool restore_run(sqlite3_stmt *row, void *data, GError **error)
{
	const Restoration *restoration = data;
	g_autoptr(GArray) requests = g_array_new(false, false, sizeof(RequestId));
	g_autoptr(GError) refusal = NULL;
	RunRecord record;

	if (!run_from_row(restoration->store, row, &record, error) ||
	    !database_select(restoration->store, "SELECT request FROM request_runs WHERE run = ?",
			     VALUES(NUMBER(record.id)), collect_request, requests, error))
		return false;

	const SavedRun run = { .record = &record,
			       .progress = column_text(row, RUN_COLUMN_COUNT),
			       .requests = (const void *)requests->data,
			       .request_count = requests->len };

	return engine_restore_run(restoration->engine, &run, &refusal) ||
	       database_fail_damaged(restoration->store, refusal->message, error);
}

bool store_restore(Store *store, Engine *engine, GError **error)
{
	Restoration restoration = { .store = store, .engine = engine };
	bool is_backup = false;

	/* One snapshot, since a daemon may be writing beside a store that only reads. */
	const bool restored =
		database_run(store, "BEGIN", NULL, error) &&
		fingerprint_differs(store, &is_backup, error) &&
		database_select(store, "SELECT key, value, run FROM memos", NULL, restore_entry,
				&restoration, error) &&
		database_select(
			store,
			"SELECT " RUN_COLUMNS ", progress FROM runs WHERE id IN"
			" (SELECT run FROM memos WHERE run > 0 UNION ALL SELECT id FROM runs"
			"  WHERE state IN ('waiting', 'starting', 'running', 'rescheduled'))"
			" ORDER BY id",
			NULL, restore_run, &restoration, error);

	if (is_backup)
		engine_restore_backup(engine);
	return store_finish(store, restored, error);
}
