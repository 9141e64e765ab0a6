#include "daemon/listeners.h"

#include "base/log.h"
#include "daemon/sockets.h"

#include <unistd.h>

struct Listeners {
	struct event_base *events;
	RequestReceiver receive;
	void *data;
	Config *config;
	Server *servers[LISTENER_COUNT];
	bool owns_socket; /* rather than systemd */
};

static const ListenerConfig *listener_of(const Config *config, ListenerKind kind)
{
	return kind == LISTENER_HTTP ? &config->http : &config->webhook;
}

/* A new secret counts, since those who came in with the old one must go. */
static bool differ(const ListenerConfig *a, const ListenerConfig *b)
{
	return g_strcmp0(a->host, b->host) != 0 || a->port != b->port ||
	       g_strcmp0(a->secret.value, b->secret.value) != 0;
}

static bool serve(Listeners *listeners, ListenerKind kind, struct evconnlistener *opened)
{
	if (opened)
		listeners->servers[kind] = server_new(listeners->events, opened, kind,
						      listeners->receive, listeners->data);
	return opened != NULL;
}

static bool open_closed(Listeners *listeners, const Config *config, GError **error)
{
	for (ListenerKind kind = LISTENER_HTTP; kind < LISTENER_COUNT; kind++) {
		const ListenerConfig *listener = listener_of(config, kind);
		const char *section = kind == LISTENER_HTTP ? "[http]" : "[webhook]";

		if (!listener->host || listeners->servers[kind])
			continue;

		struct evconnlistener *opened =
			socket_listen_tcp(listeners->events, listener, error);

		if (!serve(listeners, kind, opened)) {
			g_prefix_error(error, "%s ", section);
			return false;
		}
		log_line(LOG_INFO, "%s listens on %s port %u", section, listener->host,
			 socket_port(evconnlistener_get_fd(opened)));
	}
	return true;
}

static void close_changed(Listeners *listeners, const Config *config)
{
	for (ListenerKind kind = LISTENER_HTTP; kind < LISTENER_COUNT; kind++)
		if (differ(listener_of(listeners->config, kind), listener_of(config, kind)))
			g_clear_pointer(&listeners->servers[kind], server_free);
}

bool listeners_configure(Listeners *listeners, Config *config, GError **error)
{
	g_autoptr(GError) lost = NULL;

	/* The old ones close first, since a new one may want the same port. */
	close_changed(listeners, config);
	if (open_closed(listeners, config, error)) {
		config_unref(listeners->config);
		listeners->config = config_ref(config);
		return true;
	}
	close_changed(listeners, config);
	if (!open_closed(listeners, listeners->config, &lost))
		log_line(LOG_ERR, "%s", lost->message);
	return false;
}

Listeners *listeners_new(struct event_base *events, Config *config, RequestReceiver receive,
			 void *data, GError **error)
{
	g_autoptr(Listeners) listeners = g_new(Listeners, 1);

	*listeners = (Listeners){
		.events = events, .receive = receive, .data = data, .config = config_ref(config)
	};
	if (!serve(listeners, LISTENER_SOCKET, socket_inherit(events, config->socket))) {
		if (!serve(listeners, LISTENER_SOCKET,
			   socket_listen_unix(events, config->socket, error)))
			return NULL;
		listeners->owns_socket = true;
	}
	return open_closed(listeners, config, error) ? g_steal_pointer(&listeners) : NULL;
}

void listeners_free(Listeners *listeners)
{
	if (!listeners)
		return;
	if (listeners->owns_socket)
		unlink(listeners->config->socket);
	for (ListenerKind kind = 0; kind < LISTENER_COUNT; kind++)
		server_free(listeners->servers[kind]);
	config_unref(listeners->config);
	g_free(listeners);
}
