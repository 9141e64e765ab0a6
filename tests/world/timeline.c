#include "timeline.h"

#include <stdio.h>

#define FIRST_TICK (5 * MINUTE)

typedef struct {
	Tick at;
	uint64_t order;
	Happening happen;
	void *data;
	GDestroyNotify release;
} Event;

static int event_compare(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const Event *a = left, *b = right;

	if (a->at != b->at)
		return a->at < b->at ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static void event_free(void *data)
{
	Event *event = data;

	if (event->release)
		event->release(event->data);
	g_free(event);
}

Timeline *timeline_new(WallTime start)
{
	Timeline *time = g_new0(Timeline, 1);

	time->now = FIRST_TICK;
	time->origin = start - FIRST_TICK;
	time->events = g_sequence_new(event_free);
	time->tracing = g_getenv("WORLD_TRACE") != NULL;
	return time;
}

void timeline_free(Timeline *time)
{
	g_sequence_free(time->events);
	g_free(time);
}

WallTime timeline_wall(const Timeline *time)
{
	return time->origin + time->now;
}

void timeline_after(Timeline *time, Millis delay, Happening happen, void *data,
		    GDestroyNotify release)
{
	const Event event = { time->now + MAX(delay, 0), time->scheduled++, happen, data, release };

	g_sequence_insert_sorted(time->events, g_memdup2(&event, sizeof event), event_compare,
				 NULL);
}

Tick timeline_next(const Timeline *time)
{
	if (g_sequence_is_empty(time->events))
		return TIME_NEVER;
	return ((const Event *)g_sequence_get(g_sequence_get_begin_iter(time->events)))->at;
}

void timeline_advance(Timeline *time, Tick tick)
{
	while (timeline_next(time) <= tick) {
		GSequenceIter *first = g_sequence_get_begin_iter(time->events);
		const Event *event = g_sequence_get(first);

		time->now = event->at;
		event->happen(event->data);
		g_sequence_remove(first);
	}
	time->now = tick;
}

void timeline_note(Timeline *time, const char *who, const char *what, const char *detail)
{
	time->digest =
		(time->digest * 31 + (guint32)time->now) ^ g_str_hash(who) ^ g_str_hash(what);
	if (time->tracing)
		fprintf(stderr, "%-25s %-10s %s %s\n", time_text(timeline_wall(time)).s, who, what,
			detail ? detail : "");
}
