/* Turns what is marked as unsaved into saves. */
#include "engine/runs/incidents.h"
#include "engine/runs/run.h"
#include "engine/saving/format.h"
#include "engine/saving/saving.h"

#include <inttypes.h>

static void entry_free(StateEntry *entry)
{
	g_free((char *)entry->key);
	g_free((char *)entry->value);
	g_free(entry);
}

void saving_init(Saving *saving, Runs *runs)
{
	*saving = (Saving){
		.runs = runs,
		.entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						 (GDestroyNotify)entry_free),
		.strings = g_ptr_array_new_with_free_func(g_free),
		.saves = { g_array_new(false, false, sizeof(SavedRun)),
			   g_array_new(false, false, sizeof(StateEntry)), runs->alerts,
			   runs->unsaved_renames, runs->unsaved_timings },
	};
}

void saving_clear(Saving *saving)
{
	g_hash_table_unref(saving->entries);
	g_ptr_array_unref(saving->strings);
	g_array_unref(saving->saves.runs);
	g_array_unref(saving->saves.entries);
}

/* Takes the value. */
static void put_entry(Saving *saving, const char *kind, const char *name, char *value, RunId run)
{
	StateEntry *entry = g_new(StateEntry, 1);

	*entry = (StateEntry){ .key = g_strconcat(kind, " ", name, NULL),
			       .value = value,
			       .run = run };
	/* Each poll changes the counts of its account. */
	entry->minor = g_str_equal(kind, "account");
	g_hash_table_replace(saving->entries, (char *)entry->key, entry);
}

static void write_place(json_t *object, const Target *target, const Pool *pool)
{
	json_object_set_new(object, "account", json_text(target->account->name));
	json_object_set_new(object, "kind", json_text(target->kind->name));
	json_object_set_new(object, "target", json_text(target->key));
	if (target->handle)
		json_object_set_new(object, "handle", json_text(target->handle));
	if (target->start_key)
		json_object_set_new(object, "key", json_text(target->start_key));
	if (pool)
		json_object_set_new(object, "pool", json_text(pool->name));
}

static char *write_run(Run *run)
{
	run_count_wait(run, run->wait.since != TIME_NEVER);

	g_autoptr(json_t) object = fields_write(run_fields, run, run_now(run));

	json_object_update_new(object, fields_write(trigger_fields, &run->trigger, run_now(run)));
	if (run->job->slots[SLOT_ACTIVE] == run)
		write_place(object, run->target, run->pool);
	if (run->wait.delayed_for != REASON_NONE)
		json_object_set_new(object, "delayed_for",
				    json_text(reason_words[run->wait.delayed_for]));
	if (run->request.upstreams) {
		g_autofree const char **names =
			(const char **)g_hash_table_get_keys_as_array(run->request.upstreams, NULL);
		json_t *upstreams = json_array();

		for (size_t i = 0; names[i]; i++)
			json_array_append_new(upstreams, json_text(names[i]));
		json_object_set_new(object, "heeded", upstreams);
	}
	return json_compact(object);
}

static void write_job(Saving *saving, Job *job)
{
	g_autoptr(json_t) object = fields_write(job_fields, job, job_now(job));

	for (HoldScope scope = 0; scope < HOLD_SCOPE_COUNT; scope++)
		if (job->holds[scope])
			json_object_set_new(
				object, hold_keys[scope],
				fields_write(hold_fields, job->holds[scope], job_now(job)));
	put_entry(saving, "job", job->name, json_compact(object), job->last ? job->last->id : 0);
	job->unsaved = false;
}

static char *abandoned_text(const TargetUse *use)
{
	const AbandonedExecution *abandoned = use->abandoned;
	const Now now = use->runs->clock->now;
	g_autoptr(json_t) object = fields_write(abandoned_fields, abandoned, now);

	json_object_update_new(object, fields_write(trigger_fields, &abandoned->trigger, now));
	write_place(object, use->target, abandoned->pool);
	return json_compact(object);
}

static void write_abandoned(Saving *saving, TargetUse *use)
{
	const Target *target = use->target;
	g_autofree char *name =
		g_strjoin(" ", target->account->name, target->kind->name, target->key, NULL);

	put_entry(saving, "linger", name, use->abandoned ? abandoned_text(use) : NULL, 0);
	use->unsaved = false;
}

/* This is written for each read, so the ledger is plain text rather than a tree of values. */
static void write_account(Saving *saving, Account *account)
{
	const GArray *entries = account->budget.ledger;
	g_autoptr(json_t) object = fields_write(account_fields, account, account->clock->now);
	g_autoptr(GString) ledger = g_string_new(NULL);

	FOR_EACH_ELEMENT(const LedgerEntry, entry, entries) {
		char line[96];

		g_snprintf(line, sizeof line, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " ",
			   clock_wall(account->clock, entry->latest), entry->spent.requests,
			   entry->spent.reads, entry->spent.bytes);
		g_string_append(ledger, line);
	}
	json_object_set_new(object, "ledger", json_string_nocheck(ledger->str));
	put_entry(saving, "account", account->name, json_compact(object), 0);
	account->unsaved = false;
}

static void write_incident(Saving *saving, const Incident *incident)
{
	g_autofree char *subject = incident_subject(incident);
	g_autoptr(json_t) object = json_pack("{so so sO sO}", "id", json_text(incident->id),
					     "message", json_text(incident->message), "causes",
					     incident->causes, "told", incident->told);

	put_entry(saving, "incident", subject, json_compact(object), 0);
}

static void drop_entries(Saving *saving, const char *kind, GPtrArray *names)
{
	for (size_t i = 0; i < names->len; i++)
		put_entry(saving, kind, names->pdata[i], NULL, 0);
	g_ptr_array_set_size(names, 0);
}

static void write_entries(Saving *saving)
{
	Runs *runs = saving->runs;
	GHashTableIter incidents;

	drop_entries(saving, "job", runs->dropped_jobs);
	drop_entries(saving, "incident", runs->dropped_incidents);
	for (size_t i = 0; i < runs->unsaved_jobs->len; i++)
		write_job(saving, runs->unsaved_jobs->pdata[i]);
	for (size_t i = 0; i < runs->unsaved_uses->len; i++)
		write_abandoned(saving, runs->unsaved_uses->pdata[i]);
	g_hash_table_iter_init(&incidents, runs->unsaved_incidents);
	for (void *incident; g_hash_table_iter_next(&incidents, &incident, NULL);)
		write_incident(saving, incident);
	g_ptr_array_set_size(runs->unsaved_jobs, 0);
	g_ptr_array_set_size(runs->unsaved_uses, 0);
	g_hash_table_remove_all(runs->unsaved_incidents);

	FOR_EACH(Account, account, runs->polling->accounts)
		if (account->unsaved)
			write_account(saving, account);

	if (runs->counters_unsaved) {
		g_autoptr(json_t) object = fields_write(counter_fields, runs, runs->clock->now);

		put_entry(saving, "counters", "all", json_compact(object), 0);
		runs->counters_unsaved = false;
	}
}

const Saves *saving_collect(Saving *saving)
{
	const Runs *runs = saving->runs;
	GHashTableIter entries;

	g_array_set_size(saving->saves.runs, 0);
	g_array_set_size(saving->saves.entries, 0);
	g_ptr_array_set_size(saving->strings, 0);
	write_entries(saving);
	g_hash_table_iter_init(&entries, saving->entries);
	for (void *entry; g_hash_table_iter_next(&entries, NULL, &entry);)
		g_array_append_vals(saving->saves.entries, entry, 1);

	FOR_EACH(Run, run, runs->unsaved_runs) {
		char *progress = run->phase == PHASE_ENDED ? NULL : write_run(run);
		const SavedRun saved = {
			.record = &run->record,
			.progress = progress,
			.requests = run->request.ids
					    ? &g_array_index(run->request.ids, RequestId, 0)
					    : NULL,
			.request_count = run->request.ids ? run->request.ids->len : 0,
		};

		g_ptr_array_add(saving->strings, progress);
		g_array_append_val(saving->saves.runs, saved);
	}
	return &saving->saves;
}

void saving_recorded(Saving *saving)
{
	Runs *runs = saving->runs;

	FOR_EACH(Run, run, runs->unsaved_runs)
		run->unsaved = false;
	g_ptr_array_set_size(runs->unsaved_runs, 0);
	g_ptr_array_set_size(runs->alerts, 0);
	g_array_set_size(runs->unsaved_renames, 0);
	g_array_set_size(runs->unsaved_timings, 0);
	g_hash_table_remove_all(saving->entries);
}
