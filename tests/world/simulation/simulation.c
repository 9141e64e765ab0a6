/* An hour of mishaps, then calm, in which everything must end and then work again. */
#include "model.h"

#include <math.h>
#include <string.h>

#define STORM (45 * MINUTE)
#define RECOVERY (12 * HOUR) /* well short of max_wait, which would hide a deadlock */

enum {
	LARGE_EVERY = 100, /* seeds */
};

void violated(Simulation *simulation, const char *invariant, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *what = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	timeline_note(simulation->world->time, "VIOLATION", invariant, what);
	if (!simulation->violation)
		simulation->violation =
			g_strdup_printf("%s: %s (at %s)", invariant, what,
					time_text(timeline_wall(simulation->world->time)).s);
}

/* As likely to be of any order of magnitude as of another. */
static Millis spread(Simulation *simulation, Millis low, Millis high)
{
	return llround((double)low *
		       pow((double)high / (double)low, g_rand_double(simulation->random)));
}

static Plan plan_sync(void *data, const Connector *connector)
{
	static const Ending mishaps[] = { ENDS_BADLY,      ENDS_BADLY,   ENDS_BADLY,
					  ENDS_SILENTLY,   NEVER_BEGINS, ENDS_RESCHEDULED,
					  ENDS_RESCHEDULED };
	Simulation *simulation = data;
	const bool is_load = connector->account == simulation->world->informatica;

	if (simulation->calm)
		return (Plan){ .duration = SECOND / 2 };

	Plan plan = { .duration = spread(simulation, SECOND, 8 * MINUTE) };

	if (chance(simulation, 30))
		plan.delay = spread(simulation, SECOND, 90 * SECOND);
	if (chance(simulation, 25))
		plan.ending =
			mishaps[between(simulation, 0, G_N_ELEMENTS(mishaps) - (is_load ? 3 : 1))];
	if (!is_load && chance(simulation, 25))
		plan.stamp_lag = between(simulation, -LONGEST_STAMP_LAG, LONGEST_STAMP_LAG);
	plan.deferral = between(simulation, -MINUTE, 10 * MINUTE);
	return plan;
}

static void cue_mostly(void *data, Sync *sync)
{
	Simulation *simulation = data;

	if (chance(simulation, 85))
		world_cue(simulation->world, sync);
}

static void invent_account(Simulation *simulation, Account *account)
{
	account->item_bytes = 0;
	account->groups = between(simulation, 1, 3);
	account->page_size = chance(simulation, 20) ? 2 : account->page_size;
	account->quota = chance(simulation, 40) ? 500 : account->quota;
	account->fraction_digits = between(simulation, 3, 9);
	account->busy_answer = between(simulation, BUSY_PLAIN, BUSY_CONFLICT);
	account->reload_needs_trigger = chance(simulation, 50);
	account->reload_stops_sync = chance(simulation, 50);
	account->stopping_fails_sync = chance(simulation, 50);
	account->serves_history = chance(simulation, 50);
	account->hooks = (AccountHooks){ simulation, plan_sync, check_began };
	account->announce = chance(simulation, 25) ? cue_mostly : NULL;
	account->announce_data = simulation;
}

static ModelJob *any_job(Simulation *simulation)
{
	return &simulation->jobs[between(simulation, 0, simulation->job_count - 1)];
}

/* A job that can be asked things, or NULL. */
static ModelJob *any_startable_job(Simulation *simulation)
{
	ModelJob *job = any_job(simulation);

	return job->present && job->action != ACTION_WATCH ? job : NULL;
}

/* The id of such a run will be given out again. */
static gboolean is_unsaved(void *id, void *flags G_GNUC_UNUSED, void *world)
{
	return !g_hash_table_contains(((World *)world)->run_by_id, id);
}

static void excuse_amnesia(Simulation *simulation)
{
	simulation->amnesia = true;
	memset(simulation->silent_until, 0, sizeof simulation->silent_until);
}

static void bring_back(Simulation *simulation)
{
	World *world = simulation->world;

	simulation->tally->crashes++;
	simulation->died_at = world->time->now;
	if (world->unsaved)
		excuse_amnesia(simulation);
	g_hash_table_foreach_remove(simulation->requests, is_unsaved, world);
	world_restart(world, chance(simulation, 70) ? between(simulation, 0, 2 * SECOND)
						    : spread(simulation, SECOND, 20 * MINUTE));
}

static void mishap_crash(Simulation *simulation)
{
	world_crash(simulation->world);
}

static void mishap_doom(Simulation *simulation)
{
	const bool at_once = chance(simulation, 50);

	world_doom(simulation->world, between(simulation, at_once, 4), at_once);
}

static void mishap_fault(Simulation *simulation)
{
	static const char *const matches[] = { NULL, "GET", "POST", "POST", "connections?" };
	Fault fault = {
		.kind = between(simulation, FAULT_REFUSED, FAULT_429),
		.match = matches[between(simulation, 0, G_N_ELEMENTS(matches) - 1)],
		.times = chance(simulation, 70) ? between(simulation, 1, 3) : 0,
	};

	fault.lasts = fault.times ? 0 : spread(simulation, SECOND, 10 * MINUTE);
	if (fault.kind == FAULT_429)
		fault.retry_after = between(simulation, 1, 300) * SECOND;
	/* The others are refusals, which say that nothing was done. */
	if (fault.kind != FAULT_REFUSED && fault.kind != FAULT_HTML_404 && fault.kind < FAULT_401)
		fault.takes_effect = chance(simulation, 60);
	/* To a trigger, that would be Fivetran's word that it was accepted. */
	if (fault.kind == FAULT_NO_DATA)
		fault.match = "GET";
	/* A rejected login would rightly hold everything until a reload. */
	if (fault.kind == FAULT_401 || fault.kind == FAULT_HTML_404)
		fault.account = simulation->world->fivetran;
	network_inject(simulation->world->network, fault);
}

static void mishap_foreign_sync(Simulation *simulation)
{
	connector_trigger(any_job(simulation)->connector, true);
}

static void mishap_flag(Simulation *simulation)
{
	static const Flag flags[] = { PAUSED, PAUSED, AUTOMATIC, UNLISTED, DELETED, FORBIDDEN };
	Connector *connector = any_job(simulation)->connector;
	const Flag flag = flags[between(simulation, 0, G_N_ELEMENTS(flags) - 1)];
	const unsigned set = connector->flags & ~HISTORICAL;

	simulation->sight_lost |= flag == FORBIDDEN;

	if (connector->account == simulation->world->informatica)
		connector->account->sessions_void_before = simulation->world->time->now;
	else
		connector_set(connector, set ? set : flag, !set);
}

static void mishap_clock(Simulation *simulation)
{
	World *world = simulation->world;
	const Millis error = between(simulation, -20 * MINUTE, 20 * MINUTE);

	simulation->clock_stepped = true;
	for (int i = 0; i < simulation->job_count; i++)
		if (simulation->jobs[i].held_until != TIME_NEVER)
			simulation->jobs[i].held_until = TIME_NONE;
	if (chance(simulation, 15)) {
		simulation->clock_leapt = true;
		world_step_clock(world, chance(simulation, 50) ? 400 * DAY : -400 * DAY);
		world_run(world, spread(simulation, 1, 3 * MINUTE));
	}

	/* Only the wall clock can tell a new daemon how long it was down. */
	if (!world->scheduler)
		excuse_amnesia(simulation);
	world_step_clock(world, error - world->clock_error);
}

static void mishap_sleep(Simulation *simulation)
{
	world_sleep(simulation->world, spread(simulation, 5 * SECOND, 20 * MINUTE));
}

static void mishap_disk(Simulation *simulation)
{
	World *world = simulation->world;

	world->disk_full = !world->disk_full;
	timeline_note(world->time, "disk", world->disk_full ? "is full" : "has room", NULL);
	if (world->disk_full && simulation->blind_commit <= world->commits)
		simulation->disk_filled_at = world->time->now;
	simulation->blind_commit = world->commits + 1;
}

static RunId ask_for_run(Simulation *simulation, const ModelJob *job, RunRequest request)
{
	World *world = simulation->world;
	const char *const names[] = { job->name, NULL };
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));
	const unsigned flags = (request.now ? ASKED_NOW : 0) | (request.only ? ASKED_ONLY : 0) |
			       (request.force ? ASKED_FORCE : 0);

	request.jobs = names;
	request.by = "tester";
	timeline_note(world->time, job->name, "is requested", request.force ? "by force" : "");
	g_assert_true(engine_request(world_engine(world), &request, runs, world_now(world), NULL));

	void *id = GSIZE_TO_POINTER(g_array_index(runs, RunId, 0));
	const unsigned earlier = GPOINTER_TO_UINT(g_hash_table_lookup(simulation->requests, id));

	g_hash_table_insert(simulation->requests, id, GUINT_TO_POINTER(flags | earlier));
	return g_array_index(runs, RunId, 0);
}

static void mishap_request(Simulation *simulation)
{
	const ModelJob *job = any_startable_job(simulation);
	RunRequest request = { 0 };

	request.only = chance(simulation, 20);
	request.now = chance(simulation, 15);
	request.force = chance(simulation, 15);
	request.awaited = chance(simulation, 20);
	if (job)
		ask_for_run(simulation, job, request);
}

static void mishap_cancel(Simulation *simulation)
{
	World *world = simulation->world;
	const ModelJob *job = any_startable_job(simulation);
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));

	if (!job)
		return;
	timeline_note(world->time, job->name, "is cancelled", NULL);
	engine_cancel(world_engine(world), (const char *[]){ job->name, NULL }, "tester", runs,
		      world_now(world), NULL);
}

/* TIME_NONE resumes. */
static void set_hold(Simulation *simulation, ModelJob *job, WallTime until)
{
	World *world = simulation->world;
	const Hold hold = { world_now(world).wall, until };

	timeline_note(world->time, job->name, until ? "is held" : "is resumed", NULL);
	engine_hold(world_engine(world), (const char *[]){ job->name, NULL }, until ? &hold : NULL,
		    false, world_now(world), NULL);
	job->held_until = TIME_NONE;
	job->ever_held = true;
	world_run(world, 0);
	job->held_until = world->unsaved ? TIME_NONE : until;
}

static void mishap_hold(Simulation *simulation)
{
	ModelJob *job = any_startable_job(simulation);
	const WallTime soon = world_now(simulation->world).wall + 5 * MINUTE;

	if (job)
		set_hold(simulation, job,
			 job->held_until          ? TIME_NONE
			 : chance(simulation, 50) ? soon
						  : TIME_NEVER);
}

static void mishap(Simulation *simulation)
{
	static const struct {
		int weight;
		void (*happen)(Simulation *simulation);
	} mishaps[] = {
		{ 10, mishap_crash },        { 12, mishap_doom },  { 22, mishap_fault },
		{ 10, mishap_foreign_sync }, { 5, mishap_flag },   { 4, mishap_clock },
		{ 2, mishap_sleep },         { 4, mishap_disk },   { 8, jobs_load },
		{ 12, mishap_request },      { 6, mishap_cancel }, { 5, mishap_hold },
	};
	size_t which = 0;

	if (simulation->world->disk_full && chance(simulation, 35)) {
		mishap_disk(simulation);
		return;
	}
	for (int draw = between(simulation, 0, 99); draw >= mishaps[which].weight; which++)
		draw -= mishaps[which].weight;
	mishaps[which].happen(simulation);
}

/* The rare moments are those with a request in flight, so half the mishaps seek one out. */
static void pass_time(Simulation *simulation)
{
	World *world = simulation->world;
	const size_t calls = world->network->calls->len + between(simulation, 1, 3);
	const Tick end = world->time->now + spread(simulation, 5 * SECOND, 12 * MINUTE);
	const bool seeks = chance(simulation, 50);

	world_run(world, 0);
	while (world->scheduler && world->time->now < end &&
	       !(seeks && world->network->calls->len >= calls))
		world_run(world, MIN(world_next(world), end) - world->time->now);
	if (seeks && world->scheduler)
		world_run(world, between(simulation, 0, world->network->latency));
	while (!world->scheduler)
		bring_back(simulation);
}

static const StoredRun *first_unfinished(const Simulation *simulation)
{
	for (size_t i = 0; i < simulation->world->runs->len; i++)
		if (!run_state_ended(stored_at(simulation, i)->record.state))
			return stored_at(simulation, i);
	return NULL;
}

static void drain(Simulation *simulation)
{
	World *world = simulation->world;
	const Tick end = world->time->now + RECOVERY;
	const StoredRun *run;

	do
		world_run(world, 5 * MINUTE);
	while ((run = first_unfinished(simulation)) && world->time->now < end);
	if (run)
		violated(simulation, "every run ends", "run %d of %s is stuck: %s",
			 (int)run->record.id, run->record.job, run->record.message);
}

/* With no reload and no restart, either of which could shake a stuck run loose. */
static void calm_down(Simulation *simulation)
{
	World *world = simulation->world;

	simulation->calm = true;
	timeline_note(world->time, "weather", "calms", NULL);
	g_array_set_size(world->network->faults, 0);
	world_doom(world, -1, false);
	if (world->disk_full)
		mishap_disk(simulation);
	for (int i = 0; i < simulation->job_count; i++) {
		ModelJob *job = &simulation->jobs[i];

		connector_set(job->connector, PAUSED | AUTOMATIC | DELETED | FORBIDDEN, false);
		if (job->present && job->ever_held)
			set_hold(simulation, job, TIME_NONE);
	}
	world_run(world, MAX(world_tick(world, "2027-01-04T13:00:00Z") - world->clock_error -
				     world->time->now,
			     0));
	drain(simulation);
}

/* Finds a slot or a turn that was never given back. */
static void probe(Simulation *simulation)
{
	RunId runs[MAX_JOBS] = { 0 };

	for (int i = 0; i < simulation->job_count; i++)
		if (simulation->jobs[i].present && simulation->jobs[i].action != ACTION_WATCH)
			runs[i] = ask_for_run(simulation, &simulation->jobs[i],
					      (RunRequest){ .only = true });
	drain(simulation);
	for (int i = 0; i < simulation->job_count; i++) {
		const StoredRun *run = g_hash_table_lookup(simulation->world->run_by_id,
							   GSIZE_TO_POINTER(runs[i]));

		/* Short limits may run out while the storm's spending of the quota still counts. */
		if (run && run->record.state != RUN_SUCCEEDED && run->record.state != RUN_TIMED_OUT)
			violated(simulation, "recovery", "%s does not work in the calm: %s",
				 run->record.job, run->record.message);
	}
}

static void live(Simulation *simulation)
{
	const Tick end = simulation->world->time->now + STORM;

	jobs_load(simulation);
	for (pass_time(simulation); simulation->world->time->now < end; pass_time(simulation))
		mishap(simulation);
	calm_down(simulation);
	check_fires(simulation);
	probe(simulation);
	check_quota(simulation);
}

char *simulate(unsigned seed, Tally *tally)
{
	g_autoptr(World) world = world_new(WORLD_START);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GHashTable) runs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) requests = g_hash_table_new(NULL, NULL);
	Simulation simulation = { world, random, tally, .runs = runs, .requests = requests };
	Network *network = world->network;

	for (size_t i = 0; i < network->accounts->len; i++)
		invent_account(&simulation, network->accounts->pdata[i]);
	network->latency = spread(&simulation, 20, LONGEST_LATENCY);
	network->list_latency = spread(&simulation, network->latency, LONGEST_LATENCY);
	network->hooks = (NetworkHooks){ &simulation, check_sent, check_served, check_answered };
	world->hooks = (WorldHooks){ &simulation, check_stored };
	jobs_invent(&simulation, seed % LARGE_EVERY ? between(&simulation, 2, 6) : MAX_JOBS);

	live(&simulation);
	tally->runs += world->runs->len;
	tally->requests += network->calls->len;
	tally->digest = tally->digest * 31 + world->time->digest;
	return simulation.violation;
}
