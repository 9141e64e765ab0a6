/* One seeded life of the daemon: random jobs and random mishaps, with the promises checked. */
#pragma once

#include "../account.h"

/* What no client of the vendors' APIs could know. Each is counted, and has a ceiling. */
typedef enum {
	LIMIT_EARLIER_SYNC,
	LIMIT_DISPLACED,
	LIMIT_SECOND_SYNC,
	LIMIT_UNTOLD_SUCCESS,
	LIMIT_UNTOLD_CANCEL,
	LIMIT_SHUT_OUT,
	LIMIT_OTHERS_RUN,
	LIMIT_UNTOLD_CHANGE,
	LIMIT_STOPPED_LOAD,
	LIMIT_CLOCK,
	LIMIT_FAR_WARNING,
	LIMIT_UNSEEN_EDIT,
	LIMIT_COUNT,
} Limit;

/* Sums over seeds. */
typedef struct {
	int64_t runs;
	int64_t executions[KIND_COUNT];
	int64_t watched; /* ends that a watch recorded */
	int64_t overdue; /* jobs that were left so, and that health had to name */
	int64_t recoveries;
	int64_t deadlines_met, deadlines_told;
	int64_t unchanged;      /* runs that were skipped as such */
	int64_t optional_waits; /* commits in which a run waited for an optional upstream */
	int64_t marks;
	int64_t requests;
	int64_t crashes;
	int64_t limits[LIMIT_COUNT];
	guint32 digest;
} Tally;

/* Returns "invariant: circumstances" for the first that was broken, or NULL. */
char *simulate(unsigned seed, Tally *tally);

int64_t tally_executions(const Tally *tally);
int64_t tally_ceiling(const Tally *tally, Limit limit);
const char *limit_text(Limit limit);
