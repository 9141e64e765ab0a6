#include "provider/dbt/reply.h"

#include <inttypes.h>

enum {
	STATUS_SUCCESS = 10,
	STATUS_ERROR = 20,
	STATUS_CANCELLED = 30,
};

static bool take_handle(const json_t *run, RestFinding *finding)
{
	const int64_t id = json_get_integer(run, "id");

	if (id > 0)
		finding->handle = g_strdup_printf("%" PRId64, id);
	return id > 0;
}

static char *describe_failure(const json_t *run, const char *handle)
{
	const bool cancelled = json_get_integer(run, "status") == STATUS_CANCELLED;
	const char *message = json_get_text(run, "status_message");
	const char *link = json_get_text(run, "href");
	GString *detail = g_string_new(NULL);

	g_string_printf(detail, "run %s %s", handle,
			cancelled ? "was cancelled" : "ended in error");
	if (link)
		g_string_append_printf(detail, " (%s)", link);
	if (message && *message)
		g_string_append_printf(detail, ": %s", message);
	return g_string_free(detail, false);
}

bool dbt_parse_read(const HttpReply *reply, RestFinding *finding)
{
	g_autoptr(json_t) envelope = http_reply_json(reply);
	const json_t *run = json_object_get(envelope, "data");
	const int64_t status = json_get_integer(run, "status");

	/* Only dbt Cloud's own 404 says that the run is gone; a gateway's may pass. */
	if (reply->status == 404 && json_is_object(json_object_get(envelope, "status"))) {
		finding->outcome = OUTCOME_LOST;
		finding->detail = g_strdup("dbt Cloud no longer knows the run");
		return true;
	}
	if (!http_reply_ok(reply) || status <= 0 || !take_handle(run, finding))
		return false;

	if (status == STATUS_SUCCESS) {
		finding->outcome = OUTCOME_SUCCEEDED;
	} else if (status == STATUS_ERROR || status == STATUS_CANCELLED ||
		   json_get_flag(run, "is_complete")) {
		finding->outcome = OUTCOME_FAILED;
		finding->detail = describe_failure(run, finding->handle);
	} else {
		finding->activity = ACTIVITY_BUSY;
	}
	return true;
}

bool dbt_parse_start(const HttpReply *reply, RestFinding *finding)
{
	g_autoptr(json_t) envelope = http_reply_json(reply);

	return take_handle(json_object_get(envelope, "data"), finding);
}

char *dbt_parse_problem(const HttpReply *reply)
{
	if (reply->delivery != HTTP_ANSWERED)
		return g_strdup(reply->error);
	if (http_reply_ok(reply))
		return g_strdup_printf("HTTP %d without the expected data", reply->status);

	g_autoptr(json_t) envelope = http_reply_json(reply);
	const char *message = json_get_text(json_object_get(envelope, "status"), "user_message");

	return message && *message ? g_strdup_printf("HTTP %d: %s", reply->status, message)
				   : g_strdup_printf("HTTP %d", reply->status);
}
