#include "engine/runs/changes.h"

#include "engine/runs/audit.h"
#include "engine/runs/job.h"
#include "engine/runs/run.h"
#include "engine/runs/target_use.h"

/* Linux allows one variable 128 kB. */
#define LONGEST_NAMES 100000
#define ALL_NAMES "*"

/* Work that was done by another command, or on other upstreams, does not count. */
static int64_t recipe(const Job *job)
{
	const JobList *upstreams = &job->config->upstreams;
	uint32_t names = 0;

	for (size_t i = 0; i < upstreams->count; i++)
		names += g_str_hash(upstreams->items[i]->name);
	return job->identities[SAME_WORK] ^ names;
}

static bool has_changed(Job *upstream, const Job *job)
{
	const Run *active = upstream->slots[SLOT_ACTIVE];
	const TargetUse *use = use_find(job->runs, job_target(upstream));

	/* No audit can vouch for a target while an execution is under way. */
	const bool executing = use && use->owner && use->owner->phase >= PHASE_STARTING;

	return upstream->last_change > job->work.changes_seen || (use && use->abandoned) ||
	       ((active || executing) && audit_is_possible(upstream));
}

void changes_note_end(Run *run)
{
	Job *job = run->job;
	const RunRecord *record = &run->record;
	const bool marked = record->reason == REASON_MARKED;
	const bool succeeded = record->state == RUN_SUCCEEDED;

	if (succeeded) {
		job->work.due_at = record->due_at;
		job_mark_unsaved(job);
	}
	/* A backfill was about another day's data. */
	if (succeeded && run_has_started(run) && !run->request.dated) {
		job->work.recipe = run->attempts.recipe;
		job->work.changes_seen = run->attempts.changes_seen;
		job->work.done_at = record->ended_at;
	}
	if (succeeded && !marked && audit_is_needed(job))
		audit_run(run);
	else if (record->changed != CHANGED_NO &&
		 (run_has_started(run) || marked || record->cause == CAUSE_WATCH))
		audit_note_change(job);
}

const char *changes_note_start(Run *run)
{
	const Job *job = run->job;
	const int64_t present = recipe(job);
	g_autoptr(GString) names = g_string_new(NULL);

	/* A retry may only finish what the first attempt began. */
	if (!run_has_started(run)) {
		run->attempts.recipe = present;
		run->attempts.changes_seen = run->runs->last_change;
	}
	for (size_t i = 0; i < job->config->upstreams.count; i++) {
		Job *upstream = job_upstream_at(job, i);

		if (job->work.recipe != present || upstream->audit.owed ||
		    has_changed(upstream, job))
			g_string_append_printf(names, "%s%s", names->len ? " " : "",
					       upstream->name);
	}
	text_set(&run->attempts.changed_upstreams,
		 names->len > LONGEST_NAMES ? ALL_NAMES : names->str);
	return run->attempts.changed_upstreams;
}

static bool may_be_skipped(const Run *run)
{
	Job *job = run->job;
	const Millis since = run_now(run).wall - job->work.done_at;

	if (since < 0 || since >= job->config->skip_unchanged_for ||
	    job->work.recipe != recipe(job) || !job->last || !record_passed(job->last))
		return false;
	for (size_t i = 0; i < job->config->upstreams.count; i++)
		if (has_changed(job_upstream_at(job, i), job))
			return false;
	return true;
}

/* The audit of a run that has just ended comes first, since it often makes the others needless. */
static bool audits_are_done(Run *run, bool owed_only)
{
	const Job *job = run->job;
	bool done = true;

	for (size_t i = 0; i < job->config->upstreams.count; i++) {
		Job *upstream = job_upstream_at(job, i);

		if (audit_is_possible(upstream) &&
		    (owed_only ? upstream->audit.owed : !has_changed(upstream, job)))
			done &= audit_for(run, upstream, owed_only);
	}
	return done;
}

Work changes_find_work(Run *run)
{
	const JobConfig *config = run->job->config;

	if (!config->skip_unchanged_for || config->upstreams.count == 0 || run->request.named ||
	    run_has_started(run) || run->wait.has_work)
		return WORK_NEEDED;

	/* A command is told which have changed, so for it all are looked at. */
	const bool told = config->kind->vendor->local;

	if (!audits_are_done(run, true) ||
	    ((told || may_be_skipped(run)) && !audits_are_done(run, false)))
		return WORK_UNDECIDED;
	run->wait.has_work = !may_be_skipped(run);
	return run->wait.has_work ? WORK_NEEDED : WORK_NEEDLESS;
}
