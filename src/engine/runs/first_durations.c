#include "engine/runs/first_durations.h"

#include "engine/runs/forecast.h"
#include "engine/runs/history.h"
#include "engine/runs/job.h"
#include "engine/runs/target_use.h"

#include <string.h>

#define HISTORY_SPAN (7 * DAY)
#define PATIENCE (15 * SECOND)

enum {
	READS_AT_ONCE = 200,
};

static bool would_learn(const Job *job)
{
	const Traits *traits = job->target->traits;

	return job->durations.samples == 0 && job->config->action == ACTION_SYNC &&
	       traits->keeps_history && !traits->by_handle && !job->duration_read &&
	       !job->runs->forecast.muted && outlook_of(job)->urgency.deadline.until != TIME_NEVER;
}

/* Returns whether an answer is to come. */
static bool ask(Job *job)
{
	Runs *runs = job->runs;
	Target *target = job_target(job);
	Account *account = target->account;
	const Now now = job_now(job);

	if (account_opens_at(account) > now.tick || target_is_unreadable(target) ||
	    !budget_allows_read(&account->budget, ONE_READ, false))
		return false;
	/* A history is read by id. */
	if (strchr(target->key, '/')) {
		use_get(runs, target)->awaits_id = true;
		target_follow(target);
		target_request_read(target, (Moment){ 0 }, now.tick);
	} else if (runs->forecast.duration_reads < READS_AT_ONCE) {
		const WallTime since = evidence_vendor_time(account, now.tick) - HISTORY_SPAN;

		job->duration_read = history_send(job, target, (Read){ .since = since });
		runs->forecast.duration_reads++;
	}
	return true;
}

WallTime first_durations_read(Runs *runs)
{
	Tick *patient_until = &runs->forecast.learning_until;
	const Tick now = runs->clock->now.tick;
	bool asking = runs->forecast.duration_reads > 0;

	FOR_EACH(const JobConfig, config, runs->config->jobs)
		if (would_learn(job_of(runs, config)))
			asking |= ask(job_of(runs, config));
	if (!asking)
		*patient_until = TIME_NONE;
	else if (*patient_until == TIME_NONE)
		*patient_until = now + PATIENCE;
	return *patient_until > now ? clock_wall(runs->clock, *patient_until) : TIME_NONE;
}

static int compare_beginnings(const void *left, const void *right)
{
	const Execution *a = left, *b = right;

	return (a->began > b->began) - (a->began < b->began);
}

void first_durations_take(Job *job, ReadId read, const Execution *executions, size_t count)
{
	if (job->duration_read != read || job->durations.samples > 0)
		return;

	g_autoptr(GArray) past = g_array_new(false, false, sizeof(Execution));

	g_array_sort(g_array_append_vals(past, executions, count), compare_beginnings);
	FOR_EACH_ELEMENT(const Execution, execution, past)
		if (execution->outcome == OUTCOME_SUCCEEDED && execution->began > 0 &&
		    execution->ended >= execution->began)
			duration_model_learn(&job->durations,
					     (execution->ended - execution->began) /
						     NANOS_PER_MILLI);
	duration_model_doubt(&job->durations);
	job_mark_unsaved(job);
}

void first_durations_read_ended(Job *job, ReadId read)
{
	if (job->duration_read == read)
		job->runs->forecast.due |= --job->runs->forecast.duration_reads == 0;
}
