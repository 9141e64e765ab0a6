/* The data of jobs and runs. docs/architecture.md draws how the files of this folder use it. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "engine/engine.h"
#include "engine/polling/evidence.h"
#include "engine/runs/deadline_model.h"

/* A start follows its precheck within this long. */
#define PRECHECK_LIFETIME (10 * SECOND)

/* A clock set back by more than this was wrong before; by less, it must repeat nothing. */
#define LONGEST_REPEAT (3 * HOUR)

#define STORAGE_FAILURE_FORMAT "Nothing starts while runs cannot be recorded: %s"

/* Waves are numbered as they begin. That of a request is also its RequestId. */
typedef int64_t Wave;
#define NO_WAVE INT64_MAX

typedef struct Run Run;
typedef struct Runs Runs;

/* A [pool], or the turns on one target, which are a pool of one. */
typedef struct {
	char *name; /* of a [pool] */
	int64_t limit;
	int64_t taken;
	GSequence *queue; /* of the ready runs, oldest wave first; NULL without any */
	bool dirty;
} Pool;

/* An execution whose run has ended. It keeps the run's pool slot until it is over. */
typedef struct {
	char *job;
	RunId run;
	bool only_if_up; /* it had no run, and is of a kind that is meant to stay up */
	Pool *pool;
	Trigger trigger;
	Tick unseen_until; /* it may still show itself before then */
	Tick deadline;     /* to be stopped, or to be seen running, by */
	Tick kept_until;   /* since it was seen running */
	bool stop_owed;
	bool stop_at_once; /* without waiting to see it run */
	int64_t stops;
	Tick stop_at; /* when to send the next */
	Timer timer;
} AbandonedExecution;

/* Who needs one target. */
typedef struct {
	Runs *runs;
	Target *target;
	Pool turns;
	Run *owner;                    /* the run whose turn it is */
	GSList *waiters;               /* runs that only wait for a read of it */
	GSList *watchers;              /* jobs */
	Tick wanted_until;             /* by a run that waits for reads of several targets */
	AbandonedExecution *abandoned; /* may be NULL */
	bool awaits_id;                /* it is a name, and is read once to learn what that means */
	bool unsaved;
} TargetUse;

/* Only phase.c changes it. */
typedef enum {
	PHASE_BLOCKED,   /* by a hold, a blackout, another run or a time */
	PHASE_QUEUED,    /* ready, and waiting for its slots */
	PHASE_PRECHECK,  /* holds its slots, and waits to see the target idle */
	PHASE_STARTING,  /* its start is under way */
	PHASE_FOLLOWING, /* until the execution ends */
	PHASE_ENDED,
} Phase;

/* What the people who asked for a run, or who wait for it, want of it. */
typedef struct {
	bool named;                     /* a request named its job */
	bool alone;                     /* and no other */
	bool only, now, force, awaited; /* as in a RunRequest */
	bool dated;                     /* the request gave its due time */
	GArray *ids;                    /* of RequestId; may be NULL */
	GHashTable *upstreams; /* names of those that were requested with it; may be NULL */
	Wave upstreams_wave;
} RunWishes;

typedef struct {
	bool ready;            /* its upstreams are through */
	bool has_work;         /* it will not be skipped as unchanged */
	size_t upstream_index; /* of the one that last held it back */
	Moment fired;          /* where `overlap = skip` has yet to be decided */
	Tick released_at;      /* when its latest upstream ended; TIME_NEVER without one */
	Tick not_before;
	Reason delayed_for;
	Millis waited;     /* towards max_wait */
	Tick since;        /* TIME_NEVER while that does not count */
	Tick reason_since; /* when its record took its present reason */
} RunWait;

/* What a run keeps from one start to the next. */
typedef struct {
	Millis timeout;
	Millis start_timeout;
	bool resume; /* one has had effect, so a resync is not asked for again */
	int64_t failed_sends;
	Reason refused_for; /* the latest time */
	int64_t deferrals;
	WallTime waited_out;          /* the time that the latest deferral named */
	char *detail;                 /* the vendor's words on the latest, or from its history */
	int64_t recipe, changes_seen; /* as in LastWork, from its first start */
	char *changed_upstreams;      /* for the latest */
} RunAttempts;

/* Reference-counted, since queues and saves may outlast it. */
struct Run {
	RunRecord record;
	Runs *runs;
	Job *job;
	int64_t definition; /* tells whether its job is still the one that it was made for */
	Wave wave;
	Phase phase;
	Timer timer;

	RunWishes request;
	RunWait wait;
	RunAttempts attempts;
	Trigger trigger;
	Basis basis;

	Target *target;
	Pool *pool;
	GSequenceIter *target_place, *pool_place; /* in their queues */
	Urgency urgency;                          /* as when it joined them */
	Moment admitted;                          /* its precheck must be later */
	TargetUse *waits_on;

	Tick ended_tick;
	Millis handover;
	bool dirty, offered, throttled, unsaved, changed;
};

enum {
	SLOT_ACTIVE,  /* the run that has started */
	SLOT_PENDING, /* and those that have not */
	SLOT_REQUESTED,
	SLOT_COUNT,
};

/* How much two jobs have in common. */
typedef enum {
	SAME_WORK,
	SAME_TARGET, /* but perhaps another action, or other tables */
	LIKENESS_COUNT,
} Likeness;

/* Of a job's latest success that did its work. */
typedef struct {
	WallTime due_at;
	WallTime done_at;
	int64_t recipe;       /* what it ran, and after which jobs */
	int64_t changes_seen; /* Runs.last_change when it began */
} LastWork;

typedef struct {
	/* What is accounted for. */
	int64_t target;       /* an identity */
	int64_t ended, stamp; /* up to this end in the history, and this stamp */
	WallTime at;
	bool owed; /* a run has succeeded since */
	Run *run;  /* that one, unless a restart has come between */

	/* The latest audit, and the read of the target that it began from. */
	ReadId read; /* while it is under way */
	Moment seen;
	int64_t seen_stamp;
	bool doubtful;
} Audit;

struct Job {
	Runs *runs;
	char *name;
	const JobConfig *config; /* NULL once removed */
	Target *target;          /* as the configuration spells it */
	Run *slots[SLOT_COUNT];
	RunRecord *last;
	char *skipped_for; /* the job whose trouble its last run was skipped for, or NULL */
	int64_t identities[LIKENESS_COUNT];
	WallTime removed_at; /* TIME_NONE while it is configured */

	/* The earliest wave in which it has a run that is... */
	Wave coming_wave;      /* still to come */
	Wave busy_wave;        /* that, or unfinished */
	Wave feed_wave;        /* either of those, and that its downstream will follow */
	size_t upstream_index; /* the upstream that has `coming_wave` */
	int64_t visit;
	GHashTable
		*observers; /* the jobs whose runs decide afresh at its next change; may be NULL */

	char *rules;     /* with their zone, to tell an edit */
	WallTime served; /* no fire up to here is owed */
	WallTime served_before_step;
	Timer fire;

	Hold *holds[HOLD_SCOPE_COUNT];
	const Hold *hold; /* of those, the one that lasts longest */
	Timer hold_end;
	bool draining;

	Target *watched;
	int64_t watch_definition; /* of the job when the stamps were taken */
	Stamps watch_stamps;
	Tick watch_moved_at; /* TIME_NEVER until they move */
	Tick watch_ended_at;

	int64_t last_change;
	LastWork work;
	Audit audit;
	Deadline deadline;
	GPtrArray
		*excepting; /* of it and all it needs, a JobConfig for each `except`; may be NULL */
	Basis basis;        /* of its latest success */
	WallTime started_for; /* the latest deadline that it was started for */
	ReadId duration_read; /* of its history, for its first durations; else 0 */
	bool ran_alone;       /* nothing was to follow its last run */

	DurationModel durations;
	WallTime expected_since;
	WallTime last_success;
	bool inherited_success; /* that was its target's, from before its first run */
	WallTime owed_since[2]; /* the first runs that its upstreams have caused since then */
	bool unadopted;         /* it, or the upstream that stops it, was never handed to us */
	WallTime stale_at;
	bool stale;
	Timer stale_check;
	uint32_t outcomes[RUN_STATE_COUNT];

	bool unsaved;
};

typedef enum {
	INCIDENT_JOB,
	INCIDENT_DEADLINE,
	INCIDENT_ACCOUNT,
	INCIDENT_NOTIFIER,
	INCIDENT_FILE,
	INCIDENT_ORPHANS,
	INCIDENT_KIND_COUNT,
} IncidentKind;

struct Runs {
	EngineClock *clock;
	Polling *polling;
	Config *config;
	char *storage_failure;

	GPtrArray *jobs;         /* as configured, then the removed ones that have runs */
	GHashTable *job_by_name; /* owns them, and the other removed ones */
	GArray *renames;         /* that the latest configuration brought */
	GHashTable *pools;       /* by name */
	GHashTable *uses;        /* of TargetUse, by target */
	int64_t visit;
	WallTime request_due_at; /* of the request whose jobs are being visited */

	int64_t last_change;
	RunId last_run_id;
	Wave last_wave;
	GHashTable *unfinished;    /* runs, by id */
	GHashTable *starting;      /* runs whose start is under way, by id */
	GHashTable *history_reads; /* the job that each is for, by ReadId */
	GHashTable *throttled; /* by account, a queue of the runs that wait for leave to start */
	size_t waiting_runs;
	GQueue dirty;       /* runs that must decide afresh */
	GQueue offered;     /* runs that may take their slots */
	GQueue dirty_pools; /* that may have slots to offer */

	GPtrArray *deadlines; /* the jobs that have one */
	Forecast forecast;

	TimerQueue fires; /* these two on the wall clock */
	TimerQueue wall_timers;
	Millis wall_offset;
	bool catching_up;
	Wave fire_wave;
	WallTime fire_wave_due;

	GHashTable *adoptions;                      /* whether released, by account and each key */
	GPtrArray *adopted;                         /* of the Adopted that are not released */
	GPtrArray *orphans;                         /* those that no job runs */
	GHashTable *incidents[INCIDENT_KIND_COUNT]; /* by name */
	GHashTable *reported; /* a set of those that have an alert in this step */
	unsigned wanted_alerts;
	size_t stale_jobs;
	int64_t health_revision;
	bool health_unchecked; /* since the configuration or the adoptions changed */

	/* For the engine to carry out. */
	GArray *starts, *stops;
	GPtrArray *alerts;

	/* For saving to write. */
	bool counters_unsaved;
	GPtrArray *unsaved_runs, *unsaved_jobs, *unsaved_uses;
	GHashTable *unsaved_incidents;               /* a set */
	GPtrArray *dropped_jobs, *dropped_incidents; /* their names, and their subjects */
	GArray *unsaved_renames, *unsaved_timings;
};

/* The job's unfinished runs. */
#define FOR_EACH_RUN(name, job)                                                          \
	FOR_EACH_WHILE(Run, name, name##_index < SLOT_COUNT, (job)->slots[name##_index]) \
		if (name)

static inline Now run_now(const Run *run)
{
	return run->runs->clock->now;
}

static inline Now job_now(const Job *job)
{
	return job->runs->clock->now;
}
