/*
 * The engine's talk with providers, in no vendor's terms. A *target* is the thing that a job
 * starts; an *execution* is one start of it and what follows.
 */
#pragma once

#include "config/config.h"
#include "engine/record.h"

/* How one kind of job behaves. */
struct Traits {
	const char *vendor;             /* for sentences, as in "Acme cannot cancel a sync" */
	const char *target;             /* what the vendor calls a target: "connector", "task" */
	const char *execution;          /* and an execution: "sync", "run" */
	int64_t assumed_reads_per_hour; /* until the vendor reports a quota; 0 for no limit */
	bool listable;                  /* one read can cover a group of targets, or all of them */
	bool by_handle;     /* a start gives a handle to read by; there is no precheck */
	bool announces;     /* each end is certain to be hinted at, so it is never polled for */
	bool findable;      /* by Start.key, when the handle was lost */
	bool found_by_time; /* which cannot prove that there is none, so it is never sent again */
	bool repeatable;    /* a plain start is harmless while an execution runs */
	bool stoppable;
	bool stops_at_timeout; /* a timeout stops it as `cancel` does */
	bool stays_up;         /* an execution may be ACTIVITY_STEADY, and so outlive its run */
	bool keeps_history;    /* it answers READ_HISTORY */
	bool adoptable;        /* it has a schedule of its own until it is handed to Syncron */
};

typedef enum {
	READ_ONE,
	READ_GROUP,
	READ_ALL,
	READ_HISTORY, /* the vendor's own record of the target's executions */
} ReadScope;

typedef int64_t ReadId;

typedef struct {
	ReadId id;
	const char *account;
	const JobKind *kind;
	ReadScope scope;
	const char *subject; /* the target (an id or a name, as a job has it), or the group */
	const char *handle;  /* where the kind is read by handle */
	const char *key;     /* where there is no handle yet: that of the Start to find */
	bool with_names;     /* a list must give Observation.names */
	WallTime since;      /* the start, by the vendor's clock as far as it is known */
	WallTime until; /* the present, likewise; TIME_NONE where that cannot correct `since` */
	bool needed;    /* ask for the history even if it was lately found absent */
	bool whole;     /* a history is of no use if it may leave any out */
} Read;

typedef enum {
	ACTIVITY_IDLE,
	ACTIVITY_BUSY,
	ACTIVITY_DEFERRED, /* put off by the vendor, and to be started again */
	ACTIVITY_STEADY,   /* up, and meant to stay so: all that a run of it could achieve */
} Activity;

typedef enum {
	OUTCOME_NONE,
	OUTCOME_SUCCEEDED,
	OUTCOME_FAILED,
	OUTCOME_CANCELLED,   /* by a person, at the vendor */
	OUTCOME_INTERRUPTED, /* it stopped without a result */
	OUTCOME_DEFERRED,
	OUTCOME_SKIPPED, /* it never began, because another was under way */
	OUTCOME_LOST,    /* nobody can tell any more */
} Outcome;

/* The vendor's times of the latest success and failure, in nanoseconds since the epoch, or 0. */
typedef struct {
	int64_t succeeded;
	int64_t failed;
} Stamps;

/* A target's state. The strings are borrowed, and all but `id` may be NULL. */
typedef struct {
	const char *id;       /* for a target that was not found, the subject of the read */
	const char *names[2]; /* what else a job may call it, the subject of a READ_ONE included */
	const char *group;
	Activity activity;
	Stamps stamps;
	Outcome outcome; /* of the latest execution; with ACTIVITY_STEADY, a failure within it */
	WallTime deferred_until; /* TIME_NONE where the vendor names no time */
	bool unchanged;          /* that execution says that it changed nothing */
	bool full_load;          /* one is pending or running */
	Reason obstacle;         /* why it must not be started, such as REASON_PAUSED */
	const char *remedy;      /* a whole sentence on the obstacle */
	const char *detail;      /* the vendor's own words on what is wrong */
	const char *external_id; /* where the kind has handles: that of the execution shown */
	const char *url;         /* and its page */
} Observation;

/* One entry of a vendor's history. The strings are borrowed, and may be NULL. */
typedef struct {
	const char *id;
	int64_t began, ended; /* as in Stamps */
	Outcome outcome;      /* OUTCOME_NONE until it has ended */
	const char *detail;
	bool measured; /* it has succeeded, and its volume is known */
	int64_t loaded_bytes;
} Execution;

/* What one reply to a read showed, at one moment. */
typedef struct {
	const Observation *items; /* it may leave out targets that no job names */
	size_t count;
	size_t listed; /* how many the reply held, those left out included */
} Page;

typedef struct {
	RunId run;
	const char *account;
	const JobKind *kind;
	const char *target;
	const char *key;      /* unique to this attempt, and the same when it is sent again */
	const JobConfig *job; /* valid during the call only */
	WallTime due_at;
	WallTime last_due_at; /* of its job's last success, or TIME_NONE */
	const char *changed;  /* the upstreams that have, since then, between spaces */
	bool force;           /* stop the execution under way */
	bool resume;          /* a resync was accepted earlier: carry on, do not reload again */
} Start;

typedef enum {
	START_ACCEPTED,
	START_DONE,     /* it has done all its work, and succeeded */
	START_BUSY,     /* turned down, because an execution is under way */
	START_NOT_SENT, /* certainly had no effect, for a passing cause */
	START_DOUBTFUL, /* may have had effect */
	START_REFUSED,  /* had no effect, and would have none again */
} StartVerdict;

typedef struct {
	StartVerdict verdict;
	const char *handle;  /* where the kind is read by handle */
	Reason reason;       /* of a refusal */
	const char *message; /* a refusal with its remedy, or what left the start in doubt */
} StartResult;

typedef struct {
	RunId run;
	const char *account;
	const JobKind *kind;
	const char *target;
	const char *handle;
} Stop;

typedef enum {
	EXCHANGE_OK,           /* the API works, even if its answer was no */
	EXCHANGE_UNAVAILABLE,  /* no answer, a 5xx, or nonsense */
	EXCHANGE_UNAUTHORIZED, /* the credentials are refused */
	EXCHANGE_THROTTLED,
} ExchangeResult;

/* One request and its reply, as far as the account's budget and health care. */
typedef struct {
	ExchangeResult result;
	const char *problem; /* unless it went well */
	int status;          /* 0 without an answer */
	size_t bytes;
	WallTime date;      /* the vendor's clock, in whole seconds, or TIME_NONE */
	int64_t quota;      /* requests an hour, or -1 where the reply does not say */
	int64_t remaining;  /* likewise */
	Millis retry_after; /* likewise */
} Exchange;
