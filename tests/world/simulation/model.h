/* What the simulation itself knows, apart from the engine. */
#pragma once

#include "../world.h"
#include "simulation.h"

enum {
	MAX_JOBS = 24,
	POOLS = 2,
	MAX_POOL_LIMIT = 2,
	NO_POOL = -1,
	ACCOUNTS = 7,
};

/* No reply takes longer, but for a fault. */
#define LONGEST_LATENCY (3 * SECOND)
#define LONGEST_REPLICA_LAG (15 * SECOND)

/* Longer than any silence or back-off that the storm leaves. */
#define SETTLING (15 * MINUTE)

#define EXCEPTED_DAY "2027-01-04" /* that of the storm */

/* It outlasts the storm and the wait for the stops that are owed. */
#define ENDLESS_DURATION (6 * HOUR)

/* For each source, no later than when it read the data that a result is built on; else 0. */
typedef struct {
	WallTime read_at[MAX_JOBS];
} Lineage;

typedef struct {
	/* For its whole life. */
	FakeKind kind;
	bool by_name;
	bool shares; /* its connector with another job */
	int every;   /* minutes between its fires from 12:00 to 12:59; 0 without a schedule */
	int pool;
	bool has_deadline;
	bool stands_alone; /* it gets no upstreams */
	bool excepted;     /* on EXCEPTED_DAY */

	/* Until the next reload. */
	char name[8]; /* "j", its index, and perhaps a letter */
	Connector *connector;
	Action action;
	bool present;
	uint32_t upstreams;            /* a bit for each, all of a lower index */
	uint32_t optional;             /* likewise, those that are not among them */
	int closed_from, closed_until; /* its blackout, in minutes of the day */
	bool run_if_upstream_failed;
	Millis upstream_within;

	bool was_source;      /* ever */
	bool ever_absent;     /* or redefined, or renamed */
	bool has_run;         /* under this name and action */
	int64_t first_run_in; /* the commit that made it so */
	Tick redefined_at;
	Tick watched_until[ENDS_BADLY +
			   1]; /* the starts of the latest that it recorded as a watch */
	Tick watch_succeeded_at;
	WallTime held_until;  /* TIME_NONE unless the store is certain to hold it */
	int64_t passes_until; /* the last commit in which its latest run was a success */
	WallTime first_success, last_success;
	Lineage lineage;        /* of that */
	bool lineage_unknown;   /* after an edit in mid-run, or behind a full disk */
	unsigned deadlines_met; /* a bit for each */
	Tick worked_from;       /* when its latest success was triggered */
} ModelJob;

/* What has been seen of one run. */
typedef struct {
	const StoredRun *stored;
	ModelJob *job;
	RunState state; /* these two, and `wave`, as of the commit before */
	Reason reason;
	Tick created_at; /* these two at the earliest */
	Tick ready_at;
	Action action; /* its job's when it was made */
	bool action_known;
	int64_t wave;
	Tick saved_at; /* last */
	Tick queued_since;
	bool held_slot;
	Tick admitted_at; /* when it last took its slots */
	bool was_started;
	int pool_limit;       /* the highest since it was made */
	Connector *connector; /* NULL until it is triggered */
	Tick triggered_at;    /* first */
	Tick retriggered_at;  /* last */
	WallTime started_at;  /* as stored, which a start that had no effect does not fix */
	Tick worked_from;     /* when it was */
	int attempt;          /* as of the commit before */
	Sync *sync;           /* the latest that was asked for it */
	bool owes_stop;
	bool lost_sight; /* of its execution, so that its slot may be given up */
	bool lost_slot;  /* and another run has taken that */
	bool confused;   /* it was judged by an earlier sync, as is counted among the limits */
	int reloads, forces;
	Lineage lineage;
	bool has_lineage;
} ModelRun;

typedef struct {
	World *world;
	GRand *random;
	Tally *tally;
	char *violation;

	ModelJob jobs[MAX_JOBS];
	int job_count;
	int pool_limits[POOLS];
	int stale_percent;    /* of reads */
	int configured_reads; /* 0 leaves it to the quota */
	GHashTable *runs;     /* of ModelRun, by id */
	GHashTable *requests; /* the RunRequest flags that a run was given, by its id */

	Tick died_at;
	Tick forgot_at; /* when it last died with something unsaved */
	Tick disk_filled_at;
	Tick reloaded_at;
	Tick stepped_down_at; /* when the clock last stepped while it was down */
	bool calm;
	bool clock_stepped;
	bool clock_leapt;
	bool amnesia;         /* it died with something that a full disk had kept it from saving */
	int64_t blind_commit; /* the one that gathers all that a full disk held back */
	Tick unused_until[ACCOUNTS]; /* by any job */
	Tick silent_until[ACCOUNTS];
	size_t deadlines_checked;
	WallTime latest_time; /* that the clock has shown */
} Simulation;

enum {
	ASKED_NOW = 1 << 0,
	ASKED_ONLY = 1 << 1,
	ASKED_FORCE = 1 << 2,
};

void limit_met(Simulation *simulation, Limit limit);
void violated(Simulation *simulation, const char *invariant, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* jobs.c */
void jobs_invent(Simulation *simulation, int count);
void jobs_load(Simulation *simulation); /* with fresh policies and edges */

/* vendors.c */
void vendors_invent(Simulation *simulation);

/* mishaps.c */
void mishap(Simulation *simulation);
void mishap_disk(Simulation *simulation); /* fills it, or clears it */
void bring_back(Simulation *simulation);  /* a dead daemon */
RunId ask_for_run(Simulation *simulation, const ModelJob *job, const ModelJob *also,
		  RunRequest request);
void set_hold(Simulation *simulation, ModelJob *job, WallTime until); /* TIME_NONE resumes */

/* As likely to be of any order of magnitude as of another. */
Millis spread(Simulation *simulation, Millis low, Millis high);

/* starts.c: the invariants on what is sent. Here and below, `data` is the Simulation. */
void check_sent(void *data, Call *call);
void check_served(void *data, Call *call);
void check_answered(void *data, Call *call);
void check_launched(void *data, Sync *sync);
void check_began(void *data, Sync *sync);
void check_quota(Simulation *simulation);

/* runs.c: the invariants on what is stored */
void check_stored(void *data, const GPtrArray *stored);
void check_fires(Simulation *simulation);
ModelRun *model_run(Simulation *simulation, const StoredRun *stored);
unsigned model_asked(const Simulation *simulation, const StoredRun *stored);
uint32_t feeders_of(const Simulation *simulation, uint32_t jobs);

/* pipelines.c: skips for want of new data, optional upstreams and excepted days */
bool is_excepted(const ModelJob *job, WallTime due_at);
void check_pipeline_end(Simulation *simulation, ModelRun *run, bool belated);
void check_waits(Simulation *simulation);

/* verdicts.c: what is stored, set against what really happened */
void check_outcome(Simulation *simulation, ModelRun *run);
void check_retry(Simulation *simulation, ModelRun *run);
void check_stops(Simulation *simulation);

/* deadlines.c */
void deadlines_invent(Simulation *simulation);
void write_deadline(const ModelJob *job, GString *text);
void note_lineage(const Simulation *simulation, ModelRun *run);
void note_lineages(Simulation *simulation, const GPtrArray *changed);
void check_deadlines(Simulation *simulation);
bool needs_excepted_job(const Simulation *simulation, int index);

/* silence.c: recoveries, overdue jobs and holds */
void write_notifiers(Simulation *simulation, GString *text);
void mishap_drain(Simulation *simulation);
void check_holds(Simulation *simulation);
void check_overdue(Simulation *simulation);
void check_recoveries(Simulation *simulation);

/* Whether Fivetran's history would have told of the sync, had it been read. */
bool history_tells(const Simulation *simulation, const Sync *sync);

/* Whether its stamp is so close to the trigger that it could be from before it. */
bool has_early_stamp(const Simulation *simulation, const Sync *sync, Tick triggered_at);

/* Whether, since the sync was asked for, our key has lost access or no job has used the account. */
bool was_shut_out(const Simulation *simulation, const Sync *sync);

static inline bool chance(Simulation *simulation, int percent)
{
	return g_rand_int_range(simulation->random, 0, 100) < percent;
}

/* Both ends included. */
static inline int between(Simulation *simulation, int64_t low, int64_t high)
{
	return g_rand_int_range(simulation->random, (int)low, (int)high + 1);
}

/* Its stamp may come a little before its state changes. */
static inline bool is_over(const Sync *sync)
{
	return sync->ended_at || sync->stamped;
}

static inline bool is_triggered(const StoredRun *run)
{
	return run->record.state == RUN_STARTING || run->record.state == RUN_RUNNING;
}

static inline const StoredRun *stored_at(const Simulation *simulation, size_t index)
{
	return simulation->world->runs->pdata[index];
}
