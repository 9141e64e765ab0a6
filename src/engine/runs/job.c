#include "engine/runs/job.h"

#include "engine/runs/run.h"

Job *job_get(Runs *runs, const char *name)
{
	Job *job = g_hash_table_lookup(runs->job_by_name, name);

	if (job)
		return job;

	job = g_new(Job, 1);
	*job = (Job){
		.runs = runs,
		.name = g_strdup(name),
		.stale_at = TIME_NEVER,
		.watch_moved_at = TIME_NEVER,
	};
	g_hash_table_insert(runs->job_by_name, job->name, job);
	g_ptr_array_add(runs->jobs, job);
	return job;
}

Job *job_of(const Runs *runs, const JobConfig *config)
{
	return runs->jobs->pdata[config->index];
}

bool job_has_runs(const Job *job)
{
	return job->slots[SLOT_ACTIVE] || job->slots[SLOT_PENDING] || job->slots[SLOT_REQUESTED];
}

Job *job_find(const Runs *runs, const char *name, bool removed_too, GError **error)
{
	Job *job = g_hash_table_lookup(runs->job_by_name, name);

	if (job && (job->config || (removed_too && job_has_runs(job))))
		return job;

	const JobConfig *config = config_find_job(runs->config, name, error);

	return config ? job_of(runs, config) : NULL;
}

void hold_free(Hold *hold)
{
	g_free(hold->reason);
	g_free(hold->by);
	g_free(hold);
}

/* Only its record is kept, which is a sixth of a Run. */
void job_set_last(Job *job, const RunRecord *record)
{
	if (job->last)
		run_record_clear(job->last);
	job->last = g_renew(RunRecord, job->last, record != NULL);
	if (record)
		*job->last = run_record_copy(record);
}

void job_mark_last_unsaved(Job *job)
{
	Run *run = run_alloc(job, job->last);

	run_mark_unsaved(run);
	run_unref(run);
}

void job_free(Job *job)
{
	job_set_last(job, NULL);
	g_clear_pointer(&job->audit.run, run_unref);
	for (HoldScope scope = 0; scope < HOLD_SCOPE_COUNT; scope++)
		g_clear_pointer(&job->holds[scope], hold_free);
	g_clear_pointer(&job->observers, g_hash_table_unref);
	g_clear_pointer(&job->excepting, g_ptr_array_unref);
	g_free(job->skipped_for);
	g_free(job->rules);
	g_free(job->name);
	g_free(job);
}

Target *job_target(Job *job)
{
	Target *target = job->target;

	/* Another target may have been made under the same name. */
	if (target->alias && target->alias->last_observation.obstacle == REASON_NOT_FOUND)
		target->alias = NULL;
	return target_resolved(target);
}

void job_mark_unsaved(Job *job)
{
	if (!job->unsaved)
		g_ptr_array_add(job->runs->unsaved_jobs, job);
	job->unsaved = true;
}

/* Drops what is saved under its present name. */
void job_mark_dropped(Job *job)
{
	g_ptr_array_add(job->runs->dropped_jobs, g_strdup(job->name));
	if (job->unsaved)
		g_ptr_array_remove_fast(job->runs->unsaved_jobs, job);
	job->unsaved = false;
}

size_t job_downstream_count(const Job *job)
{
	return job->config ? job->config->downstreams.count : 0;
}

size_t job_required_count(const Job *job)
{
	return job->config ? job->config->upstreams.required : 0;
}

size_t job_dependent_count(const Job *job)
{
	return job->config ? job->config->downstreams.required : 0;
}

bool job_has_failed(const Job *job)
{
	return job->last && !record_passed(job->last) && !job->inherited_success;
}

Job *job_downstream_at(const Job *job, size_t index)
{
	return job_of(job->runs, job->config->downstreams.items[index]);
}

Job *job_upstream_at(const Job *job, size_t index)
{
	return job_of(job->runs, job->config->upstreams.items[index]);
}

/* Appends the jobs that are reached from those in `jobs`, and marks all with Runs.visit. */
void jobs_walk(Runs *runs, GPtrArray *jobs, JobStep follows, size_t limit)
{
	const int64_t visit = ++runs->visit;

	FOR_EACH(Job, job, jobs)
		job->visit = visit;

	FOR_EACH(const Job, job, jobs) {
		for (size_t j = 0; j < job_downstream_count(job) && jobs->len < limit; j++) {
			Job *downstream = job_downstream_at(job, j);

			if (downstream->visit != visit && follows(job, downstream)) {
				downstream->visit = visit;
				g_ptr_array_add(jobs, downstream);
			}
		}
	}
}
