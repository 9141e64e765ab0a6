#include "engine/runs/run.h"

static void ring(void *run)
{
	run_mark_dirty(run);
}

void run_mark_unsaved(Run *run)
{
	if (!run->unsaved)
		g_ptr_array_add(run->runs->unsaved_runs, run_ref(run));
	run->unsaved = true;
}

Run *run_alloc(Job *job, const RunRecord *record)
{
	Run *run = g_rc_box_new0(Run);

	*run = (Run){
		.record = run_record_copy(record),
		.runs = job->runs,
		.job = job,
		.phase = run_state_ended(record->state) ? PHASE_ENDED : PHASE_BLOCKED,
		.timer = { .ring = ring, .owner = run },
		.wait = { .released_at = TIME_NEVER,
			  .since = TIME_NEVER,
			  .reason_since = job_now(job).tick },
		.ended_tick = TIME_NEVER,
		.trigger = { .quiet_since = TIME_NEVER,
			     .end_shown_at = TIME_NEVER,
			     .overdue_since = TIME_NEVER },
		.handover = -1,
	};
	return run;
}

static void run_clear(void *data)
{
	Run *run = data;

	run_record_clear(&run->record);
	g_free(run->attempts.detail);
	g_free(run->attempts.changed_upstreams);
	g_clear_pointer(&run->request.ids, g_array_unref);
	g_clear_pointer(&run->request.upstreams, g_hash_table_unref);
}

Run *run_ref(Run *run)
{
	return g_rc_box_acquire(run);
}

void run_unref(Run *run)
{
	g_rc_box_release_full(run, run_clear);
}

/* Hands the caller's reference to Runs, which keeps it until the run ends. */
void run_enlist(Run *run)
{
	g_hash_table_insert(run->runs->unfinished, &run->record.id, run);
	run->runs->waiting_runs += run->record.state == RUN_WAITING;
	run_mark_dirty(run);
}

Run *run_new(Job *job, Wave wave, Cause cause, WallTime due_at)
{
	Run *run = run_alloc(job, &(RunRecord){ .id = ++job->runs->last_run_id,
						.job = job->name,
						.cause = cause,
						.attempt = 1,
						.due_at = due_at });

	run->wave = wave;
	run->definition = job->identities[SAME_WORK];
	run->changed = true;
	job->runs->counters_unsaved = true;
	run_enlist(run);
	run_mark_unsaved(run);
	return run;
}

void job_add_observer(Job *job, Job *observer)
{
	if (!job->observers)
		job->observers = g_hash_table_new(NULL, NULL);
	g_hash_table_add(job->observers, observer);
}

static int compare_names(const void *left, const void *right)
{
	return g_strcmp0(((const Job *)left)->name, ((const Job *)right)->name);
}

static void wake_observers(Job *job)
{
	g_autoptr(GHashTable) observers = g_steal_pointer(&job->observers);
	g_autoptr(GList) jobs = observers ? g_hash_table_get_keys(observers) : NULL;

	/* In an order that does not depend on addresses. */
	jobs = g_list_sort(jobs, compare_names);
	for (const GList *item = jobs; item; item = item->next)
		FOR_EACH_RUN(run, (Job *)item->data)
			run_mark_dirty(run);
}

void job_mark_dirty(Job *job)
{
	wake_observers(job);
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		run_mark_dirty(job->slots[slot]);
}

void job_mark_downstream_dirty(Job *job)
{
	for (size_t i = 0; job->config && i < job->config->downstreams.count; i++) {
		const Job *downstream =
			job->runs->jobs->pdata[job->config->downstreams.items[i]->index];

		FOR_EACH_RUN(run, downstream)
			if (!run->wait.ready && run != downstream->slots[SLOT_ACTIVE])
				run_mark_dirty(run);
	}
}

void run_unplace(Run *run)
{
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		if (run->job->slots[slot] == run)
			run->job->slots[slot] = NULL;
}

void run_place(Run *run, int slot)
{
	g_assert(!run->job->slots[slot] || run->job->slots[slot] == run);
	run_unplace(run);
	run->job->slots[slot] = run;
	job_mark_dirty(run->job);
}

int run_home_slot(const Run *run)
{
	return run->request.named ? SLOT_REQUESTED : SLOT_PENDING;
}

void run_mark_dirty(Run *run)
{
	if (!run || run->dirty)
		return;
	run->dirty = true;
	g_queue_push_tail(&run->runs->dirty, run_ref(run));
}

bool run_has_request(const Run *run, RequestId request)
{
	for (size_t i = 0; run->request.ids && i < run->request.ids->len; i++)
		if (g_array_index(run->request.ids, RequestId, i) == request)
			return true;
	return false;
}

void run_add_request(Run *run, RequestId request)
{
	if (run_has_request(run, request))
		return;
	if (!run->request.ids)
		run->request.ids = g_array_new(false, false, sizeof request);
	g_array_append_val(run->request.ids, request);
	run_mark_unsaved(run);
}

/* Whoever waits for `from` now waits for `run` as well. */
void run_inherit(Run *run, const Run *from)
{
	run->request.awaited |= from->request.awaited;
	for (size_t i = 0; from->request.ids && i < from->request.ids->len; i++)
		run_add_request(run, g_array_index(from->request.ids, RequestId, i));
}

bool run_has_started(const Run *run)
{
	return run->record.started_at != TIME_NONE;
}

Millis run_waited(const Run *run)
{
	if (run->wait.since == TIME_NEVER)
		return run->wait.waited;
	return run->wait.waited + run_now(run).tick - run->wait.since;
}

void run_count_wait(Run *run, bool counts)
{
	run->wait.waited = run_waited(run);
	run->wait.since = counts ? run_now(run).tick : TIME_NEVER;
}

void run_wake_at(Run *run, Tick at)
{
	timer_set(&run->runs->clock->timers, &run->timer, at);
}

void job_record_timing(const Job *job, WallTime at, Reason waited_for, int64_t value)
{
	const Timing timing = { g_strdup(job->name), at, waited_for, value };

	g_array_append_val(job->runs->unsaved_timings, timing);
}

/* To wait for an upstream or for a set time is part of the plan, and so no loss. */
static void end_wait(Run *run)
{
	const Reason reason = run->record.reason;
	const Millis length = run_now(run).tick - run->wait.reason_since;

	if (length >= SECOND && reason != REASON_NONE && reason != REASON_UPSTREAM &&
	    reason != REASON_JITTER && reason != REASON_PLANNED &&
	    (run->record.state == RUN_WAITING || run->record.state == RUN_RESCHEDULED))
		job_record_timing(run->job, run_now(run).wall, reason, length);
	run->wait.reason_since = run_now(run).tick;
}

void run_describe(Run *run, RunState state, Reason reason, const char *blocker, const char *format,
		  ...)
{
	RunRecord *record = &run->record;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (state == record->state && reason == record->reason &&
	    g_strcmp0(message, record->message) == 0)
		return;

	wake_observers(run->job);
	if (reason != record->reason)
		end_wait(run);
	run->changed |= state != record->state || reason != record->reason;
	run->runs->waiting_runs += state == RUN_WAITING;
	run->runs->waiting_runs -= record->state == RUN_WAITING;
	if ((state == RUN_RESCHEDULED) != (record->state == RUN_RESCHEDULED))
		job_mark_downstream_dirty(run->job);

	record->state = state;
	record->reason = reason;
	text_set(&record->blocker, blocker);
	g_free(record->message);
	record->message = g_steal_pointer(&message);
	run_mark_unsaved(run);
}

void run_await_upstream(Run *run, const char *upstream)
{
	if (!run->request.upstreams)
		run->request.upstreams =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_hash_table_add(run->request.upstreams, g_strdup(upstream));
}

void run_delay(Run *run, Reason reason, Tick until)
{
	run->wait.delayed_for = reason;
	run->wait.not_before = until;
	run_mark_dirty(run);
	run_mark_unsaved(run);
}

/* Until when a hold or a blackout forbids any start; now if nothing does. */
Tick run_blocked_until(const Run *run)
{
	const Runs *runs = run->runs;

	if (run->request.now)
		return runs->clock->now.tick;
	if (run->job->hold)
		return TIME_NEVER;
	return clock_tick(runs->clock, job_next_opening(run->job->config, runs->clock->now.wall));
}

Millis run_grace(const Run *run)
{
	return MIN(GRACE, run->job->config ? run->job->config->start_timeout
					   : run->attempts.start_timeout);
}

/* Why its target must not be started, as last read. */
Reason run_obstacle(const Run *run)
{
	const Reason obstacle = run->target->last_observation.obstacle;
	const JobConfig *config = run->job->config;

	return obstacle == REASON_NOT_MANUAL && config && config->one_off ? REASON_NONE : obstacle;
}
