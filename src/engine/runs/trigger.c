#include "engine/runs/trigger.h"

#include "engine/runs/abandoned.h"
#include "engine/runs/changes.h"
#include "engine/runs/identity.h"
#include "engine/runs/phase.h"
#include "engine/runs/target_use.h"

#include <inttypes.h>

#define USUAL_TIMEOUT DAY
#define FULL_LOAD_TIMEOUT (7 * DAY)
#define LONGEST_RESEND_DELAY (5 * MINUTE)

/* If not, the run decides afresh once it is. */
bool trigger_is_allowed(Run *run)
{
	Account *account = run->target->account;
	GQueue *queue = g_hash_table_lookup(run->runs->throttled, account);

	if (account_may_start(account))
		return true;
	if (!queue)
		g_hash_table_insert(run->runs->throttled, account, queue = g_queue_new());
	if (!run->throttled)
		g_queue_push_tail(queue, run_ref(run));
	run->throttled = account->start_wanted = true;
	return false;
}

/* Lets the next run that waits for leave to start have another try, if there is leave. */
bool trigger_release_one(Runs *runs)
{
	FOR_EACH(Account, account, runs->polling->accounts) {
		if (!account->start_wanted || !account_may_start(account))
			continue;

		GQueue *queue = g_hash_table_lookup(runs->throttled, account);
		Run *run = g_queue_pop_head(queue);

		account->start_wanted = !g_queue_is_empty(queue);
		run->throttled = false;
		run_mark_dirty(run);
		run_unref(run);
		return true;
	}
	return false;
}

/* A run keeps its limits, so that it can outlive its job; until then they follow reloads. */
void trigger_refresh_limits(Run *run)
{
	const JobConfig *config = run->job->config;

	if (run_is_redefined(run))
		return;
	run->attempts.start_timeout = config->start_timeout;
	if (config->timeout)
		run->attempts.timeout = config->timeout;
	else if (config->action == ACTION_RESYNC || run->trigger.full_load)
		run->attempts.timeout = FULL_LOAD_TIMEOUT;
	else
		run->attempts.timeout = USUAL_TIMEOUT;
}

static void take_baseline(Run *run)
{
	Target *target = run->target;

	run->trigger = evidence_baseline(target);
	run->trigger.forced = run->request.force && use_is_occupied(use_of(run));
	abandoned_end(use_of(run));
	target_note_start(target);
}

/* Run ids alone recur, in another state folder or after a backup is restored. */
static char *start_key(const Run *run)
{
	return g_strdup_printf("%" PRId64 "-%d-%" PRId64, run->record.id, run->record.attempt,
			       run_now(run).wall);
}

/* A `repeat` is for an earlier start that has shown no effect, and keeps that one's baseline. */
void trigger_send(Run *run, bool repeat)
{
	Runs *runs = run->runs;
	Target *target = run->target;
	Trigger *trigger = &run->trigger;
	const char *changed = changes_note_start(run);

	if (!repeat)
		take_baseline(run);
	if (!run_has_started(run)) {
		run->record.started_at = runs->clock->now.wall;
		if (run->wait.released_at != TIME_NEVER)
			run->handover = runs->clock->now.tick - run->wait.released_at;
	}
	if (target->traits->findable && !repeat)
		target->start_key = start_key(run);
	g_clear_pointer(&run->attempts.detail, g_free);
	g_clear_pointer(&run->record.url, g_free);
	trigger->history = (History){ 0 };
	trigger->repeated = repeat;
	trigger->reloads = run->job->config->action == ACTION_RESYNC && !run->attempts.resume;
	trigger->accepted = false;
	trigger->quiet_since = TIME_NEVER;
	trigger_refresh_limits(run);

	run_enter_starting(run);

	const Start start = {
		.run = run->record.id,
		.account = target->account->name,
		.kind = target->kind,
		.target = target->key,
		.key = target->start_key,
		.job = run->job->config,
		.due_at = run->record.due_at,
		.last_due_at = run->job->work.due_at,
		.changed = changed,
		.force = trigger->forced && !repeat,
		.resume = run->attempts.resume,
	};

	g_array_append_val(runs->starts, start);
	g_hash_table_insert(runs->starting, &run->record.id, run_ref(run));
	target->account->starts_in_flight++;
	account_spend(target->account, (Spending){ .requests = 1 });
}

/* The start had no effect, so the run is as it was before. */
static void step_back(Run *run)
{
	if (run->phase == PHASE_STARTING)
		run_enter_precheck(run);
	else
		run_enter_blocked(run);
	run_describe(run, RUN_WAITING, REASON_API, NULL, "Its start did not get through.");

	if (run->record.attempt > 1 || run->attempts.deferrals > 0)
		return;
	run->record.started_at = TIME_NONE;
	if (!run->job->slots[run_home_slot(run)])
		run_place(run, run_home_slot(run));
}

/* No read shows when the execution in the way ends, so the start is simply tried again. */
void trigger_give_way(Run *run)
{
	const Target *target = run->target;
	const Millis longest = MIN(LONGEST_RESEND_DELAY, target->account->poll_max);

	run_delay(run, REASON_OTHER_SYNC,
		  run_now(run).tick +
			  doubled(run_grace(run), run->attempts.failed_sends++, longest));
	step_back(run);
	g_clear_pointer(&run->record.external_id, g_free);
	g_clear_pointer(&run->record.url, g_free);
	run_describe(run, RUN_WAITING, REASON_OTHER_SYNC, NULL,
		     "Waiting for the end of a %s in %s that this run did not start.",
		     target->traits->execution, target->traits->vendor);
}

static void take_answer(Run *run, const StartResult *result)
{
	Target *target = run->target;
	Trigger *trigger = &run->trigger;
	const Reason reason = result->reason ? result->reason : REASON_REJECTED;
	/* A refusal has had no effect, so a second one can be had to show that it was meant. */
	const bool stray =
		result->verdict == START_REFUSED && !target->traits->announces &&
		(reason == REASON_FORBIDDEN || reason == REASON_NOT_FOUND || trigger->repeated) &&
		reason != run->attempts.refused_for;
	const StartVerdict verdict = stray ? START_NOT_SENT : result->verdict;

	if (stray)
		run->attempts.refused_for = reason;
	if (trigger->repeated || verdict == START_ACCEPTED || verdict == START_DOUBTFUL)
		run_enter_following(run);

	if (result->verdict == START_ACCEPTED && result->handle)
		text_set(&target->handle, result->handle);
	if (result->verdict == START_DOUBTFUL)
		text_set(&run->attempts.detail, result->message);

	/* Whatever is under way now began after the baseline, so it is the earlier start's. */
	if (trigger->repeated && verdict != START_REFUSED && verdict != START_DONE) {
		trigger->accepted = verdict == START_ACCEPTED ||
				    (verdict == START_BUSY && !target->traits->by_handle);
		if (verdict == START_NOT_SENT)
			trigger->unanswered_repeats--;
		return;
	}
	switch (verdict) {
	case START_ACCEPTED:
		trigger->accepted = true;
		break;
	case START_DONE:
		duration_model_learn(&run->job->durations, run_now(run).tick - trigger->sent_at);
		run_end(run, RUN_SUCCEEDED, REASON_NONE, "The call succeeded.");
		break;
	case START_DOUBTFUL:
		break;
	case START_BUSY:
		/* What the vendor would not stop is waited out. */
		run->request.force = false;
		if (target->traits->by_handle) {
			trigger_give_way(run);
		} else {
			target_assume_busy(target);
			step_back(run);
		}
		break;
	case START_NOT_SENT:
		run_delay(run, REASON_API,
			  run_now(run).tick + doubled(SECOND, run->attempts.failed_sends++,
						      LONGEST_RESEND_DELAY));
		step_back(run);
		break;
	case START_REFUSED:
		/* What it was to stop goes on, and keeps the slot. */
		if (trigger->forced) {
			abandoned_take_over(run);
			use_of(run)->abandoned->unseen_until = run_now(run).tick;
		}
		run_end(run, RUN_FAILED, reason, "%s",
			result->message ? result->message : "The start was refused.");
		break;
	}
}

/* The run was cancelled while its start was under way. */
static void take_late_answer(Run *run, const StartResult *result)
{
	Target *target = run->target;
	AbandonedExecution *abandoned = use_of(run)->abandoned;

	if (!abandoned || abandoned->run != run->record.id)
		return;
	if (result->verdict == START_ACCEPTED && result->handle)
		text_set(&target->handle, result->handle);

	const bool may_run = result->verdict == START_ACCEPTED ||
			     result->verdict == START_DOUBTFUL || run->trigger.repeated;

	abandoned->trigger.answered = clock_moment(run->runs->clock);
	use_mark_unsaved(use_of(run));
	if (!may_run || (target->traits->by_handle && !target->handle && !target->start_key))
		abandoned_end(use_of(run));
	else if (abandoned->stop_owed)
		abandoned_stop(use_of(run));
}

static Run *take_sent(Runs *runs, RunId id)
{
	Run *run = g_hash_table_lookup(runs->starting, &id);

	g_assert(run);
	g_hash_table_steal(runs->starting, &id);
	run->target->account->starts_in_flight--;
	return run;
}

static void settle(Run *run)
{
	run_mark_dirty(run);
	if (run->phase != PHASE_ENDED)
		run_mark_unsaved(run);
	target_mark_updated(run->target);
	run_unref(run);
}

void trigger_answered(Runs *runs, RunId run_id, const StartResult *result)
{
	Run *run = take_sent(runs, run_id);

	if (run->phase == PHASE_ENDED)
		take_late_answer(run, result);
	else
		take_answer(run, result);
	settle(run);
}

/* A start that its provider has held back may have been overtaken by events. */
bool trigger_still_stands(Runs *runs, RunId id)
{
	const Run *run = g_hash_table_lookup(runs->starting, &id);
	const Tick now = runs->clock->now.tick;

	return run->phase == PHASE_STARTING && !run_is_redefined(run) &&
	       run_blocked_until(run) <= now && run->target->account->silent_until <= now;
}

/* The intent could not be recorded, so the start is not carried out. */
void trigger_withdraw(Runs *runs, RunId id)
{
	Run *run = take_sent(runs, id);

	if (run->phase == PHASE_ENDED)
		take_late_answer(run, &(StartResult){ .verdict = START_NOT_SENT });
	else if (run->trigger.repeated)
		take_answer(run, &(StartResult){ .verdict = START_NOT_SENT });
	else
		step_back(run);
	settle(run);
}
