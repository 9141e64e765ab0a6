/* The invariants on skips for want of new data, optional upstreams and excepted days. */
#include "model.h"

#include <stdlib.h>

/* Not together with deadlines, whose invariant knows nothing of marks or calendars. */
bool is_excepted(const ModelJob *job, WallTime due_at)
{
	return job->excepted && g_str_has_prefix(time_text(due_at).s, EXCEPTED_DAY);
}

static bool has_changed_data(const Sync *sync)
{
	const FakeKind kind = sync->connector->kind;

	return sync->plan.volume != VOLUME_NONE ||
	       (kind != KIND_CONNECTOR && !(kind == KIND_COMMAND && sync->tells_unchanged));
}

/* What a step has done is known once its run has ended. Nobody else's runs of it are looked for. */
static bool is_known_step(Simulation *simulation, const ModelJob *job, const Sync *sync, Tick by)
{
	const ModelRun *run = g_hash_table_lookup(simulation->runs, GSIZE_TO_POINTER(sync->run));

	return run && run->job == job && run_state_ended(run->state) &&
	       run->stored->changed_at <= by;
}

static void check_upstream(Simulation *simulation, const ModelRun *skipped,
			   const ModelJob *upstream)
{
	const FakeKind kind = upstream->kind;
	const bool step = kind == KIND_COMMAND || kind == KIND_DBT || kind == KIND_SERVICE;

	FOR_EACH(const Sync, sync, upstream->connector->syncs) {
		if (!sync->began_at || !sync->ended_at ||
		    sync->ended_at <= skipped->job->worked_from ||
		    sync->ended_at >= skipped->admitted_at || !has_changed_data(sync) ||
		    (step && !is_known_step(simulation, upstream, sync, skipped->admitted_at)))
			continue;
		/* One that moves no stamp leaves nothing for a new daemon to see. */
		const bool forgotten = !sync->stamped &&
				       sync->last_told_at <= simulation->died_at &&
				       !history_tells(simulation, sync);

		if (!sync->told_end_at &&
		    (sync->last_told_at < skipped->job->worked_from || forgotten))
			limit_met(simulation, LIMIT_UNTOLD_CHANGE);
		else
			violated(simulation, "no change skipped over",
				 "run %d of %s is skipped, though %s had new data at %s",
				 (int)skipped->stored->record.id, skipped->job->name,
				 upstream->name,
				 time_text(simulation->world->time->origin + sync->ended_at).s);
	}
}

static uint32_t blocker_bit(const RunRecord *record)
{
	return record->blocker ? UINT32_C(1) << strtol(record->blocker + 1, NULL, 10) : 0;
}

/* A belated commit may show what was decided under an earlier configuration. */
void check_pipeline_end(Simulation *simulation, ModelRun *run, bool belated)
{
	const RunRecord *record = &run->stored->record;
	const ModelJob *job = run->job;

	if (record->cause != CAUSE_REQUEST && record->cause != CAUSE_WATCH &&
	    is_excepted(job, record->due_at) && run->stored->created_at > job->redefined_at &&
	    !job->ever_absent)
		violated(simulation, "except", "%s has a run on an excepted day", job->name);
	if (belated)
		return;
	if (record->state == RUN_SKIPPED && (blocker_bit(record) & job->optional))
		violated(simulation, "optional never blocks", "%s is skipped for %s", job->name,
			 record->blocker);
	if (record->reason != REASON_UNCHANGED)
		return;
	simulation->tally->unchanged++;
	if (!job->worked_from || record->cause == CAUSE_REQUEST)
		violated(simulation, "no change skipped over", "run %d of %s has work to do",
			 (int)record->id, job->name);
	for (int i = 0; i < simulation->job_count; i++)
		if ((job->upstreams | job->optional) >> i & 1)
			check_upstream(simulation, run, &simulation->jobs[i]);
}

static uint32_t with_ancestors(const Simulation *simulation, uint32_t jobs)
{
	for (int i = simulation->job_count - 1; i >= 0; i--)
		if (jobs >> i & 1)
			jobs |= simulation->jobs[i].upstreams | simulation->jobs[i].optional;
	return jobs;
}

/* The jobs with an unfinished run of this wave or an earlier one. */
static uint32_t busy_jobs(Simulation *simulation, int64_t wave, bool getting_on)
{
	uint32_t jobs = 0;

	FOR_EACH(const StoredRun, run, simulation->world->runs) {
		const Reason reason = run->record.reason;

		if (!run_state_ended(run->record.state) && run->wave <= wave &&
		    (!getting_on || (run->wave == wave && (!reason || reason == REASON_POOL ||
							   reason == REASON_JITTER))))
			jobs |= UINT32_C(1) << (model_run(simulation, run)->job - simulation->jobs);
	}
	return jobs;
}

/* That holds too for a required upstream whose run only an optional one could lead to. */
void check_waits(Simulation *simulation)
{
	FOR_EACH(const StoredRun, run, simulation->world->runs) {
		if (run->record.reason != REASON_UPSTREAM || run->record.cause == CAUSE_REQUEST)
			continue;

		const uint32_t blocker = blocker_bit(&run->record);
		const bool optional = blocker & model_run(simulation, run)->job->optional;
		const uint32_t required = optional ? 0 : blocker | feeders_of(simulation, blocker);

		simulation->tally->optional_waits += optional;
		if (!(required & busy_jobs(simulation, run->wave, false)) &&
		    !(with_ancestors(simulation, blocker) & busy_jobs(simulation, run->wave, true)))
			violated(simulation, "optional never blocks",
				 "%s waits for %s, which is not under way", run->record.job,
				 run->record.blocker);
	}
}
