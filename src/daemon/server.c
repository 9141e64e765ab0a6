#include "daemon/server.h"

#include "base/clock.h"
#include "base/each.h"
#include "daemon/server_private.h"

#include <event2/listener.h>

/* While others queue to get in, a client gets only this long to speak or to listen. */
#define CROWDED_PATIENCE SECOND

/* clients, header, body */
static const Limits limits[LISTENER_COUNT] = {
	[LISTENER_SOCKET] = { 256, 256 * KIB, 16 * MIB },
	[LISTENER_HTTP] = { 128, 32 * KIB, 4 * KIB },
	[LISTENER_WEBHOOK] = { 128, 32 * KIB, MIB },
};

/* The listener's callbacks are given evhttp, which carries no pointer of ours. */
static GSList *servers;

static void server_pause(Server *server)
{
	evconnlistener_disable(server->listener);
	if (!evtimer_pending(server->crowding, NULL))
		timer_start(server->crowding, CROWDED_PATIENCE);
}

void server_resume(Server *server)
{
	if (server->listener && g_hash_table_size(server->clients) < server->limits->clients)
		evconnlistener_enable(server->listener);
}

static void on_crowding(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what, void *data)
{
	Server *server = data;
	const Tick slow = clock_now().tick - CROWDED_PATIENCE / 2;

	server_resume(server);
	if (g_hash_table_size(server->clients) < server->limits->clients)
		return;
	FOR_EACH_ENTRY(channel, client, server->clients)
		client_drop_if_slow(client, slow);
	server_pause(server);
}

/* Out of descriptors, the socket stays readable and the loop would spin. */
static void on_accept_failed(struct evconnlistener *listener, G_GNUC_UNUSED void *http)
{
	for (const GSList *link = servers; link; link = link->next)
		if (((Server *)link->data)->listener == listener)
			server_pause(link->data);
}

static struct bufferevent *on_accepted(G_GNUC_UNUSED struct event_base *events, void *data)
{
	Server *server = data;
	struct bufferevent *channel = client_accept(server);

	if (g_hash_table_size(server->clients) >= server->limits->clients)
		server_pause(server);
	return channel;
}

static void on_request(struct evhttp_request *request, void *data)
{
	const Server *server = data;
	const struct bufferevent *channel =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
	Client *client = g_hash_table_lookup(server->clients, channel);

	/* One that was dropped may have had a whole request on its way. */
	if (client)
		client_receive(client, request);
	else
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
}

Server *server_new(struct event_base *events, struct evconnlistener *listener, ListenerKind via,
		   RequestReceiver receive, void *data)
{
	Server *server = g_new(Server, 1);

	*server = (Server){
		.events = events,
		.http = evhttp_new(events),
		.listener = listener,
		.crowding = evtimer_new(events, on_crowding, server),
		.via = via,
		.limits = &limits[via],
		.receive = receive,
		.data = data,
		.clients = g_hash_table_new(NULL, NULL),
	};
	evhttp_set_max_headers_size(server->http, (ev_ssize_t)server->limits->header_bytes);
	evhttp_set_max_body_size(server->http, (ev_ssize_t)server->limits->body_bytes);
	evhttp_set_allowed_methods(
		server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST | EVHTTP_REQ_PUT |
				      EVHTTP_REQ_PATCH | EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS);
	evhttp_set_bevcb(server->http, on_accepted, server);
	evhttp_set_gencb(server->http, on_request, server);
	evhttp_bind_listener(server->http, server->listener);
	evconnlistener_set_error_cb(server->listener, on_accept_failed);
	servers = g_slist_prepend(servers, server);
	return server;
}

void server_free(Server *server)
{
	if (!server)
		return;
	servers = g_slist_remove(servers, server);
	server->listener = NULL;
	evhttp_free(server->http);
	/* Those that have made no request have no close callback. */
	g_list_free_full(g_hash_table_get_values(server->clients), (GDestroyNotify)client_free);
	g_hash_table_unref(server->clients);
	event_free(server->crowding);
	g_free(server);
}
