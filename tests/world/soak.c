/* `soak COUNT [FIRST]` simulates that many seeds. To follow one: `WORLD_TRACE=1 soak 1 SEED`. */
#include "simulation/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_FAILURES = 20,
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
	       "Beyond what the API can show: %" PRId64
	       " repeats of a sync that had left no trace, "
	       "%" PRId64 " verdicts on an unseen earlier sync's late stamp\n",
	       done, failures, tally.runs, tally.syncs, tally.loads, tally.requests, tally.crashes,
	       tally.limits[LIMIT_REPEATED_UNSEEN], tally.limits[LIMIT_LATE_STAMP]);
	return failures > 0;
}
