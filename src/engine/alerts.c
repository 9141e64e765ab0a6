/* One alert for each change of state. What stands is saved, so a restart repeats nothing. */
#include "engine/parts.h"

#define MAX_SKIPPED_LISTED 1000
#define MAX_NAMED 10

#define ORPHAN_PREFIX "orphan "

void alert_free(Alert *alert)
{
	g_free(alert->job);
	g_free(alert->text);
	json_decref(alert->run);
	g_ptr_array_unref(alert->skipped);
	g_free(alert);
}

/* Takes the text. */
static Alert *emit(Engine *engine, AlertEvent event, char *text)
{
	Alert *alert = g_new(Alert, 1);

	*alert = (Alert){
		.event = event,
		.at = engine->now.wall,
		.text = text,
		.skipped = g_ptr_array_new_with_free_func(g_free),
	};
	g_ptr_array_add(engine->saves.alerts, alert);
	return alert;
}

/* Returns whether this is news. */
static bool stand(Engine *engine, const char *kind, const char *name, AlertEvent event)
{
	g_autofree char *subject = g_strconcat(kind, name, NULL);
	void *standing;

	if (g_hash_table_lookup_extended(engine->alerted, subject, NULL, &standing) &&
	    standing == GINT_TO_POINTER(event))
		return false;
	g_hash_table_insert(engine->alerted, g_strdup(subject), GINT_TO_POINTER(event));
	note_alert(engine, subject, alert_event_words[event]);
	return true;
}

/* Returns the event that stood, or ALERT_COUNT. */
static AlertEvent lift(Engine *engine, const char *kind, const char *name)
{
	if (g_hash_table_size(engine->alerted) == 0)
		return ALERT_COUNT;

	g_autofree char *subject = g_strconcat(kind, name, NULL);
	void *standing;

	if (!g_hash_table_lookup_extended(engine->alerted, subject, NULL, &standing))
		return ALERT_COUNT;
	g_hash_table_remove(engine->alerted, subject);
	note_alert(engine, subject, NULL);
	return GPOINTER_TO_INT(standing);
}

static bool is_stopped_by(const Job *upstream, const Job *downstream)
{
	const JobConfig *config = downstream->config;

	return !config->run_if_upstream_failed &&
	       upstream->engine->now.wall - upstream->last_success > config->upstream_within;
}

static bool was_stopped_by(G_GNUC_UNUSED const Job *upstream, const Job *downstream)
{
	return downstream->last && downstream->last->record.reason == REASON_UPSTREAM_FAILED;
}

static void list_downstream(Alert *alert, Job *job, ChainStep step)
{
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();

	g_ptr_array_add(jobs, job);
	chain_walk(job->engine, jobs, step, MAX_SKIPPED_LISTED + 1);
	for (size_t i = 1; i < jobs->len; i++)
		g_ptr_array_add(alert->skipped, g_strdup(((const Job *)jobs->pdata[i])->name));
}

static void append_names(GString *text, const GPtrArray *names)
{
	for (size_t i = 0; i < MIN(names->len, MAX_NAMED); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
	g_string_append(text, names->len > MAX_NAMED ? " and more." : ".");
}

static Alert *emit_for_run(const Run *run, AlertEvent event, char *text)
{
	Alert *alert = emit(run->engine, event, text);

	alert->job = g_strdup(run->job->name);
	alert->run = run_record_json(&run->record);
	return alert;
}

static void report_trouble(const Run *run, AlertEvent event, bool stops_downstream)
{
	static const char *const verbs[ALERT_COUNT] = {
		[ALERT_FAILED] = "failed",
		[ALERT_TIMED_OUT] = "timed out",
		[ALERT_UNKNOWN] = "ended with an unknown result",
		[ALERT_SKIPPED] = "was skipped",
	};

	if (!stand(run->engine, "job ", run->job->name, event))
		return;

	Alert *alert = emit_for_run(run, event, NULL);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s %s. %s", run->job->name, verbs[event], run->record.message);
	if (stops_downstream)
		list_downstream(alert, run->job, is_stopped_by);
	if (alert->skipped->len > 0) {
		g_string_append(text, "\nSkipped because of it: ");
		append_names(text, alert->skipped);
	}
	alert->text = g_string_free(text, false);
}

static void report_success(const Run *run)
{
	Engine *engine = run->engine;
	const char *name = run->job->name;
	const AlertEvent trouble = lift(engine, "job ", name), stale = lift(engine, "stale ", name);

	if (trouble != ALERT_COUNT || stale != ALERT_COUNT) {
		Alert *alert = emit_for_run(run, ALERT_RECOVERED,
					    g_strdup_printf("%s has succeeded again.", name));

		alert->recovered_from = MIN(trouble, stale);
		alert->was_stale = stale != ALERT_COUNT;
		list_downstream(alert, run->job, was_stopped_by);
	}
	if (engine->wanted_alerts & 1U << ALERT_SUCCEEDED)
		emit_for_run(run, ALERT_SUCCEEDED, g_strdup_printf("%s succeeded.", name));
}

void alerts_run_ended(const Run *run)
{
	static const AlertEvent events[RUN_STATE_COUNT] = {
		[RUN_FAILED] = ALERT_FAILED,
		[RUN_TIMED_OUT] = ALERT_TIMED_OUT,
		[RUN_UNKNOWN] = ALERT_UNKNOWN,
		[RUN_SKIPPED] = ALERT_SKIPPED,
	};
	const RunRecord *record = &run->record;

	/* A failed upstream has had its own alert, which named this job. */
	if (record->state == RUN_SUCCEEDED)
		report_success(run);
	else if (record->state != RUN_CANCELLED && record->reason != REASON_UPSTREAM_FAILED &&
		 !run->job->unadopted)
		report_trouble(run, events[record->state], !run->only);
}

void alerts_missed(const Run *run)
{
	if (!run->job->unadopted)
		report_trouble(run, ALERT_SKIPPED, false);
}

static bool is_catching_up(const Job *job)
{
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		if (job->runs[slot] && job->runs[slot]->record.cause == CAUSE_CATCH_UP)
			return !job->hold;
	return false;
}

void alerts_stale(Job *job)
{
	Engine *engine = job->engine;

	if (!job->stale) {
		if (lift(engine, "stale ", job->name) == ALERT_COUNT || !job->config)
			return;

		Alert *alert = emit(engine, ALERT_RECOVERED,
				    g_strdup_printf("%s is no longer stale.", job->name));

		alert->job = g_strdup(job->name);
		alert->recovered_from = ALERT_STALE;
	} else if (!was_stopped_by(NULL, job) && !is_catching_up(job) &&
		   stand(engine, "stale ", job->name, ALERT_STALE)) {
		Alert *alert = emit(engine, ALERT_STALE, health_stale_message(job));

		alert->job = g_strdup(job->name);
		list_downstream(alert, job, was_stopped_by);
	}
}

void alerts_forget_job(const Job *job)
{
	lift(job->engine, "job ", job->name);
	lift(job->engine, "stale ", job->name);
}

static void report_recovery(Engine *engine, char *text)
{
	emit(engine, ALERT_RECOVERED, text)->recovered_from = ALERT_DEGRADED;
}

void alerts_account(Account *account, bool troubled)
{
	Engine *engine = account->engine;

	if (troubled && account->problem &&
	    stand(engine, "account ", account->name, ALERT_DEGRADED))
		emit(engine, ALERT_DEGRADED, g_strdup(account->problem));
	if (!troubled && lift(engine, "account ", account->name) != ALERT_COUNT)
		report_recovery(engine, g_strdup_printf("[%s] works again.", account->name));
}

/* However many lose their job at once, that is one alert. */
void alerts_orphans(Engine *engine)
{
	g_autoptr(GHashTable) orphans = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) mended = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	const Adopted *first = NULL;
	GHashTableIter standing;

	for (size_t i = 0; i < engine->orphans->len; i++) {
		const Adopted *orphan = engine->orphans->pdata[i];

		g_hash_table_add(orphans, orphan->keys[0]);
		if (!stand(engine, ORPHAN_PREFIX, orphan->keys[0], ALERT_DEGRADED))
			continue;
		if (first)
			g_ptr_array_add(others, orphan->keys[0]);
		else
			first = orphan;
	}
	if (first) {
		g_autofree char *message = health_orphan_message(first);
		GString *text = g_string_new(message);

		if (others->len > 0)
			append_names(g_string_append(text, "\nLikewise: "), others);
		emit(engine, ALERT_DEGRADED, g_string_free(text, false));
	}

	g_hash_table_iter_init(&standing, engine->alerted);
	for (void *subject; g_hash_table_iter_next(&standing, &subject, NULL);) {
		const char *id = (const char *)subject + sizeof ORPHAN_PREFIX - 1;

		if (g_str_has_prefix(subject, ORPHAN_PREFIX) && !g_hash_table_contains(orphans, id))
			g_ptr_array_add(mended, g_strdup(id));
	}
	for (size_t i = 0; i < mended->len; i++)
		lift(engine, ORPHAN_PREFIX, mended->pdata[i]);
	if (mended->len > 0 && engine->orphans->len == 0)
		report_recovery(engine,
				g_strdup("No adopted connector is without a job any more."));
}
