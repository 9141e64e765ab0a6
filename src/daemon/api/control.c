/* What users ask the daemon to do. */
#include "daemon/api/routes.h"

#include "base/clock.h"
#include "base/text.h"

static const char *const *as_names(GPtrArray *names)
{
	g_ptr_array_add(names, NULL);
	return (const char *const *)names->pdata;
}

static void add_listed_jobs(const ApiCall *call, GPtrArray *names)
{
	JSON_FOR_EACH(name, json_object_get(call->parameters, "jobs"))
		g_ptr_array_add(names, (char *)json_string_value(name));
}

static bool with_chosen_jobs(ApiCall *call, ChosenHandler *handle, GError **error)
{
	const Config *config = engine_config(call->service->engine);
	const char *group = json_get_text(call->parameters, "group");
	const bool all = json_get_flag(call->parameters, "all");
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	add_listed_jobs(call, names);
	if ((names->len > 0) + (group != NULL) + all != 1)
		return fail_with(error, ERROR_USAGE,
				 "give exactly one of 'jobs', 'group' and 'all'");
	if (group)
		return group_resolve(call, group, handle, error);
	for (size_t i = 0; all && i < config->jobs->len; i++)
		g_ptr_array_add(names, (char *)((const JobConfig *)config->jobs->pdata[i])->name);

	const char *const *jobs = as_names(names);

	return guard_jobs(call, jobs, error) && handle(call, jobs, error);
}

static bool act(ApiCall *call, const char *verb, const char *const *jobs, const char *detail,
		GError **error)
{
	if (service_act(call->service, call_asker(call), verb, jobs, detail, error))
		return true;
	call->status = STATUS_UNAVAILABLE;
	return false;
}

/* As they are on disk. */
static bool add_runs(ApiCall *call, const GArray *ids, GError **error)
{
	FOR_EACH_ELEMENT(const RunId, id, ids)
		if (!history_run(call->service->host.store, *id, call_add_run, call, error))
			return false;
	return true;
}

/* Run */

static bool preview_run(ApiCall *call, const RunRequest *request, GError **error)
{
	g_autoptr(GPtrArray) jobs =
		engine_preview(call->service->engine, request, clock_now(), error);
	JobView view;

	for (size_t i = 0; jobs && i < jobs->len; i++) {
		const JobConfig *job = jobs->pdata[i];
		const bool held =
			engine_find_job(call->service->engine, job->name, &view, NULL) && view.hold;

		call_add(call, json_pack("{ss ss ss so so sb}", "name", job->name, "kind",
					 job->kind->name, "action", action_words[job->action],
					 "target", json_text(job->target), "after",
					 job_names_json(&job->upstreams, 0, job->upstreams.count),
					 "held", held));
	}
	return jobs && call_write_list(call, NULL, "jobs");
}

static char *describe_flags(const RunRequest *request)
{
	g_autofree char *flags =
		g_strconcat(request->only ? " --only" : "", request->now ? " --now" : "",
			    request->force ? " --force" : "", request->due_at ? " --due " : NULL,
			    time_text(request->due_at).s, NULL);

	return *flags ? g_strdup(flags + 1) : NULL;
}

bool post_run(ApiCall *call, GError **error)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(RunId));
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (call->subject)
		g_ptr_array_add(names, call->subject);
	add_listed_jobs(call, names);

	const RunRequest request = { .jobs = as_names(names),
				     .by = call_asker(call),
				     .only = json_get_flag(call->parameters, "only"),
				     .now = json_get_flag(call->parameters, "now"),
				     .force = json_get_flag(call->parameters, "force"),
				     .awaited = json_get_flag(call->parameters, "awaited"),
				     .due_at = call_number(call, "due", TIME_NONE) };
	const bool dry = json_get_flag(call->parameters, "dry_run");
	g_autofree char *flags = describe_flags(&request);

	if (!guard_jobs(call, request.jobs, error))
		return false;
	if (json_object_get(call->parameters, "due") && request.due_at < DAY)
		return fail_with(error, ERROR_USAGE, "'due' must be after 1970-01-01");
	if (dry)
		return preview_run(call, &request, error);

	const RequestId id =
		engine_request(call->service->engine, &request, ids, clock_now(), error);

	return id && act(call, "run", request.jobs, flags, error) && add_runs(call, ids, error) &&
	       call_write_list(call,
			       json_pack("{sI sI}", "request", (json_int_t)id, "id",
					 (json_int_t)g_array_index(ids, RunId, 0)),
			       "runs");
}

/* Mark, cancel, hold and resume */

static bool mark_jobs(ApiCall *call, const char *const *jobs, GError **error)
{
	const char *word = json_get_text(call->parameters, "state");
	const int state = text_index(word, run_state_words, RUN_STATE_COUNT);
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(RunId));

	if (state != RUN_SUCCEEDED && state != RUN_FAILED)
		return fail_with(error, ERROR_USAGE, "'state' must be succeeded or failed");

	const RequestId id = engine_mark(call->service->engine, jobs, state, call_asker(call), ids,
					 clock_now(), error);

	return id && act(call, "mark", jobs, run_state_words[state], error) &&
	       add_runs(call, ids, error) &&
	       call_write_list(call, json_pack("{sI}", "request", (json_int_t)id), "runs");
}

bool post_mark(ApiCall *call, GError **error)
{
	if (!json_array_size(json_object_get(call->parameters, "jobs")))
		return fail_with(error, ERROR_USAGE, "name at least one job");
	return with_chosen_jobs(call, mark_jobs, error);
}

/* These outlive their runs, so the runs that were cancelled are not the whole story. */
static json_t *standing_tasks(const Config *config, const char *const *names)
{
	json_t *tasks = json_array();

	for (; *names; names++) {
		const JobConfig *job = config_find_job(config, *names, NULL);

		if (job && job->kind->traits->stays_up)
			json_array_append_new(tasks, json_pack("{ss ss}", "name", job->name, "kind",
							       job->kind->name));
	}
	return json_pack("{so}", "stopping", tasks);
}

static bool cancel_jobs(ApiCall *call, const char *const *jobs, GError **error)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(RunId));

	return engine_cancel(call->service->engine, jobs, call_asker(call), ids, clock_now(),
			     error) &&
	       act(call, "cancel", jobs, NULL, error) && add_runs(call, ids, error) &&
	       call_write_list(call, standing_tasks(engine_config(call->service->engine), jobs),
			       "runs");
}

bool post_cancel(ApiCall *call, GError **error)
{
	return with_chosen_jobs(call, cancel_jobs, error);
}

static HoldScope chosen_scope(const ApiCall *call)
{
	if (json_get_flag(call->parameters, "all"))
		return HOLD_ALL;
	return json_get_text(call->parameters, "group") ? HOLD_BY_GROUP : HOLD_BY_NAME;
}

static char *describe_hold(const Hold *hold)
{
	if (hold->until == TIME_NEVER)
		return g_strdup(hold->reason);
	return g_strconcat("until ", time_text_rounded(hold->until).s, hold->reason ? ": " : NULL,
			   hold->reason, NULL);
}

static bool hold_jobs(ApiCall *call, const char *const *jobs, GError **error)
{
	Engine *engine = call->service->engine;
	const Now now = clock_now();
	const Hold hold = { .since = now.wall,
			    .until = call_number(call, "until", TIME_NEVER),
			    .reason = (char *)json_get_text(call->parameters, "reason"),
			    .by = (char *)call_asker(call),
			    .scope = chosen_scope(call) };
	g_autofree char *detail = describe_hold(&hold);
	JobView job;

	if (hold.until <= now.wall)
		return fail_with(error, ERROR_USAGE, "%s has passed, so nothing would be held",
				 time_text_rounded(hold.until).s);
	if (!engine_hold(engine, jobs, &hold, json_get_flag(call->parameters, "draining"), now,
			 error) ||
	    !act(call, "hold", jobs, detail, error))
		return false;
	for (const char *const *name = jobs; *name; name++)
		if (engine_find_job(engine, *name, &job, NULL) &&
		    run_is_executing(job.unfinished[0]))
			call_add(call, run_json(job.unfinished[0]));
	return call_write_list(
		call, json_pack("{so}", "jobs", json_texts(jobs, g_strv_length((char **)jobs))),
		"running");
}

bool post_hold(ApiCall *call, GError **error)
{
	return with_chosen_jobs(call, hold_jobs, error);
}

static json_t *names_by_hold(const Engine *engine, const char *const *jobs, bool held)
{
	json_t *names = json_array();
	JobView job;

	for (; *jobs; jobs++)
		if (engine_find_job(engine, *jobs, &job, NULL) && (job.hold != NULL) == held)
			json_array_append_new(names, json_text(job.name));
	return names;
}

static bool resume_jobs(ApiCall *call, const char *const *jobs, GError **error)
{
	Engine *engine = call->service->engine;
	g_autoptr(GPtrArray) names =
		engine_resume(engine, jobs, chosen_scope(call), clock_now(), error);

	if (!names)
		return false;

	const char *const *lifted = as_names(names);

	if (*lifted && !act(call, "resume", lifted, NULL, error))
		return false;
	return call_write(call, json_pack("{so so}", "jobs", names_by_hold(engine, lifted, false),
					  "still_held", names_by_hold(engine, jobs, true)));
}

bool post_resume(ApiCall *call, GError **error)
{
	return with_chosen_jobs(call, resume_jobs, error);
}

/* Reload */

static int count_missing(const Config *from, const Config *in)
{
	int count = 0;

	FOR_EACH(const JobConfig, job, from->jobs)
		count += !config_find_job(in, job->name, NULL);
	return count;
}

bool post_reload(ApiCall *call, GError **error)
{
	const Service *service = call->service;
	g_autoptr(Config) before = config_ref((Config *)engine_config(service->engine));

	if (!service->host.reload(service->host.data, call_asker(call), error)) {
		call->status = STATUS_BAD_CONFIGURATION;
		return false;
	}

	const Config *after = engine_config(service->engine);
	const GArray *renames = engine_renames(service->engine);

	FOR_EACH_ELEMENT(const Rename, rename, renames)
		call_add(call, json_pack("{ss ss sb}", "from", rename->from, "to", rename->to,
					 "certain", rename->certain));
	return call_write_list(call,
			       json_pack("{si si si}", "jobs", (int)after->jobs->len, "added",
					 count_missing(after, before), "removed",
					 count_missing(before, after)),
			       "renamed");
}
