#include "provider/rest.h"

#include "base/log.h"
#include "base/text.h"

enum {
	DETAIL_CHARACTERS = 600,
};

/* Counted, so that a reply is redacted with the secret that its request carried. */
struct RestAccount {
	const RestDialect *dialect;
	void *access;
};

typedef struct {
	Provider *provider;
	RestAccount *account;
	char *target;
	RunId run;
	ReadId read;
} Request;

void rest_finding_clear(RestFinding *finding)
{
	g_free(finding->detail);
	g_free(finding->handle);
}

Reason rest_refusal(int status)
{
	if (status == 404)
		return REASON_NOT_FOUND;
	return status == 403 ? REASON_FORBIDDEN : REASON_REJECTED;
}

static void account_clear(void *data)
{
	const RestAccount *account = data;

	account->dialect->access_free(account->access);
}

void rest_finalize(Provider *provider)
{
	RestProvider *rest = (RestProvider *)provider;

	if (rest->account)
		g_rc_box_release_full(g_steal_pointer(&rest->account), account_clear);
}

void rest_configure(Provider *provider, const RestDialect *dialect, const AccountConfig *account)
{
	RestAccount fresh = { dialect, dialect->access_new(account) };

	rest_finalize(provider);
	((RestProvider *)provider)->account = g_rc_box_dup(sizeof fresh, &fresh);
}

static void request_free(void *data)
{
	Request *request = data;

	g_rc_box_release_full(request->account, account_clear);
	g_free(request->target);
	g_free(request);
}

static void send_call(Provider *provider, const RestCall *call, ReadId read, HttpDone done)
{
	RestAccount *account = g_rc_box_acquire(((RestProvider *)provider)->account);
	Request *request = g_new(Request, 1);

	*request = (Request){ provider, account, g_strdup(call->target), call->run, read };
	account->dialect->send(account->access, provider->host->transport, call, done, request,
			       request_free);
}

static char *describe_problem(const Request *request, const HttpReply *reply)
{
	return request->account->dialect->problem(request->account->access, reply);
}

static void report_exchange(const Request *request, const HttpReply *reply, bool understood)
{
	const RestDialect *dialect = request->account->dialect;
	Exchange exchange = exchange_from_reply(reply);
	g_autofree char *problem = NULL;

	if (exchange.result == EXCHANGE_OK && !understood)
		exchange.result = EXCHANGE_UNAVAILABLE;
	if (exchange.result != EXCHANGE_OK)
		exchange.problem = problem = describe_problem(request, reply);
	if (dialect->quota_header) {
		exchange.quota = http_reply_number(reply, dialect->quota_header);
		exchange.remaining = http_reply_number(reply, dialect->remaining_header);
	}
	provider_exchanged(request->provider, &exchange);
}

static char *describe_obstacle(const Request *request, const HttpReply *reply, Reason obstacle)
{
	g_autofree char *remedy = request->account->dialect->remedy(obstacle, request->target);

	if (http_reply_ok(reply))
		return g_steal_pointer(&remedy);

	g_autofree char *problem = describe_problem(request, reply);

	return g_strdup_printf("%s (%s)", remedy, problem);
}

/* Redacts before it shortens, or half a secret could remain. */
static char *safe_detail(const RestAccount *account, const char *detail)
{
	g_autofree char *redacted = account->dialect->redact(account->access, detail);

	return text_printable(redacted, DETAIL_CHARACTERS);
}

static void on_read_reply(const HttpReply *reply, void *data)
{
	const Request *request = data;
	g_auto(RestFinding) found = { 0 };
	const bool understood = exchange_from_reply(reply).result == EXCHANGE_OK &&
				request->account->dialect->parse_read(reply, &found);

	report_exchange(request, reply, understood);
	if (!understood) {
		provider_read_ended(request->provider, request->read, false);
		return;
	}

	g_autofree char *detail = found.detail ? safe_detail(request->account, found.detail) : NULL;
	g_autofree char *remedy =
		found.obstacle ? describe_obstacle(request, reply, found.obstacle) : NULL;
	const Observation observation = {
		.id = request->target,
		.activity = found.activity,
		.marks = found.marks,
		.outcome = found.outcome,
		.obstacle = found.obstacle,
		.remedy = remedy,
		.detail = detail,
		.external_id = found.handle,
	};

	provider_answer(request->provider, request->read, &observation);
}

void rest_read(Provider *provider, const Read *read)
{
	const RestCall call = { REST_READ, read->subject, read->handle };

	send_call(provider, &call, read->id, on_read_reply);
}

static void on_start_reply(const HttpReply *reply, void *data)
{
	const Request *request = data;
	StartResult result = { start_verdict_from_reply(reply) };
	g_auto(RestFinding) found = { 0 };
	g_autofree char *message = NULL;

	if (result.verdict == START_ACCEPTED &&
	    !request->account->dialect->parse_start(reply, &found))
		result.verdict = START_DOUBTFUL;
	/* Without a look at the target, there is no telling when the conflict is over. */
	if (result.verdict == START_BUSY && request->provider->class->traits.by_handle)
		result.verdict = START_REFUSED;
	if (result.verdict == START_REFUSED) {
		result.reason = rest_refusal(reply->status);
		result.message = message = describe_obstacle(request, reply, result.reason);
	}
	result.handle = found.handle;
	report_exchange(request, reply, result.verdict != START_DOUBTFUL);
	provider_start_ended(request->provider, request->run, &result);
}

void rest_start(Provider *provider, const Start *start)
{
	const RestCall call = { REST_START, start->target, .job = start->job->name,
				.run = start->run };

	send_call(provider, &call, 0, on_start_reply);
}

/* Only the engine repeats a cancellation, since a late one might hit the next execution. */
static void warn_not_stopped(const Provider *provider, const char *target, const char *problem)
{
	const Traits *traits = &provider->class->traits;

	log_line(LOG_WARNING, "cannot cancel the %s of %s %s: %s; cancel it in %s",
		 traits->execution, traits->target, target, problem, traits->vendor);
}

static void on_stop_reply(const HttpReply *reply, void *data)
{
	const Request *request = data;

	report_exchange(request, reply, true);
	if (http_reply_ok(reply))
		return;

	g_autofree char *problem = describe_problem(request, reply);

	warn_not_stopped(request->provider, request->target, problem);
}

void rest_stop(Provider *provider, const Stop *stop)
{
	const RestCall call = { REST_STOP, stop->target, stop->handle, .run = stop->run };

	if (provider->class->traits.by_handle && !stop->handle)
		warn_not_stopped(provider, stop->target, "its start has not been answered");
	else if (!provider_grant_request(provider))
		warn_not_stopped(provider, stop->target, "the API has asked for silence");
	else
		send_call(provider, &call, 0, on_stop_reply);
}
