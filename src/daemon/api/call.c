#include "daemon/api/guard.h"

#include <event2/event.h>
#include <string.h>

/* Enough for milliseconds, and too few to show the error of a binary fraction. */
#define REAL_DIGITS JSON_REAL_PRECISION(15)

/* How a command ended, as the runner words it, and then the rest of that JSON string. */
#define HOW_IT_ENDED "command [a-z ]+: (?:exit status \\d+|signal \\d+ \\([^)\"]*\\))"
#define QUOTED_OUTPUT ": (?:[^\"\\\\]|\\\\.)*+"

static const char *const status_words[] = {
	[STATUS_BAD_REQUEST] = "bad_request",
	[STATUS_UNAUTHORIZED] = "unauthorized",
	[STATUS_FORBIDDEN] = "forbidden",
	[STATUS_NOT_FOUND] = "not_found",
	[STATUS_BAD_METHOD] = "method_not_allowed",
	[STATUS_CONFLICT] = "conflict",
	[STATUS_TOO_LARGE] = "too_large",
	[STATUS_BAD_CONFIGURATION] = "bad_configuration",
	[STATUS_TOO_MANY] = "too_many_requests",
	[STATUS_FAILED] = "failed",
	[STATUS_UNAVAILABLE] = "not_recorded",
};

static HttpStatus status_of(const GError *error)
{
	if (g_error_matches(error, SYNCRON_ERROR, ERROR_USAGE))
		return STATUS_BAD_REQUEST;
	if (g_error_matches(error, SYNCRON_ERROR, ERROR_NOT_FOUND))
		return STATUS_NOT_FOUND;
	if (g_error_matches(error, SYNCRON_ERROR, ERROR_CONFLICT))
		return STATUS_CONFLICT;
	return error ? STATUS_FAILED : STATUS_OK;
}

bool call_write(ApiCall *call, json_t *reply)
{
	json_append(call->body, reply, REAL_DIGITS);
	json_decref(reply);
	return true;
}

void call_add(ApiCall *call, json_t *element)
{
	if (call->body->len > 0)
		g_string_append_c(call->body, ',');
	call_write(call, element);
}

void call_add_run(const RunRecord *run, void *call)
{
	call_add(call, run_json(run));
}

bool call_write_list(ApiCall *call, json_t *others, const char *key)
{
	g_autoptr(json_t) empty = joined(others ? others : json_object(), json_pack("{s[]}", key));
	g_autofree char *text = json_compact(empty);

	g_string_prepend_len(call->body, text, (gssize)(strlen(text) - strlen("]}")));
	g_string_append(call->body, "]}");
	return true;
}

ApiCall *call_new(Service *service, const ClientRequest *request, Client *client)
{
	ApiCall *call = g_rc_box_new(ApiCall);

	*call = (ApiCall){ .service = service,
			   .via = request->via,
			   .client = client,
			   .request = request,
			   .parameters = json_object(),
			   .body = g_string_new(NULL),
			   .link.data = call };
	return call;
}

ApiCall *call_ref(ApiCall *call)
{
	return g_rc_box_acquire(call);
}

static void call_clear(void *data)
{
	ApiCall *call = data;

	g_free(call->token);
	g_free(call->asker);
	g_free(call->subject);
	json_decref(call->parameters);
	if (call->body)
		g_string_free(call->body, true);
	g_clear_pointer(&call->jobs, g_hash_table_unref);
}

void call_unref(void *call)
{
	g_rc_box_release_full(call, call_clear);
}

static void on_released(void *data)
{
	ApiCall *call = data;

	call->client = NULL;
	g_clear_pointer(&call->keep_alive, event_free);
	if (call->queue)
		g_queue_unlink(call->queue, &call->link);
	call_unref(call);
}

bool call_keep(ApiCall *call, GQueue *queue, GError **error)
{
	if (!client_keep(call->client, on_released, call))
		return call_refuse(call, STATUS_TOO_MANY, error,
				   "too many clients are following events or waiting for runs");
	call_ref(call)->kept = true;
	call->queue = queue;
	if (queue)
		g_queue_push_tail_link(queue, &call->link);
	return true;
}

void call_add_headers(ApiCall *call)
{
	Client *client = call->client;

	client_add_header(client, "Content-Type", call->type ? call->type : "application/json");
	client_add_header(client, "Cache-Control", "no-store");
	client_add_header(client, "X-Content-Type-Options", "nosniff");
	client_add_header(client, "Content-Security-Policy",
			  "default-src 'none'; script-src 'self'; style-src 'self'; "
			  "connect-src 'self'; img-src 'self' data:; base-uri 'none'; "
			  "form-action 'none'; frame-ancestors 'none'; "
			  "require-trusted-types-for 'script'");
}

/* Done to all that leaves, since a message is stored as one text, and is quoted in others. */
void call_withhold_output(const ApiCall *call, GString *json)
{
	if (!(strstr(json->str, ": exit status ") || strstr(json->str, ": signal ")) ||
	    guard_shows_output(call))
		return;

	g_autoptr(GRegex) quote =
		g_regex_new("(" HOW_IT_ENDED ")" QUOTED_OUTPUT, G_REGEX_RAW, 0, NULL);
	g_autofree char *rest = g_regex_replace(quote, json->str, -1, 0, "\\1", 0, NULL);

	/* A search that fails must not let it through. */
	g_string_assign(json, rest ? rest : "{}\n");
}

void call_answer(ApiCall *call, const GError *error)
{
	const HttpStatus status = call->status ? call->status : status_of(error);
	Client *client = call->client;

	if (!client)
		return;
	if (error) {
		call->type = NULL;
		g_string_truncate(call->body, 0);
		call_write(call, json_pack("{ss so}", "error", status_words[status], "message",
					   json_text(error->message)));
	}
	if (!call->type)
		call_withhold_output(call, g_string_append_c(call->body, '\n'));
	if (status == STATUS_TOO_MANY)
		client_add_header(client, "Retry-After", "1");
	call_add_headers(call);
	call->client = NULL;
	client_reply(client, status, g_steal_pointer(&call->body));
}

const char *call_asker(ApiCall *call)
{
	if (call->asker)
		return call->asker;

	g_autofree char *peer = client_peer(call->client);
	const UserConfig *user = guard_user(call);

	if (user && user->name)
		call->asker = g_strdup(user->name);
	else
		call->asker =
			g_strconcat(call->via == LISTENER_SOCKET ? "" : "token from ", peer, NULL);
	return call->asker;
}

bool call_subject_id(const ApiCall *call, int64_t *id, GError **error)
{
	return g_ascii_string_to_signed(call->subject, 10, 0, INT64_MAX, id, NULL) ||
	       fail_with(error, ERROR_USAGE, "'%.100s' is not an id", call->subject);
}
