/* Jobs keep their identity, by name, from one configuration to the next. */
#include "engine/parts.h"

#include <string.h>

static void end_hold(void *job)
{
	job_set_hold(job, NULL);
}

static void check_staleness(void *job)
{
	health_check_job(job);
}

Job *job_get(Engine *engine, const char *name)
{
	Job *job = g_hash_table_lookup(engine->job_by_name, name);

	if (job)
		return job;

	job = g_new(Job, 1);
	*job = (Job){
		.engine = engine,
		.name = g_strdup(name),
		.hold_end = { .ring = end_hold, .owner = job },
		.stale_check = { .ring = check_staleness, .owner = job },
		.stale_at = TIME_NEVER,
		.watch_moved_at = TIME_NEVER,
	};
	g_hash_table_insert(engine->job_by_name, job->name, job);
	g_ptr_array_add(engine->jobs, job);
	return job;
}

Job *job_of(const Engine *engine, const JobConfig *config)
{
	return engine->jobs->pdata[config->index];
}

Job *job_find(const Engine *engine, const char *name, bool removed_too, GError **error)
{
	Job *job = g_hash_table_lookup(engine->job_by_name, name);

	if (job && (job->config || removed_too))
		return job;

	const JobConfig *config = config_find_job(engine->config, name, error);

	return config ? job_of(engine, config) : NULL;
}

static void hold_free(Hold *hold)
{
	g_free(hold->reason);
	g_free(hold->by);
	g_free(hold);
}

void job_free(Job *job)
{
	g_clear_pointer(&job->last, run_unref);
	g_clear_pointer(&job->hold, hold_free);
	g_free(job->rules);
	g_free(job->name);
	g_free(job);
}

Target *job_target(Job *job)
{
	Target *target = job->target;

	/* Another target may have been made under the same name. */
	if (target->alias && target->alias->sight.obstacle == REASON_NOT_FOUND)
		target->alias = NULL;
	return target_resolved(target);
}

/* Changes with what the job starts, but not with its policies. It is saved, so keep it stable. */
int64_t job_definition(const Job *job)
{
	const JobConfig *config = job->config;
	const char *const parts[] = { config->account->name, job_kind_words[config->kind],
				      config->target, action_words[config->action] };
	uint32_t hash = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		hash = hash * 31 + g_str_hash(parts[i]);
	return (int64_t)hash + 1;
}

void job_poke(Job *job)
{
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		run_poke(job->runs[slot]);
	/* A run that waits behind the active one makes that worth a closer watch. */
	if (job->runs[SLOT_ACTIVE] && job->runs[SLOT_ACTIVE]->target)
		planner_stir(job->runs[SLOT_ACTIVE]->target->account);
}

void job_set_hold(Job *job, const Hold *hold)
{
	g_clear_pointer(&job->hold, hold_free);
	if (hold) {
		job->hold = g_memdup2(hold, sizeof *hold);
		job->hold->reason = g_strdup(hold->reason);
		job->hold->by = g_strdup(hold->by ? hold->by : "someone");
	}
	timer_set(&job->engine->calendar, &job->hold_end, hold ? hold->until : TIME_NEVER);
	job_poke(job);
	note_job(job);
}

static void configure_accounts(Engine *engine, const Config *config)
{
	for (size_t i = 0; i < engine->accounts->len; i++) {
		Account *account = engine->accounts->pdata[i];

		account->has_names = account->used = false;
	}
	for (size_t i = 0; i < config->accounts->len; i++) {
		const AccountConfig *account = config->accounts->pdata[i];

		account_configure(account_get(engine, account->name), account);
	}
}

static void configure_pools(Engine *engine, const Config *config)
{
	for (size_t i = 0; i < config->pools->len; i++) {
		const PoolConfig *pool = config->pools->pdata[i];

		pool_get(engine, pool->name)->limit = pool->limit;
	}
}

/* Puts the configured jobs first, each at its index, and the others after them. */
static void bind_jobs(Engine *engine, const Config *config)
{
	GPtrArray *bound = g_ptr_array_sized_new(config->jobs->len);

	for (size_t i = 0; i < engine->jobs->len; i++)
		((Job *)engine->jobs->pdata[i])->config = NULL;

	for (size_t i = 0; i < config->jobs->len; i++) {
		const JobConfig *wanted = config->jobs->pdata[i];
		Account *account = account_get(engine, wanted->account->name);
		Job *job = job_get(engine, wanted->name);

		job->config = wanted;
		job->target = target_get(account, wanted->kind, wanted->target);
		account->has_names |= strchr(wanted->target, '/') != NULL;
		g_ptr_array_add(bound, job);
	}
	for (size_t i = 0; i < engine->jobs->len; i++)
		if (!((Job *)engine->jobs->pdata[i])->config)
			g_ptr_array_add(bound, engine->jobs->pdata[i]);

	g_ptr_array_unref(engine->jobs);
	engine->jobs = bound;
}

void engine_configure(Engine *engine, Config *config, Now now)
{
	/* The jobs point into it until they are bound afresh. */
	G_GNUC_UNUSED g_autoptr(Config) previous = engine->config;

	engine->now = now;
	engine->news = NEWS_MIXED;
	engine->config = config_ref(config);
	engine->wanted_alerts = 0;
	for (size_t i = 0; i < config->notifiers->len; i++)
		engine->wanted_alerts |=
			((const NotifyConfig *)config->notifiers->pdata[i])->events;

	configure_accounts(engine, config);
	configure_pools(engine, config);
	bind_jobs(engine, config);
	chain_rebuild(engine);

	for (size_t i = 0; i < engine->jobs->len; i++) {
		Job *job = engine->jobs->pdata[i];

		calendar_configure(job);
		watch_attach(job);
		job_poke(job);
		/* They queue afresh, since a limit may have changed. */
		for (int slot = 0; slot < SLOT_COUNT; slot++)
			if (job->runs[slot] && job->runs[slot]->phase == PHASE_QUEUED)
				gates_leave(job->runs[slot]);
	}
	engine->health_unchecked = true;
}

static bool has_runs(const Job *job)
{
	return job->runs[SLOT_ACTIVE] || job->runs[SLOT_PENDING] || job->runs[SLOT_REQUESTED];
}

/* Forgets the removed jobs whose runs have all ended. */
void jobs_sweep(Engine *engine)
{
	for (size_t i = engine->jobs->len; i > engine->config->jobs->len; i--) {
		Job *job = engine->jobs->pdata[i - 1];

		if (has_runs(job))
			continue;
		timer_set(&engine->calendar, &job->hold_end, TIME_NEVER);
		alerts_forget_job(job);
		note_job_removed(job);
		g_ptr_array_remove_index_fast(engine->jobs, i - 1);
		g_hash_table_remove(engine->job_by_name, job->name);
	}
}
