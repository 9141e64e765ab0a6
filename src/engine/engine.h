/*
 * The engine decides; it does no I/O and reads no clock. Tell it what happened, then call
 * engine_advance(), record the saves, call engine_recorded(), and carry out the effects.
 */
#pragma once

#include "engine/observation.h"

typedef struct Engine Engine;

/* What must survive a restart */

typedef struct {
	const RunRecord *record;
	const char *progress; /* the engine's own state of an unfinished run, else NULL */
	const RequestId *requests;
	size_t request_count;
} SavedRun;

/* The engine's own state of a job, an account and the like. */
typedef struct {
	const char *key;
	const char *value; /* NULL deletes it */
	RunId run;         /* an ended run that is needed at the next start, or 0 */
	bool minor;        /* a power cut may lose it */
} StateEntry;

typedef struct {
	AlertEvent event;
	WallTime at;
	char *job;          /* the root cause; NULL for trouble that is no job's */
	char *text;         /* plain sentences, with the remedy */
	json_t *run;        /* may be NULL */
	GPtrArray *skipped; /* names of the jobs that are skipped because of it */
	char *incident; /* the same on each alert of one trouble, and on its recovery; or NULL */
	GPtrArray *notifiers;      /* names of the [notify] sections that it goes to */
	bool repeats;              /* for sections that were not told at first */
	AlertEvent recovered_from; /* of ALERT_RECOVERED: the gravest event that it ends */
} Alert;

/* For a section that may not have been told of trouble with these bits of AlertEvent. */
bool alert_recovery_is_wanted(const NotifyConfig *notifier, unsigned events);

/* A job that runs what another used to. */
typedef struct {
	char *from;
	char *to;
	bool certain; /* else it has taken over nothing but the hold */
} Rename;

/* For the report: a wait that ended `at`, or a deadline that fell due then. */
typedef struct {
	char *job;
	WallTime at;
	Reason waited_for; /* REASON_NONE for a deadline */
	int64_t value; /* the wait's length, or when the data was there (TIME_NONE until then) */
} Timing;

/* To be recorded in one transaction. Valid until engine_recorded(). */
typedef struct {
	GArray *runs;      /* of SavedRun */
	GArray *entries;   /* of StateEntry */
	GPtrArray *alerts; /* of Alert */
	GArray *renames;   /* of Rename, for the history; may be NULL */
	GArray *timings;   /* of Timing; may be NULL */
} Saves;

/* A run's state or reason changed. */
typedef struct {
	RunRecord record; /* as it was then */
	Millis handover;  /* on a first start that an upstream's end released, its delay; else -1 */
} Change;

/* Valid until the next engine_advance(). */
typedef struct {
	GArray *starts;  /* of Start */
	GArray *reads;   /* of Read */
	GArray *stops;   /* of Stop */
	GArray *changes; /* of Change */
	Tick deadline;   /* when to advance again if nothing happens; may be TIME_NEVER */
} Effects;

/* Life cycle */

Engine *engine_new(Now now);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/*
 * Before the first engine_configure(): every entry, then each run that is unfinished or that an
 * entry names. Both fail on state that cannot be read.
 */
bool engine_restore_entry(Engine *engine, const StateEntry *entry, GError **error);
bool engine_restore_run(Engine *engine, const SavedRun *run, GError **error);

/* Likewise: what was restored is a backup, so its waiting runs may have run since. */
void engine_restore_backup(Engine *engine);

/* Keeps a reference. Runs under way are not disturbed. */
void engine_configure(Engine *engine, Config *config, Now now);

/* From an engine with the same configuration, before the first engine_advance(). */
void engine_copy_durations(Engine *engine, const Engine *from);

/* For a dry run: it raises no `at_risk` and learns from no history, which saves much time. */
void engine_mute_warnings(Engine *engine);

/* Of Rename: those that the latest engine_configure() found. */
const GArray *engine_renames(const Engine *engine);

/* Trouble outside the engine. It degrades health and alerts, across restarts, until told NULL. */
void engine_set_notifier_problem(Engine *engine, const char *notifier, const char *message,
				 Now now);
void engine_set_file_problem(Engine *engine, const char *file, const char *message, Now now);

typedef struct {
	const char *account;
	const char *id;
	const char *names[2]; /* as in an Observation */
	bool released;
	const JobKind *kind;
} Adoption;

/* Replaces what it knows of the targets that were handed to Syncron, or handed back. */
void engine_set_adoptions(Engine *engine, const Adoption *adoptions, size_t count, Now now);

/* Also call it when the wall clock steps. */
const Saves *engine_advance(Engine *engine, Now now);

/* `failure` says why the saves were not recorded, or is NULL. They are then offered again. */
const Effects *engine_recorded(Engine *engine, const char *failure);

/* What providers report */

/*
 * A read or a start is granted one request. Ask before each further one; `false` means that the
 * account must be silent, and the read fails or the start is START_NOT_SENT.
 */
bool engine_grant_request(Engine *engine, const char *account, Now now);

/* Whether a start that had to wait, as for a login, may still leave. If not it is START_NOT_SENT.
 */
bool engine_grant_start(Engine *engine, RunId run, Now now);

void engine_exchanged(Engine *engine, const char *account, const Exchange *exchange, Now now);

/* Whether any job, or run, has this id or name as its target. */
bool engine_knows_target(const Engine *engine, const char *account, const JobKind *kind,
			 const char *key);

void engine_observed(Engine *engine, ReadId read, const Page *page, Now now);
void engine_history_read(Engine *engine, ReadId read, const Execution *executions, size_t count,
			 Now now);
void engine_read_ended(Engine *engine, ReadId read, bool complete, Now now);
void engine_start_ended(Engine *engine, RunId run, const StartResult *result, Now now);

/* Someone says that an execution has ended. With a NULL `account`, any that has the target. */
void engine_hint_end(Engine *engine, const char *account, const JobKind *kind, const char *target,
		     Now now);

/* What users ask. Each refuses as a whole, and then changes nothing. */

typedef struct {
	const char *const *jobs; /* ended by NULL */
	const char *by;
	bool only;
	bool now;
	bool force;
	bool awaited;    /* someone waits for the result, so watch closely */
	WallTime due_at; /* TIME_NONE for now. With a time, all that follows counts as named. */
} RunRequest;

/* Appends the RunId of each job named to `ids`. Returns 0 on an error. */
RequestId engine_request(Engine *engine, const RunRequest *request, GArray *ids, Now now,
			 GError **error);

/* The JobConfig of each job that the request would run, upstreams first. */
GPtrArray *engine_preview(Engine *engine, const RunRequest *request, Now now, GError **error);

/*
 * Settles each job's last run as RUN_SUCCEEDED or RUN_FAILED, by a run that starts nothing, and
 * lets the chain go on from that. Appends those to `ids`. Returns 0 on an error.
 */
RequestId engine_mark(Engine *engine, const char *const *names, RunState state, const char *by,
		      GArray *ids, Now now, GError **error);

/* Ends the jobs' unfinished runs, and appends the RunId of each to `runs`. */
bool engine_cancel(Engine *engine, const char *const *jobs, const char *by, GArray *runs, Now now,
		   GError **error);

/* How the jobs of a hold were chosen. */
typedef enum {
	HOLD_BY_NAME,
	HOLD_BY_GROUP,
	HOLD_ALL,
	HOLD_SCOPE_COUNT,
} HoldScope;

extern const char *const hold_scope_words[HOLD_SCOPE_COUNT];

typedef struct {
	WallTime since;
	WallTime until; /* TIME_NEVER until resumed */
	char *reason;   /* may be NULL */
	char *by;
	HoldScope scope;
} Hold;

/* Replaces a hold of the same scope. With `draining`, the runs under way are watched closely. */
bool engine_hold(Engine *engine, const char *const *jobs, const Hold *hold, bool draining, Now now,
		 GError **error);

/* Lifts the holds of this scope and of wider ones. Returns the names of the jobs that had any. */
GPtrArray *engine_resume(Engine *engine, const char *const *names, HoldScope scope, Now now,
			 GError **error);

/* Tries each account again, even one that asked to be left alone. */
void engine_retry_accounts(Engine *engine);

/* What users see. All of it is borrowed until the engine is next told something. */

typedef enum {
	DEADLINE_ON_TRACK,
	DEADLINE_AT_RISK,
	DEADLINE_LATE,
	DEADLINE_STATE_COUNT,
} DeadlineState;

extern const char *const deadline_state_words[DEADLINE_STATE_COUNT];

typedef struct {
	const char *name;
	const JobConfig *config;        /* NULL for a removed job whose run is still followed */
	const RunRecord *unfinished[3]; /* oldest first; NULL where there are fewer */
	const RunRecord *last_run;      /* the latest ended one that counts; may be NULL */
	const Hold *hold;               /* may be NULL */
	bool abandoned;                 /* an execution outlives its run, and keeps its slots */
	const char *active_target;      /* the id of what its active run is on; may be NULL */
	const char *target_id;          /* once its target has been read */
	const char *group;              /* of its target, once that has been read */
	WallTime next_at;
	WallTime retry_at; /* TIME_NONE unless its run waits for its next attempt */
	WallTime last_success;
	WallTime stale_at; /* TIME_NEVER where nothing is expected of it */
	bool stale;
	bool newly_adopted;                /* since its last run was skipped for want of that */
	Millis usual_duration;             /* 0 until learnt */
	int64_t outcomes[RUN_STATE_COUNT]; /* ended runs, since the engine began */

	/* As of engine_update_forecast(). Each time is TIME_NEVER where none is in sight. */
	WallTime expected_at; /* of its next success */
	struct {
		WallTime at;
		WallTime expected_at;
		DeadlineState state;
	} deadline;
} JobView;

typedef struct {
	const char *name;
	const char *problem; /* NULL while its API works */
	WallTime silent_until;
	int64_t quota;       /* -1 until reported */
	int64_t remaining;   /* -1 until reported */
	int64_t read_budget; /* an hour; 0 for no limit */
	int64_t reads_last_hour;
	int64_t requests_last_hour;
	bool hooked; /* webhooks are announcing the ends */
} AccountView;

typedef enum {
	PROBLEM_STORAGE,
	PROBLEM_ACCOUNT,
	PROBLEM_STALE,
	PROBLEM_ORPHAN, /* an adopted target that no job runs */
	PROBLEM_NOTIFIER,
	PROBLEM_KIND_COUNT,
} ProblemKind;

extern const char *const problem_kind_words[PROBLEM_KIND_COUNT];

/* Health is degraded while there is any. */
typedef struct {
	ProblemKind kind;
	char *subject; /* the job, account or target */
	char *message;
} Problem;

typedef struct {
	size_t jobs;
	size_t waiting;
	size_t running; /* starting, running or rescheduled */
	size_t problems;
	int64_t health_revision; /* changes whenever the problems may have */
	bool scheduling;         /* runs can be recorded, and each API in use works */
	bool alerting;           /* unless there are [notify] sections, and none of them works */
	WallTime next_at;
} Summary;

typedef struct {
	const char *job;
	WallTime starts_at, ends_at;
	Millis usual_duration;
} PathStep;

/* Brings the forecast up to date if need be, which takes time in proportion to the jobs. */
void engine_update_forecast(Engine *engine, Now now);

/*
 * After that, for a job with a deadline: a sentence on how it stands. Fills `path` with the
 * PathStep of each run that decides it. The first is the one to blame, and a long path loses those
 * after it.
 */
char *engine_explain_deadline(const Engine *engine, const JobConfig *config, GArray *path);

const Config *engine_config(const Engine *engine);

/* The configured jobs in the order written, then the removed ones. */
size_t engine_job_count(const Engine *engine);
JobView engine_job_at(const Engine *engine, size_t index);
bool engine_find_job(const Engine *engine, const char *name, JobView *view, GError **error);

GArray *engine_accounts(const Engine *engine, Now now); /* of AccountView; the caller's */
GArray *engine_problems(const Engine *engine);          /* of Problem; the caller's */
Summary engine_summary(const Engine *engine);           /* in constant time */

/* Why the [notify] section cannot deliver, or NULL. */
const char *engine_notifier_problem(const Engine *engine, const char *notifier);
