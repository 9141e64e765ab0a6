#include "engine/runs/alerts.h"

#include "engine/runs/adoptions.h"
#include "engine/runs/deadline_text.h"
#include "engine/runs/incidents.h"

#define ALL_ORPHANS "all"

/* A run is slow beyond both of these, and twice its usual duration. */
#define SLOW_DEVIATIONS 4
#define SLOW_AT_LEAST (5 * MINUTE)

/* Jobs */

static Incident *job_incident(const Job *job)
{
	return incident_find(job->runs, INCIDENT_JOB, job->name);
}

static Incident *report_run(const Job *job, const RunRecord *record)
{
	static const struct {
		AlertEvent event;
		const char *verb;
	} ends[RUN_STATE_COUNT] = {
		[RUN_FAILED] = { ALERT_FAILED, "failed" },
		[RUN_TIMED_OUT] = { ALERT_TIMED_OUT, "timed out" },
		[RUN_UNKNOWN] = { ALERT_UNKNOWN, "ended with an unknown result" },
		[RUN_SKIPPED] = { ALERT_SKIPPED, "was skipped" },
		[RUN_CANCELLED] = { ALERT_SKIPPED, "was cancelled" },
	};
	Incident *incident = incident_open(job->runs, INCIDENT_JOB, job->name);
	char *text =
		g_strdup_printf("%s %s. %s", job->name, ends[record->state].verb, record->message);

	incident_report(incident, ends[record->state].event, text)->run = run_record_json(record);
	return incident;
}

/* The job whose own trouble the skip goes back to, or else the upstream that blocked it. */
static const Job *root_cause(const Run *skipped)
{
	GHashTable *jobs = skipped->runs->job_by_name;
	const Job *blocker = g_hash_table_lookup(jobs, skipped->record.blocker);
	const Job *root =
		blocker->skipped_for ? g_hash_table_lookup(jobs, blocker->skipped_for) : NULL;

	return root && root->config && root->last && !record_passed(root->last) ? root : blocker;
}

/* A cancelled run alerts only here, once it has kept another job from running. */
static void report_skip(const Job *root, const Job *skipped)
{
	Incident *incident = job_incident(root);

	if (!incident || !incident->alert || !incident->alert->run)
		incident = report_run(root, root->last);
	incident_add_skipped(incident, skipped);
}

static void report_success(const Run *run)
{
	Job *job = run->job;
	Incident *incident = job_incident(job);

	if (incident)
		incident_close(incident, g_strdup_printf("%s has succeeded again.", job->name))
			->run = run_record_json(&run->record);
	if (run->record.state == RUN_SUCCEEDED && job->runs->wanted_alerts & 1U << ALERT_SUCCEEDED)
		alert_announce(job, ALERT_SUCCEEDED, g_strdup_printf("%s succeeded.", job->name))
			->run = run_record_json(&run->record);
}

void alerts_run_ended(const Run *run)
{
	Job *job = run->job;
	const RunRecord *record = &run->record;
	const Job *root = record->reason == REASON_UPSTREAM_FAILED ? root_cause(run) : NULL;

	text_set(&job->skipped_for, root ? root->name : NULL);
	if (job->unadopted)
		return;
	if (root)
		report_skip(root, job);
	else if (record_passed(record))
		report_success(run);
	else if (record->state != RUN_CANCELLED)
		report_run(job, record);
}

Tick alerts_slow(const Run *run)
{
	const Job *job = run->job;
	const Target *target = run->target;
	const Millis usual = duration_model_usual(&job->durations);
	const Millis far = duration_model_beyond(&job->durations, SLOW_DEVIATIONS);
	const Tick now = run_now(run).tick;
	const Tick slow_at = run->trigger.sent_at + MAX(far, usual + MAX(usual, SLOW_AT_LEAST));

	if (!(job->runs->wanted_alerts & 1U << ALERT_SLOW) || !usual || run->trigger.full_load ||
	    incident_has_cause(job_incident(job), alert_event_words[ALERT_SLOW]))
		return TIME_NEVER;
	if (now < slow_at)
		return slow_at;
	/* It may have ended unseen. */
	if (!target->traits->announces && (target->last_observation.asked.tick < slow_at ||
					   target->last_observation.activity != ACTIVITY_BUSY))
		return TIME_NEVER;

	g_autofree char *text = running_text(job, now - run->trigger.sent_at);

	incident_report(incident_open(job->runs, INCIDENT_JOB, job->name), ALERT_SLOW,
			g_strdup_printf("%s is slow: it %s.", job->name, text))
		->run = run_record_json(&run->record);
	return TIME_NEVER;
}

void alerts_not_stopped(const TargetUse *use)
{
	Runs *runs = use->runs;
	const Target *target = use->target;
	const Traits *traits = target->traits;
	Job *job = g_hash_table_lookup(runs->job_by_name, use->abandoned->job);
	g_autofree char *text = g_strdup_printf("%s was cancelled, but nothing shows that its %s "
						"has stopped. Check the %s %s in %s.",
						use->abandoned->job, traits->execution,
						traits->target, target->key, traits->vendor);

	if (!job)
		return;
	incident_report(incident_open(runs, INCIDENT_JOB, job->name), ALERT_UNKNOWN,
			g_steal_pointer(&text));
	/* No success of it will come to end that. */
	if (!job->config)
		alerts_job_removed(job);
}

void alerts_missed(const Run *run)
{
	if (!run->job->unadopted)
		report_run(run->job, &run->record);
}

static bool is_catching_up(const Job *job)
{
	FOR_EACH_RUN(run, job)
		if (run->record.cause == CAUSE_CATCH_UP)
			return !job->hold;
	return false;
}

char *alerts_stale_message(const Job *job)
{
	if (job->last_success == TIME_NONE)
		return g_strdup_printf(
			"%s is stale: it has never succeeded. See `syncronctl why %s`.", job->name,
			job->name);
	return g_strdup_printf("%s is stale: it last succeeded at %s. See `syncronctl why %s`.",
			       job->name, time_text_rounded(job->last_success).s, job->name);
}

static void report_stale(Job *job)
{
	Incident *incident = incident_open(job->runs, INCIDENT_JOB, job->name);
	g_autoptr(GPtrArray) jobs = incident_jobs(job);

	incident_report(incident, ALERT_STALE, alerts_stale_message(job));
	for (size_t i = 1; i < jobs->len; i++)
		incident_add_skipped(incident, jobs->pdata[i]);
}

void alerts_stale(Job *job)
{
	const char *stale = alert_event_words[ALERT_STALE];
	Incident *incident = job_incident(job);

	if (!job->config || job->stale == incident_has_cause(incident, stale))
		return;
	if (job->stale) {
		/* The incident of the job that it is skipped for has told of that. */
		if (!job->skipped_for && !is_catching_up(job))
			report_stale(job);
	} else if (json_object_size(incident->causes) == 1) {
		incident_close(incident, g_strdup_printf("%s is no longer stale.", job->name));
	} else {
		incident_set_cause(incident, stale, false);
	}
}

void alerts_job_removed(const Job *job)
{
	Incident *incident = job_incident(job);

	if (incident)
		incident_close(incident,
			       g_strdup_printf("%s is no longer in the configuration.", job->name));
}

/* Trouble that is no job's */

void alerts_account(Runs *runs, const Account *account)
{
	Incident *incident = incident_find(runs, INCIDENT_ACCOUNT, account->name);

	if (account->health == ACCOUNT_ALARMING && account->problem)
		incident_report(incident_open(runs, INCIDENT_ACCOUNT, account->name),
				ALERT_DEGRADED, g_strdup(account->problem));
	else if (account->health == ACCOUNT_WORKING && incident)
		incident_close(incident, g_strdup_printf("[%s] works again.", account->name));
}

/* However many lose their job at once, that is one alert. */
void alerts_orphans(Runs *runs)
{
	Incident *incident = incident_find(runs, INCIDENT_ORPHANS, ALL_ORPHANS);
	g_autoptr(json_t) causes = json_object();
	const Adopted *first = NULL;
	size_t fresh = 0;

	FOR_EACH(const Adopted, orphan, runs->orphans) {
		json_object_set_new(causes, orphan->keys[0], json_true());
		if (!incident_has_cause(incident, orphan->keys[0]) && fresh++ == 0)
			first = orphan;
	}
	if (incident && runs->orphans->len == 0)
		incident_close(incident,
			       g_strdup("No adopted connector is without a job any more."));
	if (!first)
		return;

	g_autofree char *message = adoptions_orphan_message(first);

	incident = incident_open(runs, INCIDENT_ORPHANS, ALL_ORPHANS);
	json_object_clear(incident->causes);
	json_object_update(incident->causes, causes);
	incident_report(incident, ALERT_DEGRADED,
			fresh == 1
				? g_steal_pointer(&message)
				: g_strdup_printf("%s\nLikewise %zu more: see `syncronctl health`.",
						  message, fresh - 1));
}

void alerts_set_problem(Runs *runs, IncidentKind kind, const char *name, const char *message)
{
	Incident *incident = incident_find(runs, kind, name);

	if ((incident != NULL) == (message != NULL))
		return;
	runs->health_revision++;
	if (incident) {
		incident_close(incident,
			       kind == INCIDENT_NOTIFIER
				       ? g_strdup_printf("[notify %s] delivers alerts again.", name)
				       : g_strdup_printf("%s is in order again.", name));
		return;
	}
	incident = incident_open(runs, kind, name);
	incident->message = g_strdup(message);
	incident_report(incident, ALERT_DEGRADED, g_strdup(message));
}

void alerts_removed_notifiers(Runs *runs)
{
	g_autoptr(GList) removed = g_hash_table_get_values(runs->incidents[INCIDENT_NOTIFIER]);

	FOR_EACH(const NotifyConfig, notifier, runs->config->notifiers)
		removed = g_list_remove(removed,
					incident_find(runs, INCIDENT_NOTIFIER, notifier->name));
	for (const GList *item = removed; item; item = item->next)
		incident_close(item->data,
			       g_strdup_printf("[notify %s] is no longer in the configuration.",
					       ((const Incident *)item->data)->name));
}
