#include "ctl/one_off.h"

#include "base/clock.h"
#include "ctl/output.h"
#include "http/client.h"
#include "scheduler/scheduler.h"

#define JOB_NAME "one-off"

typedef struct {
	Scheduler *scheduler;
	struct event *timer;
	Tick began;
	json_t *run; /* as it last changed */
	bool ended;
} OneOffFollower;

static Now follower_now(G_GNUC_UNUSED void *data)
{
	return clock_now();
}

static void follower_wake(void *data)
{
	const OneOffFollower *follower = data;

	timer_start(follower->timer, 0);
}

static void follower_changed(void *data, const Change *change)
{
	OneOffFollower *follower = data;
	const RunRecord *record = &change->record;

	json_decref(follower->run);
	follower->run = run_record_json(record);
	follower->ended = run_state_ended(record->state);
	if (!follower->ended && record->reason != REASON_NONE)
		print_note("%s", record->message ? record->message : "");
}

static void follower_step(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short what, void *data)
{
	OneOffFollower *follower = data;
	const Tick deadline = scheduler_step(follower->scheduler);
	const Tick now = clock_now().tick;
	const char *state = json_get_text(follower->run, "state");

	if (state && progress_is_live())
		progress_show("%s, %s so far", state, duration_text(now - follower->began).s);
	if (!evtimer_pending(follower->timer, NULL)) /* else the step has asked for another */
		timer_start(follower->timer, MIN(deadline - now, SECOND));
}

static Config *one_job_config(const JobConfig *like)
{
	Config *config = config_of_one_job(JOB_NAME, (AccountConfig *)like->account);
	JobConfig *job = config->jobs->pdata[0];

	job->kind = like->kind;
	job->target = like->target;
	job->action = like->action;
	job->tables = like->tables;
	job->timeout = like->timeout;
	if (like->max_wait)
		job->max_wait = like->max_wait;
	return config;
}

static bool follow(OneOffFollower *follower, struct event_base *events, bool force, GError **error)
{
	const RunRequest request = {
		.jobs = (const char *const[]){ JOB_NAME, NULL },
		.by = g_get_user_name(),
		.force = force,
		.awaited = true,
	};
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));

	if (!engine_request(scheduler_engine(follower->scheduler), &request, runs, clock_now(),
			    error))
		return false;
	follower_wake(follower);
	while (!follower->ended)
		event_base_loop(events, EVLOOP_ONCE);
	return true;
}

json_t *one_off_run(const JobConfig *like, bool force, GError **error)
{
	g_autoptr(Config) config = one_job_config(like);
	g_autoptr(Store) store = store_open_in_memory();
	struct event_base *events = event_base_new();
	HttpClient *client = http_client_new(events);
	OneOffFollower follower = { .began = clock_now().tick };
	const SchedulerHost scheduler_host = {
		.store = store,
		.transport = http_client_transport(client),
		.data = &follower,
		.now = follower_now,
		.wake = follower_wake,
		.changed = follower_changed,
	};

	follower.timer = evtimer_new(events, follower_step, &follower);
	follower.scheduler = scheduler_new(&scheduler_host, config, error);
	if (follower.scheduler && !follow(&follower, events, force, error))
		g_clear_pointer(&follower.run, json_decref);
	http_client_free(client);
	g_clear_pointer(&follower.scheduler, scheduler_free);
	event_free(follower.timer);
	event_base_free(events);
	return follower.run;
}
