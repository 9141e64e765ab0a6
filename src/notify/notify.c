#include "notify/notify.h"

#include "base/clock.h"
#include "base/log.h"
#include "notify/alert.h"
#include "notify/channel.h"
#include "notify/heartbeat.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Stands while the storage alert does. It is empty, so even a full disk can usually take it. */
#define STORAGE_INCIDENT_FILE "storage.failed"

struct Notifier {
	struct event_base *events;
	Store *store;
	Engine *engine;
	void (*wake)(void *data);
	void *data;
	Sender *sender;
	Heartbeat *heartbeat;
	Config *config;
	GPtrArray *channels; /* one for each of the configuration's notifiers, in their order */
	bool storage_failing;
};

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
	notifier->heartbeat = heartbeat_new(events, notifier->sender, engine);
	notifier->channels = g_ptr_array_new();
	return notifier;
}

static void drop_configuration(Notifier *notifier)
{
	for (size_t i = 0; i < notifier->channels->len; i++)
		g_clear_pointer((Channel **)&notifier->channels->pdata[i], channel_close);
	g_clear_pointer(&notifier->channels, g_ptr_array_unref);
	g_clear_pointer(&notifier->config, config_unref);
}

void notifier_free(Notifier *notifier)
{
	drop_configuration(notifier);
	heartbeat_free(notifier->heartbeat);
	sender_free(notifier->sender);
	g_free(notifier);
}

static const NotifyConfig *section_at(const Config *config, size_t index)
{
	return config->notifiers->pdata[index];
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

/* A section that outlives a reload keeps its channel, so that nothing under way is sent twice. */
static Channel *take_channel(Notifier *notifier, const char *name)
{
	for (size_t i = 0; i < notifier->channels->len; i++)
		if (g_str_equal(section_at(notifier->config, i)->name, name))
			return g_steal_pointer(&notifier->channels->pdata[i]);
	return NULL;
}

/* Whoever renames or replaces a section that cannot deliver still needs what it holds. */
static void pass_on_alerts(Notifier *notifier, const char *const *names, const char *heir)
{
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

void notifier_configure(Notifier *notifier, Config *config)
{
	g_autofree const char **names = g_new0(const char *, config->notifiers->len + 1);
	GPtrArray *channels = g_ptr_array_new();
	const char *last_new = NULL;
	size_t new_count = 0;

	for (size_t i = 0; i < config->notifiers->len; i++) {
		names[i] = section_at(config, i)->name;

		Channel *channel = take_channel(notifier, names[i]);

		if (!channel) {
			channel = channel_new(notifier->events, notifier->sender, notifier->store,
					      notifier_report, notifier);
			last_new = names[i];
			new_count++;
		}
		g_ptr_array_add(channels, channel);
		channel_configure(channel, section_at(config, i));
	}
	config_ref(config);
	drop_configuration(notifier);
	notifier->config = config;
	notifier->channels = channels;
	pass_on_alerts(notifier, names, new_count == 1 ? last_new : NULL);
	heartbeat_configure(notifier->heartbeat, config);
}

bool notifier_queue(Notifier *notifier, const Alert *alert, GError **error)
{
	g_autofree char *payload = NULL;

	for (size_t i = 0; i < notifier->channels->len; i++) {
		if (!g_ptr_array_find_with_equal_func(alert->notifiers,
						      section_at(notifier->config, i)->name,
						      g_str_equal, NULL))
			continue;
		if (!payload)
			payload = alert_payload(alert);
		if (!channel_queue(notifier->channels->pdata[i], payload, error))
			return false;
	}
	return true;
}

static void announce_storage(Notifier *notifier, const char *failure)
{
	g_autofree char *text =
		failure ? g_strdup_printf("Syncron cannot record runs, so it starts none: %s. "
					  "Make room in %s, or make it writable.",
					  failure, notifier->config->state_dir)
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

	for (size_t i = 0; i < notifier->channels->len; i++) {
		const NotifyConfig *section = section_at(notifier->config, i);

		if (failure ? section->events & 1U << ALERT_DEGRADED
			    : alert_recovery_is_wanted(section, 1U << ALERT_DEGRADED))
			channel_queue_in_memory(notifier->channels->pdata[i], payload);
	}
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
	for (size_t i = 0; !storage_failure && i < notifier->channels->len; i++)
		channel_flush(notifier->channels->pdata[i]);
}

void notifier_test(Notifier *notifier, const NotifyConfig *section, SendDone done, void *data,
		   GDestroyNotify release)
{
	g_autofree char *payload = alert_test_payload(clock_now().wall);

	sender_send(notifier->sender, section, payload, done, data, release);
}
