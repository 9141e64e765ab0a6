/* Cron rules, in the dialect of docs/schedules.md. */
#pragma once

#include "base/time.h"

#include <glib.h>

enum {
	WEEK_DAYS = 7,
	CRON_LAST_WEEK = 5, /* in CronRule.weeks */
};

/* Each field is a set, with the bit of each value that it matches. Sunday is weekday 0. */
typedef struct {
	Millis every; /* of an @every rule, else 0 */
	uint64_t minutes;
	uint32_t hours;
	uint32_t days;
	uint16_t months;
	uint8_t weeks[CRON_LAST_WEEK +
		      1]; /* the weekdays that match their first to fifth, or last, time */
	bool last_day;
	bool last_workday;
	bool day_and_weekday; /* both must match, not either */
	bool wildcard;        /* follows the wall clock through its changes */
} CronRule;

bool cron_parse(const char *text, CronRule *rule, GError **error);

bool cron_equal(const CronRule *a, const CronRule *b);

/* The first firing strictly after `after`, or TIME_NEVER. */
WallTime cron_next(const CronRule *rule, GTimeZone *zone, WallTime after);
