#include "engine/runs/follow.h"

#include "engine/runs/abandoned.h"
#include "engine/runs/alerts.h"
#include "engine/runs/history.h"
#include "engine/runs/identity.h"
#include "engine/runs/phase.h"
#include "engine/runs/trigger.h"
#include "engine/runs/verdict.h"

#define MAX_UNANSWERED_REPEATS 8
#define MAX_IGNORED_REPEATS 1

/* A stamp that is this late is worth a read of the history. */
#define LATE_STAMP (5 * SECOND)

/* The start is known to have had effect, so it is never sent again as it was. */
static void confirm(Run *run)
{
	if (run->trigger.accepted && run->attempts.resume && !run->request.force)
		return;
	run->trigger.accepted = true;
	run->attempts.resume = true;
	run->request.force = false;
	run_mark_unsaved(run);
}

static void describe_running(Run *run)
{
	confirm(run);
	run_describe(run, RUN_RUNNING, REASON_NONE, NULL, "The %s is under way.",
		     run->target->traits->execution);
}

static void see_busy(Run *run)
{
	evidence_note_busy(&run->trigger, run->target);
	describe_running(run);
}

/* It is saved at once, since the next read may come after a crash. */
void follow_note_sighting(Run *run)
{
	Trigger *trigger = &run->trigger;
	const bool counts = !trigger->forced || (run->phase == PHASE_FOLLOWING &&
						 (trigger->accepted || trigger->repeated));

	if (!counts || trigger->seen_busy ||
	    !moment_after(run->target->busy_seen,
			  trigger->forced ? trigger->answered : trigger->idle_seen))
		return;
	evidence_note_busy(trigger, run->target);
	run_mark_unsaved(run);
}

static bool may_repeat(const Run *run)
{
	const Trigger *trigger = &run->trigger;
	const Traits *traits = run->target->traits;

	if (traits->findable)
		return !trigger->accepted && !traits->found_by_time;
	return traits->repeatable && (trigger->accepted || !(trigger->reloads || trigger->forced));
}

/* How long a start may show no effect. */
static Millis patience(const Run *run)
{
	const Trigger *trigger = &run->trigger;

	if (run->target->last_observation.obstacle == REASON_PAUSED)
		return run_grace(run);
	if (may_repeat(run) && !run_is_redefined(run) && run_obstacle(run) == REASON_NONE &&
	    (trigger->reloads || !trigger->accepted))
		return doubled(GRACE, trigger->unanswered_repeats, run->attempts.start_timeout);
	return run->attempts.start_timeout;
}

/*
 * Whether the target has been idle for long enough to give up on any further sign, and the history
 * has been asked at the end of that.
 */
static bool has_had_its_time(Run *run, Outcome shown)
{
	Trigger *trigger = &run->trigger;
	Target *target = run->target;
	Millis length = MIN(GRACE, patience(run));
	Tick from = trigger->answered.tick + patience(run) - length;

	if (trigger->seen_busy) {
		/* The history says that it runs, or the target still shows the one before. */
		const bool lags =
			trigger->history.running ||
			(shown == OUTCOME_NONE && target->last_observation.outcome != OUTCOME_NONE);

		from = trigger->answered.tick;
		length = lags ? run->attempts.start_timeout : run_grace(run);
		if (evidence_is_quiet(trigger, target, from, MIN(LATE_STAMP, length)) &&
		    !history_read(run, trigger->quiet_since, false))
			return false;
	}
	return evidence_is_quiet(trigger, target, from, length) &&
	       history_read(run, trigger->quiet_since + length, true);
}

static void end_unconfirmed(Run *run)
{
	const Traits *traits = run->target->traits;
	g_autofree char *cause =
		run->attempts.detail ? g_strdup_printf(" (%s)", run->attempts.detail) : NULL;
	g_autofree char *rerun = job_rerun_text(run->job);

	run_end(run, RUN_UNKNOWN, REASON_UNCONFIRMED,
		"Nothing shows whether %s carried out this %s%s, and repeating it could do harm. "
		"Check there; if it did not, %s.",
		traits->vendor, traits->execution, cause ? cause : "", rerun);
}

static void repeat_start(Run *run)
{
	Trigger *trigger = &run->trigger;

	if (run->runs->storage_failure)
		return;
	if (run_blocked_until(run) > run_now(run).tick) {
		target_request_read(run->target, trigger->answered, run_blocked_until(run));
		return;
	}
	if (run_now(run).tick - run->target->last_observation.at > PRECHECK_LIFETIME) {
		target_request_read(run->target, run->target->last_observation.asked,
				    run_now(run).tick);
		return;
	}
	/* An execution may have come and gone during a long wait for leave. */
	if (!history_read(run, run_now(run).tick - 2 * GRACE, true) || !trigger_is_allowed(run))
		return;
	trigger->unanswered_repeats += !trigger->accepted;
	trigger->ignored_repeats += trigger->accepted && !trigger->reloads;
	trigger_send(run, true);
}

static void handle_no_show(Run *run)
{
	const LastObservation *last = &run->target->last_observation;
	const Traits *traits = run->target->traits;
	const Trigger *trigger = &run->trigger;
	const bool spent = trigger->accepted
				   ? trigger->ignored_repeats >= MAX_IGNORED_REPEATS
				   : trigger->unanswered_repeats >= MAX_UNANSWERED_REPEATS;

	if (!may_repeat(run))
		end_unconfirmed(run);
	else if (run_obstacle(run) != REASON_NONE)
		run_end(run, RUN_FAILED, last->obstacle, "The %s never started. %s",
			traits->execution, target_remedy(run->target));
	else if (last->activity == ACTIVITY_DEFERRED && trigger->accepted && !trigger->reloads)
		verdict_reach(run, OUTCOME_DEFERRED);
	else if (spent || run_is_redefined(run))
		run_end(run, RUN_FAILED, REASON_NEVER_STARTED,
			"%s was asked for a %s, but never started one. Check the %s there, "
			"or raise start_timeout.",
			traits->vendor, traits->execution, traits->target);
	else
		repeat_start(run);
}

static void judge_silence(Run *run, Outcome shown)
{
	Trigger *trigger = &run->trigger;
	const LastObservation *last = &run->target->last_observation;

	/* The stamp was the displaced execution's, and the reload still needs a plain start. */
	if (trigger->forced && trigger->reloads && !trigger->seen_busy && last->full_load) {
		trigger->forced = false;
		trigger->baseline = last->stamps;
		run_mark_unsaved(run);
		handle_no_show(run);
	} else if (shown != OUTCOME_NONE) {
		verdict_reach(run, shown);
	} else if (trigger->seen_busy) {
		verdict_reach(run, last->outcome ? OUTCOME_LOST : OUTCOME_INTERRUPTED);
	} else {
		handle_no_show(run);
	}
}

static void judge_idle(Run *run)
{
	Trigger *trigger = &run->trigger;
	const Evidence evidence = evidence_weigh(trigger, run->target);
	const bool unsure = evidence.doubtful || evidence.suspect;

	if (evidence.outcome != OUTCOME_NONE) {
		trigger->end_shown_at = MIN(trigger->end_shown_at, run_now(run).tick);
		/* The history has a failure's reason, and knows whose sync it was. */
		if ((unsure || evidence.outcome == OUTCOME_FAILED ||
		     evidence.outcome == OUTCOME_DEFERRED) &&
		    !history_read(run, trigger->end_shown_at,
				  evidence.contested || evidence.outcome == OUTCOME_DEFERRED))
			return;
	}
	if (evidence.outcome != OUTCOME_NONE && !evidence.doubtful) {
		confirm(run);
		verdict_reach(run, evidence.outcome);
	} else if (has_had_its_time(run, evidence.outcome)) {
		judge_silence(run, evidence.outcome);
	}
}

static void judge_refusals(Run *run)
{
	Target *target = run->target;
	const LastObservation *last = &target->last_observation;
	const bool gone = last->obstacle == REASON_NOT_FOUND && !target->traits->by_handle;

	run->trigger.quiet_since = TIME_NEVER;
	if (!evidence_stays_unreadable(target, gone ? run_grace(run) : run->attempts.start_timeout))
		return;
	if (gone) {
		run_end(run, RUN_FAILED, last->obstacle, "%s", target_remedy(run->target));
	} else if (!run->trigger.accepted) {
		end_unconfirmed(run);
	} else {
		abandoned_take_over(run);
		run_end(run, RUN_UNKNOWN, last->obstacle, "The %s can no longer be followed. %s",
			target->traits->execution, target_remedy(run->target));
	}
}

static void judge_observation(Run *run)
{
	const Target *target = run->target;
	const LastObservation *last = &target->last_observation;
	Trigger *trigger = &run->trigger;

	if (trigger->reloads && last->full_load && !trigger->full_load)
		confirm(run);

	if (target_is_unreadable(target))
		judge_refusals(run);
	else if (last->activity == ACTIVITY_BUSY)
		see_busy(run);
	else if (last->activity == ACTIVITY_STEADY)
		verdict_steady(run);
	else
		judge_idle(run);
}

/* The target is busy whether or not the start got through, so only the history can tell. */
static void judge_forced_doubt(Run *run)
{
	const Trigger *trigger = &run->trigger;
	const Tick last_chance = trigger->answered.tick + run_grace(run);

	if (run_now(run).tick < last_chance) {
		history_read(run, trigger->answered.tick, false);
		target_request_read(run->target, trigger->answered, last_chance);
	} else if (history_read(run, last_chance, true)) {
		abandoned_take_over(run);
		end_unconfirmed(run);
	}
}

/* It may have ended long ago, as after a sleep, so it gets a last read. */
static void mind_timeout(Run *run)
{
	Trigger *trigger = &run->trigger;
	const Tick now = run_now(run).tick, deadline = trigger->sent_at + run->attempts.timeout;
	const Tick retry_at =
		trigger->history.retry_at > now ? trigger->history.retry_at : TIME_NEVER;

	if (now < deadline) {
		const Tick slow_at = alerts_slow(run);

		run_wake_at(run, MIN(MIN(deadline, slow_at), retry_at));
		return;
	}
	trigger->overdue_since = MIN(trigger->overdue_since, now);

	/* Just after a sleep, word of an end may still be on its way. */
	const bool overslept = trigger->overdue_since > deadline + SECOND;
	const Tick read_at = overslept ? trigger->overdue_since + SECOND : deadline;
	const LastObservation *last = &run->target->last_observation;
	const bool still_busy = last->activity == ACTIVITY_BUSY &&
				!target_is_unreadable(run->target) && last->asked.tick >= read_at;
	/* What runs by now may be a later execution, and an end may have moved no stamp. */
	const bool history_heard =
		run->target->traits->by_handle || history_read(run, trigger->overdue_since, false);

	if (now < trigger->overdue_since + GRACE && !(still_busy && history_heard)) {
		target_request_read(run->target, trigger->answered, read_at);
		run_wake_at(run, MIN(trigger->overdue_since + GRACE, retry_at));
		return;
	}

	g_autofree char *why = g_strdup_printf("It did not end within its timeout of %s.",
					       duration_text(run->attempts.timeout).s);

	verdict_let_go(run, RUN_TIMED_OUT, REASON_TIMEOUT, why);
	run_finish(run);
}

static void take_url(Run *run)
{
	const LastObservation *last = &run->target->last_observation;

	if (!last->url || !moment_after(last->asked, run->trigger.answered) ||
	    g_strcmp0(run->record.url, last->url) == 0)
		return;
	text_set(&run->record.url, last->url);
	run_mark_unsaved(run);
}

void follow_consider(Run *run)
{
	Target *target = run->target;
	const Trigger *trigger = &run->trigger;

	if (!target->account->reachable) {
		run_end(run, RUN_UNKNOWN, REASON_REMOVED,
			"It cannot be followed, since no job uses its account any more.");
		return;
	}
	if (target->traits->by_handle && !target->handle && !target->start_key) {
		end_unconfirmed(run);
		return;
	}
	if (target->handle)
		text_set(&run->record.external_id, target->handle);
	take_url(run);
	if (!trigger->seen_busy && (target->handle || trigger->history.running))
		see_busy(run);
	if (trigger->accepted || trigger->history.outcome != OUTCOME_NONE)
		confirm(run);
	trigger_refresh_limits(run);

	follow_note_sighting(run);
	if (trigger->seen_busy)
		describe_running(run);

	if (trigger->history.outcome != OUTCOME_NONE &&
	    trigger->history.outcome != OUTCOME_DEFERRED)
		verdict_reach(run, trigger->history.outcome);
	else if (trigger->forced && !trigger->accepted && !trigger->repeated)
		judge_forced_doubt(run);
	else if (moment_after(target->last_observation.asked, trigger->answered))
		judge_observation(run);
	else if (!trigger->accepted)
		target_request_read(target, trigger->answered, trigger->answered.tick);
	else if (!trigger->seen_busy)
		target_request_read(target, trigger->answered,
				    trigger->answered.tick +
					    MAX(patience(run) - GRACE, patience(run) / 2));

	if (run->phase == PHASE_FOLLOWING)
		mind_timeout(run);
}
