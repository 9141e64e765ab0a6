/* Follows a job's trouble upstream to each of its causes, depth first and one job a step. */
#include "daemon/api/routes.h"

#include "base/clock.h"
#include "daemon/api/explain.h"

enum {
	/* Of a longer answer, so many steps are shown at each end, and so many causes. */
	STEPS_AT_EACH_END = 10,
	MOST_CAUSES = 100,
};

/* What is known of a job together with all the jobs above it. */
enum {
	SEEN = 1 << 0,
	BUSY = 1 << 1,    /* one has an unfinished run */
	STOPPED = 1 << 2, /* one is held, or lacks the success of its upstream */
};

/* A job that is still to be explained. */
typedef struct {
	char *job;
	RunId run; /* 0 for its present run */
	int depth;
	GPtrArray *commands; /* what mends the step that led here, should this job be well again */
} Lead;

typedef struct {
	const Service *service;
	guint8 *marks;       /* by the index of the job */
	GArray *leads;       /* a stack */
	Lead lead;           /* the one at hand */
	GHashTable *visited; /* the names of jobs */
	json_t *steps;
	GPtrArray *commands;
} Inquiry;

static bool passes(const JobView *upstream, const JobConfig *job)
{
	if (job->run_if_upstream_failed)
		return true;
	if (job->upstream_within)
		return clock_now().wall - upstream->last_success <= job->upstream_within;
	return upstream->last_run ? record_passed(upstream->last_run)
				  : upstream->last_success != TIME_NONE;
}

/* How the upstream, which must have been marked, stands in the job's way. */
static unsigned obstruction(const Inquiry *inquiry, const JobConfig *upstream, const JobConfig *job)
{
	const JobView view = engine_job_at(inquiry->service->engine, upstream->index);

	return (inquiry->marks[upstream->index] & ~SEEN) | (passes(&view, job) ? 0 : STOPPED);
}

static void mark_ancestors(Inquiry *inquiry, const JobConfig *start)
{
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();

	g_ptr_array_add(jobs, (void *)start);
	for (size_t at = 0; at < jobs->len; at++) {
		const JobList *upstreams = &((const JobConfig *)jobs->pdata[at])->upstreams;

		for (size_t i = 0; i < upstreams->required; i++) {
			if (!inquiry->marks[upstreams->items[i]->index])
				g_ptr_array_add(jobs, (void *)upstreams->items[i]);
			inquiry->marks[upstreams->items[i]->index] = SEEN;
		}
	}
	g_ptr_array_sort(jobs, job_compare_depths);
	FOR_EACH(const JobConfig, job, jobs) {
		const JobView view = engine_job_at(inquiry->service->engine, job->index);
		unsigned marks = SEEN | (view.unfinished[0] ? BUSY : 0) | (view.hold ? STOPPED : 0);

		for (size_t i = 0; i < job->upstreams.required; i++)
			marks |= obstruction(inquiry, job->upstreams.items[i], job);
		inquiry->marks[job->index] = marks;
	}
}

/* A job whose run has the slot or the target that this run waits for, or NULL. */
static const char *find_occupant(const Engine *engine, const JobConfig *job, const RunRecord *run)
{
	if (!job || !run || run->state != RUN_WAITING ||
	    (run->reason != REASON_POOL && run->reason != REASON_CONNECTOR))
		return NULL;
	for (size_t i = 0; i < engine_job_count(engine); i++) {
		const JobView other = engine_job_at(engine, i);

		if (other.config && other.config != job &&
		    (other.abandoned || run_is_executing(other.unfinished[0])) &&
		    (run->reason == REASON_POOL ? other.config->pool == job->pool
						: job_target_equal(other.config, job)))
			return other.name;
	}
	return NULL;
}

static void add_lead(Inquiry *inquiry, const char *job, RunId run, GPtrArray *commands)
{
	const Lead lead = { g_strdup(job), run, inquiry->lead.depth + 1,
			    g_ptr_array_ref(commands) };

	g_array_append_val(inquiry->leads, lead);
}

/* Returns how many there are. The first one written ends on top of the stack. */
static size_t add_upstream_leads(Inquiry *inquiry, const JobConfig *job, GPtrArray *commands)
{
	const size_t before = inquiry->leads->len;

	for (size_t i = job && inquiry->marks[job->index] ? job->upstreams.required : 0; i > 0; i--)
		if (obstruction(inquiry, job->upstreams.items[i - 1], job))
			add_lead(inquiry, job->upstreams.items[i - 1]->name, 0, commands);
	return inquiry->leads->len - before;
}

static void add_step(Inquiry *inquiry, const char *text, const RunRecord *run, const char *cause,
		     const GPtrArray *commands)
{
	json_array_append_new(inquiry->steps,
			      json_pack("{ss si ss? so so}", "job", inquiry->lead.job, "depth",
					inquiry->lead.depth, "cause", cause, "text",
					json_text(text), "run", run_json(run)));
	for (size_t i = 0; i < commands->len && inquiry->commands->len < MOST_CAUSES; i++)
		if (!g_ptr_array_find_with_equal_func(inquiry->commands, commands->pdata[i],
						      g_str_equal, NULL))
			g_ptr_array_add(inquiry->commands, g_strdup(commands->pdata[i]));
}

/* What is the matter with a job that names no other, or NULL. */
static const char *own_cause(const JobView *job, const RunRecord *run, bool has_leads)
{
	if (!run)
		return has_leads ? NULL : "never_ran";
	if (record_passed(run))
		return job->stale && !has_leads ? "stale" : NULL;
	return run->reason ? reason_words[run->reason] : run_state_words[run->state];
}

static void explain_job(Inquiry *inquiry, const JobView *job, const RunRecord *run)
{
	const bool is_upstream = inquiry->lead.depth > 0;
	const bool is_coming = is_upstream && !job->unfinished[0] && job->config &&
			       (inquiry->marks[job->config->index] & BUSY);
	g_autoptr(GString) text = g_string_new(job->name);
	g_autoptr(GPtrArray) remedies = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) resume = g_ptr_array_new_with_free_func(g_free);

	if (is_coming) {
		run = NULL;
		g_string_append(text, " is still to come.");
	} else {
		explain_run(text, run);
	}
	if (job->abandoned)
		g_string_append(text,
				" What it started may still be running, and keeps its slots.");
	explain_remedies(remedies, job, run, is_upstream && !job->hold);
	explain_resume(resume, job);

	const bool has_leads =
		!run_is_executing(run) && add_upstream_leads(inquiry, job->config, remedies) > 0;
	const char *blocker = run ? run->blocker : NULL;

	if (!blocker && json_array_size(inquiry->steps) < MOST_CAUSES)
		blocker = find_occupant(inquiry->service->engine, job->config, run);
	if (blocker)
		add_lead(inquiry, blocker, run ? run->blocker_run : 0, remedies);

	const char *cause = blocker ? NULL : own_cause(job, run, has_leads);

	explain_standing(text, job, run);
	if (job->config && !job->unfinished[0] && !blocker && !is_coming)
		explain_outlook(text, job);
	if (has_leads && !blocker && !is_coming)
		g_string_append(text, " Its next run depends on the jobs above it.");
	add_step(inquiry, text->str, run, job->hold ? reason_words[REASON_HELD] : cause,
		 cause || !(blocker || has_leads) ? remedies : resume);
}

static void explain_present(Inquiry *inquiry, const JobView *job)
{
	explain_job(inquiry, job, job->unfinished[0] ? job->unfinished[0] : job->last_run);
}

/* A RunVisitor. */
static void explain_past(const RunRecord *run, void *data)
{
	Inquiry *inquiry = data;
	g_autoptr(GString) text = g_string_new(inquiry->lead.job);
	JobView job;
	const bool exists =
		engine_find_job(inquiry->service->engine, inquiry->lead.job, &job, NULL);

	if (exists && job.last_success <= run->ended_at) {
		explain_job(inquiry, &job, run);
	} else if (exists && (job.hold || (job.last_run && !record_passed(job.last_run)))) {
		explain_present(inquiry, &job);
	} else {
		explain_run(text, run);
		if (exists)
			g_string_append_printf(text, " It has succeeded since, at %s.",
					       time_text_rounded(job.last_success).s);
		add_step(inquiry, text->str, run, NULL, inquiry->lead.commands);
	}
}

static void follow_lead(Inquiry *inquiry)
{
	const Service *service = inquiry->service;
	const Lead *lead = &inquiry->lead;
	JobView job;

	if (!g_hash_table_add(inquiry->visited, g_strdup(lead->job)))
		return;
	/* That run may have been pruned, and then the job's present must do. */
	if (lead->run && history_run(service->host.store, lead->run, explain_past, inquiry, NULL))
		return;
	if (engine_find_job(service->engine, lead->job, &job, NULL))
		explain_present(inquiry, &job);
}

static void investigate(Inquiry *inquiry, const JobView *job)
{
	GArray *leads = inquiry->leads;

	if (job->config)
		mark_ancestors(inquiry, job->config);
	inquiry->lead.depth = -1;
	add_lead(inquiry, job->name, 0, inquiry->commands);
	while (leads->len > 0) {
		inquiry->lead = g_array_index(leads, Lead, leads->len - 1);
		g_array_set_size(leads, leads->len - 1);
		follow_lead(inquiry);
		g_free(inquiry->lead.job);
		g_ptr_array_unref(inquiry->lead.commands);
	}
}

/* Returns how many were left out. */
static int add_steps(ApiCall *call, const json_t *steps)
{
	int causes = 0, omitted = 0;

	JSON_FOR_EACH(step, steps) {
		if ((json_get_text(step, "cause") && causes++ < MOST_CAUSES) ||
		    step_index < STEPS_AT_EACH_END ||
		    step_index + STEPS_AT_EACH_END >= json_array_size(steps))
			call_add(call, json_incref(step));
		else
			omitted++;
	}
	return omitted;
}

bool get_why(ApiCall *call, GError **error)
{
	const Engine *engine = call->service->engine;
	g_autofree guint8 *marks = g_new0(guint8, engine_job_count(engine));
	g_autoptr(GArray) leads = g_array_new(false, false, sizeof(Lead));
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(json_t) steps = json_array();
	g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
	JobView job;

	engine_update_forecast(call->service->engine, clock_now());
	if (!engine_find_job(engine, call->subject, &job, error))
		return false;
	investigate(&(Inquiry){ call->service, marks, leads, .visited = visited, .steps = steps,
				.commands = commands },
		    &job);
	return call_write_list(call,
			       json_pack("{ss so? ss si so}", "job", job.name, "deadline",
					 deadline_in_full(&job, engine), "state",
					 job_state_word(&job), "omitted", add_steps(call, steps),
					 "commands", json_texts(commands->pdata, commands->len)),
			       "steps");
}
