#include "engine/runs/optional.h"

#include "engine/runs/job.h"
#include "engine/runs/run.h"

Tick optional_given_up_at(const Run *run)
{
	return run_now(run).tick + run->job->config->max_wait / 2 - run_waited(run);
}

/* A request takes over the runs that were already waiting for an earlier one. */
static bool is_in_wave(Wave wave, const Run *waiter)
{
	return waiter->request.named ? wave <= waiter->request.upstreams_wave
				     : wave == waiter->wave;
}

static bool is_getting_on(const Run *run)
{
	const Reason reason = run->record.reason;

	return run->record.state != RUN_RESCHEDULED &&
	       (reason == REASON_NONE || reason == REASON_POOL || reason == REASON_JITTER);
}

/* The upstream that has yet to lead to the job's run. */
static Job *coming_from(const Job *job)
{
	for (size_t i = 0; i < job->config->upstreams.required; i++)
		if (job_upstream_at(job, i)->feed_wave == job->coming_wave)
			return job_upstream_at(job, i);
	return NULL;
}

/* A job that waits for another is getting on as long as that one is. */
bool optional_holds_back(Run *run, Job *upstream)
{
	if (optional_given_up_at(run) <= run_now(run).tick)
		return false;
	for (Job *job = upstream, *next; job; job = next) {
		next = is_in_wave(job->coming_wave, run) ? coming_from(job) : NULL;
		job_add_observer(job, run->job);
		FOR_EACH_RUN(other, job) {
			if (!is_in_wave(other->wave, run))
				continue;
			if (is_getting_on(other))
				return true;
			/* What it waited for may be over, so it decides first. */
			if (other->dirty) {
				run_mark_dirty(run);
				return true;
			}
			next = other->record.reason == REASON_UPSTREAM
				       ? job_find(job->runs, other->record.blocker, false, NULL)
				       : NULL;
		}
		/* After a reload, a blocker may be no upstream any more. */
		if (job->hold || (next && next->config->depth >= job->config->depth))
			break;
	}
	return false;
}

bool optional_leads_to(Run *run, Job *upstream)
{
	if (!upstream->config->follows_optional)
		return false;

	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	const int64_t visit = ++run->runs->visit;

	g_ptr_array_add(jobs, upstream);
	FOR_EACH(Job, job, jobs) {
		job_add_observer(job, run->job);
		for (size_t i = 0; !job->hold && i < job->config->upstreams.count; i++) {
			Job *further = job_upstream_at(job, i);

			if (i >= job->config->upstreams.required &&
			    optional_holds_back(run, further))
				return true;
			if (further->config->follows_optional && further->visit != visit)
				g_ptr_array_add(jobs, further);
			further->visit = visit;
		}
	}
	return false;
}
