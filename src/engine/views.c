/* What the engine shows of itself. */
#include "engine/private.h"
#include "engine/runs/adoptions.h"
#include "engine/runs/alerts.h"
#include "engine/runs/deadline_text.h"
#include "engine/runs/forecast.h"
#include "engine/runs/incidents.h"
#include "engine/runs/job.h"
#include "engine/runs/target_use.h"

#define FORECAST_LIFETIME SECOND
#define LONGEST_PATH 50

const char *const hold_scope_words[HOLD_SCOPE_COUNT] = {
	[HOLD_BY_NAME] = "job",
	[HOLD_BY_GROUP] = "group",
	[HOLD_ALL] = "all",
};

const char *const problem_kind_words[PROBLEM_KIND_COUNT] = {
	[PROBLEM_STORAGE] = "storage", [PROBLEM_ACCOUNT] = "account", [PROBLEM_STALE] = "stale",
	[PROBLEM_ORPHAN] = "orphan",   [PROBLEM_NOTIFIER] = "notify",
};

const char *const deadline_state_words[DEADLINE_STATE_COUNT] = {
	[DEADLINE_ON_TRACK] = "on_track",
	[DEADLINE_AT_RISK] = "at_risk",
	[DEADLINE_LATE] = "late",
};

const Config *engine_config(const Engine *engine)
{
	return engine->runs.config;
}

size_t engine_job_count(const Engine *engine)
{
	return engine->runs.jobs->len;
}

static void view_outlook(JobView *view, const Job *job)
{
	const Run *pending = job->slots[SLOT_PENDING];
	const bool planned = pending && pending->wait.delayed_for == REASON_PLANNED;

	view->expected_at = outlook_of(job)->next.ends_at;
	view->next_at =
		MIN(view->next_at, planned ? clock_wall(job->runs->clock, pending->wait.not_before)
					   : outlook_of(job)->start_at);
	if (!job->config->deadlines)
		return;
	view->deadline.at = deadline_owed(job).until;
	view->deadline.expected_at = deadline_expected_at(job);
	view->deadline.state = deadline_state(job);
}

static JobView view_job(const Job *job)
{
	const Target *target = job->target ? target_resolved(job->target) : NULL;
	const TargetUse *use = use_find(job->runs, target);
	const Run *pending = job->slots[SLOT_PENDING], *requested = job->slots[SLOT_REQUESTED];
	const bool request_first =
		pending && requested && requested->record.id < pending->record.id;
	const Run *const runs[] = { job->slots[SLOT_ACTIVE], request_first ? requested : pending,
				    request_first ? pending : requested };
	JobView view = {
		.name = job->name,
		.config = job->config,
		.last_run = job->last,
		.hold = job->hold,
		.abandoned = use && use->abandoned && g_str_equal(use->abandoned->job, job->name),
		.active_target = runs[0] && runs[0]->target ? runs[0]->target->key : NULL,
		.target_id = target && target->known_to_exist ? target->key : NULL,
		.group = target && target->group ? target->group->group : NULL,
		.next_at = timer_time(&job->fire),
		.last_success = job->last_success,
		.stale_at = job->stale_at,
		.stale = job->stale,
		.newly_adopted = job->unadopted && job->config && adoptions_cover(job),
		.usual_duration = duration_model_usual(&job->durations),
		.expected_at = TIME_NEVER,
		.deadline.at = TIME_NEVER,
	};

	if (job->config)
		view_outlook(&view, job);
	for (size_t i = 0, count = 0; i < G_N_ELEMENTS(runs); i++) {
		if (runs[i])
			view.unfinished[count++] = &runs[i]->record;
		if (runs[i] && runs[i]->record.reason == REASON_RETRY)
			view.retry_at = clock_wall(job->runs->clock, runs[i]->wait.not_before);
	}
	for (size_t state = 0; state < RUN_STATE_COUNT; state++)
		view.outcomes[state] = job->outcomes[state];
	return view;
}

JobView engine_job_at(const Engine *engine, size_t index)
{
	return view_job(engine->runs.jobs->pdata[index]);
}

bool engine_find_job(const Engine *engine, const char *name, JobView *view, GError **error)
{
	const Job *job = job_find(&engine->runs, name, true, error);

	if (job)
		*view = view_job(job);
	return job != NULL;
}

void engine_update_forecast(Engine *engine, Now now)
{
	const Forecast *forecast = &engine->runs.forecast;

	if (forecast->outdated || now.tick - forecast->made_at >= FORECAST_LIFETIME)
		forecast_update(engine_begin_event(engine, now));
}

char *engine_explain_deadline(const Engine *engine, const JobConfig *config, GArray *path)
{
	const Job *job = job_of(&engine->runs, config);

	for (const Expectation *run = deadline_awaited_run(job); run;) {
		const PathStep step = { run->job->name, run->starts_at, run->ends_at,
					duration_model_usual(&run->job->durations) };

		g_array_prepend_val(path, step);
		run = run->after && path->len + 1 == LONGEST_PATH ? run->origin : run->after;
	}
	return deadline_text(job, deadline_state(job));
}

static bool is_hooked(const Account *account)
{
	GHashTableIter groups;

	g_hash_table_iter_init(&groups, account->groups);
	for (void *group; g_hash_table_iter_next(&groups, NULL, &group);)
		if (((const ListScope *)group)->hooked)
			return true;
	return account->everything.hooked;
}

GArray *engine_accounts(const Engine *engine, Now now)
{
	const Runs *runs = &engine->runs;
	GArray *views = g_array_new(false, false, sizeof(AccountView));

	FOR_EACH(const Account, account, runs->polling->accounts) {
		const Spending spent = budget_spent(&account->budget, now.tick);
		const bool recent = now.tick - account->budget.reported_at < HOUR;
		const AccountView view = {
			.name = account->name,
			.problem = account->problem,
			.silent_until = account->silent_until > now.tick
						? clock_wall(runs->clock, account->silent_until)
						: TIME_NONE,
			.quota = account->budget.quota,
			.remaining = recent ? account->budget.remaining : -1,
			.read_budget = budget_read_limit(&account->budget),
			.reads_last_hour = spent.reads,
			.requests_last_hour = spent.requests,
			.hooked = is_hooked(account),
		};

		/* Commands have an account too, but no API. */
		if ((account->used || account->followed->len > 0) && view.read_budget > 0)
			g_array_append_val(views, view);
	}
	return views;
}

static void problem_clear(void *data)
{
	Problem *problem = data;

	g_free(problem->subject);
	g_free(problem->message);
}

/* Takes the message. */
static void add_problem(GArray *problems, ProblemKind kind, const char *subject, char *message)
{
	const Problem problem = { kind, g_strdup(subject), message };

	g_array_append_val(problems, problem);
}

static void add_incidents(GArray *problems, ProblemKind kind, GHashTable *incidents)
{
	GHashTableIter each;

	g_hash_table_iter_init(&each, incidents);
	for (Incident *incident; g_hash_table_iter_next(&each, NULL, (void **)&incident);)
		add_problem(problems, kind, incident->name, g_strdup(incident->message));
}

GArray *engine_problems(const Engine *engine)
{
	const Runs *runs = &engine->runs;
	GArray *problems = g_array_new(false, false, sizeof(Problem));

	g_array_set_clear_func(problems, problem_clear);
	if (runs->storage_failure)
		add_problem(problems, PROBLEM_STORAGE, runs->config->state_dir,
			    g_strdup_printf(STORAGE_FAILURE_FORMAT, runs->storage_failure));

	FOR_EACH(const Account, account, runs->polling->accounts)
		if (account->problem)
			add_problem(problems, PROBLEM_ACCOUNT, account->name,
				    g_strdup(account->problem));
	add_incidents(problems, PROBLEM_STORAGE, runs->incidents[INCIDENT_FILE]);
	add_incidents(problems, PROBLEM_NOTIFIER, runs->incidents[INCIDENT_NOTIFIER]);
	for (size_t i = 0; runs->stale_jobs > 0 && i < runs->jobs->len; i++) {
		const Job *job = runs->jobs->pdata[i];

		if (job->stale)
			add_problem(problems, PROBLEM_STALE, job->name, alerts_stale_message(job));
	}
	FOR_EACH(const Adopted, orphan, runs->orphans)
		add_problem(problems, PROBLEM_ORPHAN, orphan->keys[0],
			    adoptions_orphan_message(orphan));
	return problems;
}

Summary engine_summary(const Engine *engine)
{
	const Runs *runs = &engine->runs;
	const size_t undelivered = g_hash_table_size(runs->incidents[INCIDENT_NOTIFIER]);
	size_t faults = runs->storage_failure != NULL;

	FOR_EACH(const Account, account, runs->polling->accounts)
		faults += account->problem != NULL;

	return (Summary){
		.jobs = runs->config->jobs->len,
		.waiting = runs->waiting_runs,
		.running = g_hash_table_size(runs->unfinished) - runs->waiting_runs,
		.problems = faults + undelivered +
			    g_hash_table_size(runs->incidents[INCIDENT_FILE]) + runs->stale_jobs +
			    runs->orphans->len,
		.health_revision = runs->health_revision,
		.scheduling = faults == 0,
		.alerting = undelivered == 0 || undelivered < runs->config->notifiers->len,
		.next_at = timer_queue_next(&runs->fires),
	};
}

const GArray *engine_renames(const Engine *engine)
{
	return engine->runs.renames;
}

const char *engine_notifier_problem(const Engine *engine, const char *notifier)
{
	const Incident *incident = incident_find(&engine->runs, INCIDENT_NOTIFIER, notifier);

	return incident ? incident->message : NULL;
}
