/* Follows a triggered run, reading each sight of its target against the baseline. */
#include "engine/parts.h"

#define MAX_DOUBTS 8
#define MAX_NUDGES 1

/* The start is known to have had effect, so it is never sent again as it was. */
static void confirm(Run *run)
{
	if (run->trigger.accepted && run->resume && !run->force)
		return;
	run->trigger.accepted = true;
	run->resume = true;
	run->force = false;
	note_run(run);
}

static void see_busy(Run *run)
{
	run->trigger.quiet_since = TIME_NEVER;
	if (run->trigger.seen_busy)
		return;
	run->trigger.seen_busy = true;
	confirm(run);
	run_describe(run, RUN_RUNNING, REASON_NONE, NULL, "The %s is under way.",
		     run->target->traits->execution);
}

static bool is_deferred_anew(const Run *run)
{
	const Sight *sight = &run->target->sight;
	const Trigger *trigger = &run->trigger;

	return sight->activity == ACTIVITY_DEFERRED &&
	       (trigger->seen_busy || !trigger->baseline_deferred ||
		sight->deferred_until != trigger->baseline_deferred_until);
}

static Outcome outcome_shown(const Run *run)
{
	const Sight *sight = &run->target->sight;

	if (marks_show_success(sight->marks, run->trigger.baseline))
		return OUTCOME_SUCCEEDED;
	if (marks_moved(sight->marks, run->trigger.baseline))
		return OUTCOME_FAILED;
	/* Until then it may still be the previous execution's. */
	return run->trigger.seen_busy ? sight->outcome : OUTCOME_NONE;
}

/*
 * Whether reads from `from` on have shown the target idle for `length`. One read is not enough:
 * it may fall between an execution's end and the move of its mark.
 */
static bool has_been_quiet(Run *run, Tick from, Millis length)
{
	Target *target = run->target;
	Trigger *trigger = &run->trigger;

	if (trigger->quiet_since == TIME_NEVER && target->sight.asked.tick >= from)
		trigger->quiet_since = target->sight.asked.tick;
	if (trigger->quiet_since != TIME_NEVER)
		from = trigger->quiet_since + length;
	if (target->sight.asked.tick >= from)
		return true;
	target_look(target, trigger->answered, from);
	return false;
}

static bool may_repeat(const Run *run)
{
	const Trigger *trigger = &run->trigger;

	return run->target->traits->repeatable &&
	       (trigger->accepted || !(trigger->reloads || trigger->forced));
}

/* How long a start may show no effect. */
static Millis patience(const Run *run)
{
	const Trigger *trigger = &run->trigger;

	if (run->target->sight.obstacle == REASON_PAUSED)
		return MIN(GRACE, run->start_timeout);
	if (may_repeat(run) && (trigger->reloads || !trigger->accepted))
		return doubled(GRACE, trigger->doubts, run->start_timeout);
	return run->start_timeout;
}

/* Whether the start has had its time, and the target was idle at the end of it. */
static bool has_shown_nothing(Run *run)
{
	const Millis length = MIN(GRACE, patience(run));

	return has_been_quiet(run, run->trigger.answered.tick + patience(run) - length, length);
}

static void end_unconfirmed(Run *run)
{
	const Traits *traits = run->target->traits;

	run_end(run, RUN_UNKNOWN, REASON_UNCONFIRMED,
		"Nothing shows whether %s carried out this %s, and repeating it could do harm. "
		"Check there; if it did not, `syncronctl run %s`.",
		traits->vendor, traits->execution, run->job->name);
}

static void repeat_start(Run *run)
{
	Trigger *trigger = &run->trigger;

	if (run->engine->storage_failure)
		return;
	if (launch_curfew(run) > run->engine->now.tick) {
		target_look(run->target, trigger->answered, launch_curfew(run));
		return;
	}
	if (run->engine->now.tick - run->target->sight.at > LOOK_LIFETIME) {
		target_look(run->target, run->target->sight.asked, run->engine->now.tick);
		return;
	}
	if (!trigger_is_allowed(run))
		return;
	trigger->doubts += !trigger->accepted;
	trigger->nudges += trigger->accepted && !trigger->reloads;
	trigger_send(run, true);
}

static void handle_no_show(Run *run)
{
	const Sight *sight = &run->target->sight;
	const Traits *traits = run->target->traits;
	const Trigger *trigger = &run->trigger;
	const bool spent =
		trigger->accepted ? trigger->nudges >= MAX_NUDGES : trigger->doubts >= MAX_DOUBTS;

	if (!may_repeat(run))
		end_unconfirmed(run);
	else if (sight_obstacle(sight, run->job) != REASON_NONE)
		run_end(run, RUN_FAILED, sight->obstacle, "The %s never started. %s",
			traits->execution, sight_remedy(sight));
	else if (sight->activity == ACTIVITY_DEFERRED && trigger->accepted && !trigger->reloads)
		verdict_deferred(run);
	else if (spent || run_is_redefined(run))
		run_end(run, RUN_FAILED, REASON_NEVER_STARTED,
			"%s was asked for a %s, but never started one. Check the %s there, "
			"or raise start_timeout.",
			traits->vendor, traits->execution, traits->target);
	else
		repeat_start(run);
}

/* The mark that has moved may be that of the execution which the forced start displaced. */
static bool awaits_forced_execution(Run *run, Outcome outcome)
{
	const Sight *sight = &run->target->sight;
	Trigger *trigger = &run->trigger;

	if (trigger->seen_busy)
		return outcome == OUTCOME_FAILED &&
		       !has_been_quiet(run, trigger->answered.tick, GRACE);
	if (!has_shown_nothing(run))
		return true;
	if (!trigger->reloads || !sight->full_load)
		return false;

	/* The reload is still to come, and needs a plain start. */
	trigger->forced = false;
	trigger->baseline = sight->marks;
	note_run(run);
	handle_no_show(run);
	return true;
}

static void judge_idle(Run *run)
{
	const Trigger *trigger = &run->trigger;
	const Outcome outcome = outcome_shown(run);
	const char *detail = run->target->sight.detail;

	if (outcome != OUTCOME_NONE || is_deferred_anew(run))
		confirm(run);

	if (trigger->forced && outcome != OUTCOME_NONE && awaits_forced_execution(run, outcome))
		return;

	if (outcome == OUTCOME_SUCCEEDED) {
		verdict_succeeded(run);
	} else if (outcome == OUTCOME_LOST) {
		run_end(run, RUN_UNKNOWN, REASON_INTERRUPTED,
			"Its result is not known: %s. To repeat it: `syncronctl run %s`.",
			detail ? detail : "it can no longer be followed", run->job->name);
	} else if (is_deferred_anew(run)) {
		verdict_deferred(run);
	} else if (outcome == OUTCOME_FAILED) {
		verdict_failed(run, REASON_FAILED);
	} else if (trigger->seen_busy) {
		if (has_been_quiet(run, trigger->answered.tick, GRACE))
			verdict_failed(run, REASON_INTERRUPTED);
	} else if (has_shown_nothing(run)) {
		handle_no_show(run);
	}
}

static void judge_sight(Run *run)
{
	const Target *target = run->target;
	const Sight *sight = &target->sight;

	if (moment_after(target->busy_seen, run->trigger.answered) && !run->trigger.seen_busy)
		see_busy(run);
	if (run->trigger.reloads && sight->full_load && !run->trigger.full_load)
		confirm(run);

	if (sight_is_blind(sight))
		run_end(run, RUN_FAILED, sight->obstacle, "%s", sight_remedy(sight));
	else if (sight->activity == ACTIVITY_BUSY)
		see_busy(run);
	else if (sight->activity == ACTIVITY_STEADY)
		verdict_succeeded(run);
	else
		judge_idle(run);
}

/* It may have ended long ago, as after a sleep, so it gets a last look. */
static void mind_timeout(Run *run)
{
	Trigger *trigger = &run->trigger;
	const Tick now = run->engine->now.tick, deadline = trigger->sent_at + run->timeout;

	if (now < deadline) {
		run_wake_at(run, deadline);
		return;
	}
	trigger->overdue_since = MIN(trigger->overdue_since, now);

	const Sight *sight = &run->target->sight;
	const bool still_busy = sight->activity == ACTIVITY_BUSY && sight->asked.tick >= deadline;

	if (!still_busy && now < trigger->overdue_since + GRACE) {
		target_look(run->target, trigger->answered, deadline);
		run_wake_at(run, trigger->overdue_since + GRACE);
		return;
	}

	g_autofree char *why = g_strdup_printf("It did not end within its timeout of %s.",
					       duration_text(run->timeout).s);

	verdict_let_go(run, RUN_TIMED_OUT, REASON_TIMEOUT, why);
	run_finish(run);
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
	/* With no handle, or with the target busy either way, there can be no evidence. */
	if (!trigger->accepted && !trigger->repeated &&
	    (target->traits->by_handle || trigger->forced)) {
		end_unconfirmed(run);
		return;
	}
	if (trigger->accepted)
		confirm(run);
	if (target->traits->by_handle)
		see_busy(run);
	trigger_refresh_limits(run);

	if (moment_after(target->sight.asked, trigger->answered))
		judge_sight(run);
	else if (!trigger->accepted)
		target_look(target, trigger->answered, trigger->answered.tick);
	else if (!trigger->seen_busy)
		target_look(target, trigger->answered,
			    trigger->answered.tick + MAX(patience(run) - GRACE, patience(run) / 2));

	if (run->phase == PHASE_FOLLOWING)
		mind_timeout(run);
}
