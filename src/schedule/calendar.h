/* Sets of whole days, read on a zone's clock. */
#pragma once

#include "base/time.h"

#include <glib.h>

/* 2200-01-01. No calendar names a date from then on, so only its yearly and monthly days remain. */
#define CALENDAR_END (INT64_C(7258118400) * SECOND)

typedef struct {
	const char *name;
	uint32_t yearly[G_DATE_DECEMBER + 1]; /* for each month, the bit of each day */
	int first, last;                      /* how many days of each month */
	bool recurs;                          /* it has any of those */
	GArray *dates;                        /* of Blackout, in local time since the epoch */
	unsigned digest;
} Calendar;

/* Adds days such as "last 3, first 2", "dec 24..dec 26" or "2027-03-26". */
bool calendar_parse(const char *text, Calendar *calendar, GError **error);

/* Below, `calendars` is an array of pointers to Calendar, or NULL for none. */

/* Changes with their days as written. There must be some. */
unsigned calendars_digest(const GArray *calendars);

/* The first that has this time's day, or NULL. */
const Calendar *calendars_cover(const GArray *calendars, GTimeZone *zone, WallTime time);

/* The first instant from `time` on that is on none of their days; TIME_NEVER if none comes. */
WallTime calendars_next_free(const GArray *calendars, GTimeZone *zone, WallTime time);

/* When `length` has passed since `time`, if their days do not count. */
WallTime calendars_add(const GArray *calendars, GTimeZone *zone, WallTime time, Millis length);

/* The first instant at which the zone's clock shows another date. */
WallTime next_date(GTimeZone *zone, WallTime time);
