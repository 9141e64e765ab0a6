#include "scheduler/provider.h"

Now provider_now(const Provider *provider)
{
	return provider->host->now(provider->host->data);
}

/* Every report is followed by a step. */
static Now report(Provider *provider)
{
	provider->host->wake(provider->host->data);
	return provider_now(provider);
}

bool provider_grant_request(Provider *provider)
{
	return engine_grant_request(provider->host->engine, provider->account, report(provider));
}

bool provider_grant_start(Provider *provider, RunId run)
{
	return engine_grant_start(provider->host->engine, run, report(provider));
}

void provider_exchanged(Provider *provider, const Exchange *exchange)
{
	engine_exchanged(provider->host->engine, provider->account, exchange, report(provider));
	provider->host->exchanged(provider->host, provider->account, exchange);
}

void provider_observed(Provider *provider, ReadId read, const Page *page)
{
	engine_observed(provider->host->engine, read, page, report(provider));
}

void provider_history_read(Provider *provider, ReadId read, const Execution *executions,
			   size_t count)
{
	engine_history_read(provider->host->engine, read, executions, count, report(provider));
}

void provider_read_ended(Provider *provider, ReadId read, bool complete)
{
	engine_read_ended(provider->host->engine, read, complete, report(provider));
}

void provider_start_ended(Provider *provider, RunId run, const StartResult *result)
{
	engine_start_ended(provider->host->engine, run, result, report(provider));
}

void provider_hint_end(Provider *provider, const JobKind *kind, const char *target)
{
	engine_hint_end(provider->host->engine, provider->account, kind, target, report(provider));
}

void provider_answer(Provider *provider, ReadId read, const Observation *observation)
{
	provider_observed(provider, read, &(Page){ .items = observation, .count = 1, .listed = 1 });
	provider_read_ended(provider, read, true);
}

static ExchangeResult result_from_reply(const HttpReply *reply)
{
	if (reply->delivery != HTTP_ANSWERED)
		return EXCHANGE_UNAVAILABLE;
	if (reply->status == 401)
		return EXCHANGE_UNAUTHORIZED;
	if (reply->status == 429)
		return EXCHANGE_THROTTLED;
	if (http_reply_ok(reply) || (reply->status / 100 == 4 && reply->status != 408))
		return EXCHANGE_OK;
	return EXCHANGE_UNAVAILABLE;
}

Exchange exchange_from_reply(const HttpReply *reply)
{
	return (Exchange){
		.result = result_from_reply(reply),
		.problem = reply->error,
		.status = reply->status,
		.bytes = reply->body->len,
		.date = http_reply_date(reply),
		.quota = -1,
		.remaining = -1,
		.retry_after = http_reply_retry_after(reply),
	};
}

StartVerdict start_verdict_from_reply(const HttpReply *reply)
{
	switch (result_from_reply(reply)) {
	case EXCHANGE_UNAVAILABLE:
		return reply->delivery == HTTP_NOT_SENT ? START_NOT_SENT : START_DOUBTFUL;
	case EXCHANGE_UNAUTHORIZED:
	case EXCHANGE_THROTTLED:
		return START_NOT_SENT;
	case EXCHANGE_OK:
		break;
	}
	if (http_reply_ok(reply))
		return START_ACCEPTED;
	return reply->status == 409 ? START_BUSY : START_REFUSED;
}
