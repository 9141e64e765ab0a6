#include "engine/runs/configure.h"

#include "engine/runs/alerts.h"
#include "engine/runs/chain.h"
#include "engine/runs/deadlines.h"
#include "engine/runs/identity.h"
#include "engine/runs/job.h"
#include "engine/runs/launch.h"
#include "engine/runs/phase.h"
#include "engine/runs/pool.h"
#include "engine/runs/schedule.h"
#include "engine/runs/watch.h"

#include <string.h>

#define REMEMBERED_FOR (30 * DAY) /* at least */

static void configure_accounts(Runs *runs, const Config *config)
{
	FOR_EACH(Account, account, runs->polling->accounts)
		account->has_names = account->used = false;
	FOR_EACH(const AccountConfig, account, config->accounts)
		account_configure(account_get(runs->polling, account->name), account);
}

static void configure_pools(Runs *runs, const Config *config)
{
	FOR_EACH(const PoolConfig, pool, config->pools)
		pool_get(runs, pool->name)->limit = pool->limit;
}

/* Puts the configured jobs first, each at its index, and the others after them. */
static void bind_jobs(Runs *runs, const Config *config)
{
	GPtrArray *bound = g_ptr_array_sized_new(config->jobs->len);
	GHashTableIter each;

	FOR_EACH(Job, job, runs->jobs)
		job->config = NULL;

	FOR_EACH(const JobConfig, wanted, config->jobs) {
		Account *account = account_get(runs->polling, wanted->account->name);
		Job *job = job_get(runs, wanted->name);

		job->config = wanted;
		identity_refresh(job);
		job->target = target_get(account, wanted->kind, wanted->target);
		account->has_names |= strchr(wanted->target, '/') != NULL;
		g_ptr_array_add(bound, job);
	}
	g_hash_table_iter_init(&each, runs->job_by_name);
	for (Job *job; g_hash_table_iter_next(&each, NULL, (void **)&job);)
		if (!job->config)
			g_ptr_array_add(bound, job);

	g_ptr_array_unref(runs->jobs);
	runs->jobs = bound;
}

/* Its last run stays as it is, so that it returns to its chains as it left them. */
static void retire(Job *job)
{
	if (job->removed_at != TIME_NONE)
		return;
	job->removed_at = job_now(job).wall;
	job->owed_since[0] = job->owed_since[1] = TIME_NONE;
	job_mark_unsaved(job);
	FOR_EACH_RUN(run, job) {
		if (run == job->slots[SLOT_ACTIVE])
			continue;
		run_describe(run, RUN_CANCELLED, REASON_REMOVED, NULL,
			     "Its job was removed while it waited.");
		run_discard(run);
	}
}

static void doubt_waiting_resyncs(Job *job)
{
	FOR_EACH_RUN(run, job) {
		if (job->config->action == ACTION_RESYNC && run->record.state == RUN_WAITING &&
		    !run->attempts.resume)
			run_end(run, RUN_UNKNOWN, REASON_UNCONFIRMED,
				"It was waiting in the backup that was restored, and may have run "
				"since. If it has not: `syncronctl run %s`.",
				job->name);
	}
}

/* With `from_backup`, what was restored may have run since. */
void configure_runs(Runs *runs, Config *config, bool from_backup)
{
	/* The jobs point into it until they are bound afresh. */
	G_GNUC_UNUSED g_autoptr(Config) previous = runs->config;

	runs->config = config_ref(config);
	runs->wanted_alerts = 0;
	for (size_t i = 0; i < config->notifiers->len; i++)
		runs->wanted_alerts |= ((const NotifyConfig *)config->notifiers->pdata[i])->events;

	configure_accounts(runs, config);
	configure_pools(runs, config);
	identity_follow_renames(runs);
	bind_jobs(runs, config);
	chain_rebuild(runs);
	deadlines_configure(runs);

	FOR_EACH(Job, job, runs->jobs) {
		schedule_configure(job);
		watch_attach(job);
		job_mark_dirty(job);
		/* They queue afresh, since a limit may have changed. */
		FOR_EACH_RUN(run, job)
			if (run->phase == PHASE_QUEUED)
				run_enter_blocked(run);
	}
	/* Before anything new can merge into the runs that wait. */
	FOR_EACH(Job, job, runs->jobs) {
		if (!job->config)
			retire(job);
		FOR_EACH_RUN(run, job)
			if (run != job->slots[SLOT_ACTIVE] && !launch_drop_if_redefined(run))
				run->definition = job->identities[SAME_WORK];
	}
	for (size_t i = 0; from_backup && i < config->jobs->len; i++)
		doubt_waiting_resyncs(runs->jobs->pdata[i]);
	alerts_removed_notifiers(runs);

	runs->health_unchecked = true;
}

static bool is_forgotten(const Job *job)
{
	const Runs *runs = job->runs;

	return !job->hold && !job->unsaved && g_hash_table_size(runs->history_reads) == 0 &&
	       runs->clock->now.wall - job->removed_at >
		       MAX(runs->config->keep_history, REMEMBERED_FOR);
}

/* Takes the removed jobs whose runs have all ended out of sight. */
void configure_sweep_jobs(Runs *runs)
{
	for (size_t i = runs->jobs->len; i > runs->config->jobs->len; i--) {
		Job *job = runs->jobs->pdata[i - 1];

		if (job_has_runs(job))
			continue;
		g_ptr_array_remove_index_fast(runs->jobs, i - 1);
		alerts_job_removed(job);
		if (is_forgotten(job)) {
			job_mark_dropped(job);
			g_hash_table_remove(runs->job_by_name, job->name);
		}
	}
}
