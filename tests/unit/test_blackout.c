#include "schedule/blackout.h"
#include "schedule/zone.h"

#include "expect.h"

static GArray *parse(const char *text)
{
	g_autoptr(GError) error = NULL;
	GArray *set = blackouts_new();

	blackouts_parse(text, set, &error);
	g_assert_no_error(error);
	return set;
}

static void expect_opening(const char *text, const char *zone_name, const char *from,
			   const char *expected)
{
	g_autoptr(GArray) set = parse(text);
	g_autoptr(GTimeZone) zone = zone_find(zone_name, NULL);
	const ShortText opening = time_text(blackouts_next_opening(set, NULL, zone, time_of(from)));

	g_assert_cmpstr(opening.s, ==, expected);
}

static void test_windows(void)
{
	/* 2027-01-01 is a Friday. */
	static const char *const cases[][3] = {
		{ "mon-fri 08:00-18:00", "2027-01-01T07:59:59.999Z", "2027-01-01T07:59:59.999Z" },
		{ "mon-fri 08:00-18:00", "2027-01-01T08:00:00Z", "2027-01-01T18:00:00Z" },
		{ "mon-fri 08:00-18:00", "2027-01-01T18:00:00Z", "2027-01-01T18:00:00Z" },
		{ "mon-fri 08:00-18:00", "2027-01-02T12:00:00Z", "2027-01-02T12:00:00Z" },
		{ "Monday - FRIDAY 8:00 - 18:00,", "2027-01-01T09:00:00Z", "2027-01-01T18:00:00Z" },
		{ "fri 22:00-06:00", "2027-01-02T01:00:00Z", "2027-01-02T06:00:00Z" },
		{ "fri 22:00-06:00", "2027-01-01T01:00:00Z", "2027-01-01T01:00:00Z" },
		{ "sun 22:00-06:00", "2027-01-03T23:00:00Z", "2027-01-04T06:00:00Z" },
		{ "22:00-00:00", "2027-01-01T23:00:00Z", "2027-01-02T00:00:00Z" },
		{ "fri-mon", "2027-01-01T00:00:00Z", "2027-01-05T00:00:00Z" },
		{ "fri 18:00-24:00, sat, sun", "2027-01-01T19:00:00Z", "2027-01-04T00:00:00Z" },
		{ "fri, sat 08:00-10:00, 09:30-11:00", "2027-01-01T08:30:00Z",
		  "2027-01-01T11:00:00Z" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		expect_opening(cases[i][0], "UTC", cases[i][1], cases[i][2]);
}

static void test_clock_changes(void)
{
	const char *zone = "America/New_York";

	expect_opening("22:00-06:00", zone, "2027-03-14T04:00:00Z", "2027-03-14T10:00:00Z");
	expect_opening("22:00-06:00", zone, "2027-11-07T03:00:00Z", "2027-11-07T11:00:00Z");
	/* An end that is skipped, one that the clock never reaches, and both passes of an hour. */
	expect_opening("01:00-02:30", zone, "2027-03-14T06:30:00Z", "2027-03-14T07:00:00Z");
	expect_opening("00:00-02:00", zone, "2027-11-07T05:30:00Z", "2027-11-07T07:00:00Z");
	expect_opening("01:00-01:30", zone, "2027-11-07T05:10:00Z", "2027-11-07T05:30:00Z");
	expect_opening("01:00-01:30", zone, "2027-11-07T06:10:00Z", "2027-11-07T06:30:00Z");
	/* The week's only opening is skipped. */
	expect_opening("sun 00:00-02:00, mon-sat", zone, "2027-03-13T12:00:00Z",
		       "2027-03-14T07:00:00Z");
	expect_opening("sun 00:00-02:00, 02:30-24:00, mon-sat", zone, "2027-03-13T12:00:00Z",
		       "2027-03-21T06:00:00Z");
}

static void test_refused(void)
{
	static const char *const cases[][2] = {
		{ "", "needs days or times" },
		{ "weekdays", "'weekdays' is not a day" },
		{ "mon-", "not a day" },
		{ ",", "not a day" },
		{ "mon 08:00", "a start and an end" },
		{ "8-18", "'8' is not a time" },
		{ "08:60-09:00", "not a time" },
		{ "08:00-24:01", "not a time" },
		{ "8:00am-6:00pm", "not a time" },
		{ "24:00-06:00", "cannot start" },
		{ "08:00-08:00", "cannot end when it starts" },
		{ "08:00-18:00 mon-fri", "days come first" },
		{ "mon-sun", "whole week" },
		{ "06:00-18:00, 18:00-06:00", "whole week" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(GArray) set = blackouts_new();

		g_assert_false(blackouts_parse(cases[i][0], set, &error));
		expect_error(cases[i][0], error, cases[i][1]);
	}
}

enum {
	WEEK_HOURS = 168,
};

/* Adds a random window of whole hours, and marks them. */
static void add_random(GRand *random, GArray *set, bool *closed)
{
	static const char *const days[] = { "mon", "tue", "wed", "thu", "fri", "sat", "sun" };
	const int start = g_rand_int_range(random, 0, WEEK_HOURS);
	const int end = start + g_rand_int_range(random, 1, 24);
	g_autofree char *text =
		g_strdup_printf("%s %d:00-%d:00", days[start / 24], start % 24, end % 24);

	g_assert_true(blackouts_parse(text, set, NULL));
	for (int hour = start; hour < end; hour++)
		closed[hour % WEEK_HOURS] = true;
}

static void test_two_sets_against_model(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	const WallTime monday = time_of("2027-01-04T00:00:00Z");

	for (int round = 0; round < 200; round++) {
		g_autoptr(GArray) set = blackouts_new();
		g_autoptr(GArray) other = blackouts_new();
		bool closed[WEEK_HOURS] = { false };

		for (int i = 0; i < round % 20; i++)
			add_random(random, i % 2 ? set : other, closed);
		for (int hour = 0; hour < WEEK_HOURS; hour++) {
			int open = hour;

			while (closed[open % WEEK_HOURS])
				open++;
			g_assert_cmpint(
				blackouts_next_opening(set, other, utc, monday + hour * HOUR), ==,
				monday + open * HOUR);
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/blackout/windows", test_windows);
	g_test_add_func("/blackout/clock-changes", test_clock_changes);
	g_test_add_func("/blackout/refused", test_refused);
	g_test_add_func("/blackout/two-sets-against-model", test_two_sets_against_model);
	return g_test_run();
}
