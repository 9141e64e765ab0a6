/* A run as users see it and as history keeps it. */
#pragma once

#include "base/json.h"

typedef int64_t RunId;

/* Names one request for runs, and so all the runs that followed from it. */
typedef int64_t RequestId;

typedef enum {
	RUN_WAITING,
	RUN_STARTING,
	RUN_RUNNING,
	RUN_RESCHEDULED,
	RUN_SUCCEEDED, /* this and all below have ended */
	RUN_FAILED,
	RUN_SKIPPED,
	RUN_CANCELLED,
	RUN_TIMED_OUT,
	RUN_UNKNOWN,
	RUN_STATE_COUNT,
} RunState;

typedef enum {
	CAUSE_SCHEDULE,
	CAUSE_UPSTREAM,
	CAUSE_REQUEST,
	CAUSE_CATCH_UP,
	CAUSE_WATCH,
	CAUSE_DEADLINE,
	CAUSE_COUNT,
} Cause;

typedef enum {
	REASON_NONE,
	/* Why a run waits. */
	REASON_HELD,
	REASON_BLACKOUT,
	REASON_PREVIOUS_RUN,
	REASON_UPSTREAM,
	REASON_JITTER,
	REASON_PLANNED,
	REASON_RETRY,
	REASON_POOL,
	REASON_CONNECTOR,
	REASON_OTHER_SYNC,
	REASON_API,
	REASON_STORAGE,
	/* Why it did not start. */
	REASON_UPSTREAM_FAILED,
	REASON_UPSTREAM_NEVER_RAN,
	REASON_UPSTREAM_STALE,
	REASON_MISSED,
	REASON_OVERLAP,
	REASON_PAUSED,
	REASON_INCOMPLETE,
	REASON_NOT_MANUAL,
	REASON_NOT_FOUND,
	REASON_FORBIDDEN,
	REASON_CYCLE,
	REASON_MAX_WAIT,
	REASON_REJECTED,
	REASON_UNCHANGED,
	/* Why it did not succeed. */
	REASON_FAILED,
	REASON_RESCHEDULED,
	REASON_NEVER_STARTED,
	REASON_INTERRUPTED,
	REASON_UNCONFIRMED,
	REASON_TIMEOUT,
	REASON_CANCELLED,
	REASON_SUPERSEDED,
	REASON_REMOVED,
	/* Why it ended as it did, either way. */
	REASON_MARKED,
	REASON_COUNT,
} Reason;

typedef enum {
	CHANGED_UNKNOWN, /* which counts as changed */
	CHANGED_NO,
	CHANGED_YES,
} Changed;

/* These words are stored and scripted against; the numbers behind them are not. */
extern const char *const run_state_words[RUN_STATE_COUNT];
extern const char *const cause_words[CAUSE_COUNT];
extern const char *const reason_words[REASON_COUNT]; /* NULL for REASON_NONE */

/* Any string but `job` may be NULL, and any time but `due_at` TIME_NONE. */
typedef struct {
	RunId id;
	char *job;
	RunState state;
	Reason reason;
	char *message;
	Cause cause;
	int attempt; /* from 1 */
	WallTime due_at;
	WallTime started_at;
	WallTime ended_at;
	char *blocker;      /* the job that it waits for, or was skipped because of */
	RunId blocker_run;  /* of a skipped run: the blocker's run that did not succeed, or 0 */
	char *requested_by; /* who asked for it */
	char *external_id;  /* the vendor's name for this execution */
	char *url;          /* of its page there */
	Changed changed;
	bool measured; /* else its volume is not known */
	int64_t loaded_bytes;
} RunRecord;

static inline bool run_state_ended(RunState state)
{
	return state >= RUN_SUCCEEDED;
}

/* Whether it counts as a success: one that had no new data to work on does. */
static inline bool record_passed(const RunRecord *record)
{
	return record->state == RUN_SUCCEEDED || record->reason == REASON_UNCHANGED;
}

/* With texts of its own, which run_record_clear() frees. */
RunRecord run_record_copy(const RunRecord *record);
void run_record_clear(RunRecord *record);

/* The RUN object of docs/api.md. */
json_t *run_record_json(const RunRecord *record);
