#include "engine/runs/history.h"

#include "engine/runs/run.h"

#define HISTORY_TRIES 5
#define HISTORY_RETRY_DELAY (5 * SECOND)

ReadId history_send(Job *job, const Target *target, Read read)
{
	read.kind = target->kind;
	read.scope = READ_HISTORY;
	read.subject = target->key;
	read.until = evidence_vendor_time(target->account, job_now(job).tick);

	const ReadId id = polling_send(target->account, read);

	g_hash_table_insert(job->runs->history_reads, g_memdup2(&id, sizeof id), job);
	return id;
}

/*
 * Whether the history has had its say, by a read that was sent at `since` or later. If not, the run
 * is considered again once it has. One that is not `needed` is tried once, and only if cheap.
 */
bool history_read(Run *run, Tick since, bool needed)
{
	const Target *target = run->target;
	Account *account = target->account;
	History *history = &run->trigger.history;
	const Tick now = run_now(run).tick;

	if (history->read)
		return false;
	if (!target->traits->keeps_history || (target->traits->by_handle && !target->handle) ||
	    history->asked_at >= since || history->failures >= (needed ? HISTORY_TRIES : 1))
		return true;
	if (now < history->retry_at)
		return !needed;
	/* Only the history tells a person's cancel from a failure. */
	if (account_opens_at(account) > now ||
	    !budget_allows_read(&account->budget, ONE_READ,
				needed || run->trigger.end_shown_at != TIME_NEVER)) {
		if (needed)
			history->retry_at =
				MAX(account_opens_at(account), now + HISTORY_RETRY_DELAY);
		return !needed;
	}

	history->read = history_send(run->job, target,
				     (Read){ .handle = target->handle,
					     .since = evidence_sent_at(&run->trigger, target),
					     .needed = needed });
	history->sent_at = now;
	return false;
}

/* NULL for any other read, and once the run has ended or has sent another start. */
static Run *reader(const Job *job, ReadId read)
{
	FOR_EACH_RUN(run, job)
		if (run->trigger.history.read == read)
			return run;
	return NULL;
}

void history_take(Job *job, ReadId read, const Execution *executions, size_t count)
{
	Run *run = reader(job, read);
	const Execution *ours =
		run ? evidence_take_history(&run->trigger, run->target, executions, count) : NULL;

	if (ours && ours->id)
		text_set(&run->record.external_id, ours->id);
	if (ours)
		text_set(&run->attempts.detail, ours->detail);
}

void history_read_ended(Job *job, ReadId read, bool complete)
{
	Run *run = reader(job, read);

	if (!run)
		return;

	History *history = &run->trigger.history;

	history->read = 0;
	if (complete)
		history->asked_at = history->sent_at;
	else
		history->retry_at = run_now(run).tick +
				    doubled(HISTORY_RETRY_DELAY, history->failures++, MINUTE);
	run_mark_dirty(run);
}
