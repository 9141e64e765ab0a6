/* What playing the engine forward showed. */
#pragma once

#include "ctl/offline/dry_run.h"

typedef struct {
	Reason reason;
	const char *blocker; /* may be NULL */
	Millis length;
} Wait;

typedef struct {
	RunRecord record; /* as it last was; it owns no string */
	WallTime changed_at;
	GArray *waits; /* of Wait; NULL without any */
} PlannedRun;

/* In the order in which those of one moment are shown. */
typedef enum {
	MARK_EXCEPTED_DAY,
	MARK_CLOCK_CHANGE,
	MARK_DEADLINE,
} MarkKind;

/* What stands on the timeline beside the runs. */
typedef struct {
	MarkKind kind;
	WallTime at;
	json_t *facts; /* as --json shows them */
} Mark;

typedef struct {
	WallTime from;
	WallTime until;
	GTimeZone *zone;        /* to show times in */
	GPtrArray *runs;        /* of PlannedRun, in order of time */
	GArray *marks;          /* of Mark, likewise */
	GPtrArray *assumptions; /* sentences */
	const GPtrArray *traffic;
} Plan;

/* Where it stands on the timeline: at its start, or if it has none, when it was due. */
static inline WallTime planned_run_time(const PlannedRun *run)
{
	return run->record.started_at ? run->record.started_at : run->record.due_at;
}

/* Takes the reference to `facts`. */
void plan_mark(Plan *plan, MarkKind kind, WallTime at, json_t *facts);

/* Adds the clock changes and excepted days of the jobs that are shown, and sorts the marks. */
void plan_complete_marks(Plan *plan, const Config *config, const bool *shown);

void plan_print(const Plan *plan);
void plan_print_json(const Plan *plan);
