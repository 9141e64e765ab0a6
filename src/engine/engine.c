/* Passes each event to the part that it concerns, and takes the steps. */
#include "engine/private.h"
#include "engine/runs/adoptions.h"
#include "engine/runs/alerts.h"
#include "engine/runs/audit.h"
#include "engine/runs/configure.h"
#include "engine/runs/first_durations.h"
#include "engine/runs/history.h"
#include "engine/runs/job.h"
#include "engine/runs/run.h"
#include "engine/runs/trigger.h"

/* A step that comes this much later than asked for follows a sleep of the machine. */
#define OVERSLEPT MINUTE

Engine *engine_new(Now now)
{
	Engine *engine = g_new0(Engine, 1);

	engine->clock.now = now;
	timer_queue_init(&engine->clock.timers);
	polling_init(&engine->polling, &engine->clock);
	runs_init(&engine->runs, &engine->clock, &engine->polling);
	saving_init(&engine->saving, &engine->runs);
	engine->effects = (Effects){ engine->runs.starts, engine->polling.reads, engine->runs.stops,
				     g_array_new(false, false, sizeof(Change)), TIME_NEVER };
	engine->announced = g_ptr_array_new_with_free_func((GDestroyNotify)run_unref);
	return engine;
}

void engine_free(Engine *engine)
{
	g_ptr_array_unref(engine->announced);
	g_array_unref(engine->effects.changes);
	saving_clear(&engine->saving);
	runs_clear(&engine->runs);
	polling_clear(&engine->polling);
	timer_queue_clear(&engine->clock.timers);
	g_free(engine);
}

Runs *engine_begin_event(Engine *engine, Now now)
{
	engine->clock.now = now;
	engine->polling.only_page = PAGE_MIXED;
	engine->runs.forecast.outdated = true;
	return &engine->runs;
}

bool engine_restore_entry(Engine *engine, const StateEntry *entry, GError **error)
{
	return saving_restore_entry(&engine->runs, entry, error);
}

bool engine_restore_run(Engine *engine, const SavedRun *run, GError **error)
{
	return saving_restore_run(&engine->runs, run, error);
}

void engine_restore_backup(Engine *engine)
{
	engine->from_backup = true;
}

void engine_configure(Engine *engine, Config *config, Now now)
{
	configure_runs(engine_begin_event(engine, now), config, engine->from_backup);
	engine->from_backup = false;
}

void engine_copy_durations(Engine *engine, const Engine *from)
{
	FOR_EACH(const JobConfig, job, engine->runs.config->jobs)
		job_of(&engine->runs, job)->durations = job_of(&from->runs, job)->durations;
}

void engine_mute_warnings(Engine *engine)
{
	engine->runs.forecast.muted = true;
}

void engine_set_notifier_problem(Engine *engine, const char *notifier, const char *message, Now now)
{
	alerts_set_problem(engine_begin_event(engine, now), INCIDENT_NOTIFIER, notifier, message);
}

void engine_set_file_problem(Engine *engine, const char *file, const char *message, Now now)
{
	alerts_set_problem(engine_begin_event(engine, now), INCIDENT_FILE, file, message);
}

void engine_set_adoptions(Engine *engine, const Adoption *adoptions, size_t count, Now now)
{
	adoptions_set(engine_begin_event(engine, now), adoptions, count);
}

void engine_retry_accounts(Engine *engine)
{
	for (size_t i = 0; i < engine->polling.accounts->len; i++)
		account_end_silence(engine->polling.accounts->pdata[i]);
}

/* Steps */

const Saves *engine_advance(Engine *engine, Now now)
{
	const GPtrArray *accounts = engine->polling.accounts;
	const bool overslept = now.tick - OVERSLEPT > engine->effects.deadline;

	engine->clock.now = now;
	g_array_set_size(engine->effects.reads, 0);
	g_ptr_array_set_size(engine->polling.kept, 0);
	g_array_set_size(engine->effects.changes, 0);
	g_ptr_array_set_size(engine->announced, 0);
	for (size_t i = 0; i < accounts->len; i++)
		budget_age(&((Account *)accounts->pdata[i])->budget, now.tick);

	runs_step(&engine->runs, overslept ? now.tick - engine->advanced_at : 0);
	for (size_t i = 0; i < accounts->len; i++) {
		if (polling_plan_is_due(accounts->pdata[i]))
			runs_state_demand(&engine->runs, accounts->pdata[i]);
		polling_plan(accounts->pdata[i]);
	}
	engine->polling.only_page = 0;
	engine->advanced_at = now.tick;
	return saving_collect(&engine->saving);
}

static void announce_changes(Engine *engine)
{
	FOR_EACH(Run, run, engine->runs.unsaved_runs) {
		const Change change = { .record = run->record, .handover = run->handover };

		if (run->changed) {
			g_array_append_val(engine->effects.changes, change);
			g_ptr_array_add(engine->announced, run_ref(run));
			run->handover = -1;
			run->changed = false;
		}
	}
}

const Effects *engine_recorded(Engine *engine, const char *failure)
{
	const Tick now = engine->clock.now.tick;

	runs_recorded(&engine->runs, failure);
	if (!failure) {
		announce_changes(engine);
		saving_recorded(&engine->saving);
	}

	Tick deadline = MIN(runs_deadline(&engine->runs), timer_queue_next(&engine->clock.timers));

	FOR_EACH(const Account, account, engine->polling.accounts)
		deadline = MIN(deadline, account->health_changed ? now : account->plan_at);
	engine->effects.deadline = MAX(deadline, now);
	return &engine->effects;
}

/* What providers report */

bool engine_grant_request(Engine *engine, const char *account, Now now)
{
	engine->clock.now = now;
	return account_grant_request(account_get(&engine->polling, account));
}

bool engine_grant_start(Engine *engine, RunId run, Now now)
{
	engine->clock.now = now;
	return trigger_still_stands(&engine->runs, run);
}

void engine_exchanged(Engine *engine, const char *account, const Exchange *exchange, Now now)
{
	engine->clock.now = now;
	account_exchanged(account_get(&engine->polling, account), exchange);
}

bool engine_knows_target(const Engine *engine, const char *account, const JobKind *kind,
			 const char *key)
{
	return target_find(account_find(&engine->polling, account), kind, key) != NULL;
}

void engine_observed(Engine *engine, ReadId read, const Page *page, Now now)
{
	engine->clock.now = now;
	polling_observed(&engine->polling, read, page);
}

void engine_history_read(Engine *engine, ReadId read, const Execution *executions, size_t count,
			 Now now)
{
	Job *job = g_hash_table_lookup(engine->runs.history_reads, &read);

	engine->clock.now = now;
	polling_history_read(&engine->polling, read, executions, count);
	history_take(job, read, executions, count);
	audit_take(job, read, executions, count);
	first_durations_take(job, read, executions, count);
}

void engine_read_ended(Engine *engine, ReadId read, bool complete, Now now)
{
	Job *job = g_hash_table_lookup(engine->runs.history_reads, &read);

	engine->clock.now = now;
	polling_read_ended(&engine->polling, read, complete);
	if (!g_hash_table_remove(engine->runs.history_reads, &read))
		return;
	history_read_ended(job, read, complete);
	audit_read_ended(job, read);
	first_durations_read_ended(job, read);
}

void engine_start_ended(Engine *engine, RunId run, const StartResult *result, Now now)
{
	engine->clock.now = now;
	trigger_answered(&engine->runs, run, result);
}

void engine_hint_end(Engine *engine, const char *account, const JobKind *kind, const char *target,
		     Now now)
{
	engine->clock.now = now;
	FOR_EACH(const Account, each, engine->polling.accounts) {
		Target *found = target_find(each, kind, target);

		if (found && (!account || g_str_equal(account, each->name)))
			target_hint_end(found);
	}
}
