/* Deadlines in order. A queue holds times of one clock only. */
#pragma once

#include "base/time.h"

#include <glib.h>

/* A zeroed one is unset. */
typedef struct {
	int64_t at;
	uint64_t serial; /* orders timers of one instant; 0 while unset */
	void (*ring)(void *owner);
	void *owner;
} Timer;

typedef struct {
	GTree *timers;
	uint64_t serial;
} TimerQueue;

void timer_queue_init(TimerQueue *queue);
void timer_queue_clear(TimerQueue *queue);

/* TIME_NEVER unsets it. */
void timer_set(TimerQueue *queue, Timer *timer, int64_t at);

/* TIME_NEVER while unset. */
int64_t timer_time(const Timer *timer);
int64_t timer_queue_next(const TimerQueue *queue);

/* Unsets and rings each timer that is due, earliest first. Says whether there was any. */
bool timer_queue_ring(TimerQueue *queue, int64_t now);
