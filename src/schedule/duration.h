/* Lengths of time as people write them: 90s, 1h30m, "2 days". */
#pragma once

#include "base/time.h"

#include <glib.h>

#define DURATION_MAX (3650 * DAY)

/* From 0 to DURATION_MAX. */
bool duration_parse(const char *text, Millis *length, GError **error);
