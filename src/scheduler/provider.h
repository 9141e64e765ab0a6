/* One kind of job on one account: turns effects into calls, and replies into events. */
#pragma once

#include "base/text.h"
#include "http/transport.h"
#include "vendor/vendor.h"

struct event_base;

/* What a provider may use. The engine advances by itself after each report. */
typedef struct ProviderHost ProviderHost;
struct ProviderHost {
	Engine *engine;
	Transport *transport;
	struct event_base *events; /* for child processes */
	const char *state_dir;     /* for files of its own; NULL where nothing is kept */
	void *data;                /* for these two, which are as in SchedulerHost */
	Now (*now)(void *data);
	void (*wake)(void *data);
	/* Counts an exchange for the metrics. */
	void (*exchanged)(ProviderHost *host, const char *account, const Exchange *exchange);
	/* Keeps what a run printed, for `logs`. */
	void (*keep_output)(ProviderHost *host, RunId run, GBytes *output);
};

/* A search for the jobs in one of a vendor's groups, to which each account adds. */
typedef struct GroupSearch GroupSearch;
struct GroupSearch {
	Nearest nearest; /* to the group as it was asked for */
	bool found;
	GPtrArray *jobs; /* their names */
	GStringChunk *strings;
	/* Called once by each account that is asked. `problem` is NULL if it could tell. */
	void (*done)(GroupSearch *search, const char *problem);
};

/* The first member of each provider's own struct, which the scheduler allocates zeroed. */
typedef struct {
	const ProviderClass *class;
	ProviderHost *host;
	char *account;
} Provider;

/*
 * Each read ends in provider_read_ended() and each start in provider_start_ended(), whether during
 * the call or later. The arguments do not outlive the call.
 */
struct ProviderClass {
	Traits traits;
	size_t size;
	/* At first and on each reload. Copy what is needed: the account does not outlive it. */
	void (*configure)(Provider *provider, const AccountConfig *account);
	void (*read)(Provider *provider, const Read *read);
	void (*start)(Provider *provider, const Start *start);
	void (*stop)(Provider *provider, const Stop *stop);          /* where traits.stoppable */
	GBytes *(*output)(Provider *provider, RunId run);            /* so far; optional */
	void (*find_group)(Provider *provider, GroupSearch *search); /* optional */
	void (*finalize)(Provider *provider);
};

Now provider_now(const Provider *provider);

/* These pass on to the engine_*() function of the same name, with the time. */
bool provider_grant_request(Provider *provider);
bool provider_grant_start(Provider *provider, RunId run);
void provider_exchanged(Provider *provider, const Exchange *exchange);
void provider_observed(Provider *provider, ReadId read, const Page *page);
void provider_history_read(Provider *provider, ReadId read, const Execution *executions,
			   size_t count);
void provider_read_ended(Provider *provider, ReadId read, bool complete);
void provider_start_ended(Provider *provider, RunId run, const StartResult *result);
void provider_hint_end(Provider *provider, const JobKind *kind, const char *target);

/* Ends a read of one target with what it found. */
void provider_answer(Provider *provider, ReadId read, const Observation *observation);

/*
 * What HTTP alone says of an exchange: no answer, 3xx and 5xx, 401, 429 with its Retry-After.
 * The caller adds the problem in words and the quota, and marks a 2xx that made no sense.
 */
Exchange exchange_from_reply(const HttpReply *reply);

/* What HTTP alone says of a start. The caller adds the reason and message of a refusal. */
StartVerdict start_verdict_from_reply(const HttpReply *reply);
