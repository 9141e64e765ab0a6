#include "engine/runs/health.h"

#include "engine/runs/adoptions.h"
#include "engine/runs/alerts.h"
#include "engine/runs/basis.h"
#include "engine/runs/job.h"
#include "schedule/calendar.h"

/* A job is stale this long, or twice its usual duration, after a second run was due in vain. */
#define ALLOWANCE HOUR
/* For a rare job, this long after the first. */
#define LONGEST_SECOND_CHANCE DAY

static WallTime next_due(const JobConfig *config, WallTime after)
{
	const WallTime fire = after == TIME_NEVER ? TIME_NEVER : job_next_fire(config, after);

	return fire == TIME_NEVER ? TIME_NEVER : job_next_opening(config, fire);
}

static WallTime owed_due(const Job *job, size_t which)
{
	const WallTime since = job->owed_since[which];

	return since == TIME_NONE ? TIME_NEVER : job_next_opening(job->config, since);
}

static WallTime stale_time(const Job *job)
{
	const JobConfig *config = job->config;

	if (!config)
		return TIME_NEVER;
	if (config->stale_after)
		return calendars_add(config->except, config->zone,
				     job->last_success ? job->last_success : job->expected_since,
				     config->stale_after);
	if (job->unadopted)
		return TIME_NEVER;

	const WallTime first =
		config->rules ? next_due(config, MAX(job->last_success, job->expected_since))
			      : owed_due(job, 0);

	if (first == TIME_NEVER)
		return TIME_NEVER;

	const WallTime second = config->rules ? next_due(config, first) : owed_due(job, 1);

	return MIN(second, first + LONGEST_SECOND_CHANCE) + config->jitter +
	       MAX(ALLOWANCE, 2 * duration_model_usual(&job->durations));
}

static void check_staleness(void *job)
{
	health_check_job(job);
}

void health_check_job(Job *job)
{
	Runs *runs = job->runs;

	job->stale_at = stale_time(job);
	if (job->stale != (job->stale_at <= runs->clock->now.wall)) {
		job->stale = !job->stale;
		runs->stale_jobs += job->stale ? 1 : -1;
		runs->health_revision++;
	}
	job->stale_check.ring = check_staleness;
	job->stale_check.owner = job;
	timer_set(&runs->wall_timers, &job->stale_check, job->stale ? TIME_NEVER : job->stale_at);
	alerts_stale(job);
}

/* The own schedule of a target that cannot be adopted is a fault to tell of. */
static bool awaits_adoption(const Job *job)
{
	return job->config && job->target->traits->adoptable && !adoptions_cover(job);
}

void health_note_end(Run *run)
{
	Job *job = run->job;
	const RunRecord *record = &run->record;
	const Job *blocker = record->blocker
				     ? g_hash_table_lookup(job->runs->job_by_name, record->blocker)
				     : NULL;

	if (record_passed(record)) {
		job->last_success = record->ended_at;
		basis_note_success(run);
		/* A run that came due meanwhile is still owed. */
		job->owed_since[0] = job->slots[SLOT_PENDING] ? job_now(job).wall : TIME_NONE;
		job->owed_since[1] = TIME_NONE;
	} else if (record->reason == REASON_MARKED) {
		basis_disown(job);
	}
	job->unadopted = (blocker && blocker->unadopted) ||
			 (record->reason == REASON_NOT_MANUAL && awaits_adoption(job));
	alerts_run_ended(run);
	health_check_job(job);
}

void health_check_all(Runs *runs)
{
	runs->health_unchecked = false;
	runs->health_revision++;
	for (size_t i = 0; i < runs->jobs->len; i++)
		health_check_job(runs->jobs->pdata[i]);
	adoptions_find_orphans(runs);
	alerts_orphans(runs);
}

/* Whether it has had no run of its own, so that its target's latest result stands for one. */
bool health_inherits_result(const Job *job)
{
	const bool awaited_adoption = job->unadopted && job->last &&
				      job->last->reason == REASON_NOT_MANUAL &&
				      adoptions_cover(job);

	return (!job->last || awaited_adoption) && job->config->action != ACTION_RESYNC &&
	       !job->target->traits->by_handle;
}

/* A job with no run yet has the standing of its target. Returns whether that is news. */
bool health_inherit_success(Job *job)
{
	const Target *target = job_target(job);
	const LastObservation *last = &target->last_observation;
	const WallTime succeeded = clock_wall(
		job->runs->clock, evidence_end_tick(target, last->stamps.succeeded, INT64_MIN));

	if (!stamps_show_success(last->stamps, (Stamps){ 0 }) ||
	    (job->inherited_success && succeeded <= job->last_success + SECOND) ||
	    (last->obstacle == REASON_NOT_MANUAL && job->config->action != ACTION_WATCH))
		return false;
	job->last_success = succeeded;
	job->inherited_success = true;
	basis_inherit(job);
	job_mark_unsaved(job);
	health_check_job(job);
	return true;
}
