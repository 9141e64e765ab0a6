#include "http/rest.h"

#include "base/text.h"

#define USUAL_TIMEOUT (30 * SECOND)

enum {
	QUOTE_CHARACTERS = 600,
	PROBLEM_CHARACTERS = 1000,
};

void rest_configure(RestClient *client, const RestApi *api, const char *url, const char *ca_file,
		    const char *scheme, const char *token)
{
	client->api = api;
	text_set(&client->url, url);
	text_set(&client->ca_file, ca_file);
	g_free(client->authorization);
	client->authorization = g_strconcat("Authorization: ", scheme, " ", token, NULL);
	if (!client->mask)
		client->mask = mask_new();
	mask_add(client->mask, token);
}

void rest_client_clear(RestClient *client)
{
	g_free(client->url);
	g_free(client->ca_file);
	g_free(client->authorization);
	g_clear_pointer(&client->mask, mask_free);
}

static void append_segment(GString *url, const char *segment)
{
	/* Bare, these two would lead to another endpoint. */
	if (g_str_equal(segment, "."))
		g_string_append(url, "%2E");
	else if (g_str_equal(segment, ".."))
		g_string_append(url, "%2E%2E");
	else
		g_string_append_uri_escaped(url, segment, NULL, false);
}

char *rest_url(const RestClient *client, const RestCall *call)
{
	g_auto(GStrv) pieces = g_strsplit(call->endpoint->path, "{}", 0);
	GString *url = g_string_new(client->url);
	char separator = '?';

	for (size_t i = 0; pieces[i]; i++) {
		if (i > 0)
			append_segment(url, call->segments[i - 1]);
		g_string_append(url, pieces[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(call->query) && call->query[i]; i += 2) {
		if (!call->query[i + 1])
			continue;
		g_string_append_printf(url, "%c%s=", separator, call->query[i]);
		g_string_append_uri_escaped(url, call->query[i + 1], NULL, false);
		separator = '&';
	}
	return g_string_free(url, false);
}

bool rest_call_is_read(const RestCall *call)
{
	return g_str_equal(call->endpoint->method, "GET");
}

void rest_send(const RestClient *client, Transport *transport, const RestCall *call, HttpDone done,
	       void *data, GDestroyNotify release)
{
	const RestEndpoint *endpoint = call->endpoint;
	g_autofree char *url = rest_url(client, call);
	g_autofree char *body = NULL;

	if (!rest_call_is_read(call) && !g_str_equal(endpoint->method, "DELETE"))
		body = call->body ? json_compact(call->body) : g_strdup("{}");

	const char *const headers[] = {
		client->authorization,
		endpoint->accept ? endpoint->accept : "Accept: application/json",
		body ? "Content-Type: application/json" : NULL,
		NULL,
	};
	const HttpRequest request = {
		.method = endpoint->method,
		.url = url,
		.headers = headers,
		.body = body,
		.ca_file = client->ca_file,
		.timeout = endpoint->timeout ? endpoint->timeout : USUAL_TIMEOUT,
		.expect = endpoint->expect,
		.at_most_once = !rest_call_is_read(call),
	};

	transport->send(transport, &request, done, data, release);
}

char *rest_quote(const RestClient *client, const char *text)
{
	return mask_quote(client->mask, text, QUOTE_CHARACTERS);
}

char *rest_problem(const RestClient *client, const HttpReply *reply)
{
	if (reply->delivery != HTTP_ANSWERED)
		return rest_quote(client, reply->error);
	if (http_reply_ok(reply))
		return g_strdup_printf("HTTP %d without the expected data", reply->status);

	g_autoptr(GString) problem = g_string_new(NULL);

	g_string_printf(problem, "HTTP %d%s", reply->status,
			reply->status / 100 == 3 ? " (a redirect, which is never followed)" : "");
	client->api->append_cause(problem, reply);
	return mask_quote(client->mask, problem->str, PROBLEM_CHARACTERS);
}
