/* The invariants that nothing stops in silence: on recoveries, overdue jobs and holds. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

/* Beyond any job's allowance for being late, with its jitter and its blackout. */
#define OVERDUE_AFTER (100 * MINUTE)

#define NEXT_YEAR "2028"

void write_notifiers(Simulation *simulation, GString *text)
{
	const ModelJob *job = &simulation->jobs[between(simulation, 0, simulation->job_count - 1)];

	g_string_append_printf(text,
			       "[notify all]\ncommand = x\n"
			       "[notify pager]\ncommand = x\non = failed, unknown, recovered\n"
			       "[notify skips]\ncommand = x\non = skipped, recovered\n"
			       "[notify owner]\ncommand = x\njobs = %s\n",
			       (job->present ? job : simulation->jobs)->name);
}

static JobView view_of(const Simulation *simulation, const ModelJob *job)
{
	JobView view;

	g_assert_true(engine_find_job(scheduler_engine(simulation->world->scheduler), job->name,
				      &view, NULL));
	return view;
}

static bool has_problem(const Simulation *simulation, ProblemKind kind, const char *subject)
{
	g_autoptr(GArray) problems =
		engine_problems(scheduler_engine(simulation->world->scheduler));

	for (size_t i = 0; i < problems->len; i++) {
		const Problem *problem = &g_array_index(problems, Problem, i);

		if (problem->kind == kind && (!subject || g_str_equal(subject, problem->subject)))
			return true;
	}
	return false;
}

/* Holds */

void mishap_drain(Simulation *simulation)
{
	World *world = simulation->world;
	const Hold hold = { world_now(world).wall, TIME_NEVER, .scope = HOLD_ALL };
	const char *names[MAX_JOBS + 1] = { NULL };

	for (int i = 0, count = 0; i < simulation->job_count; i++)
		if (simulation->jobs[i].present)
			names[count++] = simulation->jobs[i].name;
	timeline_note(world->time, "all jobs", "are held and resumed", NULL);
	engine_hold(world_engine(world), names, &hold, true, world_now(world), NULL);
	g_ptr_array_unref(
		engine_resume(world_engine(world), names, HOLD_ALL, world_now(world), NULL));
}

void check_holds(Simulation *simulation)
{
	const World *world = simulation->world;

	for (int i = 0; world->scheduler && i < simulation->job_count; i++) {
		const ModelJob *job = &simulation->jobs[i];

		if (job->present && job->held_until > world_now(world).wall &&
		    !view_of(simulation, job).hold)
			violated(simulation, "holds last", "%s has lost its hold", job->name);
	}
}

/* Recoveries */

static const ModelJob *job_named(const Simulation *simulation, const char *name)
{
	return &simulation->jobs[strtol(name + 1, NULL, 10)];
}

/* For each notifier and incident that it has not heard the end of, its latest alert. */
static GHashTable *open_incidents(Simulation *simulation)
{
	const GPtrArray *alerts = simulation->world->alerts;
	GHashTable *open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < alerts->len; i++) {
		StoredAlert *alert = alerts->pdata[i];

		for (char **notifier = alert->notifiers; *notifier; notifier++) {
			g_autofree char *key = g_strconcat(*notifier, ": ", alert->incident, NULL);

			simulation->tally->recoveries += alert->event == ALERT_RECOVERED;
			if (alert->event != ALERT_RECOVERED)
				g_hash_table_insert(open, g_steal_pointer(&key), alert);
			else if (!g_hash_table_remove(open, key))
				violated(simulation, "recoveries", "%s ends, but was not open",
					 key);
		}
	}
	return open;
}

static bool still_stands(Simulation *simulation, const StoredAlert *alert)
{
	if (!alert->job)
		return has_problem(simulation, PROBLEM_ACCOUNT, NULL);

	const ModelJob *job = job_named(simulation, alert->job);

	/* Its next deadline is in a year, and only that one's data ends the alert. */
	if (alert->event == ALERT_AT_RISK && job->present &&
	    strstr(alert->text, "is due at " NEXT_YEAR) &&
	    view_of(simulation, job).deadline.state != DEADLINE_LATE) {
		limit_met(simulation, LIMIT_FAR_WARNING);
		return true;
	}
	if (alert->event == ALERT_LATE || alert->event == ALERT_AT_RISK)
		return job->present && view_of(simulation, job).deadline.state == DEADLINE_LATE;
	for (size_t i = 0; i < simulation->world->runs->len; i++) {
		const StoredRun *run = stored_at(simulation, i);

		if (job_named(simulation, run->record.job) == job && record_passed(&run->record) &&
		    run->changed_at > alert->at)
			return false;
	}
	return job->present;
}

void check_recoveries(Simulation *simulation)
{
	g_autoptr(GHashTable) open = open_incidents(simulation);
	GHashTableIter each;

	g_hash_table_iter_init(&each, open);
	for (void *key, *alert; g_hash_table_iter_next(&each, &key, &alert);)
		if (!still_stands(simulation, alert))
			violated(simulation, "recoveries", "%s is over, but has no recovery",
				 (const char *)key);
}

/* Overdue jobs */

static bool merges_with_next(const ModelJob *job, int minute)
{
	const int of_day = 12 * 60 + minute;

	return of_day >= job->closed_from && of_day + job->every <= job->closed_until;
}

/* When it was due for the second time since its last success, or TIME_NEVER. */
static WallTime second_due(const Simulation *simulation, const ModelJob *job)
{
	/* A job with no run of its own has the standing of its connector. */
	const WallTime succeeded_at =
		job->has_run ? job->last_success
			     : MAX(job->last_success,
				   job->connector->succeeded_at - job->connector->account->skew);
	WallTime noon;
	int dues = 0;

	time_parse("2027-01-04T12:00:00Z", &noon);
	for (int minute = 0; job->every && minute < 60; minute += job->every)
		if (noon + minute * MINUTE > succeeded_at && !merges_with_next(job, minute) &&
		    ++dues == 2)
			return noon + minute * MINUTE;
	for (size_t i = 0; !job->every && i < simulation->world->runs->len; i++) {
		const StoredRun *run = stored_at(simulation, i);
		const WallTime made = simulation->world->time->origin + run->created_at;

		if (g_str_equal(run->record.job, job->name) &&
		    run->record.cause == CAUSE_UPSTREAM && run->record.due_at > job->last_success &&
		    (!run->record.ended_at || run->record.ended_at > job->last_success) &&
		    ++dues == 2)
			return made;
	}
	return TIME_NEVER;
}

/* Fivetran runs a connector that was never handed over, so nothing is expected of its chain. */
static bool is_left_to_fivetran(const Simulation *simulation, const ModelJob *job)
{
	const RunRecord *last = view_of(simulation, job).last_run;

	for (size_t i = 0; last && last->blocker && i < simulation->world->runs->len; i++) {
		const RunRecord *run = &stored_at(simulation, i)->record;
		const ModelJob *other = job_named(simulation, run->job);

		if (other < job && other->kind == KIND_CONNECTOR &&
		    run->reason == REASON_NOT_MANUAL)
			return true;
	}
	return last && last->reason == REASON_NOT_MANUAL && job->kind == KIND_CONNECTOR &&
	       !job->last_success;
}

/* Leaves the storm's holds and pauses as they are, for as long as a job takes to be overdue. */
void check_overdue(Simulation *simulation)
{
	World *world = simulation->world;

	world_run(world, OVERDUE_AFTER + 20 * MINUTE);
	for (int i = 0; i < simulation->job_count; i++) {
		const ModelJob *job = &simulation->jobs[i];

		/* An edit or a step of the clock changes what was due. */
		if (job->ever_absent || job->excepted || job->action == ACTION_WATCH ||
		    simulation->clock_stepped ||
		    second_due(simulation, job) > world_now(world).wall - OVERDUE_AFTER ||
		    is_left_to_fivetran(simulation, job))
			continue;
		simulation->tally->overdue++;
		if (!has_problem(simulation, PROBLEM_STALE, job->name))
			violated(simulation, "overdue", "%s is overdue, and health does not say so",
				 job->name);
	}
}
