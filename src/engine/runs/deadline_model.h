/* The data of deadlines and of the forecast, which are part of the model. */
#pragma once

#include "engine/duration_model.h"
#include "engine/engine.h"
#include "engine/timer.h"

typedef struct Job Job;

/* Of a deadline: from the one before it until itself. */
typedef struct {
	WallTime from, until;
} Period;

enum {
	BASIS_SIZE = 4,
};

/*
 * The source runs that a result is built on, each from when it came due until its job was next due.
 * Only the oldest are kept, and so one for each length of schedule. The rest are zero.
 */
typedef struct {
	Period sources[BASIS_SIZE];
} Basis;

typedef struct {
	Period coming;
	WallTime after;  /* it is the first since then that is on no excepted day */
	WallTime met_at; /* TIME_NONE until then */
	Period missed;   /* the latest, until its data is there; else zero */
	bool begun;      /* its sources have their runs */
} Deadline;

typedef struct {
	Period deadline; /* the nearest that needs the job; until TIME_NEVER without any */
	Millis path;     /* the longest from its start to there, or to the end of its chains */
} Urgency;

#define NO_URGENCY ((Urgency){ .deadline.until = TIME_NEVER })

static inline int urgency_compare(const Urgency *a, const Urgency *b)
{
	if (a->deadline.until != b->deadline.until)
		return a->deadline.until < b->deadline.until ? -1 : 1;
	return (a->path < b->path) - (a->path > b->path);
}

/* A run, under way or to come. Any of its times may be TIME_NEVER. */
typedef struct Expectation Expectation;

struct Expectation {
	const Job *job;
	WallTime wave_at; /* when its wave begins */
	WallTime starts_at, ends_at;
	const Expectation *after;  /* the run that it waits for longest; may be NULL */
	const Expectation *origin; /* the first of those, or itself */
	Reason reason;             /* what it waits for, if no run */
	bool executing;
};

/* What is ahead of one job. */
typedef struct {
	Urgency urgency;
	Expectation next, later;
	const Expectation *needed; /* which of those its deadline waits for; may be NULL */

	WallTime start_at; /* of a source, for the deadline of `start_for`; else TIME_NEVER */
	const Job *start_for;
	Millis lead;             /* how long before that deadline it should start */
	WallTime first_start_at; /* of the sources that start for this job */
} Outlook;

typedef struct {
	Outlook *outlooks; /* by the job's index */
	Tick made_at;
	bool outdated;
	bool moving;         /* runs are under way, so it changes as time passes */
	WallTime changes_at; /* else not before this */
	int64_t ranked_wave; /* the latest wave when the urgencies were found */

	Timer timer; /* for the next review of the deadlines */
	bool due;
	bool muted; /* no risk is told of, so a change needs no review */
	Tick reviewed_at;
	Tick awake_at;       /* no risk is told of before */
	int duration_reads;  /* under way */
	Tick learning_until; /* no wave begins before, while histories are being read */
} Forecast;
