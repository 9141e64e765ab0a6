/* The history of who asked for what. */
#include "store/history.h"

#include "store/database.h"

typedef struct {
	Store *store;
	UserActionVisitor visit;
	void *data;
} Visit;

bool history_add_action(Store *store, const UserAction *action, GError **error)
{
	bool ok = store_begin(store, error) &&
		  database_run(store,
			       "INSERT INTO actions (at, user, verb, detail) VALUES (?, ?, ?, ?)",
			       VALUES(NUMBER(action->at), TEXT(action->by), TEXT(action->verb),
				      TEXT(action->detail)),
			       error);
	const int64_t id = sqlite3_last_insert_rowid(store->connection);

	for (const char *const *job = action->jobs; ok && *job; job++)
		ok = database_run(store, "INSERT OR IGNORE INTO action_jobs VALUES (?, ?)",
				  VALUES(NUMBER(id), TEXT(*job)), error);
	return database_finish(store, ok, error);
}

static bool collect_job(sqlite3_stmt *row, void *jobs, G_GNUC_UNUSED GError **error)
{
	g_ptr_array_add(jobs, g_strdup(column_text(row, 0)));
	return true;
}

static bool visit_row(sqlite3_stmt *row, void *data, GError **error)
{
	const Visit *visit = data;
	g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);
	UserAction action = { .id = sqlite3_column_int64(row, 0),
			      .at = sqlite3_column_int64(row, 1),
			      .by = column_text(row, 2),
			      .verb = column_text(row, 3),
			      .detail = column_text(row, 4) };

	if (!database_select(visit->store, "SELECT job FROM action_jobs WHERE action = ?",
			     VALUES(NUMBER(action.id)), collect_job, jobs, error))
		return false;
	g_ptr_array_add(jobs, NULL);
	action.jobs = (const char *const *)jobs->pdata;
	visit->visit(&action, visit->data);
	return true;
}

bool history_actions(Store *store, const HistoryFilter *filter, UserActionVisitor visit, void *data,
		     GError **error)
{
	static const char of_all[] =
		"SELECT id, at, user, verb, detail FROM actions NOT INDEXED"
		" WHERE id < ?2 AND at >= ?3 AND at < ?4 ORDER BY id DESC LIMIT ?5";
	static const char of_job[] = "SELECT id, at, user, verb, detail FROM action_jobs CROSS "
				     "JOIN actions ON id = action"
				     " WHERE job = ?1 AND action < ?2 AND at >= ?3 AND at < ?4"
				     " ORDER BY action DESC LIMIT ?5";

	return database_select(store, filter->job ? of_job : of_all,
			       VALUES(TEXT(filter->job), NUMBER(filter->before),
				      NUMBER(filter->since), NUMBER(filter->until),
				      NUMBER(filter->limit)),
			       visit_row, &(Visit){ store, visit, data }, error);
}
