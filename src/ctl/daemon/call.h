/* Requests to the daemon, on its socket or at a URL, as docs/api.md describes them. */
#pragma once

#include "ctl/verb.h"

/* For what the daemon answers only after asking someone else. */
#define SLOW_CALL_TIMEOUT (3 * MINUTE)

typedef struct {
	const char *path;   /* with its query */
	const json_t *body; /* makes it a POST */
	Millis timeout;     /* 0 for the default */
	/* Optional. Takes each line as it comes; the timeout then covers only the first. */
	bool (*on_line)(const char *line, void *data, GError **error);
	/* Optional. Called about once a second until the reply is in. */
	void (*on_tick)(void *data);
	void *data;
} DaemonCall;

/* ERROR_NO_DAEMON means that no whole answer came; any other error is the daemon's own. */
json_t *call_daemon(const Invocation *invocation, const DaemonCall *call, GError **error);

/* The same for a GET, tried again for a while if the daemon is away, as during a restart. */
json_t *call_patiently(const Invocation *invocation, const DaemonCall *call, GError **error);

typedef void (*Render)(const json_t *reply);

/* Prints the reply: as JSON under --json, else through `render`. */
void reply_print(const Invocation *invocation, const json_t *reply, Render render);
bool call_and_print(const Invocation *invocation, const DaemonCall *call, Render render,
		    GError **error);

/* Adds a parameter to the query, unless `value` is NULL. */
void query_add(GString *path, const char *name, const char *value);

/* Likewise the option of this name, which is a time in the past. */
bool query_add_time(GString *path, const Invocation *invocation, const char *name, GError **error);

char *job_path(const char *job, const char *leaf);

/* The path, with a `job` parameter for each operand. */
GString *query_of_jobs(const Invocation *invocation, const char *path);

/* The options' fields, and the jobs: by exactly one of the operands, --group and --all. */
json_t *body_of_jobs(const Invocation *invocation, GError **error);
