/* Random configurations. */
#include "model.h"

#include <string.h>

enum {
	NOON = 12 * 60,
	FIRST_DBT_JOB = 70,
};

static FakeKind invent_kind(Simulation *simulation)
{
	static const FakeKind steps[] = { KIND_TRANSFORMATION, KIND_DBT,     KIND_COMMAND,
					  KIND_INFORMATICA,    KIND_SERVICE, KIND_SERVICE };

	return chance(simulation, 50) ? KIND_CONNECTOR
				      : steps[between(simulation, 0, G_N_ELEMENTS(steps) - 1)];
}

static Account *invent_account(Simulation *simulation, FakeKind kind)
{
	const World *world = simulation->world;

	switch (kind) {
	case KIND_INFORMATICA:
		return world->informatica;
	case KIND_DBT:
		return world->dbt;
	case KIND_SERVICE:
		return chance(simulation, 50) ? world->keyed : world->listed;
	case KIND_COMMAND:
		return world->local;
	default:
		return chance(simulation, 15) ? world->fivetran_eu : world->fivetran;
	}
}

static void invent_connector(Simulation *simulation, ModelJob *job)
{
	const int index = (int)(job - simulation->jobs);
	ModelJob *other = index ? &simulation->jobs[between(simulation, 0, index - 1)] : NULL;

	if (other && other->action != ACTION_WATCH && job->action != ACTION_WATCH &&
	    other->kind != KIND_COMMAND && chance(simulation, 20)) {
		job->kind = other->kind;
		job->connector = other->connector;
		job->shares = other->shares = true;
		return;
	}
	job->kind = job->action == ACTION_WATCH ? KIND_CONNECTOR : invent_kind(simulation);

	Account *account = invent_account(simulation, job->kind);
	g_autofree char *number = g_strdup_printf("%d", FIRST_DBT_JOB + index);

	job->connector =
		fake_account_connector(account, job->kind == KIND_DBT ? number : job->name);
	job->connector->kind = job->kind;
	job->connector->group = between(simulation, 0, account->groups - 1);
}

void jobs_invent(Simulation *simulation, int count)
{
	simulation->job_count = count;
	simulation->configured_reads = chance(simulation, 10) ? 60 : 0;
	for (int i = 0; i < count; i++) {
		ModelJob *job = &simulation->jobs[i];

		g_snprintf(job->name, sizeof job->name, "j%d", i);
		job->action = i > 0 && chance(simulation, 8) ? ACTION_WATCH : ACTION_SYNC;
		invent_connector(simulation, job);
		if (job->kind == KIND_INFORMATICA ||
		    (job->kind == KIND_CONNECTOR && job->action == ACTION_SYNC &&
		     chance(simulation, 15)))
			job->action = ACTION_RESYNC;
		job->by_name = job->kind == KIND_CONNECTOR && chance(simulation, 15);
		if (i == 0 || chance(simulation, 30))
			job->every = 10 * between(simulation, 2, 4);
		job->excepted = i > 0 && chance(simulation, 4);
		job->pool = chance(simulation, 50) ? NO_POOL : chance(simulation, 75) ? 0 : 1;
	}
}

static void rename_job(Simulation *simulation, ModelJob *job)
{
	char *letter = job->name + 1 + strspn(job->name + 1, "0123456789");

	letter[0] = letter[0] ? '\0' : 'b';
	letter[1] = '\0';
	if (job->kind == KIND_COMMAND)
		job->connector = fake_account_connector(simulation->world->local, job->name);
}

/* Now and then a reload drops a job, or gives it another action or name. */
static void edit_job(Simulation *simulation, ModelJob *job)
{
	const bool reloads = simulation->world->config != NULL;
	const Action action = job->action;
	/* A new name for what another job has just stopped running would be that job's rename. */
	const bool renames = reloads && chance(simulation, 6) && !job->shares;

	job->present =
		job == simulation->jobs || chance(simulation, 93) || (job->shares && !reloads);
	if (renames)
		rename_job(simulation, job);
	if (reloads && job->kind == KIND_CONNECTOR && chance(simulation, 15))
		job->action = between(simulation, ACTION_SYNC,
				      job->shares ? ACTION_RESYNC : ACTION_WATCH);
	if (job->action != action)
		job->redefined_at = simulation->world->time->now;
	if (job->present && !renames && job->action == action)
		return;
	job->ever_absent = true;
	job->has_run = false;
	memset(job->watched_until, 0, sizeof job->watched_until);
}

static void write_target(Simulation *simulation, const ModelJob *job, GString *text)
{
	const Connector *connector = job->connector;

	g_string_append_printf(text, "[job %s]\n%s = ", job->name, kind_words[job->kind]);
	if (job->by_name)
		g_string_append_printf(text, "group%d/%s\n", connector->group, connector->schema);
	else if (job->kind == KIND_SERVICE)
		g_string_append_printf(text, "%s\ntarget = %s\n",
				       strchr(connector->account->name, ' '), connector->id);
	else if (job->kind == KIND_COMMAND)
		g_string_append_printf(text, "/bin/echo %d\n", (int)(job - simulation->jobs));
	else
		g_string_append_printf(text, "%s\n", connector->id);
	if (job->action != ACTION_SYNC)
		g_string_append_printf(text, "action = %s\n", action_words[job->action]);
	if (connector->account == simulation->world->fivetran_eu)
		g_string_append(text, "account = eu\n");
	if (job->action == ACTION_RESYNC && job->kind == KIND_CONNECTOR)
		g_string_append(text, "tables = all\n");
	if (job->every && job->action != ACTION_WATCH)
		g_string_append_printf(text, "schedule = */%d 12 * * *\n", job->every);
	if (job->excepted && job->action != ACTION_WATCH)
		g_string_append(text, "except = today\n");
	if (job->kind == KIND_COMMAND && chance(simulation, 70))
		g_string_append(text, "unchanged_exit = 99\n");
	if (job->pool != NO_POOL && job->action != ACTION_WATCH)
		g_string_append_printf(text, "pool = p%d\n", job->pool);
}

static void write_upstreams(Simulation *simulation, ModelJob *job, GString *text)
{
	const int index = (int)(job - simulation->jobs);

	for (int edges = between(simulation, !job->every, 2);
	     index > 0 && !job->stands_alone && edges > 0; edges--) {
		const int upstream = between(simulation, MAX(index - 4, 0), index - 1);

		job->upstreams |= (uint32_t)simulation->jobs[upstream].present << upstream;
	}
	if (!job->upstreams)
		return;

	for (int i = 0; i < index; i++) {
		if (!(job->upstreams >> i & 1))
			continue;

		const bool optional = chance(simulation, 25);

		job->optional |= (uint32_t)optional << i;
		g_string_append_printf(text, "after%s = %s\n", optional ? "_optional" : "",
				       simulation->jobs[i].name);
	}
	job->upstreams &= ~job->optional;
	if (chance(simulation, 60))
		g_string_append(text, "skip_unchanged_for = 1h\n");
	if ((job->run_if_upstream_failed = chance(simulation, 20))) {
		g_string_append(text, "if_upstream_failed = run\n");
	} else if (chance(simulation, 15)) {
		job->upstream_within = 15 * MINUTE;
		g_string_append(text, "upstream_within = 15m\n");
	}
}

static void write_policies(Simulation *simulation, ModelJob *job, GString *text)
{
	static const struct {
		const char *line;
		bool needs_schedule;
		bool needs_connector;
	} policies[] = {
		{ "retries = 2\nretry_delay = 30s" },
		{ "timeout = 4m" },
		{ "start_timeout = 3m" },
		{ "max_wait = 6m" },
		{ "if_rescheduled = fail", .needs_connector = true },
		{ "jitter = 3m", true },
		{ "overlap = skip", true },
		{ "catch_up = none", true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(policies); i++)
		if (chance(simulation, 15) && (job->every || !policies[i].needs_schedule) &&
		    (job->kind == KIND_CONNECTOR || !policies[i].needs_connector))
			g_string_append_printf(text, "%s\n", policies[i].line);
	if (!chance(simulation, 15))
		return;
	job->closed_from = NOON + between(simulation, 0, 30);
	job->closed_until = job->closed_from + between(simulation, 1, 20);
	g_string_append_printf(text, "blackout = mon-sun 12:%02d-12:%02d\n",
			       job->closed_from - NOON, job->closed_until - NOON);
}

static void write_sections(Simulation *simulation, GString *text)
{
	g_string_append(text, "[informatica]\nlogin_url = http://127.0.0.1:3\nusername = u\n"
			      "password_file = p\n[fivetran eu]\nkey_file = k\nsecret_file = s\n"
			      "[dbt]\nurl = http://127.0.0.1:4\naccount_id = 1\n");
	g_string_append(text, service_sections);
	g_string_append(text, "[calendar today]\ndays = " EXCEPTED_DAY "\n");
	if (simulation->configured_reads)
		g_string_append_printf(text, "[fivetran]\nrequests_per_hour = %d\n",
				       simulation->configured_reads);
	for (int pool = 0; pool < POOLS; pool++) {
		simulation->pool_limits[pool] = between(simulation, 1, MAX_POOL_LIMIT);
		g_string_append_printf(text, "[pool p%d]\nlimit = %d\n", pool,
				       simulation->pool_limits[pool]);
	}
	for (size_t i = 0; i < simulation->world->runs->len; i++) {
		ModelRun *run = model_run(simulation, stored_at(simulation, i));

		if (run->job->pool != NO_POOL)
			run->pool_limit =
				MAX(run->pool_limit, simulation->pool_limits[run->job->pool]);
	}
}

static void note_unused_accounts(Simulation *simulation)
{
	for (size_t account = 0; account < ACCOUNTS; account++) {
		bool used = false;

		for (int i = 0; i < simulation->job_count; i++)
			used |= simulation->jobs[i].present &&
				simulation->jobs[i].connector->account->index == account;
		if (!used)
			simulation->unused_until[account] = TIME_NEVER;
		else
			simulation->unused_until[account] = MIN(simulation->unused_until[account],
								simulation->world->time->now);
	}
}

void jobs_load(Simulation *simulation)
{
	World *world = simulation->world;
	g_autoptr(GString) text = g_string_new(NULL);

	write_sections(simulation, text);
	for (int i = 0; i < simulation->job_count; i++) {
		ModelJob *job = &simulation->jobs[i];

		edit_job(simulation, job);
		job->upstreams = job->optional = job->closed_from = job->closed_until = 0;
		job->run_if_upstream_failed = false;
		job->upstream_within = 0;
		if (!job->present)
			continue;
		write_target(simulation, job, text);
		write_deadline(job, text);
		if (job->action != ACTION_WATCH) {
			write_upstreams(simulation, job, text);
			write_policies(simulation, job, text);
		}
		job->was_source |= !job->upstreams;
	}
	simulation->reloaded_at = world->time->now;
	note_unused_accounts(simulation);
	write_notifiers(simulation, text);
	timeline_note(world->time, "file", "holds\n", text->str);
	world_boot(world, text->str);
}
