/* Takes up again what write.c saved. */
#include "engine/runs/abandoned.h"
#include "engine/runs/holds.h"
#include "engine/runs/incidents.h"
#include "engine/runs/job.h"
#include "engine/runs/phase.h"
#include "engine/runs/pool.h"
#include "engine/runs/target_use.h"
#include "engine/saving/format.h"
#include "engine/saving/saving.h"

#include <inttypes.h>
#include <string.h>

static Target *read_place(Runs *runs, const json_t *object, Pool **pool)
{
	const char *account = json_get_text(object, "account"),
		   *key = json_get_text(object, "target");
	const char *pool_name = json_get_text(object, "pool");
	const JobKind *kind = job_kind_find(json_get_text(object, "kind"));

	if (!account || !key || !kind)
		return NULL;

	Target *target = target_get(account_get(runs->polling, account), kind, key);

	*pool = pool_name ? pool_get(runs, pool_name) : NULL;
	return target;
}

/* Only for what is under way: a run that awaits a retry was saved with another execution's. */
static void read_handle(Target *target, const json_t *object)
{
	text_set(&target->handle, json_get_text(object, "handle"));
	text_set(&target->start_key, json_get_text(object, "key"));
}

static bool read_job(Runs *runs, const char *name, const json_t *object)
{
	Job *job = job_get(runs, name);

	fields_read(job_fields, job, object, runs->clock->now);
	for (HoldScope scope = 0; scope < HOLD_SCOPE_COUNT; scope++) {
		const json_t *held = json_object_get(object, hold_keys[scope]);
		Hold hold = { .scope = scope };

		if (!held)
			continue;
		fields_read(hold_fields, &hold, held, runs->clock->now);
		holds_set(job, &hold);
		g_free(hold.reason);
		g_free(hold.by);
	}
	return true;
}

static bool read_account(Runs *runs, const char *name, const json_t *object)
{
	Account *account = account_get(runs->polling, name);
	char *ledger = (char *)json_get_text(object, "ledger");
	const Tick now = runs->clock->now.tick;

	fields_read(account_fields, account, object, runs->clock->now);
	if (account->silent_until > now)
		account_fall_silent(account, account->silent_until);

	for (WallTime at; ledger && (at = g_ascii_strtoll(ledger, &ledger, 10)) > 0;) {
		Spending spent;

		spent.requests = g_ascii_strtoll(ledger, &ledger, 10);
		spent.reads = g_ascii_strtoll(ledger, &ledger, 10);
		spent.bytes = g_ascii_strtoll(ledger, &ledger, 10);
		budget_restore(&account->budget, spent, MIN(clock_tick(runs->clock, at), now));
	}
	return true;
}

static bool read_abandoned(Runs *runs, G_GNUC_UNUSED const char *name, const json_t *object)
{
	Pool *pool;
	Target *target = read_place(runs, object, &pool);

	if (!target)
		return false;
	read_handle(target, object);
	/* Without its handle, it could never be seen to end. */
	if (target->traits->by_handle && !target->handle && !target->start_key) {
		use_mark_unsaved(use_get(runs, target));
		return true;
	}

	AbandonedExecution *abandoned = abandoned_begin(use_get(runs, target), target->key, pool);

	fields_read(abandoned_fields, abandoned, object, runs->clock->now);
	fields_read(trigger_fields, &abandoned->trigger, object, runs->clock->now);
	target_request_read(target, abandoned->trigger.answered, runs->clock->now.tick);
	return true;
}

static bool read_incident(Runs *runs, const char *subject, const json_t *object)
{
	Incident *incident = json_get_text(object, "id") ? incident_reopen(runs, subject) : NULL;

	if (!incident)
		return false;
	text_set(&incident->id, json_get_text(object, "id"));
	text_set(&incident->message, json_get_text(object, "message"));
	return json_object_update(incident->causes, json_object_get(object, "causes")) == 0 &&
	       json_object_update(incident->told, json_object_get(object, "told")) == 0 &&
	       json_object_size(incident->causes) > 0;
}

static bool read_counters(Runs *runs, G_GNUC_UNUSED const char *name, const json_t *object)
{
	fields_read(counter_fields, runs, object, runs->clock->now);
	return true;
}

bool saving_restore_entry(Runs *runs, const StateEntry *entry, GError **error)
{
	static const struct {
		const char *prefix;
		bool (*read)(Runs *runs, const char *name, const json_t *object);
	} readers[] = {
		{ "job ", read_job },           { "account ", read_account },
		{ "linger ", read_abandoned },  { "counters ", read_counters },
		{ "incident ", read_incident },
	};
	g_autoptr(json_t) object = json_loads(entry->value, 0, NULL);

	for (size_t i = 0; json_is_object(object) && i < G_N_ELEMENTS(readers); i++)
		if (g_str_has_prefix(entry->key, readers[i].prefix) &&
		    readers[i].read(runs, entry->key + strlen(readers[i].prefix), object))
			return true;
	return fail(error, "the saved state of '%s' cannot be read", entry->key);
}

/* Whether its start had been answered or not, the next thing is to read. */
static void resume_following(Run *run)
{
	Trigger *trigger = &run->trigger;
	const Tick answered_at = trigger->answered.tick;

	run_enter_following(run);
	target_request_read(run->target, trigger->answered, trigger->answered.tick);
	if (trigger->accepted)
		trigger->answered.tick = answered_at;
}

static bool read_progress(Run *run, const SavedRun *saved)
{
	Runs *runs = run->runs;
	g_autoptr(json_t) object = saved->progress ? json_loads(saved->progress, 0, NULL) : NULL;
	const bool triggered =
		run->record.state == RUN_STARTING || run->record.state == RUN_RUNNING;
	const int delay =
		text_index(json_get_text(object, "delayed_for"), reason_words, REASON_COUNT);
	const json_t *upstreams = json_object_get(object, "heeded");

	fields_read(run_fields, run, object, runs->clock->now);
	fields_read(trigger_fields, &run->trigger, object, runs->clock->now);
	run->wait.delayed_for = MAX(delay, REASON_NONE);

	run->target = read_place(runs, object, &run->pool);

	const int slot = run->target ? SLOT_ACTIVE : run_home_slot(run);

	if (run->wave == 0 || run->job->slots[slot] ||
	    (run->request.named && !saved->request_count) ||
	    (run_has_started(run) && !run->target) ||
	    (triggered && (!run->target || use_of(run)->owner)))
		return false;

	for (size_t i = 0; i < json_array_size(upstreams); i++)
		if (json_is_string(json_array_get(upstreams, i)))
			run_await_upstream(run, json_string_value(json_array_get(upstreams, i)));
	for (size_t i = 0; i < saved->request_count; i++)
		run_add_request(run, saved->requests[i]);
	run_enlist(run_ref(run));
	run_place(run, slot);
	if (triggered) {
		read_handle(run->target, object);
		resume_following(run);
	}
	return true;
}

bool saving_restore_run(Runs *runs, const SavedRun *saved, GError **error)
{
	Job *job = job_get(runs, saved->record->job);

	runs->last_run_id = MAX(runs->last_run_id, saved->record->id);
	if (run_state_ended(saved->record->state)) {
		job_set_last(job, saved->record);
		return true;
	}

	Run *run = run_alloc(job, saved->record);
	const bool readable = read_progress(run, saved);

	run_unref(run);
	return readable ||
	       fail(error, "the saved state of run %" PRId64 " cannot be read", saved->record->id);
}
