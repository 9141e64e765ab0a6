/* Random configurations. */
#include "model.h"

enum {
	NOON = 12 * 60,
};

static Connector *invent_connector(Simulation *simulation, const ModelJob *job)
{
	const World *world = simulation->world;
	const int index = (int)(job - simulation->jobs);
	const ModelJob *other = index ? &simulation->jobs[between(simulation, 0, index - 1)] : NULL;

	if (other && other->action != ACTION_WATCH && job->action != ACTION_WATCH &&
	    chance(simulation, 20))
		return other->connector;

	Account *account = chance(simulation, 15) ? world->fivetran_eu : world->fivetran;

	if (job->action != ACTION_WATCH && chance(simulation, 15))
		account = world->informatica;

	Connector *connector = fake_account_connector(account, job->name);

	connector->group = between(simulation, 0, account->groups - 1);
	return connector;
}

static bool is_task(const Simulation *simulation, const ModelJob *job)
{
	return job->connector->account == simulation->world->informatica;
}

void jobs_invent(Simulation *simulation, int count)
{
	simulation->job_count = count;
	simulation->configured_reads = chance(simulation, 10) ? 60 : 0;
	for (int i = 0; i < count; i++) {
		ModelJob *job = &simulation->jobs[i];

		g_snprintf(job->name, sizeof job->name, "j%d", i);
		job->action = chance(simulation, 15) ? ACTION_RESYNC : ACTION_SYNC;
		if (i > 0 && chance(simulation, 6))
			job->action = ACTION_WATCH;
		job->connector = invent_connector(simulation, job);
		if (is_task(simulation, job))
			job->action = ACTION_RESYNC;
		job->by_name = !is_task(simulation, job) && chance(simulation, 15);
		job->pool = NO_POOL;
		if (job->action == ACTION_WATCH)
			continue;
		if (i == 0 || chance(simulation, 30))
			job->every = 10 * between(simulation, 2, 4);
		if (chance(simulation, 50))
			job->pool = chance(simulation, 75) ? 0 : 1;
	}
}

static void write_target(const Simulation *simulation, const ModelJob *job, GString *text)
{
	const Connector *connector = job->connector;

	g_string_append_printf(text, "[job %s]\naction = %s\n", job->name,
			       action_words[job->action]);
	if (is_task(simulation, job))
		g_string_append_printf(text, "informatica_task = %s\n", connector->id);
	else if (job->by_name)
		g_string_append_printf(text, "connector = group%d/%s\n", connector->group,
				       connector->schema);
	else
		g_string_append_printf(text, "connector = %s\n", connector->id);
	if (connector->account == simulation->world->fivetran_eu)
		g_string_append(text, "account = eu\n");
	if (job->action == ACTION_RESYNC && !is_task(simulation, job))
		g_string_append(text, "tables = all\n");
	if (job->every)
		g_string_append_printf(text, "schedule = */%d 12 * * *\n", job->every);
	if (job->pool != NO_POOL)
		g_string_append_printf(text, "pool = p%d\n", job->pool);
}

static void write_upstreams(Simulation *simulation, ModelJob *job, GString *text)
{
	const int index = (int)(job - simulation->jobs);

	for (int edges = between(simulation, !job->every, 2); index > 0 && edges > 0; edges--) {
		const int upstream = between(simulation, MAX(index - 4, 0), index - 1);

		job->upstreams |= (uint32_t)simulation->jobs[upstream].present << upstream;
	}
	if (!job->upstreams)
		return;

	g_string_append(text, "after =");
	for (int i = 0; i < index; i++)
		if (job->upstreams >> i & 1)
			g_string_append_printf(text, " j%d,", i);
	g_string_append_c(text, '\n');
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
	} policies[] = {
		{ "retries = 2\nretry_delay = 30s" },
		{ "timeout = 4m" },
		{ "start_timeout = 3m" },
		{ "max_wait = 6m" },
		{ "if_rescheduled = fail" },
		{ "jitter = 3m", true },
		{ "overlap = skip", true },
		{ "catch_up = none", true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(policies); i++)
		if (chance(simulation, 15) && (job->every || !policies[i].needs_schedule))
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
			      "password_file = p\n[fivetran eu]\nkey_file = k\nsecret_file = s\n");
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

void jobs_load(Simulation *simulation)
{
	World *world = simulation->world;
	g_autoptr(GString) text = g_string_new(NULL);

	write_sections(simulation, text);
	for (int i = 0; i < simulation->job_count; i++) {
		ModelJob *job = &simulation->jobs[i];

		job->present = i == 0 || chance(simulation, 93);
		job->ever_absent |= !job->present;
		job->upstreams = job->closed_from = job->closed_until = 0;
		job->run_if_upstream_failed = false;
		job->upstream_within = 0;
		if (!job->present) {
			job->held_until = TIME_NONE;
			continue;
		}
		write_target(simulation, job, text);
		if (job->action != ACTION_WATCH) {
			write_upstreams(simulation, job, text);
			write_policies(simulation, job, text);
		}
	}
	timeline_note(world->time, "file", "holds\n", text->str);
	world_boot(world, text->str);
}
