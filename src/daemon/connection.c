/* One client of a server. All that works around evhttp 2.1 is here. */
#include "daemon/connection.h"

#include "base/clock.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>

/* For the whole of each, since evhttp's own timeout starts afresh with every byte. */
#define REQUEST_DEADLINE (10 * SECOND)
#define REPLY_DEADLINE MINUTE

struct Connection {
	Client client; /* first, so that one converts to the other */
	Server *server;
	struct bufferevent *channel;
	struct evhttp_connection *http; /* NULL until evhttp has set it up */
	struct evhttp_request *request; /* from its arrival until its reply is out */
	struct event *review;
	struct event *deadline;
	Tick waiting_since;
	GDestroyNotify released; /* set while it is kept */
	void *keeper;
	bool streaming;
};

static void set_deadline(Connection *connection, Millis length)
{
	const struct timeval delay = clock_timeval(length);

	connection->waiting_since = clock_now().tick;
	evtimer_add(connection->deadline, &delay);
}

/* Not at once, since evhttp or the API may be in the middle of using it. */
static void drop(Connection *connection)
{
	event_active(connection->deadline, EV_TIMEOUT, 0);
}

static void on_deadline(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what, void *data)
{
	evhttp_connection_free(((Connection *)data)->http);
}

void connection_drop_if_slow(Connection *connection, Tick since)
{
	if (!connection->released && connection->waiting_since < since)
		drop(connection);
}

static void release(Connection *connection)
{
	const GDestroyNotify released = connection->released;

	if (!released)
		return;
	connection->released = NULL;
	connection->server->kept--;
	released(connection->keeper);
}

/* The Client */

static const char *client_header(Client *client, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(((Connection *)client)->request),
				  name);
}

static char *client_peer(Client *client)
{
	const Connection *connection = (Connection *)client;
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof peer;
	char *address;
	uint16_t port;

	if (connection->server->door != DOOR_SOCKET) {
		evhttp_connection_get_peer(connection->http, &address, &port);
		return g_strdup(address);
	}
	getsockopt(bufferevent_getfd(connection->channel), SOL_SOCKET, SO_PEERCRED, &peer, &size);

	const struct passwd *user = getpwuid(peer.uid);

	return user ? g_strdup(user->pw_name) : g_strdup_printf("uid %u", peer.uid);
}

static void client_add_header(Client *client, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(((Connection *)client)->request), name,
			  value);
}

static void free_body(G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t size, void *body)
{
	g_string_free(body, true);
}

static void on_reply_sent(G_GNUC_UNUSED struct evhttp_request *request, void *data)
{
	Connection *connection = data;

	connection->request = NULL;
	set_deadline(connection, REQUEST_DEADLINE);
}

static void client_reply(Client *client, Status status, GString *body)
{
	Connection *connection = (Connection *)client;
	struct evhttp_request *request = connection->request;

	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		g_string_free(body, true);
	else
		evbuffer_add_reference(evhttp_request_get_output_buffer(request), body->str,
				       body->len, free_body, body);
	evhttp_request_set_on_complete_cb(request, on_reply_sent, connection);
	evhttp_send_reply(request, (int)status, NULL, NULL);
	set_deadline(connection, REPLY_DEADLINE);
	release(connection);
}

static bool client_keep(Client *client, GDestroyNotify released, void *data)
{
	Connection *connection = (Connection *)client;
	bufferevent_event_cb on_trouble;

	if (connection->server->kept >= connection->server->limits->clients / 2)
		return false;
	connection->server->kept++;
	connection->released = released;
	connection->keeper = data;
	evtimer_del(connection->deadline);

	/* Only a read shows that the client has left, but evhttp exits if it is given data now. */
	bufferevent_getcb(connection->channel, NULL, NULL, &on_trouble, NULL);
	bufferevent_setcb(connection->channel, NULL, NULL, on_trouble, connection->http);
	bufferevent_enable(connection->channel, EV_READ);
	return true;
}

static void client_stream(Client *client, const GString *piece)
{
	Connection *connection = (Connection *)client;
	const size_t backlog = evbuffer_get_length(bufferevent_get_output(connection->channel));

	if (backlog > connection->server->limits->backlog_bytes) {
		drop(connection);
		return;
	}
	if (!connection->streaming)
		evhttp_send_reply_start(connection->request, STATUS_OK, NULL);
	connection->streaming = true;

	struct evbuffer *chunk = evbuffer_new();

	evbuffer_add(chunk, piece->str, piece->len);
	evhttp_send_reply_chunk(connection->request, chunk);
	evbuffer_free(chunk);
}

static const char *method_word(enum evhttp_cmd_type method)
{
	if (method == EVHTTP_REQ_GET)
		return "GET";
	if (method == EVHTTP_REQ_POST)
		return "POST";
	return method == EVHTTP_REQ_HEAD ? "HEAD" : "OTHER";
}

void connection_receive(Connection *connection, struct evhttp_request *request)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(request);
	const size_t size = evbuffer_get_length(body);
	const Request received = { .door = connection->server->door,
				   .method = method_word(evhttp_request_get_command(request)),
				   .target = evhttp_request_get_uri(request),
				   .body = size ? (const char *)evbuffer_pullup(body, -1) : "",
				   .body_size = size };

	connection->request = request;
	connection->server->receive(&received, &connection->client, connection->server->data);
}

/* What evhttp would leave undone */

/* It bounds neither the line that gives a chunk's size, nor what follows a kept request. */
static void on_input(struct evbuffer *input, G_GNUC_UNUSED const struct evbuffer_cb_info *change,
		     void *data)
{
	Connection *connection = data;
	const Limits *limits = connection->server->limits;

	if (evbuffer_get_length(input) > 2 * (limits->header_bytes + limits->body_bytes))
		drop(connection);
}

/* Output without a request is evhttp speaking for itself. */
static void on_output(G_GNUC_UNUSED struct evbuffer *output, const struct evbuffer_cb_info *change,
		      void *data)
{
	Connection *connection = data;

	if (change->n_added && !connection->request)
		event_active(connection->review, EV_TIMEOUT, 0);
}

static void on_refusal_sent(G_GNUC_UNUSED struct bufferevent *channel, void *connection)
{
	drop(connection);
}

/* It has no hook for requests that it cannot parse, so its HTML is replaced before it is sent. */
static void replace_error_page(Connection *connection)
{
	struct evbuffer *output = bufferevent_get_output(connection->channel);
	const char *line = (const char *)evbuffer_pullup(output, strlen("HTTP/1.1 400"));

	if (!line || memcmp(line + strlen("HTTP/1.1 "), "100", 3) == 0)
		return;

	const bool large = memcmp(line + strlen("HTTP/1.1 "), "413", 3) == 0;
	const Limits *limits = connection->server->limits;
	g_autofree char *message =
		large ? g_strdup_printf("the body is over %zu bytes, or its chunks are malformed",
					limits->body_bytes)
		      : g_strdup_printf(
				"the request is not valid HTTP, or its headers are over %zu "
				"bytes",
				limits->header_bytes);
	g_autoptr(GString) body =
		refusal_body(large ? STATUS_TOO_LARGE : STATUS_BAD_REQUEST, message);

	evbuffer_remove_cb(output, on_output, connection);
	/* It would keep the connection after a refused CONNECT. */
	bufferevent_setcb(connection->channel, NULL, on_refusal_sent, NULL, connection);
	evbuffer_unfreeze(output, true);
	evbuffer_drain(output, evbuffer_get_length(output));
	evbuffer_add_printf(output,
			    "HTTP/1.1 %s\r\nContent-Type: application/json\r\n"
			    "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
			    large ? "413 Content Too Large" : "400 Bad Request", body->len,
			    body->str);
}

static void on_closed(G_GNUC_UNUSED struct evhttp_connection *http, void *data)
{
	Connection *connection = data;
	Server *server = connection->server;

	/* An unanswered request whose client has left is handed over to us. */
	if (connection->request && !evhttp_request_get_connection(connection->request))
		evhttp_request_free(connection->request);
	evbuffer_remove_cb(bufferevent_get_input(connection->channel), on_input, connection);
	evbuffer_remove_cb(bufferevent_get_output(connection->channel), on_output, connection);
	connection_free(connection);
	server_resume(server);
}

/* It tells of no connection before its first request, but passes it to the channel's callbacks. */
static void adopt(Connection *connection)
{
	void *http;

	bufferevent_getcb(connection->channel, NULL, NULL, NULL, &http);
	connection->http = http;
	evhttp_connection_set_closecb(http, on_closed, connection);
	bufferevent_priority_set(connection->channel, PRIORITY_CLIENTS);
	evbuffer_add_cb(bufferevent_get_input(connection->channel), on_input, connection);
	evbuffer_add_cb(bufferevent_get_output(connection->channel), on_output, connection);
	if (connection->server->door != DOOR_SOCKET)
		setsockopt(bufferevent_getfd(connection->channel), IPPROTO_TCP, TCP_NODELAY,
			   &(int){ 1 }, sizeof(int));
	set_deadline(connection, REQUEST_DEADLINE);
}

/* Runs after evhttp's turn, and before the loop next touches the socket. */
static void on_review(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what, void *data)
{
	Connection *connection = data;

	if (!connection->http)
		adopt(connection);
	else if (!connection->request)
		replace_error_page(connection);
}

struct bufferevent *connection_accept(Server *server)
{
	Connection *connection = g_new(Connection, 1);

	*connection = (Connection){
		.client = { .header = client_header,
			    .peer = client_peer,
			    .add_header = client_add_header,
			    .reply = client_reply,
			    .keep = client_keep,
			    .stream = client_stream },
		.server = server,
		.channel = bufferevent_socket_new(server->events, -1, BEV_OPT_CLOSE_ON_FREE),
		.review = evtimer_new(server->events, on_review, connection),
		.deadline = evtimer_new(server->events, on_deadline, connection),
		.waiting_since = TIME_NEVER,
	};
	g_hash_table_insert(server->connections, connection->channel, connection);
	event_priority_set(connection->review, PRIORITY_ALARM);
	event_active(connection->review, EV_TIMEOUT, 0);
	return connection->channel;
}

void connection_free(Connection *connection)
{
	release(connection);
	g_hash_table_remove(connection->server->connections, connection->channel);
	event_free(connection->review);
	event_free(connection->deadline);
	g_free(connection);
}
