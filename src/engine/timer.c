#include "engine/timer.h"

static int compare_timers(const void *left, const void *right)
{
	const Timer *a = left, *b = right;

	if (a->at != b->at)
		return a->at < b->at ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

void timer_queue_init(TimerQueue *queue)
{
	*queue = (TimerQueue){ .timers = g_tree_new(compare_timers) };
}

void timer_queue_clear(TimerQueue *queue)
{
	g_tree_unref(queue->timers);
}

int64_t timer_time(const Timer *timer)
{
	return timer && timer->serial ? timer->at : TIME_NEVER;
}

void timer_set(TimerQueue *queue, Timer *timer, int64_t at)
{
	if (timer_time(timer) == at)
		return;
	if (timer->serial)
		g_tree_remove(queue->timers, timer);
	timer->serial = 0;
	if (at == TIME_NEVER)
		return;
	timer->at = at;
	timer->serial = ++queue->serial;
	g_tree_insert(queue->timers, timer, NULL);
}

static Timer *first_timer(const TimerQueue *queue)
{
	GTreeNode *node = g_tree_node_first(queue->timers);

	return node ? g_tree_node_key(node) : NULL;
}

int64_t timer_queue_next(const TimerQueue *queue)
{
	return timer_time(first_timer(queue));
}

bool timer_queue_ring(TimerQueue *queue, int64_t now)
{
	bool rang = false;

	for (Timer *timer; (timer = first_timer(queue)) && timer->at <= now; rang = true) {
		timer_set(queue, timer, TIME_NEVER);
		timer->ring(timer->owner);
	}
	return rang;
}
