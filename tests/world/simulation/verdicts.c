/* How each run is said to have ended, set against what really happened and what replies had told.
 */
#include "model.h"

#define SHORT_TIMEOUT (4 * MINUTE) /* the only one that a job sets */

#include <string.h>

enum {
	REQUESTS_PER_READ = 4, /* at most */
};

/* How far off a reply's Date can leave the vendor's clock. */
static Millis date_precision(const Simulation *simulation)
{
	return SECOND + REQUESTS_PER_READ * simulation->world->network->list_latency;
}

bool has_early_stamp(const Simulation *simulation, const Sync *sync, Tick triggered_at)
{
	return sync->stamped && sync->stamp_date < triggered_at + date_precision(simulation);
}

bool was_shut_out(const Simulation *simulation, const Sync *sync)
{
	return connector_has_had(sync->connector, FORBIDDEN | DELETED, sync->asked_at) ||
	       simulation->unused_until[sync->connector->account->index] > sync->asked_at;
}

bool history_tells(const Simulation *simulation, const Sync *sync)
{
	const Connector *connector = sync->connector;
	const Network *network = simulation->world->network;
	g_autofree char *route = g_strconcat("/", connector->id, "/sync-history", NULL);

	if (connector->kind != KIND_CONNECTOR || !connector->account->serves_history ||
	    connector->account->history_lag || was_shut_out(simulation, sync))
		return false;
	for (size_t i = network->calls->len; i > 0; i--) {
		const Call *call = network_call(network, i - 1);

		if (call->sent_at < sync->asked_at)
			break;
		if (call->account == connector->account && strstr(call->line, route))
			return call->status == 200 && call->answered_at && !call->fault &&
			       !call->stale;
	}
	return true;
}

static void blame(Simulation *simulation, const char *invariant, const ModelRun *run)
{
	const RunRecord *record = &run->stored->record;

	violated(simulation, invariant, "run %d of %s, a %s, is %s (%s)", (int)record->id,
		 record->job, kind_words[run->job->kind], run_state_words[record->state],
		 record->message);
}

static bool ended_as(const Sync *sync, Ending ending)
{
	/* Informatica tells of a stopped load as of a failed one. */
	const bool stopped =
		sync->plan.ending == ENDS_SILENTLY && sync->connector->kind == KIND_INFORMATICA;

	return is_over(sync) && (stopped ? ENDS_BADLY : sync->plan.ending) == ending;
}

/* The execution of the attempt that has just been judged. */
static const Sync *own_sync(const ModelRun *run)
{
	return run->sync && run->sync->attempt == run->attempt ? run->sync : NULL;
}

static bool has_handle(const ModelRun *run)
{
	return run->job->kind == KIND_DBT || run->job->kind == KIND_COMMAND ||
	       run->job->kind == KIND_SERVICE;
}

/* Why a sync from before the run was ready could pass for its own; LIMIT_COUNT if it could not. */
static Limit confusion(const Simulation *simulation, const ModelRun *run, const Sync *sync)
{
	if (MAX(sync->ended_at, sync->stamp_date) < run->triggered_at - date_precision(simulation))
		return LIMIT_COUNT;
	if (model_asked(simulation, run->stored) & ASKED_FORCE)
		return LIMIT_DISPLACED;
	if (sync->told_running_at && sync->told_running_at <= run->triggered_at &&
	    sync->told_running_at > simulation->died_at && sync->ended_at >= run->triggered_at)
		return LIMIT_COUNT;
	return LIMIT_EARLIER_SYNC;
}

/* A list shows no more than when each run was made. */
static bool could_pass_for_own(const Simulation *simulation, const ModelRun *run, const Sync *sync)
{
	return sync->connector->account == simulation->world->listed && !own_sync(run) &&
	       sync->asked_at >= run->ready_at - date_precision(simulation) && sync->told_end_at;
}

/* A verdict must rest on an execution that ended so, and that began once the run was ready. */
static void check_grounds(Simulation *simulation, ModelRun *run, Ending ending)
{
	const Connector *connector = run->connector;
	Limit limit = LIMIT_COUNT;

	for (size_t i = 0; connector && i < connector->syncs->len; i++) {
		const Sync *sync = connector_sync(connector, i);

		if (ended_as(sync, ending) && could_pass_for_own(simulation, run, sync))
			limit = LIMIT_OTHERS_RUN;
		if (!ended_as(sync, ending) ||
		    (has_handle(run) && sync->run != run->stored->record.id))
			continue;
		if (sync->began_at >= run->ready_at || sync->run == run->stored->record.id)
			return;
		limit = MIN(limit, confusion(simulation, run, sync));
	}
	run->confused = limit != LIMIT_COUNT;
	if (run->confused)
		limit_met(simulation, limit);
	else
		blame(simulation, ending == ENDS_WELL ? "true success" : "true failure", run);
}

/* Whether the stamp of its success could as well have been an earlier sync's. */
static bool is_ambiguous(const Simulation *simulation, const ModelRun *run, const Sync *sync)
{
	const Sync *latest = sync->connector->latest, *failure = sync->connector->failure;

	if (has_handle(run))
		return false;
	if ((model_asked(simulation, run->stored) & ASKED_FORCE) ||
	    (latest != sync && !ended_as(latest, ENDS_WELL)) ||
	    (failure && sync->stamped && failure->stamp_date > sync->stamp_date))
		return true;
	return ((!sync->told_running_at || latest != sync) &&
		run->stored->record.reason == REASON_TIMEOUT) ||
	       has_early_stamp(simulation, sync, run->retriggered_at);
}

static bool could_be_known(const Simulation *simulation, const ModelRun *run, const Sync *sync)
{
	/* A timeout does not wait for an API that fails, and so is judged by what was told alone.
	 */
	if (run->stored->record.reason != REASON_TIMEOUT && history_tells(simulation, sync))
		return true;
	/* What a full disk held back may be older than the news: a timeout, or a wait for a stamp.
	 */
	if (simulation->world->commits == simulation->blind_commit &&
	    (run->stored->record.reason == REASON_TIMEOUT || sync->plan.stamp_lag > 0) &&
	    sync->told_end_at >= simulation->disk_filled_at)
		return false;
	return sync->told_end_at &&
	       sync->last_told_at >= MAX(sync->ended_at, simulation->forgot_at + 1) &&
	       !was_shut_out(simulation, sync) && !is_ambiguous(simulation, run, sync);
}

static Tick shown_over_at(const Sync *sync)
{
	return sync->ended_at + (sync->stamped ? MAX(sync->plan.stamp_lag, 0) : 0);
}

/* Its own execution had not shown itself, and what was seen running was the one before. */
static Limit mistaken_start(const Simulation *simulation, const ModelRun *run, const Sync *own)
{
	const GPtrArray *syncs = own->connector->syncs;

	/* A list is searched by the time of the start, which a new daemon has from its clock alone.
	 */
	if (own->connector->account == simulation->world->listed &&
	    run->stored->record.reason == REASON_UNCONFIRMED &&
	    simulation->stepped_down_at >= run->retriggered_at)
		return LIMIT_CLOCK;
	/* After a forced start with no answer, it runs either way. */
	if (run->stored->record.reason == REASON_UNCONFIRMED && !has_handle(run) &&
	    (model_asked(simulation, run->stored) & ASKED_FORCE) &&
	    !(own->began_at && history_tells(simulation, own)))
		return LIMIT_DISPLACED;
	for (size_t i = 0; !own->told_running_at && !has_handle(run) && i < syncs->len; i++) {
		const Sync *sync = syncs->pdata[i];

		if (sync != own && sync->last_told_at > run->retriggered_at &&
		    shown_over_at(sync) > run->retriggered_at - LONGEST_REPLICA_LAG &&
		    !(own->began_at && history_tells(simulation, own)))
			return model_asked(simulation, run->stored) & ASKED_FORCE
				       ? LIMIT_DISPLACED
				       : LIMIT_EARLIER_SYNC;
	}
	return LIMIT_COUNT;
}

/* The attempt is taken for lost: it ends without success, or another follows. */
static void check_giving_up(Simulation *simulation, ModelRun *run)
{
	const Sync *sync = own_sync(run);
	const bool timed_out = run->stored->record.reason == REASON_TIMEOUT;

	if (!sync || run->confused)
		return;

	if (sync->ended_at && sync->plan.ending == ENDS_WELL && !sync->stop_asked_at) {
		/* That it did not end in time is true, whatever a slow API showed just before. */
		const bool overran = timed_out &&
				     sync->ended_at > run->triggered_at + SHORT_TIMEOUT &&
				     sync->told_end_at > simulation->world->time->now - 30 * SECOND;

		if (could_be_known(simulation, run, sync) && !overran)
			blame(simulation, "no success missed", run);
		else
			limit_met(simulation, LIMIT_UNTOLD_SUCCESS);
	}
	if (is_over(sync) || timed_out || was_shut_out(simulation, sync))
		return;

	const Limit limit = mistaken_start(simulation, run, sync);

	run->confused = limit != LIMIT_COUNT;
	if (run->confused)
		limit_met(simulation, limit);
	else
		blame(simulation, "followed to its end", run);
}

static bool was_cancelled_there(const Sync *sync)
{
	return sync && sync->began_at && sync->ended_at && sync->stop_asked_by != STOPPED_BY_US &&
	       (sync->stopped || sync->plan.ending == ENDS_SILENTLY);
}

/* A failure does not wait an hour for its history. */
static bool is_out_of_reads(const Simulation *simulation)
{
	const World *world = simulation->world;

	return simulation->configured_reads &&
	       network_count(world->network, "GET /v1/", world->time->now - HOUR - MINUTE,
			     TIME_NEVER) >= simulation->configured_reads;
}

static void check_cancel_heeded(Simulation *simulation, const ModelRun *run, bool retried)
{
	const Sync *sync = own_sync(run);

	/* A pause stops a sync too, and Fivetran may pause by itself. */
	if (!was_cancelled_there(sync) || run->confused ||
	    connector_has_had(sync->connector, PAUSED | DELETED, sync->asked_at))
		return;
	if (run->job->kind == KIND_INFORMATICA &&
	    (sync->plan.ending == ENDS_BADLY || sync->connector->latest != sync))
		limit_met(simulation, LIMIT_STOPPED_LOAD);
	else if (run->job->kind == KIND_CONNECTOR
			 ? history_tells(simulation, sync) && !is_out_of_reads(simulation)
			 : sync->told_end_at != TIME_NONE)
		blame(simulation, "cancel heeded", run);
	else if (retried || (run->job->kind == KIND_CONNECTOR && history_tells(simulation, sync)))
		limit_met(simulation, LIMIT_UNTOLD_CANCEL);
}

void check_retry(Simulation *simulation, ModelRun *run)
{
	check_giving_up(simulation, run);
	check_cancel_heeded(simulation, run, true);
}

/* Each end that a watch records is a real one, later than the one before. */
static void check_watch(Simulation *simulation, const ModelRun *run)
{
	const RunRecord *record = &run->stored->record;
	ModelJob *job = run->job;
	const Ending ending = record->state == RUN_SUCCEEDED ? ENDS_WELL : ENDS_BADLY;

	if (record->state == RUN_SKIPPED)
		return;
	simulation->tally->watched++;
	if (ending == ENDS_WELL)
		job->watch_succeeded_at = simulation->world->time->now;
	for (size_t i = 0; i < job->connector->syncs->len; i++) {
		const Sync *sync = connector_sync(job->connector, i);

		if (sync->began_at > job->watched_until[ending] && ended_as(sync, ending)) {
			job->watched_until[ending] = sync->began_at;
			return;
		}
	}
	violated(simulation, "true watch", "%s records an end that never was: %s", job->name,
		 record->message);
}

void check_outcome(Simulation *simulation, ModelRun *run)
{
	const RunRecord *record = &run->stored->record;
	const bool by_us = record->state == RUN_CANCELLED && !was_cancelled_there(own_sync(run));

	if (!record->message || (record->state != RUN_SUCCEEDED && !record->reason))
		violated(simulation, "named end", "run %d ends with no reason", (int)record->id);
	if (record->cause == CAUSE_WATCH) {
		check_watch(simulation, run);
		return;
	}
	if (record->state == RUN_SUCCEEDED)
		check_grounds(simulation, run, ENDS_WELL);
	if (record->reason == REASON_FAILED)
		check_grounds(simulation, run, ENDS_BADLY);
	if (record->state > RUN_SUCCEEDED && record->state != RUN_CANCELLED &&
	    record->reason != REASON_REMOVED)
		check_giving_up(simulation, run);
	if (record->state == RUN_FAILED)
		check_cancel_heeded(simulation, run, false);
	run->owes_stop = run->job->kind != KIND_CONNECTOR &&
			 ((by_us && record->reason == REASON_CANCELLED) ||
			  (record->reason == REASON_TIMEOUT && run->job->kind == KIND_COMMAND));
}

/* Once the API has long been well: what we cancelled has stopped. */
void check_stops(Simulation *simulation)
{
	for (size_t i = 0; i < simulation->world->runs->len; i++) {
		const ModelRun *run = model_run(simulation, stored_at(simulation, i));
		const Sync *sync = run->sync;

		if (!run->owes_stop || !sync || sync->ended_at || sync->stop_asked_at ||
		    run->stored->changed_at > simulation->world->time->now - SETTLING)
			continue;
		/* Without a handle, a stop is repeated only after a read, which the budget may
		 * forbid. */
		if (was_shut_out(simulation, sync) ||
		    (!has_handle(run) && sync->told_running_at &&
		     sync->last_told_at < simulation->world->time->now - SETTLING))
			limit_met(simulation, LIMIT_SHUT_OUT);
		else
			blame(simulation, "stop sent", run);
	}
}
