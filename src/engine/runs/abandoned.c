#include "engine/runs/abandoned.h"

#include "engine/runs/alerts.h"
#include "engine/runs/audit.h"
#include "engine/runs/pool.h"
#include "engine/runs/run.h"
#include "engine/runs/target_use.h"

/* How long a stop may take, and how long a slot is kept for what cannot be seen to run. */
#define PATIENCE (30 * MINUTE)
#define SAVE_INTERVAL (5 * MINUTE) /* of the sightings of one that runs on */
#define FIRST_STOP_INTERVAL (10 * SECOND)
#define LONGEST_STOP_INTERVAL (5 * MINUTE)

static void ring(void *use)
{
	abandoned_check(use);
}

AbandonedExecution *abandoned_begin(TargetUse *use, const char *job, Pool *pool)
{
	Runs *runs = use->runs;
	const Trigger trigger = evidence_baseline(use->target);

	abandoned_end(use);

	AbandonedExecution *abandoned = use->abandoned = g_new(AbandonedExecution, 1);

	*abandoned = (AbandonedExecution){
		.job = g_strdup(job),
		.pool = pool,
		.trigger = trigger,
		.unseen_until = runs->clock->now.tick,
		.deadline = runs->clock->now.tick + PATIENCE,
		.timer = { .ring = ring, .owner = use },
	};
	abandoned->trigger.answered = clock_moment(runs->clock);
	if (pool)
		pool->taken++;
	target_follow(use->target);
	timer_set(&runs->clock->timers, &abandoned->timer, runs->clock->now.tick);
	use_mark_unsaved(use);
	return abandoned;
}

/* The run is about to end, though its execution may not have. */
void abandoned_take_over(Run *run)
{
	AbandonedExecution *abandoned = abandoned_begin(use_of(run), run->job->name, run->pool);

	abandoned->run = run->record.id;
	abandoned->trigger = run->trigger;
	abandoned->trigger.answered = clock_moment(run->runs->clock);
	abandoned->trigger.overdue_since = TIME_NEVER;
	abandoned->unseen_until = run->trigger.sent_at + run->attempts.start_timeout;
}

void abandoned_end(TargetUse *use)
{
	Runs *runs = use->runs;
	AbandonedExecution *abandoned = g_steal_pointer(&use->abandoned);

	if (!abandoned)
		return;
	if (abandoned->pool)
		abandoned->pool->taken--;
	pool_mark_dirty(runs, abandoned->pool);
	timer_set(&runs->clock->timers, &abandoned->timer, TIME_NEVER);

	Job *job = g_hash_table_lookup(runs->job_by_name, abandoned->job);

	if (job)
		audit_note_change(job);
	g_free(abandoned->job);
	g_free(abandoned);
	run_mark_dirty(use->owner);
	use_mark_unsaved(use);
}

static void send_stop(TargetUse *use)
{
	const Target *target = use->target;
	Account *account = target->account;
	AbandonedExecution *abandoned = use->abandoned;
	const Tick now = account->clock->now.tick;
	const Stop stop = { abandoned->run, account->name, target->kind, target->key,
			    polling_keep(account->polling, target->handle) };

	abandoned->stop_at = account->silent_until;
	if (account->silent_until > now)
		return;
	g_array_append_val(use->runs->stops, stop);
	account_spend(account, (Spending){ .requests = 1 });
	abandoned->stop_at_once = false;
	abandoned->stop_at =
		now + doubled(FIRST_STOP_INTERVAL, abandoned->stops++, LONGEST_STOP_INTERVAL);
}

void abandoned_stop(TargetUse *use)
{
	Runs *runs = use->runs;
	AbandonedExecution *abandoned = use->abandoned;

	abandoned->stop_owed = true;
	abandoned->deadline = runs->clock->now.tick + PATIENCE;
	abandoned->trigger.overdue_since = TIME_NEVER;
	abandoned->stops = 0;
	abandoned->stop_at = TIME_NONE;
	abandoned->stop_at_once = !use->target->traits->by_handle;
	timer_set(&runs->clock->timers, &abandoned->timer, runs->clock->now.tick);
	use_mark_unsaved(use);
}

static bool is_seen_running(const TargetUse *use)
{
	const Target *target = use->target;
	const AbandonedExecution *abandoned = use->abandoned;
	const LastObservation *last = &target->last_observation;

	if (!moment_after(last->asked, abandoned->trigger.answered) || target_is_unreadable(target))
		return false;
	return last->activity == ACTIVITY_STEADY ||
	       (last->activity == ACTIVITY_BUSY && !abandoned->only_if_up);
}

static void note_running(TargetUse *use)
{
	AbandonedExecution *abandoned = use->abandoned;
	const Tick until = use->target->last_observation.at + PATIENCE;

	evidence_note_busy(&abandoned->trigger, use->target);
	if (abandoned->kept_until >= until)
		return;
	abandoned->kept_until = until + SAVE_INTERVAL;
	use_mark_unsaved(use);
}

static bool is_over(TargetUse *use)
{
	Target *target = use->target;
	AbandonedExecution *abandoned = use->abandoned;
	Trigger *trigger = &abandoned->trigger;

	if (!moment_after(target->last_observation.asked, trigger->answered))
		return false;
	if (target_is_unreadable(target))
		return target->last_observation.obstacle == REASON_NOT_FOUND &&
		       evidence_stays_unreadable(target, GRACE);
	if (is_seen_running(use)) {
		note_running(use);
		return false;
	}

	const Evidence evidence = evidence_weigh(trigger, target);

	return abandoned->only_if_up || (evidence.outcome != OUTCOME_NONE && !evidence.doubtful) ||
	       evidence_is_quiet(trigger, target,
				 trigger->seen_busy ? 0 : abandoned->unseen_until - GRACE, GRACE);
}

/* A stop may be lost, or turned down because the execution has not yet shown itself. */
static void pursue_stop(TargetUse *use)
{
	Target *target = use->target;
	AbandonedExecution *abandoned = use->abandoned;
	const Tick now = use->runs->clock->now.tick;

	/* With no handle, a stop hits whatever runs: so only what was just seen, and is ours. */
	if (!abandoned->only_if_up && is_seen_running(use) &&
	    evidence_has_new_stamp(&abandoned->trigger, target)) {
		abandoned->stop_owed = false;
		use_mark_unsaved(use);
		return;
	}

	const bool wanted_again =
		use->owner && target->last_observation.activity == ACTIVITY_STEADY;
	const bool still_runs = is_seen_running(use) && !wanted_again &&
				target->last_observation.asked.tick >= abandoned->stop_at;

	if (target->handle || abandoned->stop_at_once ? now >= abandoned->stop_at : still_runs)
		send_stop(use);
	if (target->last_observation.asked.tick < abandoned->stop_at)
		target_request_read(target, abandoned->trigger.answered, abandoned->stop_at);
}

static void mind_deadline(TargetUse *use)
{
	AbandonedExecution *abandoned = use->abandoned;

	if (abandoned->stop_owed)
		alerts_not_stopped(use);
	abandoned->stop_owed = false;
	if (abandoned->kept_until > use->runs->clock->now.tick) {
		abandoned->deadline = abandoned->kept_until;
		timer_set(&use->runs->clock->timers, &abandoned->timer, abandoned->deadline);
		use_mark_unsaved(use);
	} else {
		abandoned_end(use);
	}
}

void abandoned_check(TargetUse *use)
{
	Target *target = use->target;
	Runs *runs = use->runs;
	AbandonedExecution *abandoned = use->abandoned;

	if (!abandoned)
		return;
	/* Without the account's secrets, nothing there can be stopped or seen to end. */
	if (!target->account->reachable) {
		mind_deadline(use);
		return;
	}
	if (is_over(use)) {
		abandoned_end(use);
		return;
	}
	if (abandoned->stop_owed)
		pursue_stop(use);
	if (!abandoned->trigger.seen_busy)
		target_request_read(target, abandoned->trigger.answered,
				    abandoned->unseen_until - GRACE);

	/* As after a restart or a sleep, it may be long over: so it gets a last read. */
	if (runs->clock->now.tick >= abandoned->deadline) {
		Tick *overdue = &abandoned->trigger.overdue_since;

		*overdue = MIN(*overdue, runs->clock->now.tick);
		target_request_read(target, abandoned->trigger.answered, *overdue);
		if (runs->clock->now.tick >= *overdue + GRACE) {
			*overdue = TIME_NEVER;
			mind_deadline(use);
		}
	}
	if (!use->abandoned)
		return;

	const Tick overdue = abandoned->trigger.overdue_since;
	const bool repeats = abandoned->stop_owed && (target->handle || abandoned->stop_at_once);

	timer_set(&runs->clock->timers, &abandoned->timer,
		  MIN(overdue == TIME_NEVER ? abandoned->deadline : overdue + GRACE,
		      repeats ? abandoned->stop_at : TIME_NEVER));
}
