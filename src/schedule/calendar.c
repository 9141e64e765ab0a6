#include "schedule/calendar.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "schedule/blackout.h"
#include "schedule/zone.h"

#include <string.h>

#define EXAMPLES "write 2027-03-26, dec 24, a range such as dec 24..jan 2, first 2 or last 3"

enum {
	FIRST_YEAR = 1970,
	LAST_YEAR = 2199,
	LEAP_YEAR = 2000,
	SHORTEST_MONTH_NAME = 3,
	LONGEST_MONTH = 31,
	DATES_MAX = 10000,
	/* Leap days can be eight years apart. */
	LONGEST_CYCLE = 8 * 366,
	/* No job is expected to succeed less often. */
	LONGEST_COUNT = 10 * 366,
};

static const char *const month_names[] = { "january",   "february", "march",    "april",
					   "may",       "june",     "july",     "august",
					   "september", "october",  "november", "december" };

static GDate date_at(int64_t local)
{
	GDate date = { 0 };

	g_date_set_julian(&date, (guint32)(MAX(local, 0) / DAY + EPOCH_JULIAN_DAY));
	return date;
}

static int64_t date_start(const GDate *date)
{
	return ((int64_t)g_date_get_julian(date) - EPOCH_JULIAN_DAY) * DAY;
}

/* 0 unless all of the text is a number from 1 to `max`. */
static int number(const char *text, int max)
{
	gint64 value = 0;

	g_ascii_string_to_signed(text, 10, 1, max, &value, NULL);
	return (int)value;
}

static int month_number(const char *word)
{
	const size_t size = strlen(word);

	for (size_t i = 0; size >= SHORTEST_MONTH_NAME && i < G_N_ELEMENTS(month_names); i++)
		if (g_ascii_strncasecmp(word, month_names[i], size) == 0)
			return (int)i + 1;
	return 0;
}

/* Ends the text after its first word, and returns the rest. */
static char *cut_word(char *text)
{
	char *rest = text + strcspn(text, BLANKS);

	if (*rest)
		*rest++ = '\0';
	return g_strstrip(rest);
}

/* A yearly date is put in a leap year, so that it may be feb 29. */
static bool parse_date(const char *text, GDate *date, bool *yearly)
{
	g_autofree char *first = g_strstrip(g_strdup(text));
	const char *second = cut_word(first);
	g_auto(GStrv) parts = g_strsplit(first, "-", 3);
	int day = 0, month = 0, year = LEAP_YEAR;

	*yearly = *second;
	if (*yearly) {
		month = month_number(g_ascii_isdigit(*first) ? second : first);
		day = number(g_ascii_isdigit(*first) ? first : second, LONGEST_MONTH);
	} else if (g_strv_length(parts) == 3) {
		year = number(parts[0], LAST_YEAR);
		month = number(parts[1], G_DATE_DECEMBER);
		day = number(parts[2], LONGEST_MONTH);
	}
	if (year < FIRST_YEAR || !g_date_valid_dmy(day, month, year))
		return false;
	g_date_set_dmy(date, day, month, year);
	return true;
}

static void add_yearly(Calendar *calendar, GDate date, const GDate *last)
{
	calendar->recurs = true;
	for (;; g_date_add_days(&date, 1)) {
		g_date_set_year(&date, LEAP_YEAR);
		calendar->yearly[g_date_get_month(&date)] |= 1U << g_date_get_day(&date);
		if (g_date_compare(&date, last) == 0)
			return;
	}
}

static bool add_range(Calendar *calendar, const char *text, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, "..", 2);
	GDate from = { 0 }, to = { 0 };
	bool yearly, ends_yearly;

	if (!parse_date(ends[0], &from, &yearly) ||
	    !parse_date(ends[1] ? ends[1] : ends[0], &to, &ends_yearly))
		return fail(error, "'%s' is not a day from %d to %d; " EXAMPLES, text, FIRST_YEAR,
			    LAST_YEAR);
	if (yearly != ends_yearly)
		return fail(error, "in '%s', give a year at both ends or at neither", text);
	if (yearly) {
		add_yearly(calendar, from, &to);
		return true;
	}
	if (g_date_compare(&from, &to) > 0)
		return fail(error, "'%s' ends before it begins", text);
	blackouts_add(calendar->dates, (Blackout){ date_start(&from), date_start(&to) + DAY });
	return calendar->dates->len <= DATES_MAX ||
	       fail(error, "more than the limit of %d dates and ranges", DATES_MAX);
}

static bool add_item(Calendar *calendar, const char *text, GError **error)
{
	g_autofree char *word = g_strdup(text);
	const int count = number(cut_word(word), LONGEST_MONTH);
	int *days = g_ascii_strcasecmp(word, "first") == 0  ? &calendar->first
		    : g_ascii_strcasecmp(word, "last") == 0 ? &calendar->last
							    : NULL;

	if (!days)
		return add_range(calendar, text, error);
	*days = MAX(*days, count);
	calendar->recurs = true;
	return count > 0 || fail(error, "'%s' needs a number of days from 1 to %d, as in '%s 3'",
				 text, LONGEST_MONTH, word);
}

bool calendar_parse(const char *text, Calendar *calendar, GError **error)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);
	bool any = false;

	calendar->digest = calendar->digest * 31 + g_str_hash(text);
	for (char **item = items; *item; item++) {
		if (!*g_strstrip(*item))
			continue;
		if (!add_item(calendar, *item, error))
			return false;
		any = true;
	}
	return any || fail(error, "the list is empty");
}

unsigned calendars_digest(const GArray *calendars)
{
	unsigned digest = 0;

	FOR_EACH_ELEMENT(const Calendar *const, calendar, calendars)
		digest += (*calendar)->digest;
	return digest;
}

static bool recurs_on(const Calendar *calendar, int64_t local)
{
	if (!calendar->recurs)
		return false;

	const GDate date = date_at(local);
	const GDateMonth month = g_date_get_month(&date);
	const int day = g_date_get_day(&date);

	return calendar->yearly[month] & 1U << day || day <= calendar->first ||
	       (calendar->last &&
		day > g_date_get_days_in_month(month, g_date_get_year(&date)) - calendar->last);
}

/* For how much longer, at least, this local time is covered; 0 if it is not. */
static Millis time_left(const GArray *calendars, int64_t local, bool *dated)
{
	Millis left = 0;

	FOR_EACH_ELEMENT(const Calendar *const, calendar, calendars) {
		const Millis range = blackouts_time_left((*calendar)->dates, local);

		*dated |= range > 0;
		left = MAX(left, MAX(range, recurs_on(*calendar, local) ? DAY - local % DAY : 0));
	}
	return left;
}

const Calendar *calendars_cover(const GArray *calendars, GTimeZone *zone, WallTime time)
{
	if (!calendars || time == TIME_NEVER)
		return NULL;

	const int64_t local = time + zone_period(zone, time).offset;

	FOR_EACH_ELEMENT(const Calendar *const, calendar, calendars)
		if (recurs_on(*calendar, local) ||
		    blackouts_time_left((*calendar)->dates, local) > 0)
			return *calendar;
	return NULL;
}

WallTime calendars_next_free(const GArray *calendars, GTimeZone *zone, WallTime time)
{
	for (int steps = 0; calendars && time != TIME_NEVER; steps++) {
		const ZonePeriod period = zone_period(zone, time);
		bool dated = false;
		const Millis left = time_left(calendars, time + period.offset, &dated);

		if (left == 0)
			break;
		if (dated)
			steps = 0;
		/* Each change of the clock takes a step as well. */
		if (steps > 2 * LONGEST_CYCLE)
			return TIME_NEVER;

		const WallTime change = zone_period_end(&period, time, time + left);

		time = MIN(change, time + left);
	}
	return time;
}

WallTime next_date(GTimeZone *zone, WallTime time)
{
	const int64_t midnight = ((time + zone_period(zone, time).offset) / DAY + 1) * DAY;

	for (;;) {
		const ZonePeriod period = zone_period(zone, time);
		const WallTime next = MAX(time, midnight - period.offset);

		time = zone_period_end(&period, time, next);
		if (time == TIME_NEVER)
			return next;
	}
}

WallTime calendars_add(const GArray *calendars, GTimeZone *zone, WallTime time, Millis length)
{
	for (int days = 0; calendars && length > 0 && days < LONGEST_COUNT; days++) {
		time = calendars_next_free(calendars, zone, time);
		if (time == TIME_NEVER)
			return TIME_NEVER;

		const Millis step = MIN(length, next_date(zone, time) - time);

		time += step;
		length -= step;
	}
	return time + length;
}
