/*
 * Each delivery has a thread. Even libcurl's multi interface blocks from a message's last byte to
 * the server's verdict, which may take seconds, and that would hold up the scheduler.
 */
#include "notify/smtp.h"

#include "base/mask.h"
#include "base/text.h"
#include "http/authorities.h"

#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define SMTP_TIMEOUT MINUTE

enum {
	LONGEST_QUOTE = 200,
	SMTP_TOO_LARGE = 552,
	SMTP_CONTENT_REFUSED = 554,
};

typedef enum {
	STEP_CONNECTION,
	STEP_LOGIN,
	STEP_SENDER,
	STEP_RECIPIENT,
	STEP_MESSAGE,
	STEP_COUNT,
} SmtpStep;

static const struct {
	const char *command; /* that begins it */
	const char *subject;
} steps[STEP_COUNT] = {
	[STEP_CONNECTION] = { "EHLO ", "the connection" },
	[STEP_LOGIN] = { "AUTH ", "the login" },
	[STEP_SENDER] = { "MAIL ", "the sender" },
	[STEP_RECIPIENT] = { "RCPT ", "one of the addresses" },
	[STEP_MESSAGE] = { "DATA\r", "the message" },
};

struct SmtpDelivery {
	GThread *thread;
	int abandoned;        /* atomic */
	int ended;            /* an eventfd, or -1 */
	GAsyncQueue *sockets; /* copies of libcurl's */
	struct event *event;
	Mask *mask;
	SendDone done;
	void *data;

	/* The thread's, until it is joined. */
	CURL *easy;
	struct curl_slist *recipients;
	GString *unsent;
	SmtpStep step, refused_step;
	bool quitting;
	char *refusal; /* the server's last line of 4xx or 5xx */
	CURLcode result;
	char detail[CURL_ERROR_SIZE];
};

static size_t on_read(char *buffer, G_GNUC_UNUSED size_t one, size_t room, void *data)
{
	GString *unsent = data;
	const size_t size = MIN(room, unsent->len);

	memcpy(buffer, unsent->str, size);
	g_string_erase(unsent, 0, (gssize)size);
	return size;
}

/* Only libcurl's trace shows which command a reply answers. */
static int on_trace(G_GNUC_UNUSED CURL *easy, curl_infotype type, char *text, size_t size,
		    void *data)
{
	SmtpDelivery *delivery = data;
	g_autofree char *line = g_strndup(text, size);

	if (type == CURLINFO_HEADER_OUT) {
		delivery->quitting = g_str_has_prefix(line, "QUIT\r");
		for (SmtpStep step = 0; step < STEP_COUNT; step++)
			if (g_str_has_prefix(line, steps[step].command))
				delivery->step = step;
	} else if (type == CURLINFO_HEADER_IN && !delivery->quitting &&
		   (*line == '4' || *line == '5')) {
		text_set(&delivery->refusal, g_strchomp(line));
		delivery->refused_step = delivery->step;
	}
	return 0;
}

static int on_progress(void *data, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
		       G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
	return g_atomic_int_get(&((SmtpDelivery *)data)->abandoned);
}

static int on_socket(void *data, curl_socket_t socket, G_GNUC_UNUSED curlsocktype purpose)
{
	SmtpDelivery *delivery = data;
	const int copy = fcntl(socket, F_DUPFD_CLOEXEC, 1);

	if (copy < 0)
		return CURL_SOCKOPT_ERROR;
	g_async_queue_push(delivery->sockets, GINT_TO_POINTER(copy));
	return g_atomic_int_get(&delivery->abandoned) ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

/* Nothing else ends libcurl's wait for the answer to QUIT. */
static void stop_listening(SmtpDelivery *delivery)
{
	for (void *socket; (socket = g_async_queue_try_pop(delivery->sockets));) {
		shutdown(GPOINTER_TO_INT(socket), SHUT_RD);
		close(GPOINTER_TO_INT(socket));
	}
}

static void *deliver(void *data)
{
	SmtpDelivery *delivery = data;

	delivery->result = curl_easy_perform(delivery->easy);
	stop_listening(delivery);
	g_clear_pointer(&delivery->easy, curl_easy_cleanup);
	eventfd_write(delivery->ended, 1);
	return NULL;
}

static char *describe_failure(const SmtpDelivery *delivery)
{
	if (delivery->result == CURLE_USE_SSL_FAILED)
		return g_strdup("the mail server does not offer STARTTLS");
	if (!delivery->refusal && delivery->result == CURLE_OK)
		return NULL;
	if (!delivery->refusal)
		return g_strdup(*delivery->detail ? delivery->detail
						  : curl_easy_strerror(delivery->result));

	g_autofree char *quote = mask_quote(delivery->mask, delivery->refusal, LONGEST_QUOTE);

	return g_strdup_printf("the mail server %s %s (%s)",
			       *delivery->refusal == '4' ? "put off" : "refused",
			       steps[delivery->refused_step].subject, quote);
}

static void on_ended(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
	SmtpDelivery *delivery = data;

	g_clear_pointer(&delivery->thread, g_thread_join);
	/* A refusal that the session got past is no cause, unless it left a recipient out. */
	if (delivery->refused_step !=
	    (delivery->result == CURLE_OK ? STEP_RECIPIENT : delivery->step))
		g_clear_pointer(&delivery->refusal, g_free);

	g_autofree char *failure = describe_failure(delivery);
	const int64_t code = delivery->refusal ? g_ascii_strtoll(delivery->refusal, NULL, 10) : 0;
	const SendResult result = {
		.failure = failure,
		.partly = failure && delivery->result == CURLE_OK,
		/* Before the message is read, these codes are about the sender or an address. */
		.refused = delivery->unsent->len == 0 &&
			   (code == SMTP_TOO_LARGE || code == SMTP_CONTENT_REFUSED),
		.lasting = code >= 500 || delivery->result == CURLE_USE_SSL_FAILED,
		.retry_after = -1,
	};

	delivery->done(&result, delivery->data);
}

static void set_options(SmtpDelivery *delivery, const SmtpConfig *smtp)
{
	CURL *easy = delivery->easy;

	curl_easy_setopt(easy, CURLOPT_URL, smtp->url);
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "smtp,smtps");
	curl_easy_setopt(easy, CURLOPT_PROXY, "");
	curl_easy_setopt(easy, CURLOPT_USE_SSL,
			 (long)(smtp_needs_tls(smtp) ? CURLUSESSL_ALL : CURLUSESSL_NONE));
	curl_easy_setopt(easy, CURLOPT_USERNAME, smtp->username);
	curl_easy_setopt(easy, CURLOPT_PASSWORD, smtp->password.value);
	curl_easy_setopt(easy, CURLOPT_MAIL_FROM, smtp->from);
	curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, delivery->recipients);
	/* One closed mailbox must not silence the rest. Spelt so in libcurl before 8.2. */
	curl_easy_setopt(easy, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
	curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
	curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
	curl_easy_setopt(easy, CURLOPT_READDATA, delivery->unsent);
	curl_easy_setopt(easy, CURLOPT_VERBOSE, 1L);
	curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, on_trace);
	curl_easy_setopt(easy, CURLOPT_DEBUGDATA, delivery);
	curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(easy, CURLOPT_XFERINFODATA, delivery);
	curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
	curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, delivery);
	curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, delivery->detail);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)SMTP_TIMEOUT);
}

static const char *start(SmtpDelivery *delivery, const SmtpConfig *smtp)
{
	set_options(delivery, smtp);
	if (!authorities_set(delivery->easy, smtp->ca_file))
		return "the ca_file of [smtp] is not a regular file";
	if (delivery->ended >= 0)
		delivery->thread = g_thread_try_new("smtp", deliver, delivery, NULL);
	return delivery->thread ? NULL : "out of descriptors or threads";
}

SmtpDelivery *smtp_send(struct event_base *events, const NotifyConfig *to, const char *message,
			SendDone done, void *data)
{
	SmtpDelivery *delivery = g_new(SmtpDelivery, 1);

	/* Counted, so that libcurl outlasts the thread. */
	curl_global_init(CURL_GLOBAL_DEFAULT);
	*delivery = (SmtpDelivery){ .ended = eventfd(0, EFD_CLOEXEC),
				    .sockets = g_async_queue_new(),
				    .mask = mask_new(),
				    .done = done,
				    .data = data,
				    .easy = curl_easy_init(),
				    .unsent = g_string_new(message),
				    .result = CURLE_FAILED_INIT };
	delivery->event = event_new(events, delivery->ended, EV_READ, on_ended, delivery);
	mask_add(delivery->mask, to->smtp->password.value);
	for (char **address = (char **)to->emails->data; *address; address++)
		delivery->recipients = curl_slist_append(delivery->recipients, *address);

	const char *failure = start(delivery, to->smtp);

	if (failure) {
		g_strlcpy(delivery->detail, failure, sizeof delivery->detail);
		event_active(delivery->event, EV_READ, 0);
	} else {
		event_add(delivery->event, NULL);
	}
	return delivery;
}

void smtp_free(SmtpDelivery *delivery)
{
	g_atomic_int_set(&delivery->abandoned, true);
	stop_listening(delivery);
	g_clear_pointer(&delivery->thread, g_thread_join);
	curl_easy_cleanup(delivery->easy);
	event_free(delivery->event);
	if (delivery->ended >= 0)
		close(delivery->ended);
	curl_slist_free_all(delivery->recipients);
	g_string_free(delivery->unsent, true);
	g_free(delivery->refusal);
	g_async_queue_unref(delivery->sockets);
	mask_free(delivery->mask);
	g_free(delivery);
	curl_global_cleanup();
}
