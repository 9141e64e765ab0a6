#include "engine/runs/watch.h"

#include "engine/runs/chain.h"
#include "engine/runs/health.h"
#include "engine/runs/identity.h"
#include "engine/runs/job.h"
#include "engine/runs/phase.h"
#include "engine/runs/target_use.h"

/* Call it whenever the job's target may have changed. */
void watch_attach(Job *job)
{
	const bool watches = job->config && job->config->action == ACTION_WATCH;
	Target *before = job->watched, *target = watches ? job_target(job) : NULL;

	if (target == before)
		return;
	job->watched = target;
	job->watch_moved_at = TIME_NEVER;
	job->watch_ended_at = job_now(job).tick;
	if (before) {
		TargetUse *use = use_get(job->runs, before);

		use->watchers = g_slist_remove(use->watchers, job);
	}
	if (target) {
		TargetUse *use = use_get(job->runs, target);

		use->watchers = g_slist_prepend(use->watchers, job);
		target_follow(target);
		if (!target_was_just_read(target))
			target_request_read(target, clock_moment(job->runs->clock),
					    job_now(job).tick);
	}
}

static Run *begin_run(Job *job)
{
	return run_new(job, wave_begin(job->runs), CAUSE_WATCH, job_now(job).wall);
}

static void record_end(Job *job, bool succeeded)
{
	Target *target = job->watched;
	const LastObservation *last = &target->last_observation;
	const char *execution = target->traits->execution, *detail = last->detail;
	Run *run = begin_run(job);

	run->ended_tick =
		evidence_end_tick(target, stamps_latest(last->stamps), job->watch_ended_at);
	run->record.due_at = clock_wall(job->runs->clock, run->ended_tick);
	if (target->busy_seen.serial && target->busy_since >= job->watch_ended_at &&
	    target->busy_since <= run->ended_tick)
		run->record.started_at = clock_wall(job->runs->clock, target->busy_since);

	job->watch_ended_at = run->ended_tick;
	/* A run that is waiting this execution out makes up its own mind. */
	if (!use_get(job->runs, target)->owner)
		target_note_end(target);

	if (succeeded)
		run_end(run, RUN_SUCCEEDED, REASON_NONE, "The watched %s succeeded.", execution);
	else
		run_end(run, RUN_FAILED, REASON_FAILED, "The watched %s failed%s%s", execution,
			detail ? ": " : ".", detail ? detail : "");
}

static void record_obstacle(Job *job, const LastObservation *last)
{
	if (job->last && job->last->reason == last->obstacle)
		return;

	Run *run = begin_run(job);

	run_end(run, RUN_SKIPPED, last->obstacle, "%s", target_remedy(job->watched));
}

void watch_observe(Job *job)
{
	watch_attach(job);
	g_assert(job->watched);

	Target *target = job->watched;
	const LastObservation *last = &target->last_observation;
	const bool begun = job->watch_definition && job_is_defined_as(job, job->watch_definition);

	if (!last->asked.serial) {
		target_request_read(target, last->asked, job_now(job).tick);
		return;
	}
	if (target_is_unreadable(target)) {
		if (evidence_stays_unreadable(target, GRACE))
			record_obstacle(job, last);
		return;
	}
	if (!begun || evidence_lie_ahead(target, job->watch_stamps)) {
		job->watch_definition = job->identities[SAME_WORK];
		job->watch_stamps = evidence_present_stamps(target);
		job_mark_unsaved(job);
	}

	const Stamps before = job->watch_stamps;

	if (!stamps_moved(last->stamps, before)) {
		if (health_inherits_result(job))
			health_inherit_success(job);
		return;
	}

	/* A stamp may move a little before the end; later than that, the next one has begun. */
	job->watch_moved_at = MIN(job->watch_moved_at, last->asked.tick);
	if (last->activity == ACTIVITY_BUSY && last->asked.tick < job->watch_moved_at + GRACE) {
		target_request_read(target, last->asked, job->watch_moved_at + GRACE);
		return;
	}
	job->watch_stamps = stamps_merged(before, last->stamps);
	job->watch_moved_at = TIME_NEVER;
	job_mark_unsaved(job);
	record_end(job, stamps_show_success(last->stamps, before));
}

static bool follows(G_GNUC_UNUSED const Job *upstream, const Job *downstream)
{
	return !downstream->config->rules;
}

/* The configuration refuses such a cycle, unless two spellings of one target hide it. */
bool watch_would_loop(const Run *run)
{
	if (!use_of(run)->watchers || run->record.cause != CAUSE_UPSTREAM)
		return false;

	g_autoptr(GPtrArray) jobs = g_ptr_array_new();

	for (const GSList *item = use_of(run)->watchers; item; item = item->next)
		g_ptr_array_add(jobs, item->data);
	jobs_walk(run->runs, jobs, follows, SIZE_MAX);
	return run->job->visit == run->runs->visit;
}
