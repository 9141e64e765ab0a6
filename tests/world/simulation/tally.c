/* The limits of what can be known, and how often each may be met. */
#include "simulation.h"

#include <math.h>

enum {
	PER = 100000,   /* executions */
	DEVIATIONS = 4, /* for chance, which matters only over few seeds */
};

static const struct {
	int64_t rate;
	const char *text;
} limits[LIMIT_COUNT] = {
	[LIMIT_EARLIER_SYNC] = { 15, "verdicts on an earlier sync that no reply had shown" },
	[LIMIT_DISPLACED] = { 8, "verdicts on the sync that a forced start displaced" },
	[LIMIT_SECOND_SYNC] = { 150, "second syncs, after a first that no reply had shown" },
	[LIMIT_UNTOLD_SUCCESS] = { 600, "successes given up, which no reply had shown" },
	[LIMIT_UNTOLD_CANCEL] = { 85, "retries after a cancel that no reply had shown" },
	[LIMIT_UNTOLD_CHANGE] = { 5, "skips over a sync that no reply had shown" },
	[LIMIT_STOPPED_LOAD] = { 40, "loads stopped at Informatica, but shown as failed or soon "
				     "resumed" },
	[LIMIT_CLOCK] = { 3, "lost starts and stale upstreams misjudged by a wrong clock" },
	[LIMIT_FAR_WARNING] = { 6, "warnings for a deadline that is a year away" },
	[LIMIT_UNSEEN_EDIT] = { 1, "deadlines that an edit kept the checker from judging" },
	[LIMIT_SHUT_OUT] = { 10, "slots and stops given up for what was unreadable, or being "
				 "displaced" },
	[LIMIT_OTHERS_RUN] = { 40,
			       "verdicts on someone else's run, listed just after a lost start" },
};

int64_t tally_executions(const Tally *tally)
{
	int64_t sum = 0;

	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		sum += tally->executions[kind];
	return sum;
}

int64_t tally_ceiling(const Tally *tally, Limit limit)
{
	const double expected = (double)(limits[limit].rate * tally_executions(tally)) / PER;

	return 1 + llround(expected + DEVIATIONS * sqrt(expected));
}

const char *limit_text(Limit limit)
{
	return limits[limit].text;
}
