/* Fivetran's REST API over a simulated account. */
#include "network.h"

#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#define SUCCESS "{\"code\":\"Success\""

/* Fivetran's fractions vary in length. */
static void append_stamp(GString *json, const char *key, WallTime time, int digits)
{
	g_string_append_printf(json, "\"%s\":", key);
	if (!time) {
		g_string_append(json, "null,");
		return;
	}

	const ShortText whole = time_text_rounded(time);
	char fraction[16];

	g_snprintf(fraction, sizeof fraction, ".%03d000000", (int)(time % SECOND));
	g_string_append_printf(json, "\"%.19s%.*sZ\",", whole.s, digits ? digits + 1 : 0, fraction);
}

static const char *sync_state(const Connector *connector)
{
	if (connector->flags & PAUSED)
		return "paused";
	if (connector_is_syncing(connector))
		return "syncing";
	return connector->rescheduled_for ? "rescheduled" : "scheduled";
}

static const char *setup_state(unsigned flags)
{
	return flags & INCOMPLETE ? "incomplete" : flags & BROKEN ? "broken" : "connected";
}

static const char *connector_json(Connector *connector)
{
	if (connector->json)
		return connector->json;

	const Account *account = connector->account;
	const unsigned flags = connector->flags;
	GString *json = g_string_sized_new(account->item_bytes);

	g_string_printf(json,
			"{\"id\":\"%s\",\"group_id\":\"g%d\",\"service\":\"postgres\","
			"\"schema\":\"%s\",\"paused\":%s,\"schedule_type\":\"%s\",",
			connector->id, connector->group, connector->schema,
			flags & PAUSED ? "true" : "false", flags & AUTOMATIC ? "auto" : "manual");
	append_stamp(json, "succeeded_at", connector->succeeded_at, account->fraction_digits);
	append_stamp(json, "failed_at", connector->failed_at, account->fraction_digits);
	g_string_append(json, "\"status\":{");
	append_stamp(json, "rescheduled_for", connector->rescheduled_for, account->fraction_digits);
	g_string_append_printf(
		json,
		"\"setup_state\":\"%s\",\"sync_state\":\"%s\","
		"\"is_historical_sync\":%s,\"tasks\":[%s]},\"config\":{\"pad\":\"",
		setup_state(flags), sync_state(connector), flags & HISTORICAL ? "true" : "false",
		connector->has_task ? "{\"code\":\"reconnect\",\"message\":\"" TASK_TEXT "\"}"
				    : "");
	if (json->len + strlen("\"}}") < account->item_bytes) {
		g_autofree char *padding =
			g_strnfill(account->item_bytes - json->len - strlen("\"}}"), 'x');

		g_string_append(json, padding);
	}
	g_string_append(json, "\"}}");
	return connector->json = g_string_free(json, false);
}

static char *query_value(const Call *call, const char *name)
{
	const char *at = strstr(call->line, name);

	if (!at)
		return NULL;
	at += strlen(name);
	return g_uri_unescape_segment(at, at + strcspn(at, "&"), NULL);
}

static void begin_item(HttpReply *reply, size_t place)
{
	if (place > 0)
		g_string_append_c(reply->body, ',');
}

static void end_page(HttpReply *reply, size_t next, size_t total)
{
	if (next < total)
		g_string_append_printf(reply->body, "],\"next_cursor\":\"%zu==\"}}", next);
	else
		g_string_append(reply->body, "]}}");
}

static size_t begin_page(const Call *call, HttpReply *reply)
{
	g_autofree char *cursor = query_value(call, "cursor=");

	reply_set(reply, 200, SUCCESS ",\"data\":{\"items\":[");
	return cursor ? strtoul(cursor, NULL, 10) : 0;
}

static void list_groups(const Account *account, const Call *call, HttpReply *reply)
{
	size_t next = begin_page(call, reply);

	for (size_t n = 0; next < (size_t)account->groups && n < account->page_size; n++, next++) {
		begin_item(reply, n);
		g_string_append_printf(reply->body, "{\"id\":\"g%zu\",\"name\":\"group%zu\"}", next,
				       next);
	}
	end_page(reply, next, account->groups);
}

/* A negative group stands for all. */
static void list_connections(const Account *account, int group, const Call *call, HttpReply *reply)
{
	g_autofree char *schema = query_value(call, "schema=");
	const unsigned hidden = DELETED | FORBIDDEN | (schema ? 0 : UNLISTED);
	size_t next = begin_page(call, reply);

	for (size_t listed = 0; next < account->connectors->len; next++) {
		Connector *connector = account->connectors->pdata[next];

		if ((connector->flags & hidden) || (group >= 0 && connector->group != group) ||
		    (schema && strcmp(schema, connector->schema) != 0))
			continue;
		if (listed == account->page_size)
			break;
		begin_item(reply, listed++);
		g_string_append(reply->body, connector_json(connector));
	}
	end_page(reply, next, account->connectors->len);
}

static void list_history(const Connector *connector, const Call *call, HttpReply *reply)
{
	static const char *const statuses[] = { "COMPLETED", "FAILURE", "RESCHEDULED", "CANCELED" };
	const WallTime origin = connector->account->time->origin;
	g_autofree char *start_time = query_value(call, "start_time=");
	WallTime from;
	size_t listed = 0;

	g_assert_true(time_parse(start_time, &from));
	begin_page(call, reply);
	for (size_t i = 0; i < connector->syncs->len; i++) {
		const Sync *sync = connector_sync(connector, i);

		if (!sync->began_at || !sync->ended_at || origin + sync->began_at < from)
			continue;
		begin_item(reply, listed++);
		g_string_append_printf(reply->body, "{\"sync_id\":\"sync-%zu\",", i);
		append_stamp(reply->body, "end", origin + sync->ended_at, 3);
		if (sync->plan.ending == ENDS_BADLY)
			g_string_append(reply->body, "\"reason\":\"" HISTORY_TEXT "\",");
		g_string_append_printf(reply->body, "\"status\":\"%s\"}",
				       statuses[sync->plan.ending]);
	}
	end_page(reply, 0, 0);
}

static void post_sync(Connector *connector, const Call *call, HttpReply *reply)
{
	const BusyAnswer style = connector->account->busy_answer;

	connector->triggers++;
	if (call->body && strstr(call->body, "\"force\":true"))
		connector_stop(connector);

	const bool started = connector_trigger(connector, false) != NULL;
	const char *result = !started                        ? "ALREADY_RUNNING"
			     : connector->flags & PAUSED     ? "PAUSED"
			     : connector->flags & INCOMPLETE ? "INCOMPLETE"
							     : "STARTED";

	reply_set(reply, 200, SUCCESS "}");
	if (style == BUSY_WITH_RESULT)
		g_string_printf(reply->body, SUCCESS ",\"data\":{\"result\":\"%s\"}}", result);
	if (style == BUSY_CONFLICT && !started)
		reply_set(reply, 409, "{\"code\":\"Conflict\",\"message\":\"A sync is running\"}");
}

static void post_resync(Connector *connector, HttpReply *reply)
{
	connector->triggers++;
	if (connector->account->reload_stops_sync)
		connector_stop(connector);
	if (connector->current) {
		reply_set(reply, 409, "{\"code\":\"Conflict\",\"message\":\"A sync is running\"}");
		return;
	}
	connector->reloads++;
	connector->reload_due = true;
	connector_set(connector, HISTORICAL, true);
	if (!connector->account->reload_needs_trigger)
		connector_trigger(connector, false);
	reply_set(reply, 200, SUCCESS "}");
}

static void serve_connection(Account *account, const char *path, const Call *call, HttpReply *reply)
{
	const size_t id_size = strcspn(path, "/?");
	g_autofree char *id = g_strndup(path, id_size);
	Connector *connector = g_hash_table_lookup(account->by_id, id);
	const char *action = path + id_size;

	if (!connector || (connector->flags & DELETED)) {
		reply_set(reply, 404, "{\"code\":\"NotFound_Connection\"}");
	} else if (connector->flags & FORBIDDEN) {
		reply_set(reply, 403, "{\"code\":\"Forbidden\",\"message\":\"No access\"}");
	} else if (!*action) {
		reply_set(reply, 200, SUCCESS ",\"data\":");
		g_string_append_c(g_string_append(reply->body, connector_json(connector)), '}');
	} else if (strcmp(action, "/sync") == 0) {
		post_sync(connector, call, reply);
	} else if (strcmp(action, "/resync") == 0) {
		post_resync(connector, reply);
	} else if (g_str_has_prefix(action, "/sync-history?") && account->serves_history) {
		list_history(connector, call, reply);
	}
}

static void route(Account *account, const Call *call, HttpReply *reply)
{
	const char *path = strchr(call->line, '/'), *rest;

	/* Pausing, switching to manual and all else that would alter the account. */
	g_assert_true(
		g_str_has_prefix(call->line, g_str_has_suffix(path, "sync") ? "POST " : "GET "));
	reply_set(reply, 404, "{\"code\":\"NotFound\",\"message\":\"HTTP 404 Not Found\"}");
	if ((rest = text_after(path, "/v1/connections/"))) {
		serve_connection(account, rest, call, reply);
	} else if (text_after(path, "/v1/connections?")) {
		list_connections(account, -1, call, reply);
	} else if (text_after(path, "/v1/groups?")) {
		list_groups(account, call, reply);
	} else if ((rest = text_after(path, "/v1/groups/"))) {
		const long group = g_ascii_isdigit(rest[1]) ? strtol(rest + 1, NULL, 10) : -1;

		if (group >= 0 && group < account->groups)
			list_connections(account, (int)group, call, reply);
		else
			reply_set(reply, 404, "{\"code\":\"NotFound_Group\"}");
	}
}

static bool is_authentic(const Account *account, const Call *call)
{
	g_autofree char *pair = g_strdup(call->credential);
	gsize size = 0;

	if (*pair)
		g_base64_decode_inplace(pair, &size);
	pair[size] = '\0';
	return g_strcmp0(text_after(pair, "key:"), account->secret) == 0;
}

void serve_fivetran(Account *account, const Call *call, HttpReply *reply)
{
	if (!is_authentic(account, call)) {
		reply_set(reply, 401, "{\"code\":\"AuthFailed\",\"message\":\"Bad key\"}");
		return;
	}

	const Millis wait = fake_account_spend(account);

	if (wait) {
		reply_set(reply, 429, "{\"code\":\"TooManyRequests\"}");
		reply_set_number(reply, "retry-after", (wait + SECOND - 1) / SECOND);
	} else {
		route(account, call, reply);
	}
	if (account->quota) {
		reply_set_number(reply, "x-rate-limit", account->quota);
		reply_set_number(reply, "x-rate-limit-remaining", fake_account_remaining(account));
	}
}

Connector *fivetran_triggered(const Call *call)
{
	const char *path = text_after(call->line, "POST /v1/connections/");
	g_autofree char *id = path ? g_strndup(path, strcspn(path, "/")) : NULL;

	return id ? g_hash_table_lookup(call->account->by_id, id) : NULL;
}
