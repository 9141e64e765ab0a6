/* Finds a task by its name or id, and reads the state of its job. That takes several calls. */
#pragma once

#include "informatica/reply.h"
#include "informatica/session.h"

typedef enum {
	LOOK_ALL_TASKS,
	LOOK_TASK,
	LOOK_JOB,
} LookScope;

typedef struct {
	LookScope scope;
	const char *subject; /* a task's name or id */
	int64_t likely_id;   /* what it was last time, or 0 */
	/* Unless LOAD_UNKNOWN, `likely_id` is taken on trust as long as that task has a job. */
	InformaticaLoad load;
	bool granted; /* the first request needs no permission */
} LookQuery;

typedef enum {
	LOOK_FOUND,
	LOOK_NOT_FOUND, /* or several were */
	LOOK_FORBIDDEN,
	LOOK_FAILED, /* for a cause that may pass */
} LookResult;

/* Any pointer may be NULL. The texts hold no secret. */
typedef struct {
	LookResult result;
	char *subject;
	char *problem;     /* unless LOOK_FOUND */
	json_t *documents; /* of LOOK_ALL_TASKS; else those that match the subject */
	InformaticaTask task;
	bool denied;        /* it failed on the credentials */
	Millis retry_after; /* it failed, and Informatica asks for this pause */

	int64_t job_id; /* 0 without a job */
	IngestionState state;
	char *status; /* as Informatica spells it */
	bool recognised;
	WallTime ended_at;
	char *message;
	GPtrArray *failed_tables;
} Look;

typedef void (*LookDone)(Look *look, void *data);

/* Calls `done` once, maybe from within this call, unless the session is closed first. */
void informatica_look(InformaticaSession *session, const LookQuery *query, LookDone done,
		      void *data, GDestroyNotify release);

Look *look_ref(Look *look);
void look_unref(Look *look);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Look, look_unref)

/* The tables that failed and Informatica's message; NULL without either. */
char *look_particulars(const Look *look);

/* The status with its particulars, as a sentence; NULL if nothing is amiss. */
char *look_trouble(const Look *look);

/* The body of a call on a job. */
json_t *informatica_job_body(int64_t job_id);
