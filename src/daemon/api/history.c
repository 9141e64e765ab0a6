/* What has happened: runs, their output, and who asked for what. */
#include "daemon/api/routes.h"

#include "base/text.h"

enum {
	USUAL_LIMIT = 50,
	MAX_LIMIT = 10000,
};

/* The store is asked for one row more than fits, which tells whether there is another page. */
typedef struct {
	ApiCall *call;
	int64_t room;
	int64_t last_id;
	HistoryFilter filter; /* whose `jobs` it owns */
} Listing;

static void listing_clear(Listing *listing)
{
	g_free((char *)listing->filter.jobs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

static void listing_add(Listing *listing, int64_t id, json_t *row)
{
	if (--listing->room < 0) {
		json_decref(row);
		return;
	}
	listing->last_id = id;
	call_add(listing->call, row);
}

static bool listing_close(const Listing *listing, const char *key)
{
	json_t *next = listing->room < 0 ? json_integer(listing->last_id) : NULL;

	return call_write_list(listing->call, json_pack("{so?}", "next", next), key);
}

static void keep_run(const RunRecord *run, void *place)
{
	*(json_t **)place = run_json(run);
}

/* A removed job is known for as long as it has history. */
static bool check_job(const Service *service, const char *name, GError **error)
{
	g_autoptr(json_t) last = NULL;
	JobView view;

	return history_runs(service->host.store, &HISTORY_OF(name, 1), keep_run, &last, error) &&
	       (last || engine_find_job(service->engine, name, &view, error));
}

static bool read_states(const ApiCall *call, unsigned *states, GError **error)
{
	JSON_FOR_EACH(item, json_object_get(call->parameters, "state")) {
		const char *word = json_string_value(item);
		const int state = text_index(word, run_state_words, RUN_STATE_COUNT);
		g_autofree char *hint = text_hint(word, run_state_words, RUN_STATE_COUNT);

		if (state < 0)
			return fail_with(error, ERROR_USAGE, "there is no state '%s'%s", word,
					 hint);
		*states |= 1U << state;
	}
	return true;
}

static bool choose_jobs(const ApiCall *call, HistoryFilter *filter, GError **error)
{
	if (!job_name_is_pattern(filter->job))
		return check_job(call->service, filter->job, error);

	g_autoptr(json_t) pattern = json_pack("[s]", filter->job);
	g_autoptr(json_t) names = call_match_jobs(call, pattern, error);

	filter->jobs = names ? json_compact(names) : NULL;
	return names != NULL;
}

static bool listing_open(ApiCall *call, Listing *listing, GError **error)
{
	HistoryFilter *filter = &listing->filter;

	*listing = (Listing){ .call = call, .room = USUAL_LIMIT };
	if (!call_limit(call, MAX_LIMIT, &listing->room, error))
		return false;
	*filter = (HistoryFilter){ .job = json_get_text(call->parameters, "job"),
				   .since = call_number(call, "since", TIME_NONE),
				   .until = call_number(call, "until", TIME_NEVER),
				   .before = call_number(call, "before", INT64_MAX),
				   .limit = listing->room + 1 };
	return read_states(call, &filter->states, error) &&
	       (!filter->job || choose_jobs(call, filter, error));
}

static void list_run(const RunRecord *run, void *listing)
{
	listing_add(listing, run->id, run_json(run));
}

bool get_runs(ApiCall *call, GError **error)
{
	g_auto(Listing) listing = { 0 };

	return listing_open(call, &listing, error) &&
	       history_runs(call->service->host.store, &listing.filter, list_run, &listing,
			    error) &&
	       listing_close(&listing, "runs");
}

static void list_action(json_t *action, void *listing)
{
	listing_add(listing, json_get_integer(action, "id"), action);
}

bool get_actions(ApiCall *call, GError **error)
{
	g_auto(Listing) listing = { 0 };

	return listing_open(call, &listing, error) &&
	       history_actions(call->service->host.store, &listing.filter, list_action, &listing,
			       error) &&
	       listing_close(&listing, "actions");
}

bool get_run(ApiCall *call, GError **error)
{
	RunId id;

	return call_subject_id(call, &id, error) &&
	       history_run(call->service->host.store, id, call_add_run, call, error);
}

static bool write_output(ApiCall *call, RunId id, GError **error)
{
	Store *store = call->service->host.store;
	g_autoptr(GBytes) output = scheduler_output(call->service->scheduler, id);
	g_autoptr(json_t) run = NULL;

	if (!history_run(store, id, keep_run, &run, error) ||
	    !guard_jobs(call, (const char *[]){ json_get_text(run, "job"), NULL }, error) ||
	    (!output && !history_output(store, id, &output, error)))
		return false;

	size_t size = 0;
	const char *bytes = output ? g_bytes_get_data(output, &size) : NULL;
	g_autofree char *text = output ? g_utf8_make_valid(size ? bytes : "", (gssize)size) : NULL;

	return call_write(call, json_pack("{sO so}", "run", run, "output", json_text(text)));
}

bool get_run_output(ApiCall *call, GError **error)
{
	RunId id;

	return call_subject_id(call, &id, error) && write_output(call, id, error);
}

bool get_job_output(ApiCall *call, GError **error)
{
	RunId id;

	if (!check_job(call->service, call->subject, error) ||
	    !history_last_started(call->service->host.store, call->subject, &id, error))
		return false;
	return id ? write_output(call, id, error)
		  : fail_with(error, ERROR_NOT_FOUND, "no run of '%s' has started yet",
			      call->subject);
}
