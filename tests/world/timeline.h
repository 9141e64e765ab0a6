/* Simulated time: what is to happen and when, in an order that never varies. */
#pragma once

#include "base/time.h"

#include <glib.h>

typedef void (*Happening)(void *data);

typedef struct {
	Tick now;
	WallTime origin; /* the true time at tick 0 */
	GSequence *events;
	uint64_t scheduled;
	bool tracing;
	guint32 digest; /* of all that was noted, to tell whether two runs were the same */
} Timeline;

Timeline *timeline_new(WallTime start);
void timeline_free(Timeline *time);

/* The vendor's clock, which is always right. */
WallTime timeline_wall(const Timeline *time);

/* `release` may be NULL. It is called whether or not the event comes to pass. */
void timeline_after(Timeline *time, Millis delay, Happening happen, void *data,
		    GDestroyNotify release);

Tick timeline_next(const Timeline *time);

/* Moves on to `tick`, through all that happens up to and at it. */
void timeline_advance(Timeline *time, Tick tick);

/* Adds a line to the digest, and to the trace if there is one. */
void timeline_note(Timeline *time, const char *who, const char *what, const char *detail);
