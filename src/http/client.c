#include "http/client.h"

#include "base/clock.h"
#include "base/size.h"
#include "http/authorities.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <malloc.h>
#include <string.h>

#define CONNECT_TIMEOUT (15 * SECOND)
#define IDLE_CONNECTIONS 64L
#define BURST_TRANSFERS 8

static const struct {
	size_t bytes;
	size_t values; /* of JSON, which takes up to eighty times its size once parsed */
} reply_limits[] = {
	[REPLY_OBJECT] = { 4 * MIB, 250000 },
	[REPLY_STATUS] = { 64 * KIB, SIZE_MAX },
	[REPLY_LIST] = { 32 * MIB, 1000000 },
	[REPLY_SCHEMA] = { 64 * MIB, 5000000 },
};

struct HttpClient {
	Transport transport; /* first, so that one converts to the other */
	struct event_base *events;
	struct event *timer;
	CURLM *multi;
	GHashTable *watches;   /* of struct event, by socket */
	GHashTable *transfers; /* of HttpTransfer, by easy handle */
	bool in_burst;
};

typedef struct {
	HttpClient *client;
	CURL *easy;
	struct curl_slist *headers;
	HttpReply *reply;
	Millis timeout;
	ReplyKind expect;
	bool cut_short;
	bool connected; /* from here on, the server may have seen the request */
	char detail[CURL_ERROR_SIZE];
	HttpDone done;
	void *data;
	GDestroyNotify release;
} HttpTransfer;

static void transfer_free(void *data)
{
	HttpTransfer *transfer = data;

	curl_multi_remove_handle(transfer->client->multi, transfer->easy);
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	http_reply_free(transfer->reply);
	if (transfer->release)
		transfer->release(transfer->data);
	g_free(transfer);
}

/* libcurl's own detail is quoted only where it can name nothing but a host or a certificate. */
static char *describe_failure(const HttpTransfer *transfer, CURLcode result)
{
	long number = 0;

	curl_easy_getinfo(transfer->easy, CURLINFO_HTTP_CONNECTCODE, &number);
	if (number >= 300)
		return g_strdup_printf("the proxy answered HTTP %ld%s", number,
				       number == 407 ? "; put its user and password in https_proxy"
						     : "");
	switch (result) {
	case CURLE_OPERATION_TIMEDOUT:
		if (!transfer->connected)
			return g_strdup("timed out while connecting");
		return g_strdup_printf("no answer within %s", duration_text(transfer->timeout).s);
	case CURLE_COULDNT_CONNECT:
		curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &number);
		return g_strdup_printf("cannot connect: %s",
				       number ? g_strerror((int)number) : "no socket to be had");
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
	case CURLE_SSL_CONNECT_ERROR:
		return g_strdup(*transfer->detail ? transfer->detail : curl_easy_strerror(result));
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_RECV_ERROR:
	case CURLE_SEND_ERROR:
		return g_strdup("the connection broke before the reply was complete");
	default:
		return g_strdup(curl_easy_strerror(result));
	}
}

static void transfer_take_answer(HttpTransfer *transfer)
{
	struct curl_header *header = NULL;
	long status = 0;

	curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	transfer->reply->status = (int)status;
	while ((header = curl_easy_nextheader(transfer->easy, CURLH_HEADER, -1, header)))
		g_hash_table_insert(transfer->reply->headers, g_ascii_strdown(header->name, -1),
				    g_strdup(header->value));
}

static void transfer_finish(HttpTransfer *transfer, CURLcode result)
{
	HttpReply *reply = transfer->reply;
	const size_t most = reply_limits[transfer->expect].values;

	if (result == CURLE_OK && json_count_values(reply->body->str, reply->body->len) > most)
		reply->error = g_strdup_printf("the reply holds more than %zu JSON values", most);
	if (!reply->error && (result == CURLE_OK || transfer->cut_short)) {
		transfer_take_answer(transfer);
	} else {
		reply->delivery = transfer->connected ? HTTP_LOST : HTTP_NOT_SENT;
		g_string_truncate(reply->body, 0);
		if (!reply->error)
			reply->error = describe_failure(transfer, result);
	}
	transfer->done(reply, transfer->data);
	g_hash_table_remove(transfer->client->transfers, transfer->easy);
}

/* Each TLS connection takes about 100 kB, which malloc would keep for good. */
static void mind_burst(HttpClient *client)
{
	const unsigned count = g_hash_table_size(client->transfers);

	if (client->in_burst && count == 0)
		malloc_trim(0);
	client->in_burst = count >= BURST_TRANSFERS || (client->in_burst && count > 0);
}

static void client_drive(HttpClient *client, curl_socket_t socket, int readiness)
{
	const CURLMsg *message;
	int ignored;

	curl_multi_socket_action(client->multi, socket, readiness, &ignored);
	while ((message = curl_multi_info_read(client->multi, &ignored)))
		transfer_finish(g_hash_table_lookup(client->transfers, message->easy_handle),
				message->data.result);
	mind_burst(client);
}

static void on_socket_ready(evutil_socket_t socket, short what, void *client)
{
	client_drive(client, socket,
		     (what & EV_READ ? CURL_CSELECT_IN : 0) |
			     (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short what, void *client)
{
	client_drive(client, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(G_GNUC_UNUSED CURL *easy, curl_socket_t socket, int wanted, void *data,
			G_GNUC_UNUSED void *socket_data)
{
	HttpClient *client = data;

	g_hash_table_remove(client->watches, GINT_TO_POINTER(socket));
	if (wanted == CURL_POLL_REMOVE)
		return 0;

	const int what = EV_PERSIST | (wanted & CURL_POLL_IN ? EV_READ : 0) |
			 (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
	struct event *watch =
		event_new(client->events, socket, (short)what, on_socket_ready, client);

	g_hash_table_insert(client->watches, GINT_TO_POINTER(socket), watch);
	/* Were this to fail, one request would time out; telling libcurl would abort them all. */
	event_add(watch, NULL);
	return 0;
}

static int set_timer(G_GNUC_UNUSED CURLM *multi, long millis, void *data)
{
	HttpClient *client = data;

	return millis < 0 ? evtimer_del(client->timer) : timer_start(client->timer, millis);
}

/* Called once TCP and TLS are up, before the request's first byte. */
static int on_connected(void *data, G_GNUC_UNUSED char *peer, G_GNUC_UNUSED char *local,
			G_GNUC_UNUSED int peer_port, G_GNUC_UNUSED int local_port)
{
	HttpTransfer *transfer = data;

	transfer->connected = true;
	return CURL_PREREQFUNC_OK;
}

static size_t on_body(char *piece, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
	HttpTransfer *transfer = data;
	HttpReply *reply = transfer->reply;
	long status = 0;

	curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	if (status / 100 != 2)
		transfer->expect = REPLY_STATUS;

	const size_t most = reply_limits[transfer->expect].bytes;

	if (reply->body->len + size <= most) {
		g_string_append_len(reply->body, piece, (gssize)size);
		return size;
	}
	transfer->cut_short = true;
	if (transfer->expect != REPLY_STATUS && !reply->error)
		reply->error = g_strdup_printf("the reply is larger than %zu MB", most / MIB);
	return CURL_WRITEFUNC_ERROR;
}

bool http_host_is_loopback(const char *host)
{
	g_autofree char *name = g_ascii_strdown(host, -1);
	struct in6_addr six;
	struct in_addr four;

	if (inet_pton(AF_INET, name, &four) == 1)
		return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	if (inet_pton(AF_INET6, name, &six) == 1)
		return IN6_IS_ADDR_LOOPBACK(&six);
	return g_str_equal(name, "localhost") || g_str_has_suffix(name, ".localhost");
}

static void set_destination(CURL *easy, const HttpRequest *request)
{
	g_autofree char *host = NULL;

	curl_easy_setopt(easy, CURLOPT_URL, request->url);
	curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	g_uri_split(request->url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL, NULL,
		    &host, NULL, NULL, NULL, NULL, NULL);
	if (host && http_host_is_loopback(host))
		curl_easy_setopt(easy, CURLOPT_PROXY, "");
}

static void set_delivery(CURL *easy, const HttpRequest *request)
{
	/* HTTP/2 would share a connection, and with it a stall and the resending below. */
	curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	/* libcurl silently resends whatever was on a reused connection that died. */
	curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->at_most_once);
	/* Each such request opens another, so keeping them would only fill memory. */
	curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)request->at_most_once);
	/* Else a request that timed out blocks the loop until its resolver thread returns. */
	curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
}

/* Fails on a header that would spill into the next line. */
static bool transfer_set_message(HttpTransfer *transfer, const HttpRequest *request)
{
	CURL *easy = transfer->easy;

	transfer->headers = curl_slist_append(NULL, "Expect:");
	for (const char *const *header = request->headers; header && *header; header++) {
		if (strpbrk(*header, "\r\n"))
			return false;
		transfer->headers = curl_slist_append(transfer->headers, *header);
	}
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE "/" VERSION);
	curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
	if (request->body || g_str_equal(request->method, "POST"))
		curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body ? request->body : "");
	return true;
}

static void client_send(Transport *transport, const HttpRequest *request, HttpDone done, void *data,
			GDestroyNotify release)
{
	HttpClient *client = (HttpClient *)transport;
	HttpTransfer *transfer = g_new(HttpTransfer, 1);
	CURL *easy = curl_easy_init();

	*transfer = (HttpTransfer){ .client = client,
				    .easy = easy,
				    .reply = http_reply_new(),
				    .timeout = request->timeout,
				    .expect = request->expect,
				    .done = done,
				    .data = data,
				    .release = release };
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
	curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
	curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	set_delivery(easy, request);

	/* Left without a destination, it fails from the loop like any other request. */
	if (!authorities_set(easy, request->ca_file))
		transfer->reply->error =
			g_strdup_printf("%s is not a regular file", request->ca_file);
	else if (transfer_set_message(transfer, request))
		set_destination(easy, request);
	else
		transfer->reply->error = g_strdup("a header holds a line break");

	g_hash_table_insert(client->transfers, easy, transfer);
	if (curl_multi_add_handle(client->multi, easy) != CURLM_OK)
		g_error("libcurl is out of memory");
}

HttpClient *http_client_new(struct event_base *events)
{
	HttpClient *client = g_new0(HttpClient, 1);

	curl_global_init(CURL_GLOBAL_DEFAULT);
	client->transport.send = client_send;
	client->events = events;
	client->timer = evtimer_new(events, on_timer, client);
	client->watches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)event_free);
	client->transfers = g_hash_table_new_full(NULL, NULL, NULL, transfer_free);
	client->multi = curl_multi_init();
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
	return client;
}

void http_client_free(HttpClient *client)
{
	if (!client)
		return;
	g_hash_table_unref(client->transfers);
	curl_multi_cleanup(client->multi);
	g_hash_table_unref(client->watches);
	event_free(client->timer);
	g_free(client);
	curl_global_cleanup();
}

Transport *http_client_transport(HttpClient *client)
{
	return &client->transport;
}

void http_reply_keep(const HttpReply *reply, void *place)
{
	*(HttpReply **)place = http_reply_ref(reply);
}
