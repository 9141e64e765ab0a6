#include "engine/runs/audit.h"

#include "engine/runs/history.h"
#include "engine/runs/job.h"
#include "engine/runs/run.h"
#include "engine/runs/target_use.h"

/* A history reaches back for a week. */
#define LONGEST_GAP (6 * DAY)

/* A stamp may be this much later than its execution's end. No other execution fits in between. */
#define STAMP_LAG (10 * SECOND * NANOS_PER_MILLI)

bool audit_is_possible(const Job *job)
{
	return job->config && !job->target->traits->by_handle;
}

bool audit_is_needed(const Job *job)
{
	if (!audit_is_possible(job) || !job->target->traits->keeps_history)
		return false;
	for (size_t i = 0; i < job_downstream_count(job); i++)
		if (job_downstream_at(job, i)->config->skip_unchanged_for)
			return true;
	return false;
}

static int64_t latest_stamp(Job *job)
{
	return stamps_latest(job_target(job)->last_observation.stamps);
}

static void mark_audited(Job *job)
{
	job->audit.at = job_now(job).wall;
	job->audit.owed = false;
	g_clear_pointer(&job->audit.run, run_unref);
}

/* Whatever ended by the latest stamp is accounted for by this change. */
void audit_note_change(Job *job)
{
	Audit *audit = &job->audit;

	job->last_change = ++job->runs->last_change;
	job->runs->counters_unsaved = true;
	job_mark_unsaved(job);
	if (!audit_is_possible(job))
		return;
	if (audit->target != job->identities[SAME_TARGET])
		audit->ended = audit->stamp = 0;
	audit->target = job->identities[SAME_TARGET];
	audit->stamp = MAX(audit->stamp, latest_stamp(job));
	audit->ended = MAX(audit->ended, audit->stamp);
	mark_audited(job);
}

static void conclude(Job *job, bool changed)
{
	Audit *audit = &job->audit;

	if (changed || audit->doubtful)
		audit_note_change(job);
	audit->stamp = MAX(audit->stamp, audit->seen_stamp);
	mark_audited(job);
	audit->read = 0;
	job_mark_unsaved(job);
	job_mark_dirty(job);
}

/* It rests on the latest read of the target. */
static void begin(Job *job)
{
	const Target *target = job_target(job);
	const LastObservation *last = &target->last_observation;
	Account *account = target->account;
	Audit *audit = &job->audit;
	const Now now = job_now(job);
	const bool covered = audit->target == job->identities[SAME_TARGET] &&
			     audit->at <= now.wall && now.wall - audit->at < LONGEST_GAP &&
			     !evidence_lie_ahead(target, (Stamps){ audit->ended });

	audit->doubtful = !covered || target_is_busy(target) || target_is_unreadable(target) ||
			  last->activity == ACTIVITY_STEADY ||
			  target->unstamped_at > audit->seen.tick ||
			  latest_stamp(job) < audit->stamp;
	audit->seen = last->asked;
	audit->seen_stamp = latest_stamp(job);
	if (!target->traits->keeps_history) {
		conclude(job, audit->seen_stamp > audit->stamp);
		return;
	}
	if ((audit->doubtful && !audit->owed) || account_opens_at(account) > now.tick ||
	    !budget_allows_read(&account->budget, ONE_READ, false)) {
		conclude(job, true);
		return;
	}

	/* Without an earlier audit, only the volume of the run itself is of use. */
	const Tick sent_at = audit->run && audit->run->trigger.sent_at ? audit->run->trigger.sent_at
								       : now.tick - HOUR;
	const WallTime since =
		covered ? audit->ended / NANOS_PER_MILLI : evidence_vendor_time(account, sent_at);

	audit->read = history_send(job, target, (Read){ .since = since, .whole = true });
}

void audit_run(Run *run)
{
	Audit *audit = &run->job->audit;

	g_clear_pointer(&audit->run, run_unref);
	audit->run = run_ref(run);
	audit->owed = true;
	begin(run->job);
}

bool audit_for(Run *run, Job *upstream, bool any)
{
	const Audit *audit = &upstream->audit;
	const Tick give_up_at = run->admitted.tick + GRACE;
	Target *target = job_target(upstream);

	if (!audit->read && (any || moment_after(audit->seen, run->admitted)))
		return true;
	if (run_now(run).tick >= give_up_at) {
		audit_note_change(upstream);
		return true;
	}
	job_add_observer(upstream, run->job);
	if (audit->read)
		return false;
	if (moment_after(target->last_observation.asked, run->admitted)) {
		begin(upstream);
		return !audit->read;
	}
	/* All are asked for at once, so that one list may serve. */
	use_get(run->runs, target)->wanted_until = give_up_at;
	target_follow(target);
	target_request_read(target, run->admitted, run->admitted.tick);
	if (!run->waits_on)
		use_wait_on(run, target);
	return false;
}

/* A watch's run, and one that took several starts, stand for all that the audit has found. */
static void record_volume(Job *job, Execution all, const Execution *executions, size_t count)
{
	Run *run = job->audit.run;
	const bool single =
		run && run->target && run->record.attempt == 1 && run->attempts.deferrals == 0;
	const Execution *ours =
		single ? evidence_take_history(&run->trigger, run->target, executions, count)
		       : &all;

	if (!ours || !ours->measured)
		return;
	job->last->changed = ours->loaded_bytes > 0 ? CHANGED_YES : CHANGED_NO;
	job->last->loaded_bytes = ours->loaded_bytes;
	job->last->measured = true;
	job_mark_last_unsaved(job);
}

void audit_take(Job *job, ReadId read, const Execution *executions, size_t count)
{
	Audit *audit = &job->audit;
	Execution all = { .measured = true };

	if (audit->read != read || !job->config)
		return;

	for (size_t i = 0; i < count; i++) {
		const Execution *execution = &executions[i];

		if (execution->ended && execution->ended <= audit->ended)
			continue;

		all.ended = MAX(all.ended, execution->ended);
		all.measured &= execution->measured;
		all.loaded_bytes += execution->loaded_bytes;
	}
	/* A history that is late lacks what the stamps, or our own run, have shown. */
	if (audit->owed || audit->seen_stamp > audit->stamp)
		all.measured &= all.ended && all.ended >= audit->seen_stamp - STAMP_LAG;
	if (audit->owed && job->last && job->last->state == RUN_SUCCEEDED)
		record_volume(job, all, executions, count);
	conclude(job, !all.measured || all.loaded_bytes > 0);
	audit->ended = MAX(audit->ended, all.ended);
}

void audit_read_ended(Job *job, ReadId read)
{
	if (job->audit.read == read)
		conclude(job, true);
}
