/* To follow a failing seed: `WORLD_TRACE=1 tests/world/soak 1 SEED`. */
#include "simulation/simulation.h"

enum {
	BATCHES = 10,
	SEEDS_PER_BATCH = 100,
};

static void test_batch(const void *data)
{
	const unsigned first = GPOINTER_TO_UINT(data);
	Tally tally = { 0 };

	for (unsigned seed = first; seed < first + SEEDS_PER_BATCH; seed++) {
		g_autofree char *violation = simulate(seed, &tally);

		if (violation)
			g_test_fail_printf("seed %u: %s", seed, violation);
	}
	g_assert_cmpint(tally.syncs, >, SEEDS_PER_BATCH);
	g_assert_cmpint(tally.loads, >, 0);
	g_assert_cmpint(tally.crashes, >, 0);
}

static void test_replay(void)
{
	Tally first = { 0 }, second = { 0 };

	for (unsigned seed = 91; seed <= 100; seed++)
		g_free(simulate(seed, &first));
	for (unsigned seed = 91; seed <= 100; seed++)
		g_free(simulate(seed, &second));
	g_assert_cmpuint(first.digest, ==, second.digest);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (unsigned first = 1; first < BATCHES * SEEDS_PER_BATCH; first += SEEDS_PER_BATCH) {
		g_autofree char *path = g_strdup_printf("/simulation/seeds-%u-to-%u", first,
							first + SEEDS_PER_BATCH - 1);

		g_test_add_data_func(path, GUINT_TO_POINTER(first), test_batch);
	}
	g_test_add_func("/simulation/a-seed-replays-exactly", test_replay);
	return g_test_run();
}
