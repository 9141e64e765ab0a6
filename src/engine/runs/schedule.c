#include "engine/runs/schedule.h"

#include "engine/runs/alerts.h"
#include "engine/runs/chain.h"
#include "engine/runs/health.h"
#include "engine/runs/job.h"
#include "engine/runs/phase.h"
#include "engine/runs/target_use.h"
#include "schedule/calendar.h"

/* A fire that is noticed later than this was missed. */
#define LATENESS MINUTE

/* A clock set back repeats a fire after all, where a job would else sit out more than this. */
#define MOST_FIRES_SAT_OUT 2

static void arm(Job *job)
{
	timer_set(&job->runs->fires, &job->fire,
		  job->config ? job_next_fire(job->config, job->served) : TIME_NEVER);
}

/* Jobs that are due at one instant share a wave, and so do all that are caught up. */
static Wave wave_for(Runs *runs, WallTime due)
{
	if (runs->fire_wave == NO_WAVE || runs->fire_wave_due != due) {
		runs->fire_wave = wave_begin(runs);
		runs->fire_wave_due = due;
	}
	return runs->fire_wave;
}

static Millis jitter(const Job *job)
{
	/* The multiplier scatters names that differ in their last letter only. */
	const uint64_t scattered = g_str_hash(job->name) * UINT64_C(0x9e3779b97f4a7c15);

	return (Millis)((scattered >> 24) % (uint64_t)(job->config->jitter + 1));
}

static void skip_for_overlap(Run *run)
{
	run_describe(run, RUN_SKIPPED, REASON_OVERLAP, NULL,
		     "Its previous run had not ended, and it has `overlap = skip`.");
	run_discard(run);
}

static void begin_run(Job *job, Wave wave, Cause cause, WallTime due)
{
	Runs *runs = job->runs;
	const bool merges = job->slots[SLOT_PENDING] != NULL;

	if (job->config->skip_overlap && (merges || job->slots[SLOT_REQUESTED])) {
		skip_for_overlap(run_new(job, wave, cause, due));
		return;
	}

	Run *run = chain_join(job, wave, cause, due);

	if (merges)
		return;
	if (job->config->jitter)
		run_delay(run, REASON_JITTER, runs->clock->now.tick + jitter(job));
	if (job->config->skip_overlap && job->slots[SLOT_ACTIVE])
		run->wait.fired = clock_moment(runs->clock);
}

/*
 * A run that is followed lazily may have ended unnoticed, so `overlap = skip` takes a fresh read
 * before it drops a fire. Returns whether the run goes on.
 */
bool schedule_settle_overlap(Run *run)
{
	const Run *active = run->job->slots[SLOT_ACTIVE];
	const Tick give_up_at = run->wait.fired.tick + GRACE;

	if (!run->wait.fired.serial)
		return true;
	/* One that has shown an outcome is only having it checked. */
	if (!active ||
	    (active->phase == PHASE_FOLLOWING && active->trigger.end_shown_at != TIME_NEVER)) {
		run->wait.fired = (Moment){ 0 };
		return true;
	}
	if (active->phase != PHASE_FOLLOWING || run_now(run).tick >= give_up_at ||
	    moment_after(active->target->last_observation.asked, run->wait.fired)) {
		skip_for_overlap(run);
		return false;
	}
	use_wait_on(run, active->target);
	target_request_read(active->target, run->wait.fired, run->wait.fired.tick);
	run_wake_at(run, give_up_at);
	return false;
}

static void record_miss(Job *job, WallTime due)
{
	Run *run = run_new(job, NO_WAVE, CAUSE_SCHEDULE, due);
	const ShortText since = time_text(due);

	if (job->config->catch_up) {
		run_describe(run, RUN_SKIPPED, REASON_MISSED, NULL,
			     "Syncron was not running when it was due, from %s on. "
			     "One run makes up for that.",
			     since.s);
	} else {
		run_describe(run, RUN_SKIPPED, REASON_MISSED, NULL,
			     "Syncron was not running when it was due, from %s on. "
			     "To make up for that: `syncronctl run %s`.",
			     since.s, job->name);
		alerts_missed(run);
	}
	run_discard(run);
}

static void fire(void *owner)
{
	Job *job = owner;
	Runs *runs = job->runs;
	const WallTime now = runs->clock->now.wall;
	WallTime due = job->fire.at;

	/* The clock went far back and has come right again: what was served stays served. */
	if (job->served_before_step > job->served && job->served_before_step <= now)
		due = job_next_fire(job->config, job->served_before_step);

	/* From now, not from due: a long gap yields one run, not a burst. */
	job->served = now;
	arm(job);
	job_mark_unsaved(job);

	if (due > now)
		return;
	if (!runs->catching_up && now - due <= LATENESS) {
		begin_run(job, wave_for(runs, due), CAUSE_SCHEDULE, due);
		return;
	}
	record_miss(job, due);
	if (job->config->catch_up)
		begin_run(job, wave_for(runs, TIME_NONE), CAUSE_CATCH_UP, due);
}

static bool would_fall_silent(const Job *job)
{
	WallTime fire = job_now(job).wall;

	if (job->served <= fire || !job->config || !job->config->catch_up)
		return false;
	for (int count = 0; count <= MOST_FIRES_SAT_OUT && fire <= job->served; count++)
		fire = job_next_fire(job->config, fire);
	return fire <= job->served;
}

static void pull_back(Basis *basis, WallTime now, Millis believed)
{
	for (size_t i = 0; i < BASIS_SIZE; i++)
		if (basis->sources[i].from - now > believed)
			basis->sources[i] = (Period){ now, now };
}

static void forget_the_future(Job *job)
{
	const WallTime now = job_now(job).wall;
	const Millis believed = would_fall_silent(job) ? 0 : LONGEST_REPEAT;
	WallTime *const times[] = { &job->served, &job->last_success, &job->expected_since,
				    &job->owed_since[0], &job->owed_since[1] };

	if (job->served - now > LONGEST_REPEAT && job->served_before_step == TIME_NONE)
		job->served_before_step = job->served;

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		if (*times[i] - now > believed) {
			*times[i] = now;
			job_mark_unsaved(job);
		}
	pull_back(&job->basis, now, believed);
	/* Its success will be dated no earlier than its start. */
	FOR_EACH_RUN(run, job) {
		pull_back(&run->basis, now, believed);
		if (run->record.started_at - now > LONGEST_REPEAT)
			run->record.started_at = now;
	}
}

void schedule_configure(Job *job)
{
	const JobConfig *config = job->config;
	g_autofree char *rules = NULL;

	if (config && config->rules)
		rules = g_strconcat(config->schedule, " ", g_time_zone_get_identifier(config->zone),
				    NULL);

	if (rules && config->except) {
		g_autofree char *plain = rules;

		rules = g_strdup_printf("%s except %x", plain, calendars_digest(config->except));
	}

	/* Editing a rule or a calendar never fires it. */
	if (g_strcmp0(rules, job->rules) != 0 || job->expected_since == TIME_NONE) {
		text_set(&job->rules, rules);
		job->expected_since = job_now(job).wall;
		job->served = MAX(job->served, job_now(job).wall);
		job_mark_unsaved(job);
	}
	job->fire.ring = fire;
	job->fire.owner = job;
	forget_the_future(job);
	arm(job);
}

static void mind_step(Run *run)
{
	const Runs *runs = run->runs;

	/* A deferral names a time of day, which the clock may have put too far off. */
	if (run->wait.delayed_for == REASON_RESCHEDULED)
		run->wait.not_before = MIN(run->wait.not_before,
					   MAX(clock_tick(runs->clock, run->attempts.waited_out),
					       runs->clock->now.tick) +
						   GRACE);
	/* Deadlines are saved as wall times, and those have just moved. */
	run_mark_unsaved(run);
}

bool schedule_notice_clock_step(Runs *runs)
{
	const Millis offset = runs->clock->now.wall - runs->clock->now.tick;
	const bool stepped = ABS(offset - runs->wall_offset) >= SECOND;

	runs->wall_offset = offset;
	if (!stepped)
		return false;
	FOR_EACH(Account, account, runs->polling->accounts)
		account->unsaved |= account->budget.ledger->len > 0 ||
				    account->silent_until > runs->clock->now.tick;
	FOR_EACH(Job, job, runs->jobs) {
		forget_the_future(job);
		arm(job);
		health_check_job(job);
		job_mark_dirty(job);
		FOR_EACH_RUN(run, job)
			mind_step(run);
	}
	return true;
}
