/* `soak COUNT [FIRST]` simulates that many seeds. To follow one: `WORLD_TRACE=1 soak 1 SEED`. */
#include "simulation/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_FAILURES = 20,
};

static const char *const limit_texts[LIMIT_COUNT] = {
	[LIMIT_REPEATED_UNSEEN] = "second syncs, after a first that had left no trace",
	[LIMIT_LATE_STAMP] = "verdicts on the late stamp of an earlier sync that was not seen",
	[LIMIT_RACED] = "verdicts on a sync that began between the look and the run's readiness",
	[LIMIT_DISPLACED] = "verdicts on the sync that a forced start displaced",
};

int main(int argc, char **argv)
{
	const unsigned count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	const unsigned first = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
	unsigned done = 0, failures = 0;
	Tally tally = { 0 };

	if (count == 0 || argc > 3) {
		fputs("usage: soak COUNT [FIRST_SEED]\n", stderr);
		return 2;
	}
	for (; done < count && failures < MAX_FAILURES; done++) {
		g_autofree char *violation = simulate(first + done, &tally);

		if (violation)
			fprintf(stderr, "seed %u: %s\n", first + done, violation);
		failures += violation != NULL;
	}
	printf("%u seeds, %u failed: %" PRId64 " runs, %" PRId64 " syncs (%" PRId64
	       " of them Informatica's), %" PRId64 " requests, %" PRId64 " crashes\n"
	       "Known limits:\n",
	       done, failures, tally.runs, tally.syncs, tally.loads, tally.requests, tally.crashes);
	for (size_t limit = 0; limit < LIMIT_COUNT; limit++)
		printf("%8" PRId64 " %s\n", tally.limits[limit], limit_texts[limit]);
	return failures > 0;
}
