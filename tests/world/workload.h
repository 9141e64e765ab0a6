/* The benchmark's work, and its cost as the vendor's side sees it. */
#pragma once

#include "base/time.h"

#include <stddef.h>

typedef struct {
	const char *name;
	const char *description;
	double target_handover; /* in seconds; 0 where the row has no target */
	double target_requests;
	int seeds;

	int chains;
	int length;
	int connectors;           /* in the account, where there are more than are scheduled */
	int group_size;           /* 0 puts them all in one group */
	Millis shortest, longest; /* of the usual durations */
	double noise;             /* the deviation of a duration's logarithm */
	bool learnt;  /* log-uniform durations, repeated after a day of history; else uniform, once
		       */
	Millis every; /* 0 for hourly */
	double shift; /* what the durations are multiplied by once measuring begins; 0 for 1 */
	Millis start_delay;
	Millis list_latency;
	int quota;
	int others_per_hour; /* requests by another tool */
	bool hooked;
} Workload;

/* Sums, so that those of several seeds can be added. */
typedef struct {
	double handover_seconds;
	double handovers;
	double requests;
	double syncs;
	double bytes;
	double seconds;
	double throttled;
	int peak_hour; /* the most requests in any hour */
} Cost;

/* Adds the cost under Syncron, or with an `interval` under a poller of that fixed rate. */
void workload_run(const Workload *workload, unsigned seed, Millis interval, Cost *cost);
