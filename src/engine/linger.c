/* Executions that outlive their run: they keep its pool slot, and may have to be stopped. */
#include "engine/parts.h"

#define MAX_REPEATED_STOPS 3

void linger_begin(Target *target, Gate *pool, Tick unseen_until)
{
	linger_end(target);
	target->linger.active = true;
	target->linger.pool = pool;
	target->linger.since = engine_moment(target->account->engine);
	target->linger.unseen_until = unseen_until;
	if (pool)
		pool->taken++;
	note_target(target);
	pace_refresh(target);
}

void linger_end(Target *target)
{
	if (!target->linger.active)
		return;
	if (target->linger.pool)
		target->linger.pool->taken--;
	gate_stir(target->account->engine, target->linger.pool);
	target->linger.active = false;
	target->linger.pool = NULL;
	target->linger.stops_left = 0;
	note_target(target);
	pace_refresh(target);
}

static void queue_stop(Target *target)
{
	Account *account = target->account;

	if (!target->stopping)
		g_queue_push_tail(&account->stopping, target);
	target->stopping = true;
	target->linger.stopped_at = MAX(account->engine->now.tick, account->silent_until);
	planner_stir(account);
}

/* A stop may be lost, or turned down because the execution has not yet shown itself. */
static bool pursue_stop(Target *target)
{
	const Sight *sight = &target->sight;
	const bool runs = sight->activity == ACTIVITY_BUSY ||
			  (sight->activity == ACTIVITY_STEADY && !target->owner);

	if (marks_moved(sight->marks, target->linger.marks))
		target->linger.stops_left = 0;
	if (!runs || target->linger.stops_left == 0)
		return false;
	if (sight->asked.tick >= target->linger.stopped_at + GRACE) {
		target->linger.stops_left--;
		queue_stop(target);
	}
	target_look(target, target->linger.since, target->linger.stopped_at + GRACE);
	return true;
}

void linger_check(Target *target)
{
	const Sight *sight = &target->sight;

	if (!target->linger.active || !moment_after(sight->asked, target->linger.since))
		return;
	if (pursue_stop(target) || sight->activity == ACTIVITY_BUSY)
		target->linger.unseen_until = sight->asked.tick;
	else if (sight->asked.tick >= target->linger.unseen_until)
		linger_end(target);
	else
		target_look(target, target->linger.since, target->linger.unseen_until);
}

void linger_stop(Target *target, RunId run)
{
	target->stop_for = run;
	queue_stop(target);
	/* One that was never read has no marks to tell its execution by. */
	if (target->traits->announces ||
	    (!target->traits->by_handle && !target->sight.asked.serial))
		return;
	if (!target->linger.active)
		linger_begin(target, NULL, target->account->engine->now.tick);
	target->linger.stops_left = MAX_REPEATED_STOPS;
	target->linger.marks = target->sight.marks;
	target_look(target, target->linger.since, target->linger.stopped_at + GRACE);
}
