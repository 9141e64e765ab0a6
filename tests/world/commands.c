/*
 * Commands in simulated time: the linker's --wrap puts these in place of the process layer. As with
 * a real runner, a command outlives the daemon, and a job's latest one can be found again.
 */
#include "world.h"

#include "base/error.h"
#include "process/process.h"

/* A crash within this time leaves a command whose start the engine has not heard of. */
#define LAUNCH_TIME INT64_C(5)

struct Process {
	World *world;
	Sync *sync;               /* NULL if the daemon was dead already */
	ProcessCallback launched; /* until it has been called */
	ProcessCallback ended;    /* likewise */
	void *data;
};

__typeof__(process_start) __wrap_process_start;
__typeof__(process_find) __wrap_process_find;
__typeof__(process_stop) __wrap_process_stop;
__typeof__(process_free) __wrap_process_free;
__typeof__(process_label) __wrap_process_label;
__typeof__(process_check_record) __wrap_process_check_record;
__typeof__(process_state) __wrap_process_state;
__typeof__(process_failure) __wrap_process_failure;
__typeof__(process_ended_at) __wrap_process_ended_at;
__typeof__(process_output) __wrap_process_output;
__typeof__(process_prune) __wrap_process_prune;

static void call_once(ProcessCallback *pending, void *data)
{
	const ProcessCallback callback = *pending;

	*pending = NULL;
	if (callback)
		callback(data);
}

/* Tells the daemon what it has yet to hear. One that wakes sees to its timers first. */
static void tell(void *data)
{
	Sync *sync = data;
	Process *process = sync->process;

	if (!process)
		return;

	Timeline *time = process->world->time;
	const Tick awake = process->world->network->asleep_until;

	if (time->now <= awake) {
		timeline_after(time, awake + 1 - time->now, tell, data, NULL);
		return;
	}
	call_once(&process->launched, process->data);
	if (sync->ended_at && sync->process == process) {
		sync->told_end_at = sync->last_told_at = time->now;
		call_once(&process->ended, process->data);
	}
}

void command_ended(void *data G_GNUC_UNUSED, Sync *sync)
{
	timeline_after(sync->connector->account->time, 0, tell, sync, NULL);
}

static Process *follow(Sync *sync, ProcessCallback ended, void *data)
{
	Process *process = g_new(Process, 1);

	*process = (Process){ world_stepping(), sync, .ended = ended, .data = data };
	if (sync)
		sync->process = process;
	return process;
}

Process *__wrap_process_start(struct event_base *events G_GNUC_UNUSED, const ProcessSpec *spec,
			      ProcessCallback ended, void *data, GError **error G_GNUC_UNUSED)
{
	World *world = world_stepping();
	Connector *command = fake_account_connector(world->local, spec->name);

	/* A daemon that died earlier in this step starts nothing. */
	if (world->network->client_dead)
		return follow(NULL, ended, data);

	Sync *sync = connector_trigger(command, false);
	Process *process = follow(sync, ended, data);

	command->triggers++;
	process->launched = spec->launched;
	sync->cause = g_strdup(spec->label);
	sync->environment = g_hash_table_ref(spec->environment);
	sync->tells_unchanged = spec->unchanged_exit != 0;
	sync->run =
		g_ascii_strtoll(g_hash_table_lookup(spec->environment, "SYNCRON_RUN_ID"), NULL, 10);
	timeline_after(world->time, LAUNCH_TIME, tell, sync, NULL);
	if (world->hooks.launched)
		world->hooks.launched(world->hooks.data, sync);
	return process;
}

Process *__wrap_process_find(struct event_base *events G_GNUC_UNUSED,
			     const char *folder G_GNUC_UNUSED, const char *name,
			     ProcessCallback ended, void *data, GError **error)
{
	const Connector *command = fake_account_connector(world_stepping()->local, name);

	if (command->syncs->len > 0)
		return follow(connector_sync(command, command->syncs->len - 1), ended, data);
	fail_with(error, ERROR_NOT_FOUND, "it has never run");
	return NULL;
}

void __wrap_process_stop(Process *process)
{
	if (process->sync && !process->world->network->client_dead)
		sync_stop(process->sync, STOPPED_BY_US);
}

void __wrap_process_free(Process *process)
{
	if (process->sync && process->sync->process == process)
		process->sync->process = NULL;
	g_free(process);
}

const char *__wrap_process_label(const Process *process)
{
	return process->sync && process->sync->cause ? process->sync->cause : "";
}

bool __wrap_process_check_record(Process *process G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	return true;
}

ProcessState __wrap_process_state(Process *process)
{
	const Sync *sync = process->sync;

	if (!sync || !sync->ended_at || process->launched)
		return PROCESS_RUNNING;
	if (sync->plan.ending == ENDS_SILENTLY)
		return PROCESS_STOPPED;
	if (sync->plan.ending != ENDS_WELL)
		return PROCESS_FAILED;
	return sync->tells_unchanged && sync->plan.volume == VOLUME_NONE ? PROCESS_UNCHANGED
									 : PROCESS_SUCCEEDED;
}

char *__wrap_process_failure(Process *process)
{
	const Ending ending = process->sync->plan.ending;

	if (ending == ENDS_WELL)
		return NULL;
	return g_strdup(ending == ENDS_BADLY ? "exit status 1: " TASK_TEXT : "it was stopped");
}

WallTime __wrap_process_ended_at(const Process *process)
{
	return fake_account_clock(process->sync->connector->account, process->sync->ended_at);
}

char *__wrap_process_output(const Process *process G_GNUC_UNUSED)
{
	return g_strdup("");
}

void __wrap_process_prune(const char *folder G_GNUC_UNUSED,
			  G_GNUC_UNUSED bool (*is_wanted)(const char *name, void *data),
			  void *data G_GNUC_UNUSED)
{
}
