/* The invariants on what is sent, as the vendor sees it. */
#include "model.h"

#include <string.h>

static Connector *triggered(const Call *call)
{
	if (call->account->kind == KIND_DBT)
		return dbt_triggered(call);
	if (call->account->kind == KIND_SERVICE)
		return service_triggered(call);
	return call->account->kind == KIND_INFORMATICA ? informatica_triggered(call)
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

static void check_trigger(Simulation *simulation, ModelRun *run)
{
	check_curfew(simulation, run);
	if (run->job->action == ACTION_WATCH ||
	    (run->action_known && run->action != run->job->action))
		violated(simulation, "as it was defined",
			 "run %d was made to %s, and %s is now to %s", (int)run->stored->record.id,
			 action_words[run->action], run->job->name, action_words[run->job->action]);
	/* A start that had to wait for a login was decided before any edit since. */
	if (run->saved_at > simulation->reloaded_at)
		note_lineage(simulation, run);
	run->retriggered_at = simulation->world->time->now;
}

void check_sent(void *data, Call *call)
{
	Simulation *simulation = data;
	const Connector *connector = triggered(call);

	call->tellings = g_array_new(false, false, sizeof(Telling));
	if (call->sent_at < simulation->silent_until[call->account->index])
		violated(simulation, "silence", "%s is sent before Retry-After", call->line);
	if (!connector)
		return;

	ModelRun *run = sender_of(simulation, connector);
	const Sync *running = connector->current;

	if (!run) {
		violated(simulation, "saved first", "%s is sent for no stored run", call->line);
		return;
	}
	call->run = run->stored->record.id;
	call->attempt = run->stored->record.attempt;
	check_trigger(simulation, run);
	/* A 409 may tell of a sync that has yet to begin, which is no sight of it running. */
	if (running && running->began_at && running->told_running_at > simulation->died_at &&
	    running->last_told_at >= running->began_at && connector->kind != KIND_DBT &&
	    connector->kind != KIND_SERVICE &&
	    !(model_asked(simulation, run->stored) & ASKED_FORCE))
		violated(simulation, "look first", "%s is sent into a running sync", call->line);
}

/* Nothing says whose sync was put off, so any that was calls for a new trigger. */
static bool was_rescheduled_since(const Sync *sync)
{
	const Connector *connector = sync->connector;

	for (size_t i = 0; i + 1 < connector->syncs->len; i++) {
		const Sync *other = connector_sync(connector, i);

		if (other->plan.ending == ENDS_RESCHEDULED && other->asked_at >= sync->asked_at)
			return sync->plan.ending != ENDS_WELL || !sync->told_end_at;
	}
	return false;
}

static void check_second_sync(Simulation *simulation, const ModelRun *run, const Sync *first)
{
	/* A crash behind a full disk loses what was seen meanwhile. */
	const bool forgotten = first->told_running_at >= simulation->disk_filled_at &&
			       first->told_running_at <= simulation->forgot_at;
	const bool told = (first->told_running_at && first->told_running_at < run->retriggered_at &&
			   !forgotten) ||
			  (first->told_end_at && first->told_end_at < run->retriggered_at &&
			   !has_early_stamp(simulation, first, first->asked_at));

	if (was_rescheduled_since(first))
		return;
	if (first->connector->kind == KIND_CONNECTOR && !told &&
	    (first->began_at > run->retriggered_at || !history_tells(simulation, first)))
		limit_met(simulation, LIMIT_SECOND_SYNC);
	else
		violated(simulation, "no double start", "run %d starts its %s a second time",
			 (int)first->run, kind_words[first->connector->kind]);
}

static void note_sync(Simulation *simulation, ModelRun *run, Sync *sync, int attempt)
{
	const Sync *former = run->sync;

	sync->run = run->stored->record.id;
	sync->attempt = attempt;
	run->sync = sync;
	if (former && former->attempt == attempt &&
	    (former->began_at || former->connector->kind != KIND_CONNECTOR))
		check_second_sync(simulation, run, former);
}

void check_launched(void *data, Sync *sync)
{
	Simulation *simulation = data;
	ModelRun *run = run_with_id(simulation, sync->run);

	if (!run || run->stored->record.state != RUN_STARTING) {
		violated(simulation, "saved first", "a command starts for no stored run");
		return;
	}
	check_trigger(simulation, run);
	run->connector = sync->connector; /* which is another after a rename */
	note_sync(simulation, run, sync, run->stored->record.attempt);
}

void check_served(void *data, Call *call)
{
	Simulation *simulation = data;
	ModelRun *run = run_with_id(simulation, call->run);

	if (!run || call->status / 100 != 2)
		return;

	const GPtrArray *syncs = run->connector->syncs;
	Sync *sync = syncs->len ? syncs->pdata[syncs->len - 1] : NULL;

	if (sync && !sync->foreign && !sync->run && sync->plan.ending != NEVER_BEGINS)
		note_sync(simulation, run, sync, call->attempt);
	run->reloads +=
		g_str_has_suffix(call->line, "/resync") || g_str_has_suffix(call->line, "/start");
	run->forces += is_forced(call);
	if (run->reloads > 1 || run->forces > 1)
		violated(simulation, "no double start", "%s is repeated", call->line);
}

/* Not a reply that its end has outdated, nor one to a read from before its trigger. */
static bool shows_it_running(Simulation *simulation, const Call *call, const Sync *sync)
{
	const ModelRun *run = run_with_id(simulation, sync->run);

	if (sync->told_end_at || !run || run->sync != sync)
		return !sync->told_end_at;
	/* Until a forced start is answered, what runs may be the one that it displaces. */
	return call->sent_at >=
	       run->retriggered_at + (model_asked(simulation, run->stored) & ASKED_FORCE
					      ? simulation->world->network->latency
					      : 0);
}

void check_answered(void *data, Call *call)
{
	Simulation *simulation = data;
	Tick *until = &simulation->silent_until[call->account->index];

	if (call->status == 429)
		*until = MAX(*until, call->answered_at + call->retry_after);
	for (size_t i = 0; !call->fault && i < call->tellings->len; i++) {
		const Telling *telling = &g_array_index(call->tellings, Telling, i);
		Sync *sync = telling->sync;
		Tick *told = telling->ended ? &sync->told_end_at : &sync->told_running_at;

		if (!telling->ended && !shows_it_running(simulation, call, sync))
			continue;
		sync->last_told_at = call->answered_at;
		*told = *told ? *told : call->answered_at;
	}
	g_clear_pointer(&call->tellings, g_array_unref);
}

void check_began(void *data, Sync *sync)
{
	Simulation *simulation = data;

	simulation->tally->executions[sync->connector->kind] += !sync->foreign;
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
