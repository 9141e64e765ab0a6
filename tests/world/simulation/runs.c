/* The invariants on the order in which runs are stored, started and ended. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

#define OUT_OF_SIGHT (30 * MINUTE) /* for so long, an execution keeps its slot unseen */

ModelRun *model_run(Simulation *simulation, const StoredRun *stored)
{
	ModelRun *run = g_hash_table_lookup(simulation->runs, GSIZE_TO_POINTER(stored->record.id));

	if (run)
		return run;
	run = g_new0(ModelRun, 1);
	run->stored = stored;
	run->job = &simulation->jobs[strtol(stored->record.job + 1, NULL, 10)];
	run->pool_limit = run->job->pool == NO_POOL ? 0 : simulation->pool_limits[run->job->pool];
	g_hash_table_insert(simulation->runs, GSIZE_TO_POINTER(stored->record.id), run);
	return run;
}

unsigned model_asked(const Simulation *simulation, const StoredRun *stored)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(simulation->requests, GSIZE_TO_POINTER(stored->record.id)));
}

/* Not one that its job has left behind under a former name. */
static bool bears_name(const ModelRun *run)
{
	return g_str_equal(run->stored->record.job, run->job->name);
}

static uint32_t bit_of(const Simulation *simulation, const ModelJob *job)
{
	return UINT32_C(1) << (job - simulation->jobs);
}

/* A dropped fire, or a run whose place a forced one took, is as if it had not been. */
static bool counts(const RunRecord *record)
{
	return run_state_ended(record->state) && record->reason != REASON_MISSED &&
	       record->reason != REASON_OVERLAP && record->reason != REASON_SUPERSEDED &&
	       !g_str_has_prefix(record->message, "Its job was removed");
}

/* The jobs whose runs lead to a run of one of these. */
uint32_t feeders_of(const Simulation *simulation, uint32_t jobs)
{
	uint32_t feeders = 0;

	for (int i = simulation->job_count - 1; i >= 0; i--)
		if (((jobs | feeders) >> i & 1) && !simulation->jobs[i].every)
			feeders |= simulation->jobs[i].upstreams;
	return feeders;
}

static bool follows_optional(const Simulation *simulation, uint32_t bit)
{
	const uint32_t jobs = bit | feeders_of(simulation, bit);

	for (int i = 0; i < simulation->job_count; i++)
		if ((jobs >> i & 1) && !simulation->jobs[i].every && simulation->jobs[i].optional)
			return true;
	return false;
}

static void check_readiness(Simulation *simulation, const ModelRun *run)
{
	const uint32_t upstreams = run->job->upstreams, feeders = feeders_of(simulation, upstreams);

	/* Such a run may have passed a rescheduled upstream, and is then ready for good. */
	for (size_t i = 0; !run->job->upstream_within && i < simulation->world->runs->len; i++) {
		const StoredRun *other = stored_at(simulation, i);
		const uint32_t bit = bit_of(simulation, model_run(simulation, other)->job);
		const bool feeds =
			(feeders & bit) && !(model_asked(simulation, other) & ASKED_ONLY);

		/* An optional upstream that was not waited for may end at any time. */
		const bool unforeseen =
			other->created_at >= run->ready_at && follows_optional(simulation, bit);

		if (((upstreams & bit) || feeds) && !unforeseen &&
		    !run_state_ended(other->record.state) && other->wave <= run->stored->wave &&
		    bears_name(model_run(simulation, other)))
			violated(simulation, "upstream unfinished", "%s starts before run %d of %s",
				 run->job->name, (int)other->record.id, other->record.job);
	}
}

/* A job with no run of its own has the standing of its connector, whoever synced that. */
static bool passes_by_connector(const World *world, const ModelJob *upstream, Millis within)
{
	const Connector *connector = upstream->connector;
	const Tick now = connector->account->time->now;

	if (upstream->action == ACTION_RESYNC || upstream->kind == KIND_DBT ||
	    upstream->kind == KIND_SERVICE || upstream->kind == KIND_COMMAND)
		return false;
	if (within)
		return connector->succeeded_at >=
		       fake_account_clock(connector->account, now) - within - MINUTE;
	return !upstream->has_run || upstream->first_run_in == world->commits;
}

/* A job that returns to a name which it was not followed from finds its last run there. */
static bool passed_under_its_name(const Simulation *simulation, const ModelJob *job)
{
	const RunRecord *last = NULL;

	FOR_EACH(const StoredRun, run, simulation->world->runs)
		if (g_str_equal(run->record.job, job->name) && counts(&run->record))
			last = &run->record;
	return job->ever_absent && !job->has_run && last && record_passed(last);
}

static void check_judgement(Simulation *simulation, const ModelJob *job)
{
	const WallTime now = world_now(simulation->world).wall;

	for (int i = 0; !job->run_if_upstream_failed && i < simulation->job_count; i++) {
		const ModelJob *upstream = &simulation->jobs[i];
		const bool passes =
			job->upstream_within
				? now - upstream->last_success <= job->upstream_within
				: upstream->passes_until >= simulation->world->commits ||
					  passed_under_its_name(simulation, upstream);

		if (!(job->upstreams >> i & 1) || passes ||
		    passes_by_connector(simulation->world, upstream, job->upstream_within))
			continue;
		/* A time that was noted by a clock that had leapt ahead is pulled back to the
		 * present. */
		if (job->upstream_within && simulation->clock_leapt)
			limit_met(simulation, LIMIT_CLOCK);
		else
			violated(simulation, "upstream failed",
				 "%s starts, though %s does not pass", job->name, upstream->name);
	}
}

/* A run that has ended still does while its execution goes on. */
static bool occupies_slot(const Simulation *simulation, const ModelRun *run)
{
	return !(model_asked(simulation, run->stored) & ASKED_NOW) &&
	       (is_triggered(run->stored) || (run->sync && !is_over(run->sync) && !run->confused));
}

static bool is_in_sight(const Simulation *simulation, const Sync *sync)
{
	return !was_shut_out(simulation, sync) &&
	       simulation->world->time->now - MAX(sync->last_told_at, sync->asked_at) <
		       OUT_OF_SIGHT;
}

static bool is_being_displaced(Simulation *simulation, const ModelRun *ended)
{
	if (is_over(ended->sync))
		return false;
	FOR_EACH(const StoredRun, stored, simulation->world->runs)
		if (!run_state_ended(stored->record.state) &&
		    (model_asked(simulation, stored) & ASKED_FORCE) &&
		    model_run(simulation, stored)->job->connector == ended->connector)
			return true;
	return false;
}

static const ModelJob *first_job_of(const Simulation *simulation, const ModelJob *job)
{
	const ModelJob *first = simulation->jobs;

	while (first->connector != job->connector)
		first++;
	return first;
}

/* Each once, however many runs then take it. */
static void count_lost_slots(Simulation *simulation, int pool)
{
	FOR_EACH(const StoredRun, stored, simulation->world->runs) {
		ModelRun *run = model_run(simulation, stored);

		if (run->job->pool != pool || !run->lost_sight || run->lost_slot ||
		    !occupies_slot(simulation, run))
			continue;
		run->lost_slot = true;
		limit_met(simulation, LIMIT_SHUT_OUT);
	}
}

static void check_pool(Simulation *simulation, const ModelRun *run)
{
	uint32_t taken = 0, in_sight = 0; /* by the first job of each connector */
	RunId holder = 0;

	for (size_t i = 0; i < simulation->world->runs->len; i++) {
		ModelRun *other = model_run(simulation, stored_at(simulation, i));
		const StoredRun *stored = other->stored;

		if (other->job->pool != run->job->pool)
			continue;
		other->lost_sight |=
			run_state_ended(stored->record.state) && other->sync &&
			(!is_in_sight(simulation, other->sync) ||
			 is_being_displaced(simulation, other) ||
			 (stored->record.state == RUN_SUCCEEDED && !other->sync->told_running_at));
		if (other != run && other->job->connector != run->job->connector &&
		    occupies_slot(simulation, other)) {
			const uint32_t bit =
				bit_of(simulation, first_job_of(simulation, other->job));

			taken |= bit;
			if (is_triggered(stored) ||
			    (!other->lost_sight && is_in_sight(simulation, other->sync)))
				in_sight |= bit;
			holder = stored->record.id;
		}
		if (stored->record.reason == REASON_POOL && stored->wave < run->stored->wave &&
		    other->queued_since < run->admitted_at)
			violated(simulation, "starvation", "%s takes the slot that run %d awaits",
				 run->job->name, (int)stored->record.id);
	}
	if (__builtin_popcount(in_sight) >= run->pool_limit)
		violated(simulation, "pool", "run %d still fills the pool in which %s starts",
			 (int)holder, run->job->name);
	else if (__builtin_popcount(taken) >= run->pool_limit)
		count_lost_slots(simulation, run->job->pool);
}

static void check_start(Simulation *simulation, ModelRun *run)
{
	const RunRecord *record = &run->stored->record;

	if (!run->was_started && record->cause != CAUSE_REQUEST) {
		check_readiness(simulation, run);
		check_judgement(simulation, run->job);
	}
	if (!run->was_started) {
		run->connector = run->job->connector;
		run->triggered_at = simulation->world->time->now;
	}
	if (run->started_at != record->started_at)
		run->worked_from = simulation->world->time->now;
	run->started_at = record->started_at;
	run->was_started = true;
	if (run->job->pool != NO_POOL && !(model_asked(simulation, run->stored) & ASKED_NOW))
		check_pool(simulation, run);
}

static void check_follow_up(Simulation *simulation, const ModelRun *ended)
{
	uint32_t owed = 0;

	for (int i = 0; i < simulation->job_count; i++)
		if (((simulation->jobs[i].upstreams | simulation->jobs[i].optional) &
		     bit_of(simulation, ended->job)) &&
		    !simulation->jobs[i].every &&
		    !is_excepted(&simulation->jobs[i], ended->stored->record.due_at))
			owed |= UINT32_C(1) << i;
	for (size_t i = 0; owed && i < simulation->world->runs->len; i++) {
		const StoredRun *other = stored_at(simulation, i);

		if (other->record.state == RUN_WAITING ||
		    other->changed_at == ended->stored->changed_at)
			owed &= ~bit_of(simulation, model_run(simulation, other)->job);
	}
	if (owed && !(model_asked(simulation, ended->stored) & ASKED_ONLY))
		violated(simulation, "no lost run", "nothing follows run %d of %s",
			 (int)ended->stored->record.id, ended->job->name);
}

/* What the commit shows happened between `since` and `now`. */
static void note_wait(ModelRun *run, Tick since, Tick now)
{
	const Reason reason = run->stored->record.reason;
	const bool holds_slot = run->stored->record.state != RUN_RESCHEDULED &&
				(!reason || reason >= REASON_OTHER_SYNC);

	if (since < now || reason != run->reason || run->stored->wave != run->wave)
		run->queued_since = now;
	if (!run->held_slot)
		run->admitted_at = since;
	if (!run->was_started && run->reason >= REASON_HELD && run->reason <= REASON_PLANNED)
		run->ready_at = MAX(run->ready_at, since);
	run->reason = reason;
	run->wave = run->stored->wave;
	run->held_slot = holds_slot;
}

/* Within one commit, a job may start before its upstream's next run ends badly. */
static void note_end(ModelRun *run, int64_t commit)
{
	const RunRecord *record = &run->stored->record;
	ModelJob *job = run->job;

	if (!counts(record))
		return;
	if (!job->has_run)
		job->first_run_in = commit;
	job->has_run = record->reason != REASON_NOT_MANUAL && bears_name(run);
	job->passes_until = record_passed(record) ? INT64_MAX : MIN(job->passes_until, commit);
	if (record_passed(record))
		job->last_success = record->ended_at;
	if (!job->first_success)
		job->first_success = job->last_success;
	if (record->state == RUN_SUCCEEDED)
		job->worked_from = MAX(job->worked_from, run->worked_from);
}

/* A rename stores an ended run again, with the same end. */
static GPtrArray *with_news(Simulation *simulation, const GPtrArray *stored)
{
	GPtrArray *changed = g_ptr_array_new();

	for (size_t i = 0; i < stored->len; i++) {
		const ModelRun *run = model_run(simulation, stored->pdata[i]);
		const RunRecord *record = &run->stored->record;

		if (g_ptr_array_find(changed, stored->pdata[i], NULL))
			continue;
		if (!run_state_ended(run->state))
			g_ptr_array_add(changed, stored->pdata[i]);
		else if (record->state != run->state || record->reason != run->reason)
			violated(simulation, "named end", "run %d changes after its end",
				 (int)record->id);
	}
	return changed;
}

void check_stored(void *data, const GPtrArray *stored)
{
	Simulation *simulation = data;
	g_autoptr(GPtrArray) changed = with_news(simulation, stored);
	/* After a full disk, one commit holds much that happened at different times. */
	const bool belated = simulation->world->commits == simulation->blind_commit;
	const Tick now = simulation->world->time->now;
	const Tick since = belated ? simulation->disk_filled_at : now;

	for (size_t i = 0; i < changed->len; i++) {
		ModelRun *run = model_run(simulation, changed->pdata[i]);

		if (!run->created_at) {
			run->created_at = run->ready_at = since;
			run->action = run->job->action;
			run->action_known = !belated || run->job->redefined_at < since;
			run->attempt = 1;
		}
		if (belated)
			run->pool_limit = MAX_POOL_LIMIT;
		run->saved_at = now;
		note_wait(run, since, now);
		note_end(run, simulation->world->commits);
	}
	note_lineages(simulation, changed);
	for (size_t i = 0; i < changed->len; i++) {
		ModelRun *run = model_run(simulation, changed->pdata[i]);
		const RunRecord *record = &run->stored->record;

		/* Such a commit does not show which of a job's runs ended last. */
		if (belated && record_passed(record))
			run->job->passes_until = INT64_MAX;
		if (record->state == RUN_STARTING && (run->state != RUN_STARTING || belated))
			check_start(simulation, run);
		if (record->attempt > run->attempt)
			check_retry(simulation, run);
		if (run_state_ended(record->state) && record->reason != REASON_MARKED)
			check_outcome(simulation, run);
		if (run_state_ended(record->state))
			check_pipeline_end(simulation, run, belated);
		if (counts(record) && !belated && bears_name(run))
			check_follow_up(simulation, run);
		run->state = record->state;
		run->attempt = record->attempt;
	}
	check_waits(simulation);
}

static void check_fire(Simulation *simulation, const ModelJob *job, WallTime fire)
{
	int own = 0, covering = 0;

	for (size_t i = 0; i < simulation->world->runs->len; i++) {
		const RunRecord *record = &stored_at(simulation, i)->record;

		if (strcmp(record->job, job->name) != 0 || record->cause == CAUSE_REQUEST)
			continue;
		own += record->due_at == fire && record->cause != CAUSE_UPSTREAM &&
		       record->reason != REASON_MISSED;
		covering += record->due_at <= fire &&
			    (record->started_at ? record->started_at : record->ended_at) >= fire;
	}
	if (own > 1 && !simulation->clock_leapt && !job->ever_absent)
		violated(simulation, "no double start", "%s fires twice for %s", job->name,
			 time_text(fire).s);
	if (covering == 0 && !simulation->clock_stepped && !job->ever_absent)
		violated(simulation, "no lost run", "%s has no run for %s", job->name,
			 time_text(fire).s);
}

/* Each fire has a run of its own, merged into one that had not started, or is on record. */
void check_fires(Simulation *simulation)
{
	WallTime noon;

	time_parse("2027-01-04T12:00:00Z", &noon);
	for (int i = 0; i < simulation->job_count; i++) {
		const ModelJob *job = &simulation->jobs[i];

		for (int minute = 0;
		     job->every && !job->excepted && job->action != ACTION_WATCH && minute < 60;
		     minute += job->every)
			check_fire(simulation, job, noon + minute * MINUTE);
	}
}
