#include "engine/runs/runs.h"

#include "engine/runs/abandoned.h"
#include "engine/runs/adoptions.h"
#include "engine/runs/alerts.h"
#include "engine/runs/configure.h"
#include "engine/runs/deadlines.h"
#include "engine/runs/demand.h"
#include "engine/runs/follow.h"
#include "engine/runs/health.h"
#include "engine/runs/identity.h"
#include "engine/runs/incidents.h"
#include "engine/runs/job.h"
#include "engine/runs/launch.h"
#include "engine/runs/pool.h"
#include "engine/runs/run.h"
#include "engine/runs/schedule.h"
#include "engine/runs/target_use.h"
#include "engine/runs/trigger.h"
#include "engine/runs/watch.h"

#define STORAGE_RETRY (2 * SECOND)

#define array_of(type) g_array_new(false, false, sizeof(type))
#define owning_array(free_item) g_ptr_array_new_with_free_func((GDestroyNotify)(free_item))
#define table(by, free_key, free_value) \
	g_hash_table_new_full(g_##by##_hash, g_##by##_equal, free_key, (GDestroyNotify)(free_value))

static void queue_free(GQueue *queue)
{
	g_queue_free_full(queue, (GDestroyNotify)run_unref);
}

static void timing_clear(void *timing)
{
	g_free(((Timing *)timing)->job);
}

void runs_init(Runs *runs, EngineClock *clock, Polling *polling)
{
	*runs = (Runs){
		.clock = clock,
		.polling = polling,
		.jobs = g_ptr_array_new(),
		.job_by_name = table(str, NULL, job_free),
		.renames = array_of(Rename),
		.pools = table(str, NULL, pool_free),
		.uses = table(direct, NULL, use_free),
		.unfinished = table(int64, NULL, run_unref),
		.starting = table(int64, NULL, run_unref),
		.deadlines = g_ptr_array_new(),
		.history_reads = table(int64, g_free, NULL),
		.throttled = table(direct, NULL, queue_free),
		.wall_offset = clock->now.wall - clock->now.tick,
		.catching_up = true,
		.adoptions = table(str, g_free, NULL),
		.adopted = owning_array(adopted_free),
		.orphans = g_ptr_array_new(),
		.reported = table(direct, NULL, NULL),
		.starts = array_of(Start),
		.stops = array_of(Stop),
		.alerts = owning_array(alert_free),
		.unsaved_runs = owning_array(run_unref),
		.unsaved_jobs = g_ptr_array_new(),
		.unsaved_uses = g_ptr_array_new(),
		.unsaved_incidents = table(direct, NULL, NULL),
		.dropped_jobs = owning_array(g_free),
		.dropped_incidents = owning_array(g_free),
		.unsaved_renames = array_of(Rename),
		.unsaved_timings = array_of(Timing),
	};
	for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
		runs->incidents[kind] = table(str, NULL, incident_free);
	g_array_set_clear_func(runs->renames, rename_clear);
	g_array_set_clear_func(runs->unsaved_renames, rename_clear);
	g_array_set_clear_func(runs->unsaved_timings, timing_clear);
	timer_queue_init(&runs->fires);
	timer_queue_init(&runs->wall_timers);
}

void runs_clear(Runs *runs)
{
	GHashTable *const tables[] = { runs->job_by_name,      runs->pools,     runs->uses,
				       runs->unfinished,       runs->starting,  runs->history_reads,
				       runs->throttled,        runs->adoptions, runs->reported,
				       runs->unsaved_incidents };
	GPtrArray *const lists[] = {
		runs->jobs,         runs->adopted,      runs->orphans,
		runs->alerts,       runs->unsaved_runs, runs->unsaved_jobs,
		runs->unsaved_uses, runs->dropped_jobs, runs->dropped_incidents,
		runs->deadlines
	};
	GArray *const arrays[] = { runs->renames, runs->starts, runs->stops, runs->unsaved_renames,
				   runs->unsaved_timings };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_ptr_array_unref(lists[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
		g_hash_table_unref(runs->incidents[kind]);
	g_queue_clear_full(&runs->dirty, (GDestroyNotify)run_unref);
	g_queue_clear_full(&runs->offered, (GDestroyNotify)run_unref);
	g_queue_clear(&runs->dirty_pools);
	timer_queue_clear(&runs->fires);
	timer_queue_clear(&runs->wall_timers);
	g_clear_pointer(&runs->config, config_unref);
	g_free(runs->forecast.outlooks);
	g_free(runs->storage_failure);
}

static void take_update(TargetUse *use)
{
	g_autoptr(GSList) watchers = g_slist_copy(use->watchers);

	use->runs->forecast.due |= use->awaits_id;
	use->awaits_id = false;
	abandoned_check(use);
	run_mark_dirty(use->owner);
	for (const GSList *item = use->waiters; item; item = item->next)
		run_mark_dirty(item->data);
	for (const GSList *item = watchers; item; item = item->next)
		watch_observe(item->data);
}

static void take_updates(Runs *runs)
{
	for (Target *target; (target = g_queue_pop_head(&runs->polling->updated));) {
		target->updated = false;
		take_update(use_find(runs, target));
	}
}

/* The runs that wait for an API say why. */
static void take_account_health(Runs *runs)
{
	FOR_EACH(Account, account, runs->polling->accounts) {
		if (!account->health_changed)
			continue;
		account->health_changed = false;
		runs->health_revision++;
		alerts_account(runs, account);
		for (size_t j = 0; j < account->followed->len; j++)
			run_mark_dirty(use_find(runs, account->followed->pdata[j])->owner);
	}
}

/* Takes the reference. */
static void decide(Run *run, bool offered)
{
	if (run->phase <= PHASE_PRECHECK)
		launch_consider(run, offered);
	else if (run->phase == PHASE_STARTING)
		follow_note_sighting(run);
	else if (run->phase == PHASE_FOLLOWING)
		follow_consider(run);
	run_unref(run);
}

/* Slots are handed out last, once everything that is ready has queued for them. */
static void settle(Runs *runs)
{
	for (;;) {
		Run *run;
		Pool *pool;

		if ((run = g_queue_pop_head(&runs->dirty))) {
			run->dirty = false;
			decide(run, false);
		} else if (trigger_release_one(runs)) {
			continue;
		} else if ((run = g_queue_pop_head(&runs->offered))) {
			run->offered = false;
			decide(run, true);
		} else if ((pool = g_queue_pop_head(&runs->dirty_pools))) {
			pool_offer_slots(pool);
		} else {
			return;
		}
	}
}

/* Time in which nothing could have been started is not held against a waiting run. */
static void excuse_sleep(Job *job, Millis slept)
{
	FOR_EACH_RUN(run, job)
		if (run->wait.since <= job_now(job).tick - slept)
			run->wait.since += slept;
	job_mark_dirty(job);
}

void runs_step(Runs *runs, Millis slept)
{
	const Now now = runs->clock->now;

	g_array_set_size(runs->starts, 0);
	g_array_set_size(runs->stops, 0);
	take_updates(runs);
	for (size_t i = 0; slept && i < runs->jobs->len; i++)
		excuse_sleep(runs->jobs->pdata[i], slept);
	if (schedule_notice_clock_step(runs))
		deadlines_configure(runs);
	runs->fire_wave = NO_WAVE;

	bool rang = timer_queue_ring(&runs->fires, now.wall);

	rang |= timer_queue_ring(&runs->wall_timers, now.wall);
	rang |= timer_queue_ring(&runs->clock->timers, now.tick);
	if (rang)
		runs->polling->only_page = PAGE_MIXED;
	take_account_health(runs);
	if (runs->health_unchecked)
		health_check_all(runs);

	settle(runs);
	deadlines_step(runs, runs->catching_up || slept);
	settle(runs);
	runs->catching_up = false;
	configure_sweep_jobs(runs);
	incidents_end_step(runs);
}

void runs_state_demand(const Runs *runs, const Account *account)
{
	FOR_EACH(Target, target, account->followed) {
		Demand demand;

		polling_set_demand(target,
				   demand_for(use_find(runs, target), &demand) ? &demand : NULL);
	}
}

void runs_recorded(Runs *runs, const char *failure)
{
	if ((failure != NULL) != (runs->storage_failure != NULL)) {
		for (size_t i = 0; i < runs->jobs->len; i++)
			job_mark_dirty(runs->jobs->pdata[i]);
		runs->health_revision++;
	}
	text_set(&runs->storage_failure, failure);

	/* Nothing starts unrecorded. */
	for (size_t i = 0; failure && i < runs->starts->len; i++)
		trigger_withdraw(runs, g_array_index(runs->starts, Start, i).run);
	if (failure)
		g_array_set_size(runs->starts, 0);
}

Tick runs_deadline(const Runs *runs)
{
	const Tick now = runs->clock->now.tick;
	const WallTime date =
		MIN(timer_queue_next(&runs->fires), timer_queue_next(&runs->wall_timers));

	if (runs->dirty.length > 0)
		return now;
	return MIN(clock_tick(runs->clock, date),
		   runs->storage_failure ? now + STORAGE_RETRY : TIME_NEVER);
}
