/* What befalls the daemon: faults of the machine and the vendor, and people's commands. */
#include "model.h"

#include <math.h>
#include <string.h>

Millis spread(Simulation *simulation, Millis low, Millis high)
{
	return llround((double)low *
		       pow((double)high / (double)low, g_rand_double(simulation->random)));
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

void bring_back(Simulation *simulation)
{
	World *world = simulation->world;

	simulation->tally->crashes++;
	simulation->died_at = world->time->now;
	if (world->unsaved) {
		simulation->forgot_at = world->time->now;
		excuse_amnesia(simulation);
	}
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

static const char *any_match(Simulation *simulation)
{
	static const char *const matches[] = { NULL, "GET", "POST", "POST", "connections?" };

	return matches[between(simulation, 0, G_N_ELEMENTS(matches) - 1)];
}

static void mishap_fault(Simulation *simulation)
{
	World *world = simulation->world;
	const Account *const others[] = { world->dbt, world->keyed, world->listed };
	Fault fault = { .kind = between(simulation, FAULT_REFUSED, FAULT_COUNT - 1) };
	const FaultKind kind = fault.kind;
	const bool vendor_refuses = kind == FAULT_400 || kind == FAULT_403 || kind == FAULT_404;
	const bool gateway_refuses = kind == FAULT_HTML_403 || kind == FAULT_HTML_404;

	fault.match = any_match(simulation);
	/* If the vendor kept saying so it would be true, and that is a flag's part. */
	fault.times = vendor_refuses ? 1 : chance(simulation, 70) ? between(simulation, 1, 3) : 0;
	fault.lasts = fault.times ? 0 : spread(simulation, SECOND, 10 * MINUTE);
	if (kind == FAULT_429)
		fault.retry_after = between(simulation, 1, 300) * SECOND;
	/* A refusal says that nothing was done. */
	if (!vendor_refuses && !gateway_refuses && kind != FAULT_REFUSED && kind != FAULT_401 &&
	    kind != FAULT_429)
		fault.takes_effect = chance(simulation, 60);
	/* To a trigger, that would be Fivetran's word that it was accepted. */
	if (kind == FAULT_NO_DATA)
		fault.match = "GET";
	/* A rejected login at Informatica would rightly hold everything until a reload. */
	if (kind == FAULT_401 || vendor_refuses || gateway_refuses)
		fault.account = chance(simulation, 60)
					? world->fivetran
					: others[between(simulation, 0, G_N_ELEMENTS(others) - 1)];
	network_inject(world->network, fault);
}

static void mishap_odd_reply(Simulation *simulation)
{
	Fault fault = { .match = "GET", .times = between(simulation, 1, 2) };

	fault.stamps = between(simulation, STAMPS_NULL, STAMPS_FUTURE);
	network_inject(simulation->world->network, fault);
}

static void mishap_slow_reply(Simulation *simulation)
{
	Fault fault = { .match = any_match(simulation) };

	fault.times = between(simulation, 1, 3);
	if (chance(simulation, 70))
		fault.slow = spread(simulation, 2 * SECOND, 50 * SECOND);
	else
		fault.delayed = spread(simulation, SECOND, 10 * SECOND);
	network_inject(simulation->world->network, fault);
}

static void mishap_foreign_sync(Simulation *simulation)
{
	const ModelJob *job = any_job(simulation);

	if (job->kind != KIND_COMMAND && !(job->connector->flags & DELETED))
		connector_trigger(job->connector, true);
}

static void mishap_foreign_cancel(Simulation *simulation)
{
	const ModelJob *job = any_job(simulation);

	timeline_note(simulation->world->time, job->name, "is cancelled at the vendor", NULL);
	if (job->kind != KIND_COMMAND)
		connector_stop(job->connector);
}

static void mishap_flag(Simulation *simulation)
{
	static const Flag flags[] = { PAUSED, PAUSED, AUTOMATIC, UNLISTED, DELETED, FORBIDDEN };
	ModelJob *job = any_job(simulation);
	Connector *connector = job->connector;
	const Flag flag = flags[between(simulation,
					job->kind == KIND_DBT || job->kind == KIND_SERVICE ? 4 : 0,
					G_N_ELEMENTS(flags) - 1)];
	const unsigned set = connector->flags & ~HISTORICAL;

	if (job->kind == KIND_INFORMATICA || (job->kind == KIND_SERVICE && chance(simulation, 50)))
		connector->account->sessions_void_before = simulation->world->time->now;
	else if (job->kind != KIND_COMMAND)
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
	if (!world->scheduler) {
		excuse_amnesia(simulation);
		simulation->stepped_down_at = world->time->now;
	}
	world_step_clock(world, error - world->clock_error);
}

static void mishap_sleep(Simulation *simulation)
{
	world_sleep(simulation->world, spread(simulation, 5 * SECOND, 20 * MINUTE));
}

void mishap_disk(Simulation *simulation)
{
	World *world = simulation->world;

	world->disk_full = !world->disk_full;
	timeline_note(world->time, "disk", world->disk_full ? "is full" : "has room", NULL);
	if (world->disk_full && simulation->blind_commit <= world->commits)
		simulation->disk_filled_at = world->time->now;
	simulation->blind_commit = world->commits + 1;
}

RunId ask_for_run(Simulation *simulation, const ModelJob *job, const ModelJob *also,
		  RunRequest request)
{
	World *world = simulation->world;
	const char *const names[] = { job->name, also ? also->name : NULL, NULL };
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));
	const unsigned flags = (request.now ? ASKED_NOW : 0) | (request.only ? ASKED_ONLY : 0) |
			       (request.force ? ASKED_FORCE : 0);

	request.jobs = names;
	request.by = "tester";
	timeline_note(world->time, job->name, "is requested", request.force ? "by force" : "");
	g_assert_true(engine_request(world_engine(world), &request, runs, world_now(world), NULL));

	for (size_t i = 0; i < runs->len; i++) {
		void *id = GSIZE_TO_POINTER(g_array_index(runs, RunId, i));
		const unsigned earlier =
			GPOINTER_TO_UINT(g_hash_table_lookup(simulation->requests, id));

		ModelRun *merged = g_hash_table_lookup(simulation->runs, id);

		if (merged && !world->disk_full && !world->unsaved)
			merged->ready_at = world->time->now;
		g_hash_table_insert(simulation->requests, id, GUINT_TO_POINTER(flags | earlier));
	}
	return g_array_index(runs, RunId, 0);
}

static void mishap_request(Simulation *simulation)
{
	const ModelJob *job = any_startable_job(simulation);
	const ModelJob *also = chance(simulation, 30) ? any_startable_job(simulation) : NULL;
	RunRequest request = { 0 };

	request.only = chance(simulation, 20);
	request.now = chance(simulation, 15);
	request.force = chance(simulation, 15);
	request.awaited = chance(simulation, 20);
	if (job)
		ask_for_run(simulation, job, also, request);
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

static void mishap_mark(Simulation *simulation)
{
	World *world = simulation->world;
	const ModelJob *job = any_startable_job(simulation);
	const RunState state = chance(simulation, 70) ? RUN_SUCCEEDED : RUN_FAILED;
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));

	if (!job || !engine_mark(world_engine(world), (const char *[]){ job->name, NULL }, state,
				 "tester", runs, world_now(world), NULL))
		return;
	timeline_note(world->time, job->name, "is marked", run_state_words[state]);
	simulation->tally->marks++;
}

void set_hold(Simulation *simulation, ModelJob *job, WallTime until)
{
	World *world = simulation->world;
	const Hold hold = { world_now(world).wall, until };
	const char *const names[] = { job->name, NULL };

	timeline_note(world->time, job->name, until ? "is held" : "is resumed", NULL);
	if (until)
		engine_hold(world_engine(world), names, &hold, false, world_now(world), NULL);
	else
		g_ptr_array_unref(engine_resume(world_engine(world), names, HOLD_BY_NAME,
						world_now(world), NULL));
	job->held_until = TIME_NONE;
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

void mishap(Simulation *simulation)
{
	static const struct {
		int weight;
		void (*happen)(Simulation *simulation);
	} mishaps[] = {
		{ 8, mishap_crash },          { 10, mishap_doom },      { 17, mishap_fault },
		{ 6, mishap_odd_reply },      { 5, mishap_slow_reply }, { 10, mishap_foreign_sync },
		{ 3, mishap_foreign_cancel }, { 4, mishap_flag },       { 3, mishap_clock },
		{ 2, mishap_sleep },          { 3, mishap_disk },       { 8, jobs_load },
		{ 10, mishap_request },       { 6, mishap_cancel },     { 4, mishap_hold },
		{ 1, mishap_drain },          { 5, mishap_mark },
	};
	size_t which = 0;
	int total = 0;

	if (simulation->world->disk_full && chance(simulation, 35)) {
		mishap_disk(simulation);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(mishaps); i++)
		total += mishaps[i].weight;
	for (int draw = between(simulation, 0, total - 1); draw >= mishaps[which].weight; which++)
		draw -= mishaps[which].weight;
	mishaps[which].happen(simulation);
}
