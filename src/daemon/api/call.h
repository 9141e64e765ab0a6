/* One request on its way through a handler. */
#pragma once

#include "base/error.h"
#include "daemon/api/api.h"
#include "daemon/api/objects.h"

/* Who may use an endpoint, beside the socket. */
typedef enum {
	ACCESS_LOCAL,   /* nobody, so a new endpoint is closed until it says otherwise */
	ACCESS_READ,    /* whoever [http] admits */
	ACCESS_LOGS,    /* a user who may see logs; the handler must call guard_jobs() */
	ACCESS_OPERATE, /* a user who may operate; likewise */
	ACCESS_REMOTE,  /* the same, and the [http] token for a `remote` job */
	ACCESS_WEBHOOK, /* [webhook], which serves nothing else */
} RouteAccess;

typedef struct {
	Service *service;
	ListenerKind via;
	Client *client;               /* NULL once it has been answered, or has left */
	const ClientRequest *request; /* NULL once the handler has returned */
	RouteAccess access;
	char *token;        /* or the key of a session; NULL if it came with neither */
	char *asker;        /* NULL until it is needed */
	bool owns_output;   /* it is about one log, which the caller may see */
	char *subject;      /* the NAME or ID in its path */
	json_t *parameters; /* checked against the route's; times are numbers */

	GString *body;     /* of the reply */
	const char *type;  /* of the reply; JSON unless set */
	HttpStatus status; /* 0 to derive it from the outcome */

	bool kept;
	GQueue *queue; /* that holds it while its client is kept; may be NULL */
	GList link;
	struct event *keep_alive; /* of a stream; may be NULL */
	GHashTable *jobs;         /* the names that a stream keeps to; NULL for all */
} ApiCall;

/* Unless it keeps the call, what it wrote is then sent, or else its error. */
typedef bool Handler(ApiCall *call, GError **error);

ApiCall *call_new(Service *service, const ClientRequest *request, Client *client);
ApiCall *call_ref(ApiCall *call);
void call_unref(void *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ApiCall, call_unref)

/* Writes the reply, which it takes. Always true. */
bool call_write(ApiCall *call, json_t *reply);

/*
 * A long list is kept as text, a tenth of the size of its tree. Add each element, and then write
 * the other members of the reply, if any, with the list's key. Both take their JSON.
 */
void call_add(ApiCall *call, json_t *element);
bool call_write_list(ApiCall *call, json_t *others, const char *key);

/* A RunVisitor for call_add(). */
void call_add_run(const RunRecord *run, void *call);

/* For a later reply, or a stream. */
bool call_keep(ApiCall *call, GQueue *queue, GError **error);

/* Sends what was written, or the error if there is one, unless the client has left. */
void call_answer(ApiCall *call, const GError *error);

/* Takes the quotes of what commands printed out of JSON, unless this caller may see their logs. */
void call_withhold_output(const ApiCall *call, GString *json);

/* Labels a reply that is streamed. */
void call_add_headers(ApiCall *call);

/* Fails with a status that no ErrorCode stands for. */
#define call_refuse(call, code, error, ...) ((call)->status = (code), fail(error, __VA_ARGS__))

/* Who is asking, for the record. */
const char *call_asker(ApiCall *call);

bool call_subject_id(const ApiCall *call, int64_t *id, GError **error);

/* Parameters */

typedef enum {
	PARAMETER_FLAG,
	PARAMETER_NUMBER, /* not negative */
	PARAMETER_TIME,
	PARAMETER_TEXT,
	PARAMETER_LIST, /* of texts */
	PARAMETER_JOBS, /* a list in which each pattern is replaced by the names that it matches */
} ParameterType;

typedef struct {
	const char *name;
	ParameterType type;
} Parameter;

/* Reads the query, which may be NULL, and the body. `known` is ended by an empty one. */
bool call_read_parameters(ApiCall *call, const Parameter *known, const char *query, GError **error);

/* A new array with each name once, and in place of each pattern the jobs that it matches. */
json_t *call_match_jobs(const ApiCall *call, const json_t *names, GError **error);

int64_t call_number(const ApiCall *call, const char *name, int64_t fallback);

/* The parameter `limit`, left as it is when absent. */
bool call_limit(const ApiCall *call, int64_t most, int64_t *limit, GError **error);
