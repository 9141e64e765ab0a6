#include "notify/sender.h"

#include "base/mask.h"
#include "base/text.h"
#include "notify/format.h"
#include "notify/smtp.h"
#include "process/environment.h"
#include "process/process.h"

#include <event2/event.h>
#include <string.h>

#define REQUEST_TIMEOUT (15 * SECOND)
#define COMMAND_TIMEOUT (30 * SECOND)

enum {
	LONGEST_QUOTE = 200,
	LONGEST_BODY_QUOTED = 4096,
};

struct Sender {
	struct event_base *events;
	Transport *transport;
	GHashTable *own; /* the Sendings that the transport does not own */
	const Engine *engine;
};

typedef struct {
	Sender *sender;
	SendDone done;
	void *data;
	GDestroyNotify release;
	char *secrets; /* the URL, and any key */
	SmtpDelivery *mail;
	Process *process;
	GError *start_error;
	struct event *start_failed;
} Sending;

static void sending_free(void *data)
{
	Sending *sending = data;

	if (sending->release)
		sending->release(sending->data);
	g_clear_pointer(&sending->process, process_free);
	g_clear_pointer(&sending->start_failed, event_free);
	g_clear_error(&sending->start_error);
	g_clear_pointer(&sending->mail, smtp_free);
	g_free(sending->secrets);
	g_free(sending);
}

Sender *sender_new(struct event_base *events, Transport *transport, const Engine *engine)
{
	Sender *sender = g_new(Sender, 1);

	*sender = (Sender){
		.events = events,
		.transport = transport,
		.engine = engine,
		.own = g_hash_table_new_full(NULL, NULL, sending_free, NULL),
	};
	return sender;
}

void sender_free(Sender *sender)
{
	g_hash_table_unref(sender->own);
	g_free(sender);
}

/* A body may echo the URL, which is a password, in any part and with any escapes between them. */
static char *quote_body(const GString *body, const char *secrets)
{
	g_autoptr(Mask) mask = mask_new();
	g_autofree char *spaced =
		g_strcanon(g_strdup(secrets), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, ' ');
	g_auto(GStrv) words = g_strsplit(spaced, " ", 0);

	for (char **word = words; *word; word++)
		if (strlen(*word) >= SHORTEST_SECRET)
			mask_add(mask, *word);

	g_autofree char *masked = mask_text(mask, body->str);

	return text_printable(g_strstrip(masked), LONGEST_QUOTE);
}

static char *describe_reply(const HttpReply *reply, const char *secrets)
{
	if (reply->delivery != HTTP_ANSWERED)
		return g_strdup(reply->error);

	g_autofree char *quote =
		reply->body->len <= LONGEST_BODY_QUOTED ? quote_body(reply->body, secrets) : NULL;

	/* A page of HTML says no more than its status. */
	if (quote && *quote && *quote != '<')
		return g_strdup_printf("HTTP %d (%s)", reply->status, quote);
	return g_strdup_printf("HTTP %d", reply->status);
}

static void on_reply(const HttpReply *reply, void *data)
{
	const Sending *sending = data;
	g_autofree char *failure =
		http_reply_ok(reply) ? NULL : describe_reply(reply, sending->secrets);
	const SendResult result = {
		.failure = failure,
		.refused = reply->status == 400 || reply->status == 413 || reply->status == 422,
		.lasting = reply->status >= 300 && reply->status < 500 && reply->status != 408 &&
			   reply->status != 429,
		.retry_after = http_reply_retry_after(reply),
	};

	sending->done(&result, sending->data);
}

static void send_request(Sending *sending, const NotifyConfig *to, const char *payload)
{
	static const char *const headers[] = { "Content-Type: application/json", NULL };
	Transport *transport = sending->sender->transport;
	g_autofree char *url = payload ? format_url(to) : g_strdup(to->url.value);
	const HttpRequest request = {
		.method = payload ? "POST" : "GET",
		.url = url,
		.headers = payload ? headers : headers + 1,
		.body = payload,
		.ca_file = to->ca_file,
		.timeout = REQUEST_TIMEOUT,
		.expect = REPLY_STATUS,
	};

	sending->secrets = g_strjoin(" ", to->url.value, to->key.value, NULL);
	transport->send(transport, &request, on_reply, sending, sending_free);
}

/* Of one that the transport does not own. */
static void finish(const SendResult *result, void *data)
{
	Sending *sending = data;

	sending->done(result, sending->data);
	g_hash_table_remove(sending->sender->own, sending);
}

static void on_command_ended(void *data)
{
	Sending *sending = data;
	g_autofree char *cause = sending->process ? process_failure(sending->process)
						  : g_strdup(sending->start_error->message);
	g_autofree char *failure = cause ? g_strconcat("the command failed: ", cause, NULL) : NULL;
	const bool lasting =
		!sending->process || process_state(sending->process) == PROCESS_REFUSED;

	finish(&(SendResult){ .failure = failure, .lasting = lasting, .retry_after = -1 }, sending);
}

static void on_start_failed(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED,
			    void *sending)
{
	on_command_ended(sending);
}

static void run_command(Sending *sending, const NotifyConfig *to, const char *payload)
{
	Sender *sender = sending->sender;
	g_autoptr(GHashTable) environment = environment_new();
	g_autofree char *line = g_strconcat(payload, "\n", NULL);
	const ProcessSpec spec = {
		.argv = to->argv,
		.environment = environment,
		.config = engine_config(sender->engine),
		.input = line,
		.timeout = COMMAND_TIMEOUT,
	};

	sending->process = process_start(sender->events, &spec, on_command_ended, sending,
					 &sending->start_error);
	if (!sending->process) {
		sending->start_failed = evtimer_new(sender->events, on_start_failed, sending);
		event_active(sending->start_failed, EV_TIMEOUT, 0);
	}
}

void sender_send(Sender *sender, const NotifyConfig *to, const char *payload, SendDone done,
		 void *data, GDestroyNotify release)
{
	Sending *sending = g_new(Sending, 1);
	g_autofree char *body = payload ? format_alert(to, payload) : NULL;

	*sending = (Sending){ .sender = sender, .done = done, .data = data, .release = release };
	if (to->argv || to->emails)
		g_hash_table_add(sender->own, sending);
	if (to->argv)
		run_command(sending, to, body);
	else if (to->emails)
		sending->mail = smtp_send(sender->events, to, body, finish, sending);
	else
		send_request(sending, to, body);
}
