#include "schedule/duration.h"

#include "expect.h"

static void test_accepted(void)
{
	static const struct {
		const char *text;
		Millis length;
	} cases[] = {
		{ "0", 0 },
		{ "0s", 0 },
		{ "90s", 90000 },
		{ "15m", 900000 },
		{ "1h30m", 5400000 },
		{ "2d", 172800000 },
		{ "1w", 604800000 },
		{ "250ms", 250 },
		{ "1.5h", 5400000 },
		{ "0.1s", 100 },
		{ "1H 30M", 5400000 },
		{ " 2 days ", 172800000 },
		{ "1 hour 5 min", 3900000 },
		{ "3650d", DURATION_MAX },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		Millis length = -1;

		g_assert_true(duration_parse(cases[i].text, &length, NULL));
		g_assert_cmpint(length, ==, cases[i].length);
	}
}

static void test_refused(void)
{
	static const char *const cases[][2] = {
		{ "", "not a duration" },
		{ "h", "not a duration" },
		{ "-5m", "not a duration" },
		{ "90", "needs a unit" },
		{ "1h30", "needs a unit" },
		{ "1,5h", "needs a unit" },
		{ "1e3s", "needs a unit" },
		{ "2 months", "needs a unit" },
		{ "01:30", "needs a unit" },
		{ "30m1h", "large to small" },
		{ "1m1m", "large to small" },
		{ "3651d", "limit" },
		{ "99999999999999999999999999s", "limit" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		Millis length = 7;

		g_assert_false(duration_parse(cases[i][0], &length, &error));
		g_assert_cmpint(length, ==, 7);
		expect_error(cases[i][0], error, cases[i][1]);
	}
}

static void test_reads_what_we_print(void)
{
	for (Millis length = 0; length < 2 * DAY; length += length < HOUR ? 30 * SECOND : HOUR) {
		Millis parsed;

		g_assert_true(duration_parse(duration_text(length).s, &parsed, NULL));
		g_assert_cmpint(parsed, ==, length);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/duration/accepted", test_accepted);
	g_test_add_func("/duration/refused", test_refused);
	g_test_add_func("/duration/reads-what-we-print", test_reads_what_we_print);
	return g_test_run();
}
