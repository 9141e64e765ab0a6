/*
 * A ready run queues at its target and its pool together. It passes when, at both, there are more
 * free slots than runs ahead of it: so nobody takes what an older run needs, and nobody deadlocks.
 */
#include "engine/parts.h"

Gate *pool_get(Engine *engine, const char *name)
{
	Gate *pool = g_hash_table_lookup(engine->pools, name);

	if (!pool) {
		pool = g_new(Gate, 1);
		*pool = (Gate){ .name = g_strdup(name), .limit = INT64_MAX };
		g_hash_table_insert(engine->pools, pool->name, pool);
	}
	return pool;
}

void gate_clear(Gate *gate)
{
	g_free(gate->name);
	g_clear_pointer(&gate->queue, g_sequence_free);
}

bool gate_has_queue(const Gate *gate)
{
	return gate && gate->queue && !g_sequence_is_empty(gate->queue);
}

void gate_stir(Engine *engine, Gate *gate)
{
	if (!gate_has_queue(gate) || gate->stirred)
		return;
	gate->stirred = true;
	g_queue_push_tail(&engine->stirred, gate);
}

void gates_offer_to(Run *run)
{
	if (run->offered)
		return;
	run->offered = true;
	g_queue_push_tail(&run->engine->offered, run_ref(run));
}

void gate_offer(Gate *gate)
{
	GSequenceIter *place = g_sequence_get_begin_iter(gate->queue);

	gate->stirred = false;
	for (int64_t free = gate->limit - gate->taken; free > 0 && !g_sequence_iter_is_end(place);
	     free--, place = g_sequence_iter_next(place))
		gates_offer_to(g_sequence_get(place));
}

static int compare_turns(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const Run *a = left, *b = right;

	if (a->now != b->now)
		return a->now ? -1 : 1;
	if (a->wave != b->wave)
		return a->wave < b->wave ? -1 : 1;
	return (a->record.id > b->record.id) - (a->record.id < b->record.id);
}

static GSequenceIter *join_queue(Gate *gate, Run *run)
{
	if (!gate->queue)
		gate->queue = g_sequence_new(NULL);
	return g_sequence_insert_sorted(gate->queue, run, compare_turns, NULL);
}

void gates_queue(Run *run)
{
	run->phase = PHASE_QUEUED;
	run->target_place = join_queue(&run->target->gate, run);
	if (run->pool && run->pool->limit != INT64_MAX && !run->now)
		run->pool_place = join_queue(run->pool, run);

	/* Those ahead may have run into a blackout since they queued, and should step aside. */
	if (gates_obstacle(run) != REASON_NONE) {
		gate_stir(run->engine, &run->target->gate);
		gate_stir(run->engine, run->pool);
		planner_stir(run->target->account);
	}
}

static bool has_room(const Gate *gate, GSequenceIter *place)
{
	return !gate || !place || g_sequence_iter_get_position(place) < gate->limit - gate->taken;
}

Reason gates_obstacle(const Run *run)
{
	if (!has_room(&run->target->gate, run->target_place))
		return REASON_CONNECTOR;
	return has_room(run->pool, run->pool_place) ? REASON_NONE : REASON_POOL;
}

static void leave_queues(Run *run)
{
	g_clear_pointer(&run->target_place, g_sequence_remove);
	g_clear_pointer(&run->pool_place, g_sequence_remove);
}

void gates_enter(Run *run)
{
	leave_queues(run);
	run->phase = PHASE_LOOKING;
	run->target->owner = run;
	run->target->gate.taken++;
	if (run->pool)
		run->pool->taken++;
	pace_refresh(run->target);
}

/* Gives up its places, or its slots. */
void gates_leave(Run *run)
{
	if (run->phase == PHASE_BLOCKED || run->phase == PHASE_ENDED)
		return;

	leave_queues(run);
	if (run->phase != PHASE_QUEUED) {
		run->target->owner = NULL;
		run->target->gate.taken--;
		if (run->pool)
			run->pool->taken--;
	}
	run->phase = PHASE_BLOCKED;
	gate_stir(run->engine, &run->target->gate);
	gate_stir(run->engine, run->pool);
	pace_refresh(run->target);
}
