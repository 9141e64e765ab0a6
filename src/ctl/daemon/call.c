#include "ctl/daemon/call.h"

#include "base/clock.h"
#include "base/text.h"
#include "ctl/daemon/url.h"
#include "ctl/output.h"

#include <curl/curl.h>
#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define READ_TIMEOUT (10 * SECOND)
#define CHANGE_TIMEOUT (30 * SECOND)
#define LONGEST_ABSENCE (5 * MINUTE)
#define RECONNECT_DELAY INT64_C(200)

enum {
	STATUS_UNAUTHORIZED = 401,
	STATUS_BAD_GATEWAY = 502,
	STATUS_GATEWAY_TIMEOUT = 504,
};

/* The daemon's words for the errors that we tell apart. */
static const char *const error_words[] = {
	[ERROR_USAGE] = "bad_request",
	[ERROR_NOT_FOUND] = "not_found",
	[ERROR_CONFLICT] = "conflict",
	[ERROR_BUSY] = "too_many_requests",
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

typedef struct {
	const DaemonCall *call;
	CURL *curl;
	GString *reply;
	Millis timeout;
	Tick deadline;
	GError **error; /* for on_line */
} DaemonTransfer;

/* Found once: the file may change, or break, while a verb waits. */
static const char *socket_path(const Invocation *invocation, GError **error)
{
	static char *configured;

	if (invocation->socket_path)
		return invocation->socket_path;
	if (!configured && invocation->config_path) {
		configured = config_read_socket(invocation->config_path, error);
		return configured;
	}
	if (!configured && access(CONFIG_DEFAULT_SOCKET, F_OK) != 0)
		configured = config_read_socket(CONFIG_DEFAULT_PATH, NULL);
	return configured ? configured : CONFIG_DEFAULT_SOCKET;
}

static long status_of(CURL *curl)
{
	long status = 0;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static size_t on_data(char *bytes, size_t size, size_t count, void *data)
{
	DaemonTransfer *transfer = data;
	const DaemonCall *call = transfer->call;
	GString *reply = transfer->reply;
	char *line, *end;

	g_string_append_len(reply, bytes, (gssize)(size * count));
	if (!call->on_line || status_of(transfer->curl) / 100 != 2)
		return size * count;
	transfer->deadline = TIME_NEVER;
	for (line = reply->str; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (!call->on_line(line, call->data, transfer->error))
			return CURL_WRITEFUNC_ERROR;
	}
	g_string_erase(reply, 0, line - reply->str);
	return size * count;
}

static int on_progress(void *data, G_GNUC_UNUSED curl_off_t down_total,
		       G_GNUC_UNUSED curl_off_t down, G_GNUC_UNUSED curl_off_t up_total,
		       G_GNUC_UNUSED curl_off_t up)
{
	const DaemonTransfer *transfer = data;

	if (transfer->call->on_tick)
		transfer->call->on_tick(transfer->call->data);
	return clock_now().tick >= transfer->deadline;
}

static bool socket_prepare(CURL *curl, const char *socket, const char *path, GError **error)
{
	g_autofree char *url = g_strconcat("http://localhost", path, NULL);

	if (strlen(socket) >= sizeof((struct sockaddr_un){ 0 }).sun_path)
		return fail_with(error, ERROR_USAGE, "%s is too long for a socket's path", socket);
	curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_URL, url);
	return true;
}

static CURLcode transfer_perform(DaemonTransfer *transfer)
{
	const DaemonCall *call = transfer->call;
	g_autofree char *body = call->body ? json_compact(call->body) : NULL;
	struct curl_slist expect = { .data = (char *)"Expect:" };
	struct curl_slist headers = { (char *)"Content-Type: application/json", &expect };
	CURL *curl = transfer->curl;

	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L); /* so that `events | head` ends quietly */
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &headers);
	curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	if (body)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
	return curl_easy_perform(curl);
}

static bool fail_to_connect(const char *socket, int cause, GError **error)
{
	struct stat file;
	const struct group *group = stat(socket, &file) == 0 ? getgrgid(file.st_gid) : NULL;

	if (cause == EACCES || cause == EPERM)
		return fail_with(error, ERROR_NO_DAEMON,
				 "permission denied on %s\n"
				 "Use sudo, or join %s%s and log in again.",
				 socket, group ? "the group " : "the daemon's group",
				 group ? group->gr_name : "");
	return fail_with(error, ERROR_NO_DAEMON,
			 "no daemon is listening on %s (%s)\n"
			 "Start it with `systemctl start syncrond`, or say where it is with "
			 "-s SOCKET or -c FILE.",
			 socket, g_strerror(cause));
}

static bool fail_in_transit(const DaemonTransfer *transfer, CURLcode code, const char *socket,
			    GError **error)
{
	const char *doubt = transfer->call->body ? "It may still carry out the request: look at "
						   "`syncronctl history --actions` first. "
						 : "";
	long cause = 0;

	if (is_url(socket))
		return url_fail(socket, code, doubt, error);
	curl_easy_getinfo(transfer->curl, CURLINFO_OS_ERRNO, &cause);
	if (code == CURLE_COULDNT_CONNECT)
		return fail_to_connect(socket, (int)cause, error);
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return fail_with(error, ERROR_NO_DAEMON,
				 "the daemon on %s did not answer within %s\n"
				 "%sIf it hangs, `systemctl restart syncrond` loses no sync.",
				 socket, duration_text(transfer->timeout).s, doubt);
	return fail_with(error, ERROR_NO_DAEMON,
			 "the daemon on %s closed the connection\n"
			 "%s`journalctl -u syncrond` says why.",
			 socket, doubt);
}

static bool fail_as_told(const DaemonTransfer *transfer, const char *socket, GError **error)
{
	g_autoptr(json_t) reply = json_loads(transfer->reply->str, 0, NULL);
	const char *message = json_get_text(reply, "message");
	const int code =
		text_index(json_get_text(reply, "error"), error_words, G_N_ELEMENTS(error_words));
	const long status = status_of(transfer->curl);

	/* That is a proxy's answer while the daemon is away. */
	if (!message && status >= STATUS_BAD_GATEWAY && status <= STATUS_GATEWAY_TIMEOUT)
		return fail_in_transit(transfer, CURLE_OK, socket, error);
	if (!message)
		return fail(error, "%s answered with HTTP status %ld", socket, status);
	if (status == STATUS_UNAUTHORIZED)
		return fail(error, "%s needs a right token in SYNCRON_TOKEN", socket);
	return fail_with(error, code < 0 ? ERROR_FAILED : code, "%s", message);
}

static bool exchange(const Invocation *invocation, const DaemonCall *call, GString *reply,
		     GError **error)
{
	const char *socket = socket_path(invocation, error);

	if (!socket)
		return false;

	/* A handle of its own: on a reused connection, libcurl could send a POST twice. */
	g_autoptr(CURL) curl = curl_easy_init();

	if (!(is_url(socket) ? url_prepare : socket_prepare)(curl, socket, call->path, error))
		return false;

	const Millis usual = call->body ? CHANGE_TIMEOUT : READ_TIMEOUT;
	const Millis timeout = call->timeout ? call->timeout : usual;
	DaemonTransfer transfer = { call, curl, reply, timeout, clock_now().tick + timeout, error };
	const CURLcode code = transfer_perform(&transfer);

	if (code == CURLE_WRITE_ERROR)
		return false;
	if (code == CURLE_OK && status_of(curl) / 100 != 2)
		return fail_as_told(&transfer, socket, error);
	/* A stream has no proper end. */
	return (code == CURLE_OK && !call->on_line) ||
	       fail_in_transit(&transfer, code, socket, error);
}

json_t *call_daemon(const Invocation *invocation, const DaemonCall *call, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	json_error_t fault;

	if (!exchange(invocation, call, text, error))
		return NULL;

	json_t *reply = json_loadb(text->str, text->len, JSON_ALLOW_NUL, &fault);

	if (!reply)
		fail(error, "the daemon's reply is not JSON: %s", fault.text);
	return reply;
}

/* A long poll that runs out is no sign of absence, so the daemon's pulse is taken as well. */
static bool daemon_answers(const Invocation *invocation)
{
	g_autoptr(json_t) health = call_daemon(invocation, &(DaemonCall){ "/v1/health" }, NULL);

	return health != NULL;
}

json_t *call_patiently(const Invocation *invocation, const DaemonCall *call, GError **error)
{
	Tick give_up = TIME_NEVER;

	for (;;) {
		g_autoptr(GError) failure = NULL;
		json_t *reply = call_daemon(invocation, call, &failure);

		if (reply)
			return reply;
		if (failure->code == ERROR_BUSY) {
			g_usleep(G_TIME_SPAN_SECOND);
		} else if (failure->code == ERROR_NO_DAEMON && daemon_answers(invocation)) {
			give_up = TIME_NEVER;
		} else if (failure->code != ERROR_NO_DAEMON || clock_now().tick >= give_up) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		} else if (give_up == TIME_NEVER) {
			print_note("The daemon is away; waiting up to %s for it to come back.",
				   duration_text(LONGEST_ABSENCE).s);
			give_up = clock_now().tick + LONGEST_ABSENCE;
		}
		g_usleep(RECONNECT_DELAY * G_TIME_SPAN_MILLISECOND);
	}
}

void reply_print(const Invocation *invocation, const json_t *reply, Render render)
{
	(invocation->json ? print_json : render)(reply);
}

bool call_and_print(const Invocation *invocation, const DaemonCall *call, Render render,
		    GError **error)
{
	/* For a script, parsing megabytes only to print them again would take most of the time. */
	if (invocation->json && !isatty(STDOUT_FILENO)) {
		g_autoptr(GString) text = g_string_new(NULL);

		if (!exchange(invocation, call, text, error))
			return false;
		print_json_text(g_strchomp(text->str));
		return true;
	}

	g_autoptr(json_t) reply = call_daemon(invocation, call, error);

	if (reply)
		reply_print(invocation, reply, render);
	return reply != NULL;
}

void query_add(GString *path, const char *name, const char *value)
{
	if (!value)
		return;
	g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
	g_string_append_uri_escaped(path, value, NULL, false);
}

char *job_path(const char *job, const char *leaf)
{
	g_autofree char *escaped = g_uri_escape_string(job, NULL, false);

	return g_strdup_printf("/v1/jobs/%s/%s", escaped, leaf);
}

GString *query_of_jobs(const Invocation *invocation, const char *path)
{
	GString *query = g_string_new(path);

	for (char **job = invocation->operands; *job; job++)
		query_add(query, "job", *job);
	return query;
}

json_t *body_of_jobs(const Invocation *invocation, GError **error)
{
	if (!invocation_check_choice(invocation, error))
		return NULL;

	json_t *body = json_object();

	if (invocation->operand_count)
		json_object_set_new(body, "jobs",
				    json_texts(invocation->operands, invocation->operand_count));
	invocation_set_fields(invocation, body);
	return body;
}

bool query_add_time(GString *path, const Invocation *invocation, const char *name, GError **error)
{
	WallTime time = TIME_NEVER;

	if (!invocation_time(invocation, name, NULL, -1, &time, error))
		return false;
	if (time != TIME_NEVER)
		query_add(path, name, time_text(MAX(time, 0)).s);
	return true;
}
