/* Time in milliseconds, on two clocks that are never mixed. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int64_t Millis;   /* a length of time */
typedef int64_t WallTime; /* since the Unix epoch; may step either way */
typedef int64_t Tick;     /* on a clock that never steps, with an arbitrary positive origin */

typedef struct {
	Tick tick;
	WallTime wall;
} Now;

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define NANOS_PER_MILLI INT64_C(1000000)

#define TIME_NONE INT64_C(0) /* has not happened */
#define TIME_NEVER INT64_MAX /* will not happen */

/* Returned by value, so that `time_text(t).s` needs no freeing. */
typedef struct {
	char s[40];
} ShortText;

/* RFC 3339 in UTC, with a fraction only where there is one. */
ShortText time_text(WallTime time);

/* The same without the fraction, for sentences. */
ShortText time_text_rounded(WallTime time);

/* The two largest units, as a configuration would spell them: "1h30m", "45s". */
ShortText duration_text(Millis length);

/* ISO 8601 with any number of fraction digits; UTC unless it gives an offset. */
bool time_parse(const char *text, WallTime *time);
bool time_parse_nanos(const char *text, int64_t *nanos);
