#include "daemon/api/call.h"

static const char *status_word(Status status)
{
	static const struct {
		Status status;
		const char *word;
	} words[] = {
		{ STATUS_BAD_REQUEST, "bad_request" },
		{ STATUS_UNAUTHORIZED, "unauthorized" },
		{ STATUS_FORBIDDEN, "forbidden" },
		{ STATUS_NOT_FOUND, "not_found" },
		{ STATUS_BAD_METHOD, "method_not_allowed" },
		{ STATUS_CONFLICT, "conflict" },
		{ STATUS_TOO_LARGE, "too_large" },
		{ STATUS_BAD_CONFIGURATION, "bad_configuration" },
		{ STATUS_TOO_MANY, "too_many_requests" },
		{ STATUS_UNAVAILABLE, "not_recorded" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (words[i].status == status)
			return words[i].word;
	return "failed";
}

static Status status_of(const GError *error)
{
	if (g_error_matches(error, SYNCRON_ERROR, ERROR_USAGE))
		return STATUS_BAD_REQUEST;
	if (g_error_matches(error, SYNCRON_ERROR, ERROR_NOT_FOUND))
		return STATUS_NOT_FOUND;
	if (g_error_matches(error, SYNCRON_ERROR, ERROR_CONFLICT))
		return STATUS_CONFLICT;
	return error ? STATUS_FAILED : STATUS_OK;
}

GString *refusal_body(Status status, const char *message)
{
	Writer out = { .text = g_string_new(NULL) };

	write_open(&out, NULL, '{');
	write_text(&out, "error", status_word(status));
	write_text(&out, "message", message);
	write_close(&out, '}');
	return g_string_append_c(out.text, '\n');
}

Call *call_new(Service *service, const Request *request, Client *client)
{
	Call *call = g_rc_box_new(Call);

	*call = (Call){ .service = service,
			.door = request->door,
			.client = client,
			.request = request,
			.parameters = json_object(),
			.out.text = g_string_new(NULL),
			.link.data = call };
	return call;
}

Call *call_ref(Call *call)
{
	return g_rc_box_acquire(call);
}

static void call_clear(void *data)
{
	Call *call = data;

	g_free(call->subject);
	json_decref(call->parameters);
	if (call->out.text)
		g_string_free(call->out.text, true);
	g_clear_pointer(&call->jobs, g_hash_table_unref);
}

void call_unref(void *call)
{
	g_rc_box_release_full(call, call_clear);
}

static void on_released(void *data)
{
	Call *call = data;

	call->client = NULL;
	if (call->queue)
		g_queue_unlink(call->queue, &call->link);
	call_unref(call);
}

bool call_keep(Call *call, GQueue *queue, GError **error)
{
	if (!call->client->keep(call->client, on_released, call))
		return call_refuse(call, STATUS_TOO_MANY, error,
				   "too many clients are following events or waiting for runs");
	call_ref(call)->kept = true;
	call->queue = queue;
	if (queue)
		g_queue_push_tail_link(queue, &call->link);
	return true;
}

void call_add_headers(Call *call)
{
	Client *client = call->client;

	client->add_header(client, "Content-Type", call->type ? call->type : "application/json");
	client->add_header(client, "Cache-Control", "no-store");
	client->add_header(client, "X-Content-Type-Options", "nosniff");
	client->add_header(client, "Content-Security-Policy",
			   "default-src 'none'; script-src 'self'; style-src 'self'; "
			   "connect-src 'self'; img-src 'self' data:; base-uri 'none'; "
			   "form-action 'none'; frame-ancestors 'none'");
}

void call_answer(Call *call, const GError *error)
{
	const Status status = call->status ? call->status : status_of(error);
	Client *client = call->client;

	if (!client)
		return;
	if (error)
		call->type = NULL;
	else if (!call->type)
		g_string_append_c(call->out.text, '\n');
	if (status == STATUS_TOO_MANY)
		client->add_header(client, "Retry-After", "1");
	call_add_headers(call);
	call->client = NULL;
	client->reply(client, status,
		      error ? refusal_body(status, error->message)
			    : g_steal_pointer(&call->out.text));
}

char *call_asker(const Call *call)
{
	g_autofree char *peer = call->client->peer(call->client);

	return call->door == DOOR_SOCKET ? g_steal_pointer(&peer)
					 : g_strconcat("token from ", peer, NULL);
}

bool call_subject_id(const Call *call, int64_t *id, GError **error)
{
	return g_ascii_string_to_signed(call->subject, 10, 0, INT64_MAX, id, NULL) ||
	       fail_with(error, ERROR_USAGE, "'%.100s' is not an id", call->subject);
}
