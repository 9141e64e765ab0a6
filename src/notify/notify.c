#include "notify/notify.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "notify/alert.h"
#include "notify/channel.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Stands while the storage alert does. It is empty, so even a full disk can usually take it. */
#define STORAGE_INCIDENT_FILE "storage.failed"

/* Pings `heartbeat_url` while runs start and alerts leave, so that someone notices when not. */
typedef struct {
	struct event *timer;
	char *url;
	Millis interval;
	bool pinging;
	bool failing;
} Heartbeat;

struct Notifier {
	struct event_base *events;
	Store *store;
	Engine *engine;
	void (*wake)(void *data);
	void *data;
	Sender *sender;
	Heartbeat heartbeat;
	GHashTable *channels; /* by the interned name of each section */
	bool storage_failing;
};

static void on_pinged(const SendResult *result, void *data)
{
	Heartbeat *heartbeat = data;

	if (result->failure && !heartbeat->failing)
		log_line(LOG_WARNING, "cannot ping heartbeat_url: %s", result->failure);
	else if (!result->failure && heartbeat->failing)
		log_line(LOG_NOTICE, "heartbeat_url answers again");
	heartbeat->failing = result->failure != NULL;
	heartbeat->pinging = false;
}

static void on_heartbeat(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
	Notifier *notifier = data;
	Heartbeat *heartbeat = &notifier->heartbeat;
	const Summary summary = engine_summary(notifier->engine);

	timer_start(heartbeat->timer, heartbeat->interval);
	if (heartbeat->pinging || !summary.scheduling || !summary.alerting)
		return;
	heartbeat->pinging = true;
	sender_send(notifier->sender, &(NotifyConfig){ .url.value = heartbeat->url }, NULL,
		    on_pinged, heartbeat, NULL);
}

static void heartbeat_configure(Heartbeat *heartbeat, const Config *config)
{
	if (g_strcmp0(heartbeat->url, config->heartbeat_url.value) == 0 &&
	    heartbeat->interval == config->heartbeat_interval)
		return;
	text_set(&heartbeat->url, config->heartbeat_url.value);
	heartbeat->interval = config->heartbeat_interval;
	if (heartbeat->url)
		timer_start(heartbeat->timer, 0);
	else
		evtimer_del(heartbeat->timer);
}

static char *storage_incident_path(const Engine *engine)
{
	return g_build_filename(engine_config(engine)->state_dir, STORAGE_INCIDENT_FILE, NULL);
}

Notifier *notifier_new(struct event_base *events, Transport *transport, Store *store,
		       Engine *engine, void (*wake)(void *data), void *data)
{
	Notifier *notifier = g_new0(Notifier, 1);
	g_autofree char *path = storage_incident_path(engine);

	notifier->storage_failing = g_file_test(path, G_FILE_TEST_EXISTS);
	notifier->events = events;
	notifier->store = store;
	notifier->engine = engine;
	notifier->wake = wake;
	notifier->data = data;
	notifier->sender = sender_new(events, transport, engine);
	notifier->heartbeat.timer = evtimer_new(events, on_heartbeat, notifier);
	notifier->channels =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)channel_close);
	return notifier;
}

void notifier_free(Notifier *notifier)
{
	g_hash_table_unref(notifier->channels);
	event_free(notifier->heartbeat.timer);
	g_free(notifier->heartbeat.url);
	sender_free(notifier->sender);
	g_free(notifier);
}

void notifier_report(const char *name, const char *failure, void *data)
{
	const Notifier *notifier = data;

	if ((failure != NULL) == (engine_notifier_problem(notifier->engine, name) != NULL))
		return;

	g_autofree char *message =
		failure ? g_strdup_printf("[notify %s] cannot deliver alerts: %s. Mend it, then "
					  "`syncronctl notify test %s`.",
					  name, failure, name)
			: NULL;

	engine_set_notifier_problem(notifier->engine, name, message, clock_now());
	notifier->wake(notifier->data);
}

/* Whoever renames or replaces a section that cannot deliver still needs what it holds. */
static void pass_on_alerts(Notifier *notifier, const char *heir)
{
	g_autofree const char **names =
		(const char **)g_hash_table_get_keys_as_array(notifier->channels, NULL);
	g_autoptr(GError) error = NULL;
	int64_t dropped;

	if (!store_outbox_keep_only(notifier->store, names, heir, &dropped, &error))
		log_line(LOG_WARNING, "cannot clear the queues of removed [notify] sections: %s",
			 error->message);
	else if (dropped > 0)
		log_line(LOG_WARNING,
			 "dropped %" PRId64 " undelivered alerts of removed [notify] sections",
			 dropped);
}

/* A section that outlives a reload keeps its channel, so that nothing under way is sent twice. */
void notifier_configure(Notifier *notifier)
{
	const Config *config = engine_config(notifier->engine);
	g_autoptr(GHashTable) earlier = notifier->channels;
	const char *last_new = NULL;
	size_t new_count = 0;

	notifier->channels = g_hash_table_new_similar(earlier);
	FOR_EACH(const NotifyConfig, section, config->notifiers) {
		void *channel;

		if (!g_hash_table_steal_extended(earlier, section->name, NULL, &channel)) {
			channel = channel_new(notifier->events, notifier->sender, notifier->store,
					      notifier_report, notifier);
			last_new = section->name;
			new_count++;
		}
		g_hash_table_insert(notifier->channels, (char *)g_intern_string(section->name),
				    channel);
		channel_configure(channel, section);
	}
	pass_on_alerts(notifier, new_count == 1 ? last_new : NULL);
	heartbeat_configure(&notifier->heartbeat, config);
}

bool notifier_queue(Notifier *notifier, const Alert *alert, GError **error)
{
	g_autofree char *payload = alert->notifiers->len > 0 ? alert_payload(alert) : NULL;

	FOR_EACH(const char, name, alert->notifiers) {
		Channel *channel = g_hash_table_lookup(notifier->channels, name);

		if (channel && !channel_queue(channel, payload, error))
			return false;
	}
	return true;
}

static void announce_storage(Notifier *notifier, const char *failure)
{
	const Config *config = engine_config(notifier->engine);
	g_autofree char *text =
		failure ? g_strdup_printf("Syncron cannot record runs, so it starts none: %s. "
					  "Make room in %s, or make it writable.",
					  failure, config->state_dir)
			: g_strdup("Syncron can record runs again, and has resumed.");
	/* A pager may hear from several daemons. */
	g_autofree char *incident = g_strconcat("storage ", g_get_host_name(), NULL);
	const Alert alert = {
		.event = failure ? ALERT_DEGRADED : ALERT_RECOVERED,
		.recovered_from = ALERT_DEGRADED,
		.at = clock_now().wall,
		.text = text,
		.incident = incident,
	};
	g_autofree char *payload = alert_payload(&alert);
	g_autofree char *path = storage_incident_path(notifier->engine);

	FOR_EACH(const NotifyConfig, section, config->notifiers)
		if (failure ? section->events & 1U << ALERT_DEGRADED
			    : alert_recovery_is_wanted(section, 1U << ALERT_DEGRADED))
			channel_queue_in_memory(
				g_hash_table_lookup(notifier->channels, section->name), payload);
	if (failure)
		mknod(path, S_IFREG | S_IRUSR, 0);
	else
		unlink(path);
}

void notifier_stepped(Notifier *notifier, const char *storage_failure)
{
	if (notifier->storage_failing != (storage_failure != NULL))
		announce_storage(notifier, storage_failure);
	notifier->storage_failing = storage_failure != NULL;
	FOR_EACH(const NotifyConfig, section, engine_config(notifier->engine)->notifiers)
		if (!storage_failure)
			channel_flush(g_hash_table_lookup(notifier->channels, section->name));
}

void notifier_test(Notifier *notifier, const NotifyConfig *section, SendDone done, void *data,
		   GDestroyNotify release)
{
	g_autofree char *payload = alert_test_payload(clock_now().wall);

	sender_send(notifier->sender, section, payload, done, data, release);
}
