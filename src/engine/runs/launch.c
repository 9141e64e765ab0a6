#include "engine/runs/launch.h"

#include "engine/runs/abandoned.h"
#include "engine/runs/chain.h"
#include "engine/runs/changes.h"
#include "engine/runs/health.h"
#include "engine/runs/history.h"
#include "engine/runs/identity.h"
#include "engine/runs/job.h"
#include "engine/runs/optional.h"
#include "engine/runs/phase.h"
#include "engine/runs/pool.h"
#include "engine/runs/schedule.h"
#include "engine/runs/target_use.h"
#include "engine/runs/trigger.h"
#include "engine/runs/verdict.h"
#include "engine/runs/watch.h"

/* A wait is saved this often within max_wait, or restarts could make it endless. */
#define WAIT_SLICES 16

#define UNREADABLE_AFTER 3 /* failed reads */

/* Waits that someone asked for do not count towards max_wait. */
static bool is_deliberate(const Run *run, Reason reason)
{
	return reason == REASON_HELD || reason == REASON_BLACKOUT || reason == REASON_JITTER ||
	       reason == REASON_PLANNED || reason == REASON_RETRY ||
	       (reason == REASON_RESCHEDULED && run_has_started(run));
}

/* Call it after describing the wait. Returns true, for `return wait_until(...)`. */
static bool wait_until(Run *run, Tick until)
{
	const bool counts = !is_deliberate(run, run->record.reason);
	const Millis max_wait = run->job->config->max_wait, before = run->wait.waited;
	const Millis slice = MAX(max_wait / WAIT_SLICES, MINUTE);

	run_count_wait(run, counts);
	if (run->wait.waited / slice != before / slice)
		run_mark_unsaved(run);
	if (counts)
		until = MIN(until, run_now(run).tick + MIN(max_wait - run->wait.waited,
							   slice - run->wait.waited % slice));
	run_wake_at(run, until);
	return true;
}

#define wait_for(run, reason, blocker, until, ...) \
	(run_describe(run, RUN_WAITING, reason, blocker, __VA_ARGS__), wait_until(run, until))

static bool wait_for_hold_or_blackout(Run *run)
{
	const Tick until = run_blocked_until(run);
	const Hold *hold = run->job->hold;

	if (until <= run_now(run).tick)
		return false;
	if (!hold)
		return wait_for(run, REASON_BLACKOUT, NULL, until, "In a blackout until %s.",
				time_text(clock_wall(run->runs->clock, until)).s);
	return wait_for(run, REASON_HELD, NULL, until,
			"Held by %s%s%s. To let it start: `syncronctl resume %s`.", hold->by,
			hold->reason ? ": " : "", hold->reason ? hold->reason : "", run->job->name);
}

static bool wait_for_other_runs(Run *run)
{
	const Job *job = run->job;
	const Run *active = job->slots[SLOT_ACTIVE];

	if (active == run)
		return false;
	if (active)
		return wait_for(run, REASON_PREVIOUS_RUN, NULL, TIME_NEVER,
				"Waiting for its previous run to end.");

	const Job *upstream = chain_blocker(run);
	const Tick limit = optional_given_up_at(run);

	return upstream && wait_for(run, REASON_UPSTREAM, upstream->name,
				    limit > run_now(run).tick ? limit : TIME_NEVER,
				    "Waiting for its upstream %s.", upstream->name);
}

/* The message of such a wait was written when it began, by whoever knew the cause. */
static bool wait_for_own_time(Run *run)
{
	const Runs *runs = run->runs;
	const Reason reason = run->wait.delayed_for;

	if (reason == REASON_NONE || run->wait.not_before <= runs->clock->now.tick) {
		run->wait.delayed_for = REASON_NONE;
		return false;
	}
	if (run->record.reason != reason)
		run_describe(run,
			     reason == REASON_RESCHEDULED && run_has_started(run) ? RUN_RESCHEDULED
										  : RUN_WAITING,
			     reason, NULL, "Waiting until %s (%s).",
			     time_text_rounded(clock_wall(runs->clock, run->wait.not_before)).s,
			     reason_words[reason]);
	return wait_until(run, run->wait.not_before);
}

/* Someone else may carry on a deferred execution. */
static void follow_deferral(Run *run)
{
	const LastObservation *last = &run->target->last_observation;

	if (moment_after(last->asked, run->admitted) &&
	    run->wait.delayed_for == REASON_RESCHEDULED && last->activity == ACTIVITY_IDLE)
		run->wait.delayed_for = REASON_NONE;
}

/* The last attempt's result may have come late, or someone else has done the work since. */
static bool is_settled_meanwhile(Run *run)
{
	if (!run_has_started(run) || run->target->traits->by_handle ||
	    !moment_after(run->target->last_observation.asked, run->admitted))
		return false;

	const Evidence evidence = evidence_weigh(&run->trigger, run->target);

	if (evidence.doubtful ||
	    (evidence.outcome != OUTCOME_SUCCEEDED && evidence.outcome != OUTCOME_CANCELLED))
		return false;
	verdict_reach(run, evidence.outcome);
	return true;
}

/* A history that was silent on the last attempt may know of it by now. */
static bool wait_for_history(Run *run)
{
	const History *history = &run->trigger.history;

	if (!run->attempts.resume || history->outcome != OUTCOME_NONE ||
	    run->attempts.deferrals > 0 || run->target->traits->by_handle ||
	    history_read(run, run->admitted.tick, true))
		return false;
	return wait_for(run, REASON_API, NULL, history->read ? TIME_NEVER : history->retry_at,
			"Checking how the last attempt ended.");
}

static bool wait_for_slots(Run *run, bool offered)
{
	if (run->phase == PHASE_BLOCKED)
		run_enter_queued(run);
	if (run->phase != PHASE_QUEUED)
		return false;

	const Target *target = run->target;

	switch (pools_obstacle(run)) {
	case REASON_CONNECTOR:
		return wait_for(run, REASON_CONNECTOR, NULL, TIME_NEVER,
				"Waiting for its turn on %s %s, which another run needs first.",
				target->traits->target, target->key);
	case REASON_POOL:
		return wait_for(run, REASON_POOL, NULL, TIME_NEVER,
				"Waiting for a slot in the pool %s.", run->pool->name);
	default:
		break;
	}
	/* Not before every run that is due in this step has queued. */
	if (!offered) {
		pools_offer_to(run);
		return true;
	}
	run_enter_precheck(run);
	return false;
}

static bool wait_for_api(Run *run)
{
	const Target *target = run->target;

	if (run->runs->storage_failure)
		return wait_for(run, REASON_STORAGE, NULL, TIME_NEVER, STORAGE_FAILURE_FORMAT,
				run->runs->storage_failure);
	if (target->account->problem)
		return wait_for(run, REASON_API, NULL, TIME_NEVER, "Waiting for the API. %s",
				target->account->problem);
	if (!budget_allows_read(&target->account->budget, ONE_READ, true))
		return wait_for(run, REASON_API, NULL, TIME_NEVER,
				"Waiting for the API: this hour's share of requests is spent.");
	return wait_for(run, REASON_NONE, NULL, TIME_NEVER, "About to start.");
}

static bool wait_for_precheck(Run *run)
{
	Target *target = run->target;
	const Tick now = run_now(run).tick;

	if (target->traits->by_handle)
		return false;
	if (moment_after(target->last_observation.asked, run->admitted)) {
		if (now - target->last_observation.at <= PRECHECK_LIFETIME ||
		    use_is_occupied(use_of(run)) || !account_may_start(target->account))
			return false;
		run->admitted = clock_moment(run->runs->clock);
	}
	target_request_read(target, run->admitted, run->admitted.tick);
	return wait_for_api(run);
}

/* Returns whether what the precheck showed has ended the run, or makes it wait. */
static bool act_on_precheck(Run *run)
{
	Target *target = run->target;
	const LastObservation *last = &target->last_observation;

	if (target->traits->by_handle)
		return false;
	if (target_is_unreadable(target) && !evidence_stays_unreadable(target, run_grace(run)))
		return wait_for(run, REASON_API, NULL, TIME_NEVER, "Reading the %s again. %s",
				target->traits->target, target_remedy(target));
	if (run_obstacle(run) != REASON_NONE) {
		run_end(run, run_has_started(run) ? RUN_FAILED : RUN_SKIPPED, last->obstacle, "%s",
			target_remedy(run->target));
		return true;
	}
	if (last->activity == ACTIVITY_STEADY) {
		verdict_steady(run);
		return true;
	}
	if (last->activity == ACTIVITY_DEFERRED && !run->request.force &&
	    last->deferred_until > run_now(run).wall &&
	    last->deferred_until != run->attempts.waited_out) {
		verdict_reach(run, OUTCOME_DEFERRED);
		return true;
	}
	return false;
}

static bool wait_for_other_execution(Run *run)
{
	Target *target = run->target;

	if (!use_is_occupied(use_of(run)) || (run->request.force && target->traits->repeatable))
		return false;
	if (target->unsettled && target->idle_since != TIME_NEVER)
		target_request_read(target, run->admitted, target->idle_since + GRACE);
	return wait_for(run, REASON_OTHER_SYNC, NULL, TIME_NEVER,
			"Waiting for the end of a %s that began before this run was ready.",
			target->traits->execution);
}

/* Until it has started, a run follows a name to whatever that turns out to mean. */
static void aim(Run *run)
{
	const PoolConfig *config = run->job->config->pool;
	Pool *pool = config ? pool_get(run->runs, config->name) : NULL;
	Target *target = run_has_started(run) ? run->target : job_target(run->job);

	if (target == run->target && pool == run->pool)
		return;
	run_enter_blocked(run);
	if (target != run->target && run->wait.delayed_for == REASON_RESCHEDULED)
		run->wait.delayed_for = REASON_NONE;
	run->target = target;
	run->pool = pool;
}

/* `--force` does not wait for an abandoned execution that cannot be seen to end. */
static void force_way(Run *run)
{
	const Target *target = run->target;

	if (run->request.force && use_of(run)->abandoned &&
	    (target->failures >= UNREADABLE_AFTER || target_is_unreadable(target)))
		abandoned_end(use_of(run));
}

/* A run belongs to its job as that was defined when the run came due. */
bool launch_drop_if_redefined(Run *run)
{
	if (!run_is_redefined(run))
		return false;
	run_end(run, RUN_CANCELLED, REASON_REMOVED, "Its job was %s while it waited.",
		run->job->config ? "changed to run something else" : "removed");
	return true;
}

static bool end_if_hopeless(Run *run)
{
	if (launch_drop_if_redefined(run))
		return true;
	if (run_waited(run) >= run->job->config->max_wait) {
		run_end(run, RUN_TIMED_OUT, REASON_MAX_WAIT,
			"It could not start within its max_wait of %s. %s",
			duration_text(run->job->config->max_wait).s,
			run->record.message ? run->record.message : "");
		return true;
	}
	return false;
}

static bool is_blocked(Run *run)
{
	const bool deferred = run->wait.delayed_for == REASON_RESCHEDULED;

	/* An upstream may have got a run during the jitter. */
	if (run->wait.delayed_for == REASON_JITTER && run->wait.not_before <= run_now(run).tick) {
		run->wait.delayed_for = REASON_NONE;
		run->wait.ready = false;
	}

	/* A deferral shows through a hold, since some downstream jobs do not wait for one. */
	const bool blocked = (deferred && wait_for_own_time(run)) ||
			     wait_for_hold_or_blackout(run) || wait_for_other_runs(run) ||
			     wait_for_own_time(run);

	const bool waits_on_target = run->wait.delayed_for == REASON_RESCHEDULED ||
				     (run->request.force && use_of(run)->abandoned);

	use_wait_on(run, waits_on_target ? run->target : NULL);
	if (!blocked)
		return false;
	run_enter_blocked(run);
	/* Likewise during a hold, a blackout or its previous run. */
	run->wait.ready &= run->wait.delayed_for != REASON_NONE;
	return true;
}

/* An upstream that has had no run may have succeeded without us, which one read tells. */
static bool wait_for_upstream_read(Run *run)
{
	for (Job *upstream; (upstream = chain_objector(run)) && health_inherits_result(upstream);) {
		Target *target = job_target(upstream);

		if (!moment_after(target->last_observation.asked, run->admitted)) {
			use_wait_on(run, target);
			target_request_read(target, run->admitted, run->admitted.tick);
			return wait_for(run, REASON_API, NULL, TIME_NEVER,
					"Reading when its upstream %s last succeeded.",
					upstream->name);
		}
		if (!health_inherit_success(upstream))
			break;
	}
	return false;
}

/* It is judged as it takes its slots, and again at the last moment. */
static bool is_skipped(Run *run)
{
	if (watch_would_loop(run))
		run_describe(run, RUN_SKIPPED, REASON_CYCLE, NULL,
			     "It follows a job that watches its own %s, and so would start itself "
			     "for ever. Remove one of them from the chain.",
			     run->target->traits->target);
	else if (!chain_describe_skip(run))
		return false;
	run_finish(run);
	return true;
}

static bool is_needless(Run *run)
{
	const Job *job = run->job;
	const Work work = changes_find_work(run);

	if (work == WORK_UNDECIDED)
		return wait_for(run, REASON_NONE, NULL, run->admitted.tick + GRACE,
				"Checking whether its upstreams have changed anything.");
	if (work == WORK_NEEDED)
		return false;
	run->record.changed = CHANGED_NO;
	run_end(run, RUN_SKIPPED, REASON_UNCHANGED,
		"No upstream has changed anything since it succeeded at %s.",
		time_text_rounded(job->work.done_at).s);
	return true;
}

void launch_consider(Run *run, bool offered)
{
	if (end_if_hopeless(run) || !schedule_settle_overlap(run))
		return;
	aim(run);
	force_way(run);
	follow_deferral(run);
	if (is_settled_meanwhile(run) || is_blocked(run) || wait_for_slots(run, offered) ||
	    wait_for_upstream_read(run) || is_skipped(run) || is_needless(run))
		return;
	if (run->runs->storage_failure) {
		wait_for_api(run);
		return;
	}
	if (wait_for_precheck(run) || act_on_precheck(run) || wait_for_other_execution(run) ||
	    wait_for_history(run))
		return;

	if (trigger_is_allowed(run))
		trigger_send(run, false);
	else
		wait_for_api(run);
}
