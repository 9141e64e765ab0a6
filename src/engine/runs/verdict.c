#include "engine/runs/verdict.h"

#include "engine/runs/abandoned.h"
#include "engine/runs/identity.h"
#include "engine/runs/phase.h"
#include "engine/runs/target_use.h"
#include "engine/runs/trigger.h"

#include <string.h>

#define MAX_DEFERRALS 5
#define LONGEST_DEFERRAL (2 * DAY)
#define DEFERRAL_MARGIN (2 * SECOND) /* our clock and the vendor's differ a little */
#define LONGEST_RETRY_DELAY DAY

static void note_end(Run *run)
{
	const Trigger *trigger = &run->trigger;
	const int64_t stamp = stamps_latest(run->target->last_observation.stamps);

	run->ended_tick = evidence_end_tick(run->target, MAX(stamp, trigger->history.ended),
					    trigger->sent_at);
	target_note_end(run->target);
}

static void succeed(Run *run)
{
	const Trigger *trigger = &run->trigger;
	const bool typical = run->phase == PHASE_FOLLOWING && run->attempts.deferrals == 0 &&
			     !trigger->full_load &&
			     trigger->unanswered_repeats + trigger->ignored_repeats == 0;

	note_end(run);
	/* An earlier attempt may have changed something before it failed. */
	if (run->target->last_observation.unchanged && run->record.attempt == 1)
		run->record.changed = CHANGED_NO;
	if (typical)
		duration_model_learn(&run->job->durations, run->ended_tick - trigger->sent_at);
	run_end(run, RUN_SUCCEEDED, REASON_NONE, "The %s succeeded.",
		run->target->traits->execution);
}

static void wait_again(Run *run, Reason reason, Tick until)
{
	run_enter_blocked(run);
	run->admitted = clock_moment(run->runs->clock);
	if (run->wait.since == TIME_NEVER && run_has_started(run))
		run->wait.waited = 0;
	run_delay(run, reason, until);
}

/* The history's words and the target's, each once. May be NULL. */
static char *vendor_words(const Run *run)
{
	const LastObservation *last = &run->target->last_observation;
	const char *recorded = run->trigger.history.outcome ? run->attempts.detail : NULL;
	const char *shown = last->detail;

	if (recorded && shown && strstr(recorded, shown))
		shown = NULL;
	if (recorded && shown && !strstr(shown, recorded))
		return g_strdup_printf("%s (%s)", recorded, shown);
	return g_strdup(shown ? shown : recorded);
}

static char *failure_text(const Run *run, Reason reason)
{
	const Traits *traits = run->target->traits;
	const LastObservation *last = &run->target->last_observation;
	g_autofree char *words = vendor_words(run);

	if (reason == REASON_INTERRUPTED)
		return g_strdup_printf("The %s stopped without a result: %s", traits->execution,
				       last->obstacle == REASON_PAUSED ? target_remedy(run->target)
				       : words                         ? words
					       : "someone may have paused or changed it.");
	if (words)
		return g_strdup_printf("The %s failed: %s", traits->execution, words);
	return g_strdup_printf("The %s failed, and %s gave no reason; see its logs.",
			       traits->execution, traits->vendor);
}

static void fail_or_retry(Run *run, Reason reason)
{
	const JobConfig *config = run->job->config;
	g_autofree char *text = failure_text(run, reason);

	note_end(run);
	if (run_is_redefined(run) || run->record.attempt > config->retries) {
		run_end(run, RUN_FAILED, reason, "%s", text);
		return;
	}

	const Millis delay = doubled(config->retry_delay, run->record.attempt - 1,
				     MAX(config->retry_delay, LONGEST_RETRY_DELAY));

	run->record.attempt++;
	run->attempts.deferrals = 0;
	run->ended_tick = TIME_NEVER;
	run_describe(run, RUN_WAITING, REASON_RETRY, NULL, "Attempt %d follows at %s. %s",
		     run->record.attempt, time_text_rounded(run_now(run).wall + delay).s, text);
	wait_again(run, REASON_RETRY, run_now(run).tick + delay);
}

/* The vendor has put off this run's execution, or the one that this run found there. */
static void defer(Run *run)
{
	const Runs *runs = run->runs;
	const Traits *traits = run->target->traits;
	const WallTime named = run->target->last_observation.deferred_until;
	const bool ours = run->phase == PHASE_FOLLOWING;
	/* A time that has passed must not turn into a tight loop. */
	const Millis delay =
		named > runs->clock->now.wall
			? MIN(named - runs->clock->now.wall + DEFERRAL_MARGIN, LONGEST_DEFERRAL)
			: doubled(GRACE, run->attempts.deferrals, HOUR);
	const ShortText until = time_text_rounded(runs->clock->now.wall + delay);

	if (ours) {
		run->attempts.deferrals++;
		target_note_end(run->target);
	}
	if (run->attempts.deferrals > MAX_DEFERRALS || (ours && run_is_redefined(run)) ||
	    run->job->config->fail_if_rescheduled) {
		g_autofree char *rerun = job_rerun_text(run->job);

		run_end(run, RUN_FAILED, REASON_RESCHEDULED,
			"%s %s the %s, until %s; the source's own quota is the usual cause. "
			"After that: %s.",
			traits->vendor,
			run->attempts.deferrals > 1 ? "kept putting off" : "put off",
			traits->execution, until.s, rerun);
		return;
	}
	run->attempts.waited_out = named;
	run_describe(run, run_has_started(run) ? RUN_RESCHEDULED : RUN_WAITING, REASON_RESCHEDULED,
		     NULL, "%s put off the %s. It is started again at %s.", traits->vendor,
		     traits->execution, until.s);
	wait_again(run, REASON_RESCHEDULED, runs->clock->now.tick + delay);
}

static void end_lost(Run *run)
{
	const LastObservation *last = &run->target->last_observation;
	g_autofree char *rerun = job_rerun_text(run->job);

	run_end(run, RUN_UNKNOWN, REASON_INTERRUPTED,
		"Its result is not known: %s. To repeat it: %s.",
		last->outcome == OUTCOME_LOST && last->detail
			? last->detail
			: "what the vendor shows is of an earlier run",
		rerun);
}

static void end_cancelled(Run *run)
{
	const Traits *traits = run->target->traits;
	g_autofree char *words = vendor_words(run);

	note_end(run);
	run_end(run, RUN_CANCELLED, REASON_CANCELLED, "The %s was cancelled in %s%s%s",
		traits->execution, traits->vendor, words ? ": " : ".", words ? words : "");
}

void verdict_reach(Run *run, Outcome outcome)
{
	switch (outcome) {
	case OUTCOME_SUCCEEDED:
		succeed(run);
		break;
	case OUTCOME_FAILED:
		fail_or_retry(run, REASON_FAILED);
		break;
	case OUTCOME_INTERRUPTED:
		fail_or_retry(run, REASON_INTERRUPTED);
		break;
	case OUTCOME_CANCELLED:
		end_cancelled(run);
		break;
	case OUTCOME_DEFERRED:
		defer(run);
		break;
	case OUTCOME_SKIPPED:
		trigger_give_way(run);
		break;
	case OUTCOME_LOST:
		end_lost(run);
		break;
	case OUTCOME_NONE:
		g_assert_not_reached();
	}
}

/* It is up and stays up, so a retry would have nothing to start. */
void verdict_steady(Run *run)
{
	const LastObservation *last = &run->target->last_observation;
	const char *target = run->target->traits->target;

	abandoned_end(use_of(run));
	if (last->outcome == OUTCOME_FAILED)
		run_end(run, RUN_FAILED, REASON_FAILED, "The %s is running, but %s", target,
			last->detail ? last->detail : "it has had a failure.");
	else
		run_end(run, RUN_SUCCEEDED, REASON_NONE, "The %s is running.", target);
}

/* Describes the run as ended before its execution has, and stops or leaves that execution. */
void verdict_let_go(Run *run, RunState state, Reason reason, const char *why)
{
	if (run->phase != PHASE_STARTING && run->phase != PHASE_FOLLOWING) {
		run_describe(run, state, reason, NULL, "%s", why);
		return;
	}

	const Traits *traits = run->target->traits;
	const bool stops = state == RUN_TIMED_OUT ? traits->stops_at_timeout : traits->stoppable;

	abandoned_take_over(run);
	use_of(run)->abandoned->stop_owed = stops;
	if (stops && run->phase == PHASE_FOLLOWING)
		abandoned_stop(use_of(run));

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
