#include "engine/runs/deadlines.h"

#include "engine/runs/basis.h"
#include "engine/runs/chain.h"
#include "engine/runs/deadline_text.h"
#include "engine/runs/first_durations.h"
#include "engine/runs/forecast.h"
#include "engine/runs/incidents.h"
#include "engine/runs/job.h"
#include "engine/runs/lead_time.h"
#include "engine/runs/run.h"
#include "engine/runs/sweep.h"

#include <string.h>

#define JOBS_FORECAST_PER_MILLI 5 /* keeps forecasts to a small share of the time */
#define LOOKS_BEFORE_DEADLINE 60  /* while runs are under way, but one a minute at least */
#define WAKING (10 * SECOND)      /* until the runs from before a restart have been read */
#define FURTHEST_BACK (3000 * DAY)

enum {
	MOST_MISSES_RECORDED = 100, /* for one downtime */
	MOST_EXCEPTED = 100000,     /* deadlines in a row */
};

/* The job and all that it needs, but for those that are stamped with Runs.visit already. */
static GPtrArray *required_jobs(Job *job)
{
	GPtrArray *jobs = g_ptr_array_new();

	if (job->visit != job->runs->visit)
		g_ptr_array_add(jobs, job);
	job->visit = job->runs->visit;
	FOR_EACH(const Job, each, jobs)
		for (size_t i = 0; i < job_required_count(each); i++) {
			Job *upstream = job_upstream_at(each, i);

			if (upstream->visit != job->visit)
				g_ptr_array_add(jobs, upstream);
			upstream->visit = job->visit;
		}
	return jobs;
}

/* When they fall due */

static gboolean has_same_days(const void *left, const void *right)
{
	const JobConfig *a = left, *b = right;

	return a->zone == b->zone && a->except->len == b->except->len &&
	       memcmp(a->except->data, b->except->data, a->except->len * sizeof(void *)) == 0;
}

static void add_excepting(Job *job, const JobConfig *config)
{
	if (!job->excepting)
		job->excepting = g_ptr_array_new();
	if (!g_ptr_array_find_with_equal_func(job->excepting, config, has_same_days, NULL))
		g_ptr_array_add(job->excepting, (void *)config);
}

static SweepOrder find_excepting(G_GNUC_UNUSED Sweep *sweep, Job *job)
{
	g_clear_pointer(&job->excepting, g_ptr_array_unref);
	if (job->config->except)
		add_excepting(job, job->config);
	for (size_t i = 0; i < job_required_count(job); i++) {
		const GPtrArray *above = job_upstream_at(job, i)->excepting;

		for (size_t j = 0; above && j < above->len; j++)
			add_excepting(job, above->pdata[j]);
	}
	return (SweepOrder){ 0 };
}

static bool is_excepted(const Job *job, WallTime time)
{
	for (size_t i = 0; job->excepting && i < job->excepting->len; i++)
		if (job_is_excepted(job->excepting->pdata[i], time))
			return true;
	return false;
}

static WallTime next_deadline(Job *job, WallTime after)
{
	WallTime next = job_next_deadline(job->config, after);

	for (int count = 0; next != TIME_NEVER && is_excepted(job, next); count++)
		next = count < MOST_EXCEPTED ? job_next_deadline(job->config, next) : TIME_NEVER;
	return next;
}

static Period period_after(Job *job, WallTime time)
{
	const WallTime until = next_deadline(job, time);
	Millis reach = MINUTE;

	if (until == TIME_NEVER)
		return (Period){ time, TIME_NEVER };
	while (reach < FURTHEST_BACK && job_next_deadline(job->config, until - reach) == until)
		reach *= 2;
	return (Period){ time_search_back(job_next_deadline, job->config, until - reach, until - 1),
			 until };
}

static Deadline deadline_after(Job *job, WallTime time)
{
	return (Deadline){ .coming = period_after(job, time), .after = time };
}

static Incident *incident_of(const Job *job)
{
	return incident_find(job->runs, INCIDENT_DEADLINE, job->name);
}

static bool still_holds(Job *job)
{
	const Period coming = job->deadline.coming;
	const WallTime now = job_now(job).wall, after = job->deadline.after;

	/* An edit may bring back a nearer one that was on an excepted day. */
	return job->config && job->config->deadlines && coming.until &&
	       MIN(coming.from, after) - LONGEST_REPEAT <= now &&
	       next_deadline(job, MIN(coming.from, MAX(after, now))) == coming.until;
}

static void ring(void *runs)
{
	((Runs *)runs)->forecast.due = true;
}

void deadlines_configure(Runs *runs)
{
	sweep_run(&(Sweep){ runs, .reach = find_excepting });
	g_ptr_array_set_size(runs->deadlines, 0);
	FOR_EACH(Job, job, runs->jobs) {
		const bool has_one = job->config && job->config->deadlines;
		Deadline *deadline = &job->deadline;

		if (has_one)
			g_ptr_array_add(runs->deadlines, job);
		/* Beginning again starts only what is new, or needed sooner. */
		deadline->begun = false;
		if (still_holds(job) || (!has_one && !deadline->coming.until))
			continue;
		*deadline = has_one ? deadline_after(job, job_now(job).wall) : (Deadline){ 0 };
		job_mark_unsaved(job);
		if (incident_of(job))
			incident_close(incident_of(job),
				       g_strdup_printf("That deadline of %s no longer applies.",
						       job->name));
	}
	forecast_reset(runs);
	runs->forecast.due = true;
	runs->forecast.timer.ring = ring;
	runs->forecast.timer.owner = runs;
	timer_set(&runs->wall_timers, &runs->forecast.timer, TIME_NEVER);
}

/* Starting their sources */

/* It was started for this deadline, or for something else so lately that its data will do. */
static bool is_provided_for(const Job *source, Period period)
{
	const Outlook *outlook = outlook_of(source);
	const WallTime recently = period.until <= job_now(source).wall
					  ? period.from
					  : MAX(period.from, outlook->start_at - outlook->lead);
	const Run *active = source->slots[SLOT_ACTIVE];

	return source->started_for == period.until ||
	       (active && !active->request.only && active->basis.sources[0].from >= period.from) ||
	       (source->last && !source->ran_alone && source->basis.sources[0].from >= recently);
}

static void start_source(Job *source, const Job *job, Period period, Wave wave)
{
	const WallTime now = job_now(job).wall;
	const bool overdue = period.until <= now;
	const WallTime start_at = overdue ? now : MAX(outlook_of(source)->start_at, now);
	const Tick start = clock_tick(job->runs->clock, start_at);
	Run *run = source->slots[SLOT_PENDING];
	const bool runs = run || !is_provided_for(source, period);
	const bool plans =
		run ? run->wait.delayed_for == REASON_PLANNED && start < run->wait.not_before
		    : runs;

	source->started_for = period.until;
	job_mark_unsaved(source);
	if (runs)
		run = chain_join(source, wave, CAUSE_DEADLINE, period.until);
	if (!plans)
		return;
	run_delay(run, REASON_PLANNED, start);
	if (start_at > now)
		run_describe(run, RUN_WAITING, REASON_PLANNED, NULL,
			     "Starts at %s, as late as is safe for the deadline of %s.",
			     time_text_rounded(start_at).s, job->name);
}

/*
 * All its sources get their runs at once and in one wave, each to wait for its own time. So what
 * follows them runs once, after the last.
 */
static void begin(Job *job, Period period, Wave *new_wave)
{
	g_autoptr(GPtrArray) jobs = required_jobs(job);
	Wave wave = NO_WAVE;

	/* A source that it shares with another deadline may be under way. */
	FOR_EACH(const Job, source, jobs)
		if (job_is_started_for_deadlines(source) && source->started_for > job_now(job).wall)
			wave = MIN(wave, source->feed_wave);
	if (wave == NO_WAVE && *new_wave == NO_WAVE)
		*new_wave = wave_begin(job->runs);
	FOR_EACH(Job, source, jobs)
		if (job_is_started_for_deadlines(source))
			start_source(source, job, period, MIN(wave, *new_wave));
}

static bool any_step(G_GNUC_UNUSED const Job *upstream, G_GNUC_UNUSED const Job *downstream)
{
	return true;
}

/* Deadlines of one time that share a source begin together. Returns whether any began. */
static bool begin_due(Runs *runs, Wave *new_wave)
{
	g_autoptr(GPtrArray) reached = g_ptr_array_new();
	WallTime until = TIME_NEVER;

	FOR_EACH(const Job, job, runs->deadlines)
		if (outlook_of(job)->first_start_at <= runs->clock->now.wall)
			until = MIN(until, job->deadline.coming.until);
	FOR_EACH(const JobConfig, config, runs->config->jobs) {
		Job *source = job_of(runs, config);

		if (outlook_of(source)->start_at <= runs->clock->now.wall &&
		    outlook_of(source)->start_for->deadline.coming.until == until)
			g_ptr_array_add(reached, source);
	}
	jobs_walk(runs, reached, any_step, SIZE_MAX);
	runs->visit++;
	FOR_EACH(Job, job, reached)
		if (job->deadline.coming.until == until && !job->deadline.begun) {
			job->deadline.begun = true;
			begin(job, job->deadline.coming, new_wave);
		}
	return reached->len > 0;
}

/* Judging them */

static void record(Job *job, WallTime at, WallTime met_at)
{
	job_record_timing(job, at, REASON_NONE, met_at);
	job_mark_unsaved(job);
}

static void recover(Job *job, WallTime at)
{
	if (incident_of(job))
		incident_close(incident_of(job), deadline_met_text(job, at, job->last_success));
}

static void notice_data(Job *job)
{
	Deadline *deadline = &job->deadline;

	if (deadline->missed.until && job_meets(job, deadline->missed)) {
		record(job, deadline->missed.until, job->last_success);
		recover(job, deadline->missed.until);
		deadline->missed = (Period){ 0 };
	}
	if (!deadline->missed.until && !deadline->met_at && job_meets(job, deadline->coming) &&
	    job->last_success <= deadline->coming.until) {
		deadline->met_at = MAX(job->last_success, deadline->coming.from);
		recover(job, deadline->coming.until);
		job_mark_unsaved(job);
	}
}

/* Moves on past those that have fallen due. Returns whether one was missed. */
static bool pass(Job *job)
{
	Deadline *deadline = &job->deadline;
	const WallTime now = job_now(job).wall;
	bool missed = false;

	for (int count = 0;; count++) {
		const Period past = deadline->coming;

		if (!missed)
			notice_data(job);
		if (past.until > now)
			return missed;
		record(job, past.until, deadline->met_at);
		missed |= !deadline->met_at;
		*deadline = deadline_after(job, count < MOST_MISSES_RECORDED ? past.until : now);
		deadline->missed = missed ? past : (Period){ 0 };
	}
}

static void tell(Job *job, AlertEvent event)
{
	incident_report(incident_open(job->runs, INCIDENT_DEADLINE, job->name), event,
			deadline_text(job, deadline_state(job)));
}

/*
 * A job that is stuck on a deadline of an earlier period is expected never, for that one's sake.
 * That says little about this one until it draws near.
 */
static WallTime warning_time(const Job *job)
{
	const Period coming = job->deadline.coming;
	const Expectation *awaited = deadline_awaited_run(job);
	const WallTime awake_at = clock_wall(job->runs->clock, job->runs->forecast.awake_at);

	if (!awaited || awaited->ends_at != TIME_NEVER ||
	    outlook_of(awaited->origin->job)->urgency.deadline.until > coming.from)
		return awake_at;
	return MAX(awake_at, coming.until - MIN(DAY, (coming.until - coming.from) / 2));
}

/* Returns when to look again. */
static WallTime watch(Job *job)
{
	const Forecast *forecast = &job->runs->forecast;
	const Now now = job_now(job);
	const WallTime until = job->deadline.coming.until;
	const WallTime next = MIN(until, outlook_of(job)->first_start_at);

	if (job->deadline.met_at || incident_of(job) || forecast->muted)
		return next;
	if (deadline_state(job) == DEADLINE_AT_RISK && now.wall < warning_time(job))
		return MIN(next, warning_time(job));
	if (deadline_state(job) == DEADLINE_AT_RISK)
		tell(job, ALERT_AT_RISK);
	else if (forecast->moving)
		return MIN(next, now.wall + CLAMP((until - now.wall) / LOOKS_BEFORE_DEADLINE,
						  SECOND / 4, MINUTE));
	return MIN(next, forecast->changes_at);
}

static WallTime review(Runs *runs)
{
	g_autoptr(GPtrArray) missed = g_ptr_array_new();
	Wave new_wave = NO_WAVE;
	WallTime next = TIME_NEVER;

	FOR_EACH(Job, job, runs->deadlines)
		if (pass(job))
			g_ptr_array_add(missed, job);
	if (runs->forecast.ranked_wave == NO_WAVE)
		forecast_rank(runs);

	const WallTime learnt_at = first_durations_read(runs);

	/* After a downtime, the sources of a missed deadline may never have been started. */
	runs->visit++;
	FOR_EACH(Job, job, missed)
		if (job->config->catch_up)
			begin(job, job->deadline.missed, &new_wave);
	do
		lead_times_plan(runs);
	while (learnt_at == TIME_NONE && begin_due(runs, &new_wave));

	if (!runs->forecast.muted || missed->len > 0)
		forecast_update(runs);
	FOR_EACH(Job, job, missed) {
		tell(job, ALERT_LATE);
		notice_data(job);
	}
	if (learnt_at != TIME_NONE)
		return learnt_at;
	FOR_EACH(Job, job, runs->deadlines) {
		const WallTime look_at = watch(job);

		next = MIN(next, look_at);
	}
	return next;
}

void deadlines_step(Runs *runs, bool woken)
{
	Forecast *forecast = &runs->forecast;
	const Now now = runs->clock->now;
	const bool changed = runs->unsaved_runs->len + runs->unsaved_jobs->len > 0;
	const Tick rested_at = forecast->reviewed_at + runs->jobs->len / JOBS_FORECAST_PER_MILLI;

	forecast->outdated |= changed;
	if (woken && g_hash_table_size(runs->unfinished) > runs->waiting_runs)
		forecast->awake_at = now.tick + WAKING;
	if (runs->deadlines->len == 0 || !(changed || forecast->due))
		return;

	if (forecast->muted && !forecast->due) {
		FOR_EACH(Job, job, runs->unsaved_jobs)
			if (job->config && job->config->deadlines)
				notice_data(job);
		return;
	}

	WallTime next = MIN(timer_time(&forecast->timer), clock_wall(runs->clock, rested_at));

	if (forecast->due || now.tick >= rested_at) {
		forecast->due = false;
		forecast->reviewed_at = now.tick;
		next = review(runs);
	}
	timer_set(&runs->wall_timers, &forecast->timer, next);
}
