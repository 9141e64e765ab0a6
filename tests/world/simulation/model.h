/* What the simulation itself knows, apart from the engine. */
#pragma once

#include "../world.h"
#include "simulation.h"

enum {
	MAX_JOBS = 24,
	POOLS = 2,
	MAX_POOL_LIMIT = 2,
	NO_POOL = -1,
};

/* No reply takes longer, unless it hangs. */
#define LONGEST_LATENCY (3 * SECOND)
#define LONGEST_STAMP_LAG (20 * SECOND)

/* From the vendor's answering a look to our sending the start, at the most. */
#define LOOK_AGE (10 * SECOND + 4 * LONGEST_LATENCY)

typedef struct {
	/* For its whole life. */
	char name[8];
	Connector *connector;
	bool by_name;
	Action action;
	int every; /* minutes between its fires from 12:00 to 12:59; 0 without a schedule */
	int pool;

	/* Until the next reload. */
	bool present;
	uint32_t upstreams;            /* a bit for each, all of a lower index */
	int closed_from, closed_until; /* its blackout, in minutes of the day */
	bool run_if_upstream_failed;
	Millis upstream_within;

	bool ever_absent, ever_held;
	WallTime held_until;  /* TIME_NONE unless the store is certain to hold it */
	int64_t passes_until; /* the last commit in which its latest run was a success */
	WallTime last_success;
} ModelJob;

/* What has been seen of one run. */
typedef struct {
	const StoredRun *stored;
	ModelJob *job;
	RunState state; /* these two, and `wave`, as of the commit before */
	Reason reason;
	Tick created_at; /* at the earliest */
	int64_t wave;
	Tick queued_since;
	bool held_slot;
	Tick admitted_at; /* when it last took its slots */
	bool was_started;
	int pool_limit;     /* the highest since it was made */
	Tick first_trigger; /* of this attempt */
	int attempt;
	Tick seen_syncing; /* when the store last showed that a sync had been seen */
	Tick seen_other;   /* and that it waited for someone else's */
	const Sync *sync;  /* the latest that began for it */
	int sync_attempt;
	int reloads, forces;
} ModelRun;

typedef struct {
	World *world;
	GRand *random;
	Tally *tally;
	char *violation;

	ModelJob jobs[MAX_JOBS];
	int job_count;
	int pool_limits[POOLS];
	int configured_reads; /* 0 leaves it to the quota */
	GHashTable *runs;     /* of ModelRun, by id */
	GHashTable *requests; /* the RunRequest flags that a run was given, by its id */

	Tick died_at;
	Tick disk_filled_at;
	bool calm;
	bool clock_stepped;
	bool clock_leapt;
	bool sight_lost;      /* of a connector, which may have gone on syncing */
	bool amnesia;         /* it died with something that a full disk had kept it from saving */
	int64_t blind_commit; /* the one that gathers all that a full disk held back */
	Tick silent_until[3]; /* for each account */
} Simulation;

enum {
	ASKED_NOW = 1 << 0,
	ASKED_ONLY = 1 << 1,
	ASKED_FORCE = 1 << 2,
};

void violated(Simulation *simulation, const char *invariant, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* jobs.c */
void jobs_invent(Simulation *simulation, int count);
void jobs_load(Simulation *simulation); /* with fresh policies and edges */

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
void check_began(void *data, Sync *sync);
void check_quota(Simulation *simulation);

/* runs.c: the invariants on what is stored */
void check_stored(void *data, const GPtrArray *changed);
void check_fires(Simulation *simulation);
ModelRun *model_run(Simulation *simulation, const StoredRun *stored);
unsigned model_asked(const Simulation *simulation, const StoredRun *stored);

static inline bool chance(Simulation *simulation, int percent)
{
	return g_rand_int_range(simulation->random, 0, 100) < percent;
}

/* Both ends included. */
static inline int between(Simulation *simulation, int64_t low, int64_t high)
{
	return g_rand_int_range(simulation->random, (int)low, (int)high + 1);
}

static inline bool is_triggered(const StoredRun *run)
{
	return run->record.state == RUN_STARTING || run->record.state == RUN_RUNNING;
}

static inline const StoredRun *stored_at(const Simulation *simulation, size_t index)
{
	return simulation->world->runs->pdata[index];
}
