/* One seeded life of the daemon: random jobs and random mishaps, with the promises checked. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Known limits, most of them cases that the vendor's API cannot tell apart. They are counted. */
typedef enum {
	LIMIT_REPEATED_UNSEEN, /* a sync left no trace by the last look, and /sync was repeated */
	LIMIT_LATE_STAMP,      /* an earlier sync, never seen, stamped only after our look */
	LIMIT_RACED,           /* a sync began after our look, but just before the run was ready */
	LIMIT_DISPLACED,       /* the only stamp after a forced start was the displaced sync's */
	LIMIT_COUNT,
} Limit;

/* Sums over seeds. */
typedef struct {
	int64_t runs;
	int64_t syncs;
	int64_t loads; /* those of the syncs that were Informatica's */
	int64_t requests;
	int64_t crashes;
	int64_t limits[LIMIT_COUNT];
	guint32 digest;
} Tally;

/* Returns the first invariant that was broken, with its circumstances, or NULL. */
char *simulate(unsigned seed, Tally *tally);
