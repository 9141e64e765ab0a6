#include "daemon/service.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "daemon/api/api.h"
#include "daemon/api/objects.h"

#include <inttypes.h>

enum {
	MAX_UNRECORDED_ACTIONS = 1000,
	LOGGED_NAMES = 5,
};

static const int log_priorities[RUN_STATE_COUNT] = {
	[RUN_WAITING] = LOG_INFO,       [RUN_STARTING] = LOG_INFO,    [RUN_RUNNING] = LOG_INFO,
	[RUN_RESCHEDULED] = LOG_NOTICE, [RUN_SUCCEEDED] = LOG_INFO,   [RUN_FAILED] = LOG_ERR,
	[RUN_SKIPPED] = LOG_WARNING,    [RUN_CANCELLED] = LOG_NOTICE, [RUN_TIMED_OUT] = LOG_ERR,
	[RUN_UNKNOWN] = LOG_ERR,
};

static void log_change(const RunRecord *run)
{
	g_autoptr(GString) line = g_string_new(run_state_words[run->state]);

	if (run->started_at && run->ended_at)
		g_string_append_printf(line, " after %s",
				       duration_text(run->ended_at - run->started_at).s);
	if (run->reason)
		g_string_append_printf(line, " (%s)", reason_words[run->reason]);
	if (run->message)
		g_string_append_printf(line, ": %s", run->message);
	log_run(record_passed(run) ? LOG_INFO : log_priorities[run->state], run->job, run->id,
		"%s: run %" PRId64 " %s", run->job, run->id, line->str);
}

static void log_action(const char *by, const char *verb, const char *const *jobs,
		       const char *detail)
{
	const size_t count = g_strv_length((char **)jobs);
	g_autoptr(GString) line = g_string_new(verb);

	for (size_t i = 0; i < MIN(count, LOGGED_NAMES); i++)
		g_string_append_printf(line, " %s", jobs[i]);
	if (count > LOGGED_NAMES)
		g_string_append_printf(line, " and %zu more", count - LOGGED_NAMES);
	if (detail)
		g_string_append_printf(line, " (%s)", detail);
	log_run(LOG_NOTICE, count == 1 ? jobs[0] : NULL, 0, "%s asked: %s", by, line->str);
}

/* The scheduler's host */

static Now tell_time(G_GNUC_UNUSED void *data)
{
	return clock_now();
}

/*
 * At the usual priority, so that one step records all the replies that came in together. And as a
 * timer: with event_active(), steps that wake each other would keep the loop from polling.
 */
void service_wake(void *service)
{
	timer_start(((Service *)service)->wake, 0);
}

static void on_woken(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what, void *service)
{
	service_step(service);
}

static bool queue_alert(void *data, const Alert *alert, GError **error)
{
	return notifier_queue(((Service *)data)->notifier, alert, error);
}

static void on_changed(void *data, const Change *change)
{
	Service *service = data;

	log_change(&change->record);
	metrics_count_change(service->metrics, change);
	if (service->streams.head)
		events_publish(service, "run", json_pack("{so}", "run", run_json(&change->record)),
			       (const char *const[]){ change->record.job, NULL });
	if (run_state_ended(change->record.state))
		prune_if_due(service);
}

static void on_exchanged(void *service, const char *account, const Exchange *exchange)
{
	metrics_count_exchange(((Service *)service)->metrics, account, exchange);
}

/* Users' actions */

static void record_actions(Service *service)
{
	while (json_array_size(service->unrecorded) > 0 &&
	       history_add_action(service->host.store, json_array_get(service->unrecorded, 0),
				  NULL))
		json_array_remove(service->unrecorded, 0);
}

bool service_act(Service *service, const char *by, const char *verb, const char *const *jobs,
		 const char *detail, GError **error)
{
	json_t *action = json_pack("{so so ss so so}", "at", json_time(clock_now().wall), "by",
				   json_text(by), "action", verb, "jobs",
				   json_texts(jobs, g_strv_length((char **)jobs)), "detail",
				   json_text(detail));

	log_action(by, verb, jobs, detail);
	if (json_array_size(service->unrecorded) < MAX_UNRECORDED_ACTIONS)
		json_array_append(service->unrecorded, action);
	events_publish(service, "action", action, jobs);
	service_step(service);

	const char *failure = scheduler_storage_failure(service->scheduler);

	return !failure ||
	       fail(error,
		    "the %s was accepted but could not be recorded (%s); the daemon keeps "
		    "trying, but would forget it in a restart",
		    verb, failure);
}

/* Life cycle */

void service_step(void *data)
{
	Service *service = data;
	const Tick deadline = scheduler_step(service->scheduler);
	const char *failure = scheduler_storage_failure(service->scheduler);

	if (!failure)
		record_actions(service);
	notifier_stepped(service->notifier, failure);
	health_check(service);
	requests_answer_waiters(service);
	service->host.stepped(service->host.data, deadline);
}

static void follow_configuration(Service *service)
{
	FOR_EACH_ELEMENT(const Rename, rename, engine_renames(service->engine)) {
		if (rename->certain)
			log_run(LOG_NOTICE, rename->to, 0, "%s was renamed to %s", rename->from,
				rename->to);
		else
			log_run(LOG_WARNING, rename->to, 0,
				"%s runs what %s ran, but may be another job: it takes over any "
				"hold, and nothing else",
				rename->to, rename->from);
	}
	notifier_configure(service->notifier);
	prune_if_due(service);
}

void service_configure(Service *service, Config *config)
{
	scheduler_configure(service->scheduler, config);
	engine_retry_accounts(service->engine);
	api_dismiss_strangers(service);
	follow_configuration(service);
}

Service *service_new(const ServiceHost *host, Config *config, GError **error)
{
	Service *service = g_new0(Service, 1);
	const SchedulerHost scheduler_host = { .store = host->store,
					       .transport = host->transport,
					       .events = host->events,
					       .state_dir = g_intern_string(config->state_dir),
					       .data = service,
					       .now = tell_time,
					       .wake = service_wake,
					       .queue_alert = queue_alert,
					       .changed = on_changed,
					       .exchanged = on_exchanged };

	service->host = *host;
	service->wake = evtimer_new(host->events, on_woken, service);
	service->scheduler = scheduler_new(&scheduler_host, config, error);
	if (!service->scheduler) {
		event_free(service->wake);
		g_free(service);
		return NULL;
	}
	service->engine = scheduler_engine(service->scheduler);
	service->notifier = notifier_new(host->events, host->transport, host->store,
					 service->engine, service_wake, service);
	service->health.review = evtimer_new(host->events, health_review, service);
	service->health.known = g_hash_table_new(g_str_hash, g_str_equal);
	service->pruner.timer = evtimer_new(host->events, prune_slice, service);
	service->unrecorded = json_array();
	service->metrics = metrics_new();
	service->sessions = sessions_new(config->state_dir);
	service->started_at = clock_now().wall;
	follow_configuration(service);
	return service;
}

void service_free(Service *service)
{
	if (!service)
		return;
	notifier_free(service->notifier);
	scheduler_free(service->scheduler);
	event_free(service->health.review);
	g_hash_table_unref(service->health.known);
	event_free(service->pruner.timer);
	metrics_free(service->metrics);
	sessions_free(service->sessions);
	json_decref(service->guesses.wrong);
	json_decref(service->unrecorded);
	event_free(service->wake);
	g_free(service);
}
