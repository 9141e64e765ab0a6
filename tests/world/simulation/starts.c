/* The invariants on what is sent, as the vendor sees it. */
#include "model.h"

#include <string.h>

static Connector *triggered(const Simulation *simulation, const Call *call)
{
	return call->account == simulation->world->informatica ? informatica_triggered(call)
							       : fivetran_triggered(call);
}

static bool is_forced(const Call *call)
{
	return call->body && strstr(call->body, "\"force\":true");
}

static ModelRun *run_with_id(Simulation *simulation, RunId id)
{
	return g_hash_table_lookup(simulation->runs, GSIZE_TO_POINTER(id));
}

static Tick *silence_of(Simulation *simulation, const Call *call)
{
	guint index;

	g_ptr_array_find(simulation->world->network->accounts, call->account, &index);
	return &simulation->silent_until[index];
}

/* The one run that the store shows as triggered on the connector. */
static ModelRun *sender_of(Simulation *simulation, const Connector *connector)
{
	ModelRun *sender = NULL;

	for (size_t i = 0; i < simulation->world->runs->len; i++) {
		ModelRun *run = model_run(simulation, stored_at(simulation, i));

		if (run->job->connector != connector || !is_triggered(run->stored))
			continue;
		if (sender)
			violated(simulation, "turns", "two runs are under way on %s",
				 connector->id);
		sender = run;
	}
	return sender && sender->stored->record.state == RUN_STARTING ? sender : NULL;
}

static void check_curfew(Simulation *simulation, const ModelRun *run)
{
	const WallTime wall = world_now(simulation->world).wall;
	const int64_t minute = wall % DAY / MINUTE;
	const ModelJob *job = run->job;

	if (model_asked(simulation, run->stored) & ASKED_NOW)
		return;
	if (minute >= job->closed_from && minute < job->closed_until)
		violated(simulation, "blackout", "%s is triggered in its blackout", job->name);
	if (wall < job->held_until)
		violated(simulation, "hold", "%s is triggered while held", job->name);
}

void check_sent(void *data, Call *call)
{
	Simulation *simulation = data;
	const Connector *connector = triggered(simulation, call);

	if (call->sent_at < *silence_of(simulation, call))
		violated(simulation, "silence", "%s is sent before Retry-After", call->line);
	if (!connector)
		return;

	ModelRun *run = sender_of(simulation, connector);

	if (!run) {
		violated(simulation, "saved first", "%s is sent for no stored run", call->line);
		return;
	}
	call->run = run->stored->record.id;
	check_curfew(simulation, run);
	/* A look at a task is several requests, any of which may hang; Informatica then answers
	 * 409. */
	if (call->account != simulation->world->informatica && connector_is_syncing(connector) &&
	    call->sent_at - connector->current->began_at > LOOK_AGE &&
	    !(model_asked(simulation, run->stored) & ASKED_FORCE))
		violated(simulation, "look first", "%s is sent into a running sync", call->line);
}

void check_served(void *data, Call *call)
{
	Simulation *simulation = data;
	ModelRun *run = run_with_id(simulation, call->run);

	if (!run || call->status / 100 != 2)
		return;

	Sync *sync = run->job->connector->current;

	if (sync && !sync->foreign && !sync->run)
		sync->run = call->run;
	run->reloads +=
		g_str_has_suffix(call->line, "/resync") || g_str_has_suffix(call->line, "/start");
	run->forces += is_forced(call);
	if (run->reloads > 1 || run->forces > 1)
		violated(simulation, "no double start", "%s is repeated", call->line);
}

void check_answered(void *data, Call *call)
{
	Simulation *simulation = data;
	Tick *until = silence_of(simulation, call);

	if (call->status == 429)
		*until = MAX(*until, call->answered_at + call->retry_after);
}

/* Whether the sync had left nothing to see when the look before its successor was answered. */
static bool left_no_trace(const Sync *sync, const Sync *successor)
{
	return sync->plan.ending == ENDS_SILENTLY ||
	       sync->ended_at + MAX(sync->plan.stamp_lag, 0) > successor->asked_at - LOOK_AGE;
}

/* Nothing says whose sync was put off, so any that was calls for a new trigger. */
static bool was_rescheduled_since(const Sync *sync)
{
	const Connector *connector = sync->connector;

	for (size_t i = 0; i + 1 < connector->syncs->len; i++) {
		const Sync *other = connector_sync(connector, i);

		if (other->plan.ending == ENDS_RESCHEDULED && other->asked_at >= sync->asked_at)
			return sync->plan.ending != ENDS_WELL ||
			       connector->failed_at > connector->succeeded_at;
	}
	return false;
}

void check_began(void *data, Sync *sync)
{
	Simulation *simulation = data;
	const bool is_load = sync->connector->account == simulation->world->informatica;
	ModelRun *run = run_with_id(simulation, sync->run);

	if (!run)
		return;
	simulation->tally->syncs++;
	simulation->tally->loads += is_load;

	const Sync *former = run->sync_attempt == run->attempt ? run->sync : NULL;

	run->sync = sync;
	run->sync_attempt = run->attempt;
	if (!former || was_rescheduled_since(former))
		return;
	/* After a forced start, a failure may be the displaced sync's. */
	const bool masked = (model_asked(simulation, run->stored) & ASKED_FORCE) &&
			    former->plan.ending == ENDS_BADLY;

	if (!is_load && run->seen_syncing < former->began_at &&
	    (masked || left_no_trace(former, sync)))
		simulation->tally->limits[LIMIT_REPEATED_UNSEEN]++;
	else
		violated(simulation, "no double start", "run %d has a second sync", (int)sync->run);
}

static void check_reads(Simulation *simulation, const Account *account, int64_t limit)
{
	const Network *network = simulation->world->network;
	g_autoptr(GArray) reads = g_array_new(false, false, sizeof(Tick));

	for (size_t i = 0; i < network->calls->len; i++) {
		const Call *call = network_call(network, i);

		if (call->account != account || !g_str_has_prefix(call->line, "GET"))
			continue;
		g_array_append_val(reads, call->sent_at);
		if (reads->len > limit &&
		    g_array_index(reads, Tick, reads->len - 1 - limit) > call->sent_at - HOUR)
			violated(simulation, "quota",
				 "more than %d reads of [%s] in the hour to %s", (int)limit,
				 account->name, time_text(network->time->origin + call->sent_at).s);
	}
}

/* What was spent while nothing could be saved does not outlast a crash. */
void check_quota(Simulation *simulation)
{
	const World *world = simulation->world;

	if (simulation->amnesia)
		return;
	check_reads(simulation, world->fivetran,
		    simulation->configured_reads ? simulation->configured_reads
						 : world->fivetran->quota / 4);
	check_reads(simulation, world->fivetran_eu, world->fivetran_eu->quota / 4);
}
