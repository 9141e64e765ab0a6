/* What the end of an execution means for its run: success, a retry, a deferral, or the end. */
#include "engine/parts.h"

#define MAX_DEFERRALS 5
#define LONGEST_DEFERRAL (2 * DAY)
#define DEFERRAL_MARGIN (2 * SECOND) /* our clock and the vendor's differ a little */
#define LONGEST_RETRY_DELAY DAY
#define EXPLANATION_TIME (10 * SECOND)

/* When the execution just seen to be over ended: by its mark, if that fits what we saw. */
Tick verdict_end_tick(const Target *target, Tick after)
{
	const Sight *sight = &target->sight;
	const int64_t mark = MAX(sight->marks.succeeded, sight->marks.failed);
	const Tick marked = engine_tick(target->account->engine, mark / NANOS_PER_MILLI);

	return marked >= after && marked <= sight->at ? marked : sight->at;
}

static void note_end(Run *run)
{
	run->ended_tick = verdict_end_tick(run->target, run->trigger.sent_at);
	cues_note_end(run->target);
}

void verdict_succeeded(Run *run)
{
	const Trigger *trigger = &run->trigger;
	const bool typical = run->phase == PHASE_FOLLOWING && run->deferrals == 0 &&
			     !trigger->full_load && trigger->doubts + trigger->nudges == 0;

	note_end(run);
	if (typical)
		habit_learn(&run->job->habit, run->ended_tick - trigger->sent_at);
	run_end(run, RUN_SUCCEEDED, REASON_NONE, "The %s succeeded.",
		run->target->traits->execution);
}

static void wait_again(Run *run, Reason reason, Tick until)
{
	gates_leave(run);
	run->admitted = engine_moment(run->engine);
	if (run->waiting_since == TIME_NEVER && run_has_started(run))
		run->waited = 0;
	launch_delay(run, reason, until);
}

static char *failure_text(const Run *run)
{
	const Traits *traits = run->target->traits;

	if (run->failure == REASON_INTERRUPTED)
		return g_strdup_printf("The %s stopped without a result: %s", traits->execution,
				       run->detail ? run->detail
						   : "someone may have paused or changed it.");
	if (run->detail)
		return g_strdup_printf("The %s failed: %s", traits->execution, run->detail);
	return g_strdup_printf("The %s failed, and %s gave no reason; see its logs.",
			       traits->execution, traits->vendor);
}

void verdict_explained(Run *run)
{
	const JobConfig *config = run->job->config;
	g_autofree char *text = failure_text(run);

	if (run_is_redefined(run) || run->record.attempt > config->retries) {
		run_end(run, RUN_FAILED, run->failure, "%s", text);
		return;
	}

	const Millis delay = doubled(config->retry_delay, run->record.attempt - 1,
				     MAX(config->retry_delay, LONGEST_RETRY_DELAY));

	run->record.attempt++;
	run->deferrals = 0;
	run->ended_tick = TIME_NEVER;
	run_describe(run, RUN_WAITING, REASON_RETRY, NULL, "Attempt %d follows at %s. %s",
		     run->record.attempt, time_text_rounded(run->engine->now.wall + delay).s, text);
	wait_again(run, REASON_RETRY, run->engine->now.tick + delay);
}

void verdict_failed(Run *run, Reason reason)
{
	const Sight *sight = &run->target->sight;
	const bool paused = reason == REASON_INTERRUPTED && sight->obstacle == REASON_PAUSED;

	note_end(run);
	run->failure = reason;
	text_set(&run->detail, paused ? sight->remedy : sight->detail);

	if (!run->target->traits->explains || !read_failure(run)) {
		verdict_explained(run);
		return;
	}
	run->phase = PHASE_EXPLAINING;
	run->not_before = run->engine->now.tick + EXPLANATION_TIME;
	run_wake_at(run, run->not_before);
	pace_refresh(run->target);
}

/* The vendor has put off this run's execution, or the one that this run found there. */
void verdict_deferred(Run *run)
{
	const Engine *engine = run->engine;
	const Traits *traits = run->target->traits;
	const WallTime named = run->target->sight.deferred_until;
	const bool ours = run->phase == PHASE_FOLLOWING;
	/* A time that has passed must not turn into a tight loop. */
	const Millis delay =
		named > engine->now.wall
			? MIN(named - engine->now.wall + DEFERRAL_MARGIN, LONGEST_DEFERRAL)
			: doubled(GRACE, run->deferrals, HOUR);
	const ShortText until = time_text_rounded(engine->now.wall + delay);

	if (ours) {
		run->deferrals++;
		cues_note_end(run->target);
	}
	if (run->deferrals > MAX_DEFERRALS || (ours && run_is_redefined(run)) ||
	    run->job->config->fail_if_rescheduled) {
		run_end(run, RUN_FAILED, REASON_RESCHEDULED,
			"%s %s the %s, until %s; the source's own quota is the usual cause. "
			"After that: `syncronctl run %s`.",
			traits->vendor, run->deferrals > 1 ? "kept putting off" : "put off",
			traits->execution, until.s, run->job->name);
		return;
	}
	run->waited_out = named;
	run_describe(run, run_has_started(run) ? RUN_RESCHEDULED : RUN_WAITING, REASON_RESCHEDULED,
		     NULL, "%s put off the %s. It is started again at %s.", traits->vendor,
		     traits->execution, until.s);
	wait_again(run, REASON_RESCHEDULED, engine->now.tick + delay);
}

/* Describes the run as ended before its execution has, and stops or leaves that execution. */
void verdict_let_go(Run *run, RunState state, Reason reason, const char *why)
{
	Target *target = run->target;

	if (run->phase != PHASE_SENDING && run->phase != PHASE_FOLLOWING) {
		run_describe(run, state, reason, NULL, "%s", why);
		return;
	}

	const Traits *traits = target->traits;
	const bool stops = state == RUN_TIMED_OUT ? traits->stops_at_timeout : traits->stoppable;

	if (run->pool || traits->by_handle || stops)
		linger_begin(target, run->pool,
			     run->trigger.seen_busy || traits->by_handle
				     ? run->engine->now.tick
				     : run->trigger.sent_at + run->start_timeout);
	if (stops && run->phase == PHASE_FOLLOWING)
		linger_stop(target, run->record.id);

	if (stops)
		run_describe(run, state, reason, NULL, "%s The %s is being stopped.", why,
			     traits->execution);
	else if (traits->stoppable)
		run_describe(run, state, reason, NULL, "%s The %s may still be running in %s.", why,
			     traits->execution, traits->vendor);
	else
		run_describe(run, state, reason, NULL,
			     "%s %s cannot cancel a %s, so Syncron has only stopped following it.",
			     why, traits->vendor, traits->execution);
}
