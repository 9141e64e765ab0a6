#include "engine/runs/demand.h"

#include "engine/runs/job.h"
#include "engine/runs/pool.h"

#define DEFERRED_INTERVAL HOUR

static bool holds_anyone_up(const Run *run)
{
	const Job *job = run->job;
	const bool next_run_waits =
		job->slots[SLOT_REQUESTED] || (job->slots[SLOT_PENDING] && !job->hold);

	return run->phase == PHASE_PRECHECK || run->request.awaited || job->draining ||
	       (job_downstream_count(job) && !run->request.only) || next_run_waits ||
	       pool_has_queue(run->pool);
}

static void add_watchers(Demand *demand, const GSList *watchers)
{
	for (; watchers; watchers = watchers->next) {
		const Job *job = watchers->data;

		demand->waited_on |= job_downstream_count(job) > 0;
		demand->imminent_since = MIN(demand->imminent_since, job->watch_moved_at);
	}
}

static void add_execution(Demand *demand, const TargetUse *use, const Run *followed)
{
	const Target *target = use->target;

	if (followed) {
		const Trigger *trigger = &followed->trigger;

		demand->began = trigger->sent_at;
		demand->earliest = trigger->earliest;
		demand->hands_over = job_downstream_count(followed->job) > 0;
		demand->must_see_busy =
			!trigger->seen_busy && (trigger->forced || !target->traits->repeatable);
		if (!trigger->full_load)
			demand->durations = followed->job->durations;
	} else if (use->abandoned) {
		demand->began = use->abandoned->trigger.sent_at;
		demand->earliest = use->abandoned->trigger.earliest;
	} else if (target_is_busy(target)) {
		demand->began = target->busy_since;
	} else if (use->owner) {
		demand->interval = target->account->poll_max;
	} else if (use->watchers) {
		demand->began = ((const Job *)use->watchers->data)->watch_ended_at;
	} else {
		demand->interval = DEFERRED_INTERVAL;
	}
}

/* Fails if nobody needs the target any more. */
bool demand_for(const TargetUse *use, Demand *demand)
{
	const Target *target = use->target;
	const Run *owner = use->owner;
	const Run *followed = owner && owner->phase == PHASE_FOLLOWING ? owner : NULL;
	const bool wanted =
		use->awaits_id || use->waiters || use->wanted_until > use->runs->clock->now.tick;
	const bool executing = followed || use->abandoned;

	*demand = (Demand){
		.polled = target->traits->by_handle
				  ? executing && (target->handle || target->start_key)
				  : executing || wanted || use->watchers ||
					    (owner && owner->phase == PHASE_PRECHECK),
		.waited_on = (owner && holds_anyone_up(owner)) || pool_has_queue(&use->turns) ||
			     (use->abandoned && pool_has_queue(use->abandoned->pool)),
		.imminent_since = TIME_NEVER,
	};
	add_watchers(demand, use->watchers);
	add_execution(demand, use, followed);
	return owner || use->abandoned || wanted || use->watchers;
}
