#include "daemon/daemon.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "config/file.h"
#include "daemon/api/api.h"
#include "daemon/listeners.h"
#include "daemon/watch.h"
#include "http/client.h"
#include "schedule/zone.h"

#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

typedef struct {
	struct event_base *events;
	GPtrArray *own_events;
	Store *store;
	HttpClient *http;
	Service *service;
	Listeners *listeners;
	GPtrArray *watches;
	FdWatch *alarm; /* one of them */
	char *status;   /* as systemd last heard it */
} Daemon;

static Config *load_config(const char *path, GError **error)
{
	g_autoptr(Config) config = config_load(path, error);

	if (!config || !config_read_secrets(config, error))
		return NULL;
	FOR_EACH_ELEMENT(const Remark, warning, config->warnings) {
		g_autofree char *text = remark_text(warning, "");

		log_line(LOG_WARNING, "%s", text);
	}
	return g_steal_pointer(&config);
}

static void log_error(const GError *error)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);

	for (char **line = lines; *line; line++)
		if (**line)
			log_line(LOG_ERR, "%s", *line);
}

static const Config *running_config(const Daemon *daemon)
{
	return engine_config(daemon->service->engine);
}

/* Stepping */

static void report_status(Daemon *daemon)
{
	const Summary summary = engine_summary(daemon->service->engine);
	g_autoptr(GString) status = g_string_new(NULL);

	if (summary.problems)
		g_string_printf(status, "Degraded, see `syncronctl health`. ");
	g_string_append_printf(status, "%zu job%s: %zu running, %zu waiting", summary.jobs,
			       plural(summary.jobs), summary.running, summary.waiting);
	if (summary.next_at != TIME_NEVER)
		g_string_append_printf(status, "; next due at %s",
				       time_text_rounded(summary.next_at).s);
	if (g_strcmp0(status->str, daemon->status) != 0)
		sd_notifyf(false, "STATUS=%s", status->str);
	text_set(&daemon->status, status->str);
}

static void on_stepped(void *data, Tick deadline)
{
	Daemon *daemon = data;
	const bool overdue = deadline <= clock_now().tick;

	/* The alarm goes before all else, so ringing it again at once would starve the rest. */
	watch_alarm_set(daemon->alarm, overdue ? TIME_NEVER : deadline);
	if (overdue)
		service_wake(daemon->service);
	report_status(daemon);
}

static void read_vendor_files(void *data)
{
	Daemon *daemon = data;
	Engine *engine = daemon->service->engine;

	for (const Vendor *const *vendor = vendors; *vendor; vendor++) {
		g_autoptr(GError) error = NULL;

		if (!(*vendor)->state_file)
			continue;
		(*vendor)->apply_state_file(running_config(daemon)->state_dir, engine, clock_now(),
					    &error);
		engine_set_file_problem(engine, (*vendor)->state_file,
					error ? error->message : NULL, clock_now());
	}
	service_wake(daemon->service);
}

static void read_zones(void *data)
{
	Daemon *daemon = data;
	g_autoptr(Config) running = config_ref((Config *)running_config(daemon));

	zones_read_again();
	service_configure(daemon->service, running);
	log_line(LOG_NOTICE, "read the time zones again, since tzdata has changed");
}

/* Reloading */

static bool check_unchanged(const Config *next, const char *key, const char *running,
			    const char *wanted, GError **error)
{
	return g_str_equal(running, wanted) ||
	       fail(error, "%s: changing `%s` from %s to %s needs a restart, not a reload",
		    next->path, key, running, wanted);
}

static bool apply_config_file(Daemon *daemon, GError **error)
{
	const Config *running = running_config(daemon);
	g_autoptr(Config) next = load_config(running->path, error);

	if (!next || !check_unchanged(next, "socket", running->socket, next->socket, error) ||
	    !check_unchanged(next, "state_dir", running->state_dir, next->state_dir, error) ||
	    !listeners_configure(daemon->listeners, next, error))
		return false;
	service_configure(daemon->service, next);
	read_vendor_files(daemon);
	return true;
}

static bool reload(void *data, const char *by, GError **error)
{
	static const char *const no_jobs[] = { NULL };
	Daemon *daemon = data;
	g_autoptr(GError) refusal = NULL;

	sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());

	const bool applied = apply_config_file(daemon, &refusal);

	if (applied) {
		/* The file itself is the record of a reload, so a full disk does not fail it. */
		service_act(daemon->service, by, "reload", no_jobs, NULL, NULL);
		log_line(LOG_NOTICE, "reloaded %s", running_config(daemon)->path);
	} else {
		log_error(refusal);
		log_line(LOG_ERR, "the reload was refused; the running configuration stays");
		g_propagate_error(error, g_steal_pointer(&refusal));
	}
	malloc_trim(0);
	sd_notify(false, "READY=1");
	return applied;
}

/* Signals and the watchdog */

static void on_signal(evutil_socket_t number, G_GNUC_UNUSED short what, void *data)
{
	Daemon *daemon = data;

	if (number == SIGHUP)
		reload(daemon, "SIGHUP", NULL);
	else if (number == SIGTERM || number == SIGINT)
		event_base_loopbreak(daemon->events);
}

static void on_watchdog(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what,
			G_GNUC_UNUSED void *data)
{
	sd_notify(false, "WATCHDOG=1");
}

static struct event *own_event(Daemon *daemon, int source, short what, event_callback_fn callback)
{
	struct event *event = event_new(daemon->events, source, what, callback, daemon);

	g_ptr_array_add(daemon->own_events, event);
	return event;
}

static void listen_to_system(Daemon *daemon)
{
	/* The last two are caught rather than ignored, which commands would inherit. */
	static const int signals[] = { SIGHUP, SIGTERM, SIGINT, SIGPIPE, SIGXFSZ };
	uint64_t watchdog_micros;

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		event_add(own_event(daemon, signals[i], EV_SIGNAL | EV_PERSIST, on_signal), NULL);
	if (sd_watchdog_enabled(true, &watchdog_micros) > 0) {
		timer_start(own_event(daemon, -1, EV_PERSIST, on_watchdog),
			    MAX((Millis)watchdog_micros / 2000, 1));
	}
}

/* Life cycle */

static struct event_base *loop_new(void)
{
	struct event_config *settings = event_config_new();

	/* After each client's turn, look for more urgent work. */
	event_config_set_max_dispatch_interval(settings, NULL, 1, PRIORITY_CLIENTS);

	struct event_base *events = event_base_new_with_config(settings);

	event_config_free(settings);
	event_base_priority_init(events, PRIORITY_COUNT);
	return events;
}

static bool keep_watch(Daemon *daemon, FdWatch *watch)
{
	if (watch)
		g_ptr_array_add(daemon->watches, watch);
	return watch != NULL;
}

static bool start_watching(Daemon *daemon, const char *state_dir, GError **error)
{
	struct event_base *events = daemon->events;
	Service *service = daemon->service;

	/* There may be no tzdata. */
	keep_watch(daemon, watch_file(events, zone_folder(), ZONE_INDEX, read_zones, daemon, NULL));
	for (const Vendor *const *vendor = vendors; *vendor; vendor++)
		if ((*vendor)->state_file &&
		    !keep_watch(daemon, watch_file(events, state_dir, (*vendor)->state_file,
						   read_vendor_files, daemon, error)))
			return false;
	daemon->alarm = watch_alarm(events, service_step, service, error);
	return keep_watch(daemon, daemon->alarm) &&
	       keep_watch(daemon, watch_clock_steps(events, service_step, service, error)) &&
	       keep_watch(daemon,
			  watch_file(events, state_dir, STATE_FILE, service_wake, service, error));
}

/* Takes over the state and the sockets. Starts nothing yet. */
static bool daemon_open(Daemon *daemon, Config *config, GError **error)
{
	listen_to_system(daemon);

	/* The store's lock comes first, so that a second daemon leaves the sockets alone. */
	daemon->store = store_open(config->state_dir, error);
	if (!daemon->store)
		return false;

	const ServiceHost host = { .events = daemon->events,
				   .transport = http_client_transport(daemon->http),
				   .store = daemon->store,
				   .data = daemon,
				   .stepped = on_stepped,
				   .reload = reload };

	daemon->service = service_new(&host, config, error);
	if (!daemon->service || !start_watching(daemon, config->state_dir, error))
		return false;
	daemon->listeners =
		listeners_new(daemon->events, config, api_receive, daemon->service, error);
	return daemon->listeners != NULL;
}

static bool daemon_run(Daemon *daemon, GError **error)
{
	log_line(LOG_NOTICE, "syncrond " PACKAGE_VERSION " started with %s",
		 running_config(daemon)->path);
	/* From here on, nothing may wait: not for a pipe, nor for a directory server. */
	file_refuse_pipes();
	g_get_user_name();
	read_vendor_files(daemon);
	service_step(daemon->service);
	malloc_trim(0);
	sd_notify(false, "READY=1");

	if (event_base_dispatch(daemon->events) != 0)
		return fail(error, "the event loop failed");

	sd_notify(false, "STOPPING=1");
	log_line(LOG_NOTICE, "stopping; unfinished runs are picked up at the next start");
	return true;
}

static void daemon_close(Daemon *daemon)
{
	listeners_free(daemon->listeners);
	http_client_free(daemon->http);
	service_free(daemon->service);
	g_ptr_array_unref(daemon->watches);
	store_close(daemon->store);
	g_ptr_array_unref(daemon->own_events);
	event_base_free(daemon->events);
	g_free(daemon->status);
}

int daemon_main(const char *path)
{
	g_autoptr(GError) error = NULL;
	Config *config = load_config(path, &error);

	if (!config) {
		fprintf(stderr, "%s\n", error->message);
		return EXIT_CONFIGURATION;
	}

	struct event_base *events = loop_new();
	Daemon daemon = {
		.events = events,
		.own_events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
		.watches = g_ptr_array_new_with_free_func((GDestroyNotify)watch_free),
		.http = http_client_new(events),
	};
	const bool opened = daemon_open(&daemon, config, &error);

	config_unref(config);
	if (!opened || !daemon_run(&daemon, &error))
		log_error(error);
	daemon_close(&daemon);
	return error ? EXIT_TROUBLE : EXIT_SUCCESS;
}
