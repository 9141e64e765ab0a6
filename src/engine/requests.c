/* What users ask for: runs, cancellations and holds. */
#include "engine/private.h"
#include "engine/runs/abandoned.h"
#include "engine/runs/chain.h"
#include "engine/runs/holds.h"
#include "engine/runs/job.h"
#include "engine/runs/phase.h"
#include "engine/runs/target_use.h"
#include "engine/runs/verdict.h"

#include <inttypes.h>

static GPtrArray *find_jobs(Runs *runs, const char *const *names, bool removed_too, GError **error)
{
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	const int64_t visit = ++runs->visit;

	for (; *names; names++) {
		Job *job = job_find(runs, *names, removed_too, error);

		if (!job)
			return NULL;
		if (job->visit != visit)
			g_ptr_array_add(jobs, job);
		job->visit = visit;
	}
	return g_steal_pointer(&jobs);
}

static bool was_skipped_because_of(const Job *job, const Job *upstream)
{
	const RunRecord *last = job->last;

	if (!last || last->state != RUN_SKIPPED || !last->blocker)
		return false;
	return g_str_equal(last->blocker, upstream->name) || !upstream->last ||
	       !record_passed(upstream->last);
}

static bool follows_request(const Job *upstream, const Job *downstream)
{
	return (!downstream->config->rules || was_skipped_because_of(downstream, upstream)) &&
	       !job_is_excepted(downstream->config, downstream->runs->request_due_at);
}

/* Requests merge into the run that waits, which has only one due time. */
static bool check_due_time(const Job *job, WallTime due_at, GError **error)
{
	const Run *run = job->slots[SLOT_REQUESTED];

	if (!run ||
	    (due_at ? run->request.dated && run->record.due_at == due_at : !run->request.dated))
		return true;
	return fail_with(error, ERROR_CONFLICT,
			 "%s already has a requested run waiting, which is due at %s; let that "
			 "start first, or cancel it",
			 job->name, time_text_rounded(run->record.due_at).s);
}

/* The jobs named, of which there are `*named`, then those that follow. All are marked as visited.
 */
static GPtrArray *reach(Runs *runs, const RunRequest *request, Now now, size_t *named,
			GError **error)
{
	g_autoptr(GPtrArray) jobs = find_jobs(runs, request->jobs, false, error);

	if (!jobs)
		return NULL;
	if (jobs->len == 0) {
		fail_with(error, ERROR_USAGE, "name at least one job");
		return NULL;
	}
	FOR_EACH(const Job, job, jobs) {
		if (job->config->action == ACTION_WATCH) {
			fail_with(error, ERROR_CONFLICT,
				  "%s only watches, so it starts nothing; run the jobs after it "
				  "instead",
				  job->name);
			return NULL;
		}
	}
	*named = jobs->len;
	runs->request_due_at = request->due_at ? request->due_at : now.wall;
	jobs_walk(runs, jobs, follows_request, request->only ? 0 : SIZE_MAX);
	/* Else their runs could merge with ones of another due time, or be skipped as unchanged. */
	if (request->due_at)
		*named = jobs->len;
	for (size_t i = 0; i < *named; i++)
		if (!check_due_time(jobs->pdata[i], request->due_at, error))
			return NULL;
	return g_steal_pointer(&jobs);
}

GPtrArray *engine_preview(Engine *engine, const RunRequest *request, Now now, GError **error)
{
	size_t named;
	GPtrArray *jobs = reach(&engine->runs, request, now, &named, error);

	if (!jobs)
		return NULL;
	for (size_t i = 0; i < jobs->len; i++)
		jobs->pdata[i] = (void *)((const Job *)jobs->pdata[i])->config;
	g_ptr_array_sort(jobs, job_compare_depths);
	return jobs;
}

/* The forced run takes the place of the one under way, in its wave and for whoever waits. */
static void supersede(Run *run, Run *active)
{
	run->wave = MIN(run->wave, active->wave);
	run->request.only &= active->request.only;
	run_inherit(run, active);
	verdict_let_go(active, RUN_CANCELLED, REASON_SUPERSEDED, "A forced run took its place.");
	run_discard(active);
}

static void await_requested_upstreams(Run *run, Wave wave)
{
	const JobList *upstreams = &run->job->config->upstreams;

	for (size_t i = 0; i < upstreams->count; i++) {
		const Job *upstream = job_of(run->runs, upstreams->items[i]);

		if (upstream->visit == run->runs->visit) {
			run_await_upstream(run, upstream->name);
			run->request.upstreams_wave = wave;
			run->wait.ready = false;
		}
	}
}

static Run *request_run(Job *job, const RunRequest *request, Wave wave)
{
	Run *run = job->slots[SLOT_REQUESTED];

	if (!run) {
		run = run_new(job, wave, CAUSE_REQUEST, job->runs->request_due_at);
		run->request.dated = request->due_at != TIME_NONE;
		run->record.requested_by = g_strdup(request->by);
		run->request.named = true;
		run->request.only = request->only;
		run_place(run, SLOT_REQUESTED);
	}
	if (run->phase == PHASE_QUEUED)
		run_enter_blocked(run);
	if (request->force) {
		run->request.force = true;
		run->wait.delayed_for = REASON_NONE;
	}
	run->request.only &= request->only;
	run->request.now |= request->now;
	run->request.awaited |= request->awaited;
	await_requested_upstreams(run, wave);
	run_add_request(run, wave);

	if (request->force && job->slots[SLOT_ACTIVE])
		supersede(run, job->slots[SLOT_ACTIVE]);
	job_mark_dirty(job);
	run_mark_unsaved(run);
	chain_refresh(job);
	return run;
}

/* Asking again for what already waits adds nothing, so it needs no new name either. */
static Wave wave_for(Runs *runs, const GPtrArray *jobs, size_t named)
{
	const Run *waiting = ((const Job *)jobs->pdata[0])->slots[SLOT_REQUESTED];

	if (named == 1 && waiting && waiting->request.alone)
		return g_array_index(waiting->request.ids, RequestId, 0);
	return wave_begin(runs);
}

/* It does not follow its upstreams by itself, so it waits for them from now. */
static void join_if_scheduled(Job *job, Wave wave, bool awaited)
{
	Run *run = job->config->rules
			   ? chain_join(job, wave, CAUSE_UPSTREAM, job->runs->request_due_at)
			   : NULL;

	if (!run)
		return;
	run->request.awaited |= awaited;
	run_add_request(run, wave);
}

RequestId engine_request(Engine *engine, const RunRequest *request, GArray *ids, Now now,
			 GError **error)
{
	Runs *runs = &engine->runs;
	size_t named;
	g_autoptr(GPtrArray) jobs = reach(runs, request, now, &named, error);

	if (!jobs)
		return 0;
	engine_begin_event(engine, now);

	const Wave wave = wave_for(runs, jobs, named);

	for (size_t i = 0; i < jobs->len; i++) {
		Job *job = jobs->pdata[i];

		if (i < named) {
			Run *run = request_run(job, request, wave);

			run->request.alone = named == 1 && run->request.ids->len == 1;
			g_array_append_val(ids, run->record.id);
		} else {
			join_if_scheduled(job, wave, request->awaited);
		}
	}
	return wave;
}

/* Leaves out those whose last run has that result already. */
static bool choose_to_mark(GPtrArray *jobs, RunState state, GError **error)
{
	size_t kept = 0;

	FOR_EACH(Job, job, jobs) {
		if (job->slots[SLOT_ACTIVE])
			return fail_with(
				error, ERROR_CONFLICT,
				"%s has a run under way; let it end, or `syncronctl cancel %s`",
				job->name, job->name);
		if (!job->last)
			return fail_with(error, ERROR_CONFLICT, "%s has no run to mark", job->name);
		if ((record_passed(job->last) ? RUN_SUCCEEDED : job->last->state) != state)
			jobs->pdata[kept++] = job;
	}
	g_ptr_array_set_size(jobs, (int)kept);
	return kept > 0 || fail_with(error, ERROR_CONFLICT,
				     "there is nothing to mark: the last run has already %s",
				     run_state_words[state]);
}

static RunId begin_mark(Job *job, Wave wave, RunState state, const char *by)
{
	const RunRecord *last = job->last;
	Run *run = run_new(job, wave, CAUSE_REQUEST, last->due_at);

	run->record.requested_by = g_strdup(by);
	run_add_request(run, wave);
	run_describe(run, state, REASON_MARKED, NULL,
		     "Marked %s by %s, in place of run %" PRId64 " (%s).", run_state_words[state],
		     by, last->id, run_state_words[last->state]);
	run_place(run, SLOT_ACTIVE);
	return run->record.id;
}

static int compare_depths(const void *left, const void *right)
{
	return job_compare_depths(&(*(Job *const *)left)->config, &(*(Job *const *)right)->config);
}

RequestId engine_mark(Engine *engine, const char *const *names, RunState state, const char *by,
		      GArray *ids, Now now, GError **error)
{
	Runs *runs = &engine->runs;
	g_autoptr(GPtrArray) jobs = find_jobs(runs, names, false, error);

	if (!jobs || !choose_to_mark(jobs, state, error))
		return 0;
	engine_begin_event(engine, now);
	g_ptr_array_sort(jobs, compare_depths);

	const Wave wave = wave_begin(runs);
	const size_t named = jobs->len;

	runs->request_due_at = ((const Job *)jobs->pdata[0])->last->due_at;
	jobs_walk(runs, jobs, follows_request, state == RUN_SUCCEEDED ? SIZE_MAX : 0);
	for (size_t i = 0; i < named; i++) {
		const RunId id = begin_mark(jobs->pdata[i], wave, state, by);

		g_array_append_val(ids, id);
	}
	for (size_t i = 0; i < jobs->len; i++) {
		Job *job = jobs->pdata[i];

		if (i < named)
			run_finish(job->slots[SLOT_ACTIVE]);
		else
			join_if_scheduled(job, wave, false);
	}
	return wave;
}

static void cancel_job(Job *job, const char *why, GArray *ids)
{
	const bool idle = !job->slots[SLOT_ACTIVE];

	for (int slot = SLOT_COUNT - 1; slot >= 0; slot--) {
		Run *run = job->slots[slot];

		if (!run)
			continue;
		g_array_append_val(ids, run->record.id);
		verdict_let_go(run, RUN_CANCELLED, REASON_CANCELLED, why);
		run_finish(run);
	}

	TargetUse *use = idle && job->config ? use_get(job->runs, job_target(job)) : NULL;

	if (!use || !use->target->traits->stoppable || use->owner)
		return;
	/* What outlives its run, by a timeout or by design, is stopped all the same. */
	if (!use->abandoned && use->target->traits->stays_up)
		abandoned_begin(use, job->name, NULL)->only_if_up = true;
	if (use->abandoned)
		abandoned_stop(use);
}

bool engine_cancel(Engine *engine, const char *const *names, const char *by, GArray *ids, Now now,
		   GError **error)
{
	g_autoptr(GPtrArray) jobs = find_jobs(&engine->runs, names, true, error);
	g_autofree char *why = g_strdup_printf("Cancelled by %s.", by);

	if (!jobs)
		return false;
	engine_begin_event(engine, now);
	for (size_t i = 0; i < jobs->len; i++)
		cancel_job(jobs->pdata[i], why, ids);
	return true;
}

bool engine_hold(Engine *engine, const char *const *names, const Hold *hold, bool draining, Now now,
		 GError **error)
{
	g_autoptr(GPtrArray) jobs = find_jobs(&engine->runs, names, false, error);

	if (!jobs)
		return false;
	engine_begin_event(engine, now);
	FOR_EACH(Job, job, jobs) {
		job->draining = draining;
		holds_set(job, hold);
	}
	return true;
}

GPtrArray *engine_resume(Engine *engine, const char *const *names, HoldScope scope, Now now,
			 GError **error)
{
	g_autoptr(GPtrArray) jobs = find_jobs(&engine->runs, names, true, error);

	if (!jobs)
		return NULL;
	engine_begin_event(engine, now);

	GPtrArray *lifted = g_ptr_array_new_with_free_func(g_free);

	FOR_EACH(Job, job, jobs) {
		job->draining = false;
		if (holds_lift(job, scope))
			g_ptr_array_add(lifted, g_strdup(job->name));
	}
	return lifted;
}
