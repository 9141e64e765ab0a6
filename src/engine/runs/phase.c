#include "engine/runs/phase.h"

#include "engine/runs/basis.h"
#include "engine/runs/chain.h"
#include "engine/runs/changes.h"
#include "engine/runs/health.h"
#include "engine/runs/job.h"
#include "engine/runs/pool.h"
#include "engine/runs/target_use.h"

#define FROM(phase) (1U << (phase))

static void set_phase(Run *run, Phase phase)
{
	static const unsigned allowed[] = {
		[PHASE_BLOCKED] = FROM(PHASE_QUEUED) | FROM(PHASE_PRECHECK) | FROM(PHASE_FOLLOWING),
		[PHASE_QUEUED] = FROM(PHASE_BLOCKED),
		[PHASE_PRECHECK] = FROM(PHASE_QUEUED) | FROM(PHASE_STARTING),
		[PHASE_STARTING] = FROM(PHASE_PRECHECK) | FROM(PHASE_FOLLOWING),
		[PHASE_FOLLOWING] = FROM(PHASE_STARTING) | FROM(PHASE_BLOCKED),
		[PHASE_ENDED] = ~FROM(PHASE_ENDED),
	};
	const bool had_slots = run->phase >= PHASE_PRECHECK;
	const bool needs_slots = phase >= PHASE_PRECHECK && phase != PHASE_ENDED;

	g_assert(allowed[phase] & FROM(run->phase));
	if (needs_slots && !had_slots) {
		pools_leave_queues(run);
		pools_take_slots(run);
		target_follow(run->target);
	} else if (!needs_slots && run->phase != PHASE_BLOCKED) {
		pools_release(run);
	}
	run->phase = phase;
}

void run_enter_blocked(Run *run)
{
	if (run->phase != PHASE_BLOCKED)
		set_phase(run, PHASE_BLOCKED);
}

void run_enter_queued(Run *run)
{
	set_phase(run, PHASE_QUEUED);
	pools_queue(run);
}

void run_enter_precheck(Run *run)
{
	const bool again = run->phase == PHASE_STARTING;

	set_phase(run, PHASE_PRECHECK);
	run->admitted = clock_moment(run->runs->clock);
	/* The page that showed its upstream's end also serves as its precheck. */
	if (!again && target_was_just_read(run->target))
		run->admitted.serial = run->target->last_observation.asked.serial - 1;
}

void run_enter_starting(Run *run)
{
	set_phase(run, PHASE_STARTING);
	run_place(run, SLOT_ACTIVE);
	basis_settle(run);
	run_count_wait(run, false);
	run_wake_at(run, TIME_NEVER);
	run_describe(run, RUN_STARTING, REASON_NONE, NULL, "Starting the %s.",
		     run->target->traits->execution);
	run_mark_unsaved(run);
}

/* Once its start is answered, or straight from a restart. Only later reads are evidence. */
void run_enter_following(Run *run)
{
	set_phase(run, PHASE_FOLLOWING);
	run->trigger.answered = clock_moment(run->runs->clock);
	run->target->known_to_exist = true;
}

static void run_enter_ended(Run *run)
{
	Runs *runs = run->runs;

	g_assert(run_state_ended(run->record.state));
	run->ended_tick = MIN(run->ended_tick, runs->clock->now.tick);
	run->record.ended_at =
		MAX(clock_wall(runs->clock, run->ended_tick), run->record.started_at);
	run->job->outcomes[run->record.state]++;
	set_phase(run, PHASE_ENDED);
	use_wait_on(run, NULL);
	run_wake_at(run, TIME_NEVER);
	run_unplace(run);
	job_mark_dirty(run->job);
	run_mark_unsaved(run);
	g_hash_table_remove(runs->unfinished, &run->record.id);
}

/* Ends it, as described, with no consequence for its job or its chain. */
void run_discard(Run *run)
{
	run_enter_ended(run);
	changes_note_end(run);
	chain_refresh(run->job);
}

/* Ends it, as described. */
void run_finish(Run *run)
{
	Job *job = run->job;

	run_enter_ended(run);
	job_set_last(job, &run->record);
	job->ran_alone = run->request.only;
	changes_note_end(run);
	job->inherited_success = false;
	job->draining = job->draining && job->slots[SLOT_ACTIVE];
	job_mark_unsaved(job);

	/* Downstream joins first, so that the wave never seems to be over in between. */
	chain_pass_on(run);
	chain_refresh(job);
	health_note_end(run);
}
