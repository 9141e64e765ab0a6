#include "engine/runs/pool.h"

#include "engine/runs/forecast.h"
#include "engine/runs/run.h"
#include "engine/runs/target_use.h"

Pool *pool_get(Runs *runs, const char *name)
{
	Pool *pool = g_hash_table_lookup(runs->pools, name);

	if (!pool) {
		pool = g_new(Pool, 1);
		*pool = (Pool){ .name = g_strdup(name), .limit = INT64_MAX };
		g_hash_table_insert(runs->pools, pool->name, pool);
	}
	return pool;
}

void pool_free(Pool *pool)
{
	g_free(pool->name);
	g_clear_pointer(&pool->queue, g_sequence_free);
	g_free(pool);
}

bool pool_has_queue(const Pool *pool)
{
	return pool && pool->queue;
}

void pool_mark_dirty(Runs *runs, Pool *pool)
{
	if (!pool_has_queue(pool) || pool->dirty)
		return;
	pool->dirty = true;
	g_queue_push_tail(&runs->dirty_pools, pool);
}

void pools_offer_to(Run *run)
{
	if (run->offered)
		return;
	run->offered = true;
	g_queue_push_tail(&run->runs->offered, run_ref(run));
}

void pool_offer_slots(Pool *pool)
{
	pool->dirty = false;
	if (!pool->queue)
		return;

	GSequenceIter *place = g_sequence_get_begin_iter(pool->queue);

	for (int64_t free = pool->limit - pool->taken; free > 0 && !g_sequence_iter_is_end(place);
	     free--, place = g_sequence_iter_next(place))
		pools_offer_to(g_sequence_get(place));
}

static int compare_turns(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const Run *a = left, *b = right;

	if (a->request.now != b->request.now)
		return a->request.now ? -1 : 1;
	if (a->wave != b->wave)
		return a->wave < b->wave ? -1 : 1;
	if (urgency_compare(&a->urgency, &b->urgency) != 0)
		return urgency_compare(&a->urgency, &b->urgency);
	return (a->record.id > b->record.id) - (a->record.id < b->record.id);
}

static GSequenceIter *join_queue(Pool *pool, Run *run)
{
	if (!pool->queue)
		pool->queue = g_sequence_new(NULL);
	return g_sequence_insert_sorted(pool->queue, run, compare_turns, NULL);
}

void pools_queue(Run *run)
{
	Runs *runs = run->runs;
	const bool pooled = run->pool && run->pool->limit != INT64_MAX && !run->request.now;

	if (pooled && runs->forecast.ranked_wave != runs->last_wave)
		forecast_rank(runs);
	run->urgency = pooled ? outlook_of(run->job)->urgency : NO_URGENCY;
	run->target_place = join_queue(&use_of(run)->turns, run);
	if (pooled)
		run->pool_place = join_queue(run->pool, run);

	/* Those ahead may have run into a blackout since they queued, and should step aside. */
	if (pools_obstacle(run) != REASON_NONE) {
		pool_mark_dirty(run->runs, &use_of(run)->turns);
		pool_mark_dirty(run->runs, run->pool);
	}
}

static bool has_room(const Pool *pool, GSequenceIter *place)
{
	return !pool || !place || g_sequence_iter_get_position(place) < pool->limit - pool->taken;
}

Reason pools_obstacle(const Run *run)
{
	if (!has_room(&use_of(run)->turns, run->target_place))
		return REASON_CONNECTOR;
	return has_room(run->pool, run->pool_place) ? REASON_NONE : REASON_POOL;
}

static void leave_queue(Pool *pool, GSequenceIter **place)
{
	if (!*place)
		return;
	g_clear_pointer(place, g_sequence_remove);
	if (g_sequence_is_empty(pool->queue))
		g_clear_pointer(&pool->queue, g_sequence_free);
}

void pools_leave_queues(Run *run)
{
	leave_queue(&use_of(run)->turns, &run->target_place);
	leave_queue(run->pool, &run->pool_place);
}

void pools_take_slots(Run *run)
{
	TargetUse *use = use_of(run);

	use->owner = run;
	use->turns.taken++;
	if (run->pool)
		run->pool->taken++;
}

/* Gives up its places in the queues, or its slots. */
void pools_release(Run *run)
{
	TargetUse *use = use_of(run);

	pools_leave_queues(run);
	if (use->owner == run) {
		use->owner = NULL;
		use->turns.taken--;
		if (run->pool)
			run->pool->taken--;
	}
	pool_mark_dirty(run->runs, &use->turns);
	pool_mark_dirty(run->runs, run->pool);
}

/* Call it when what orders the queues has changed for the run. */
void pools_requeue(Run *run)
{
	if (run->phase == PHASE_QUEUED) {
		pools_release(run);
		pools_queue(run);
	}
}
