/* Cron rules, in the dialect of docs/schedules.md. */
#pragma once

#include "base/time.h"

#include <glib.h>

typedef struct {
	Millis every; /* of an @every rule, else 0 */
} CronRule;

bool cron_parse(const char *text, CronRule *rule, GError **error);

/* The first firing strictly after `after`, or TIME_NEVER. */
WallTime cron_next(const CronRule *rule, GTimeZone *zone, WallTime after);
