#include "engine/runs/chain.h"

#include "engine/runs/basis.h"
#include "engine/runs/health.h"
#include "engine/runs/job.h"
#include "engine/runs/optional.h"
#include "engine/runs/pool.h"
#include "engine/runs/run.h"

Wave wave_begin(Runs *runs)
{
	runs->counters_unsaved = true;
	return ++runs->last_wave;
}

static bool follows_upstreams(const Job *job)
{
	return !job->config->rules;
}

/* The job's run that has not started, made now if there is none. */
Run *chain_join(Job *job, Wave wave, Cause cause, WallTime due_at)
{
	Run *run = job->slots[SLOT_PENDING];

	if (!run) {
		run = run_new(job, wave, cause, due_at);
		run_place(run, SLOT_PENDING);
	} else if (wave < run->wave) {
		run->wave = wave;
		run->record.due_at = due_at;
		pools_requeue(run);
		job_mark_dirty(job);
		run_mark_unsaved(run);
	}
	basis_note_due(run);
	chain_refresh(job);
	return run;
}

static bool update_own_waves(Job *job)
{
	Wave busy = job->coming_wave, feed = job->coming_wave;

	FOR_EACH_RUN(run, job) {
		busy = MIN(busy, run->wave);
		if (!run->request.only)
			feed = MIN(feed, run->wave);
	}

	const bool changed = busy != job->busy_wave || feed != job->feed_wave;

	job->busy_wave = busy;
	job->feed_wave = feed;
	return changed;
}

/* The search resumes where it last stopped, so a wide fan-in is passed once in a wave. */
static bool update_coming_wave(Job *job, const Job *changed)
{
	const size_t count = job->config->upstreams.required;
	Wave earliest = changed->feed_wave;

	for (size_t i = 0; i < count && earliest > job->coming_wave; i++) {
		earliest = MIN(earliest, job_upstream_at(job, job->upstream_index)->feed_wave);
		if (earliest > job->coming_wave)
			job->upstream_index = (job->upstream_index + 1) % count;
	}
	if (earliest == job->coming_wave)
		return false;
	job->coming_wave = earliest;
	return true;
}

/* Call it whenever a job gains or loses a run, or a run changes its wave. */
void chain_refresh(Job *job)
{
	GQueue changed = G_QUEUE_INIT;

	for (; job; job = g_queue_pop_head(&changed)) {
		if (!update_own_waves(job))
			continue;
		job_mark_downstream_dirty(job);
		/* Nothing is sure to come of an optional upstream, so nobody may wait for that. */
		for (size_t i = 0; job->config && i < job->config->downstreams.required; i++) {
			Job *downstream = job_downstream_at(job, i);

			if (follows_upstreams(downstream) && update_coming_wave(downstream, job))
				g_queue_push_tail(&changed, downstream);
		}
	}
}

void chain_rebuild(Runs *runs)
{
	FOR_EACH(Job, job, runs->jobs) {
		job->coming_wave = job->busy_wave = job->feed_wave = NO_WAVE;
		job->upstream_index = 0;
		g_clear_pointer(&job->observers, g_hash_table_unref);
		FOR_EACH_RUN(run, job)
			run->wait.ready = false;
	}
	for (size_t i = 0; i < runs->jobs->len; i++)
		chain_refresh(runs->jobs->pdata[i]);
}

static bool depends_on(const Run *run, const Job *upstream)
{
	return !run->request.named ||
	       (run->request.upstreams &&
		g_hash_table_contains(run->request.upstreams, upstream->name));
}

static bool requested_together(const Run *run, const Run *upstream)
{
	for (size_t i = 0; depends_on(run, upstream->job) && i < run->request.ids->len; i++)
		if (run_has_request(upstream, g_array_index(run->request.ids, RequestId, i)))
			return true;
	return false;
}

static void note_owed(Job *job)
{
	job->owed_since[job->owed_since[0] != TIME_NONE] = job_now(job).wall;
	job_mark_unsaved(job);
	health_check_job(job);
}

void chain_pass_on(Run *ended)
{
	for (size_t i = 0; !ended->request.only && i < job_downstream_count(ended->job); i++) {
		Job *job = job_downstream_at(ended->job, i);
		const Run *active = job->slots[SLOT_ACTIVE];
		Run *run = job->slots[SLOT_REQUESTED];

		/* One that is marked together with it has been dealt with. */
		if (!follows_upstreams(job) || (active && active->record.reason == REASON_MARKED))
			continue;
		if (!run || !requested_together(run, ended)) {
			if (job_is_excepted(job->config, ended->record.due_at))
				continue;
			if (!job->slots[SLOT_PENDING] && job->owed_since[1] == TIME_NONE)
				note_owed(job);
			run = chain_join(job, ended->wave, CAUSE_UPSTREAM, ended->record.due_at);
		}
		run->wait.released_at = ended->ended_tick;
		run_inherit(run, ended);
	}
}

static bool holds_back(const Run *run, const Job *upstream)
{
	const Run *active = upstream->slots[SLOT_ACTIVE];

	if (run->job->config->upstream_within && active && active->record.state == RUN_RESCHEDULED)
		return false;
	return upstream->busy_wave <=
		       (run->request.named ? run->request.upstreams_wave : run->wave) &&
	       depends_on(run, upstream);
}

/* An upstream that the run must wait for, or NULL once it is ready. */
const Job *chain_blocker(Run *run)
{
	const size_t count = run->job->config->upstreams.count;

	for (size_t i = 0; !run->wait.ready && i < count; i++, run->wait.upstream_index++) {
		const size_t index = run->wait.upstream_index % count;
		Job *upstream = job_upstream_at(run->job, index);

		if (holds_back(run, upstream) && (index < run->job->config->upstreams.required ||
						  optional_holds_back(run, upstream)))
			return upstream;
		if (depends_on(run, upstream) && optional_leads_to(run, upstream))
			return upstream;
	}
	run->wait.ready = true;
	return NULL;
}

static Reason objection(const Job *job, const Job *upstream)
{
	const Millis within = job->config->upstream_within;
	const bool inherited = health_inherits_result(upstream) && upstream->inherited_success;
	const bool succeeded = inherited || (upstream->last && record_passed(upstream->last));

	if (within ? job_now(job).wall - upstream->last_success <= within : succeeded)
		return REASON_NONE;
	if (!upstream->last && !inherited)
		return REASON_UPSTREAM_NEVER_RAN;
	return succeeded ? REASON_UPSTREAM_STALE : REASON_UPSTREAM_FAILED;
}

static char *objection_text(const Job *job, const Job *upstream, Reason reason)
{
	if (reason == REASON_UPSTREAM_NEVER_RAN)
		return g_strdup("has never run");
	if (reason == REASON_UPSTREAM_STALE)
		return g_strdup_printf("has not succeeded within %s",
				       duration_text(job->config->upstream_within).s);
	return g_strdup_printf("did not succeed (%s)", run_state_words[upstream->last->state]);
}

/* The first upstream that does not pass, or NULL. */
Job *chain_objector(const Run *run)
{
	const Job *job = run->job;

	if (job->config->run_if_upstream_failed || run_has_started(run))
		return NULL;
	for (size_t i = 0; i < job->config->upstreams.required; i++) {
		Job *upstream = job_upstream_at(job, i);

		if (objection(job, upstream) != REASON_NONE && depends_on(run, upstream))
			return upstream;
	}
	return NULL;
}

/* Describes the run as skipped, if an upstream does not pass. */
bool chain_describe_skip(Run *run)
{
	const Job *upstream = chain_objector(run);

	if (!upstream)
		return false;

	const Reason reason = objection(run->job, upstream);
	g_autofree char *text = objection_text(run->job, upstream, reason);

	run_describe(run, RUN_SKIPPED, reason, upstream->name,
		     "Its upstream %s %s. See `syncronctl why %s`.", upstream->name, text,
		     upstream->name);
	if (reason == REASON_UPSTREAM_FAILED)
		run->record.blocker_run = upstream->last->id;
	return true;
}
