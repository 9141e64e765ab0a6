#include "schedule/blackout.h"
#include "schedule/calendar.h"
#include "schedule/zone.h"

#include "expect.h"

typedef struct {
	Calendar calendar;
	GArray *list;
	GTimeZone *zone;
} Days;

static bool days_init(Days *days, const char *text, const char *zone, GError **error)
{
	const Calendar *calendar = &days->calendar;

	*days = (Days){ { .dates = blackouts_new() },
			g_array_new(false, false, sizeof(void *)),
			zone_find(zone, NULL) };
	g_array_append_val(days->list, calendar);
	return calendar_parse(text, &days->calendar, error);
}

static void days_clear(Days *days)
{
	g_array_unref(days->calendar.dates);
	g_array_unref(days->list);
	g_time_zone_unref(days->zone);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Days, days_clear)

static void test_next_free(void)
{
	static const struct {
		const char *days, *zone, *from, *free;
	} cases[] = {
		{ "last 3, first 2", "UTC", "2027-02-25T23:59:59Z", "2027-02-25T23:59:59Z" },
		{ "last 3, first 2", "UTC", "2027-02-26T00:00:00Z", "2027-03-03T00:00:00Z" },
		{ "LAST  3,", "UTC", "2028-02-26T12:00:00Z", "2028-02-26T12:00:00Z" },
		{ "dec 24..dec 26", "Asia/Tokyo", "2027-12-23T15:00:00Z", "2027-12-26T15:00:00Z" },
		{ "24 December .. 2 Jan", "UTC", "2027-12-30T00:00:00Z", "2028-01-03T00:00:00Z" },
		{ "feb 29", "UTC", "2027-03-01T00:00:00Z", "2027-03-01T00:00:00Z" },
		{ "mar 1..feb 28", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z" },
		{ "2027-03-26", "UTC", "2028-03-26T00:00:00Z", "2028-03-26T00:00:00Z" },
		{ "2027-3-26..2027-03-28", "Europe/Berlin", "2027-03-26T00:00:00Z",
		  "2027-03-28T22:00:00Z" },
		{ "2027-01-01..2199-12-31", "UTC", "2027-03-26T00:00:00Z", "2200-01-01T00:00:00Z" },
		/* That night has no midnight. */
		{ "2027-09-04", "America/Santiago", "2027-09-04T12:00:00Z",
		  "2027-09-05T04:00:00Z" },
		{ "first 31", "Europe/Berlin", "2027-01-01T00:00:00Z", NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Days) days;

		g_assert_true(days_init(&days, cases[i].days, cases[i].zone, NULL));
		g_assert_cmpint(calendars_next_free(days.list, days.zone, time_of(cases[i].from)),
				==, cases[i].free ? time_of(cases[i].free) : TIME_NEVER);
	}
}

static void test_each_hour_agrees_with_glib(void)
{
	g_auto(Days) days;

	g_assert_true(days_init(&days, "last 2, first 1, jul 4", "America/New_York", NULL));
	for (WallTime time = time_of("2027-01-01T00:00:00Z"), end = time + 800 * DAY; time < end;
	     time += HOUR) {
		g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / SECOND);
		g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, days.zone);
		g_autofree char *date = g_date_time_format(local, "%F");
		int year, month, day;

		g_date_time_get_ymd(local, &year, &month, &day);
		g_assert_cmpint(calendars_cover(days.list, days.zone, time) != NULL, ==,
				day == 1 || day >= g_date_get_days_in_month(month, year) - 1 ||
					(month == 7 && day == 4));
		g_assert_cmpstr(zoned_time_text(time, days.zone, "%F").s, ==, date);
		g_assert_cmpstr(zoned_time_text(next_date(days.zone, time) - 1, days.zone, "%F").s,
				==, date);
		g_assert_cmpstr(zoned_time_text(next_date(days.zone, time), days.zone, "%F").s, >,
				date);
	}
}

static void test_its_days_do_not_count(void)
{
	g_auto(Days) days;

	g_assert_true(days_init(&days, "last 1, first 2", "UTC", NULL));
	g_assert_cmpint(
		calendars_add(days.list, days.zone, time_of("2027-01-30T02:00:00Z"), 26 * HOUR), ==,
		time_of("2027-02-03T04:00:00Z"));
}

static void test_faults(void)
{
	static const char *const cases[][2] = {
		{ ",", "the list is empty" },
		{ "last", "needs a number of days" },
		{ "first 32", "from 1 to 31" },
		{ "feb 30", "'feb 30' is not a day" },
		{ "2027-02-29", "is not a day" },
		{ "03/04/2027", "write 2027-03-26" },
		{ "27-03-04", "is not a day" },
		{ "2200-01-01", "from 1970 to 2199" },
		{ "dec 24..", "is not a day" },
		{ "dec 24..26", "such as dec 24..jan 2" },
		{ "dec 24 dec 25", "is not a day" },
		{ "dec 24..2027-12-26", "at both ends or at neither" },
		{ "2027-03-02..2027-03-01", "ends before it begins" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_auto(Days) days;

		g_assert_false(days_init(&days, cases[i][0], "UTC", &error));
		expect_error(cases[i][0], error, cases[i][1]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/calendar/next-free", test_next_free);
	g_test_add_func("/calendar/each-hour-agrees-with-glib", test_each_hour_agrees_with_glib);
	g_test_add_func("/calendar/its-days-do-not-count", test_its_days_do_not_count);
	g_test_add_func("/calendar/faults", test_faults);
	return g_test_run();
}
