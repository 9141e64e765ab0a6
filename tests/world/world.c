#include "world.h"

#include "base/error.h"
#include "base/text.h"
#include "vendor/fivetran/descriptor.h"
#include "vendor/informatica/descriptor.h"

#include <string.h>

#define WAVE_KEY "\"wave\":"

enum {
	MAX_STEPS_AT_ONE_INSTANT = 300000,
};

/*
 * The linker's --wrap puts these between the scheduler and the store, to see what becomes durable
 * and to make a commit fail.
 */
bool __real_store_save(Store *store, const Saves *saves, GError **error);
bool __wrap_store_save(Store *store, const Saves *saves, GError **error);
bool __real_store_finish(Store *store, bool work, GError **error);
bool __wrap_store_finish(Store *store, bool work, GError **error);

void __wrap_log_run(int priority, const char *job, int64_t run, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

static World *stepping;

World *world_stepping(void)
{
	return stepping;
}

/* The providers' log belongs in a trace only. */
void __wrap_log_run(int priority G_GNUC_UNUSED, const char *job G_GNUC_UNUSED,
		    int64_t run G_GNUC_UNUSED, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (g_getenv("WORLD_TRACE"))
		g_printerr("log: %s\n", line);
}

static void stored_run_free(void *data)
{
	StoredRun *run = data;

	run_record_clear(&run->record);
	g_free(run);
}

static StoredRun *stored_run_new(const SavedRun *saved, Tick now)
{
	const char *wave = saved->progress ? strstr(saved->progress, WAVE_KEY) : NULL;
	StoredRun *run = g_new(StoredRun, 1);

	*run = (StoredRun){ run_record_copy(saved->record),
			    wave ? g_ascii_strtoll(wave + strlen(WAVE_KEY), NULL, 10) : 0, now,
			    now };
	return run;
}

static void stored_alert_free(void *data)
{
	StoredAlert *alert = data;

	g_free(alert->job);
	g_free(alert->text);
	g_free(alert->incident);
	g_strfreev(alert->notifiers);
	g_free(alert);
}

/* Leaves the run's former self in `fresh`. */
static StoredRun *remember_run(World *world, StoredRun *fresh)
{
	StoredRun *run = g_hash_table_lookup(world->run_by_id, GSIZE_TO_POINTER(fresh->record.id));
	const RunRecord record = fresh->record;

	if (!run) {
		run = g_new(StoredRun, 1);
		*run = (StoredRun){ { record.id }, 0, fresh->created_at, fresh->created_at };
		g_ptr_array_add(world->runs, run);
		g_hash_table_insert(world->run_by_id, GSIZE_TO_POINTER(record.id), run);
	}
	fresh->record = run->record;
	run->record = record;
	run->wave = fresh->wave;
	if (record.state != fresh->record.state)
		run->changed_at = fresh->changed_at;

	g_autofree char *detail =
		world->time->tracing
			? g_strdup_printf("(run %d, attempt %d) %s: %s", (int)record.id,
					  record.attempt,
					  record.reason ? reason_words[record.reason] : "",
					  record.message ? record.message : "")
			: NULL;

	timeline_note(world->time, record.job, run_state_words[record.state], detail);
	return run;
}

static void remember_commit(World *world)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new();

	world->commits++;
	for (size_t i = 0; i < world->uncommitted_runs->len; i++)
		g_ptr_array_add(runs, remember_run(world, world->uncommitted_runs->pdata[i]));
	if (world->hooks.stored)
		world->hooks.stored(world->hooks.data, runs);
	while (world->uncommitted_alerts->len > 0) {
		StoredAlert *alert = g_ptr_array_steal_index(world->uncommitted_alerts, 0);

		if (alert->event != ALERT_SUCCEEDED)
			timeline_note(world->time, "alert", alert_event_words[alert->event],
				      alert->text);
		g_ptr_array_add(world->alerts, alert);
	}
}

bool __wrap_store_save(Store *store, const Saves *saves, GError **error)
{
	for (size_t i = 0; stepping && i < saves->runs->len; i++)
		g_ptr_array_add(stepping->uncommitted_runs,
				stored_run_new(&g_array_index(saves->runs, SavedRun, i),
					       stepping->time->now));
	return __real_store_save(store, saves, error);
}

bool __wrap_store_finish(Store *store, bool work, GError **error)
{
	if (!stepping)
		return __real_store_finish(store, work, error);
	if (work && (stepping->disk_full || stepping->network->client_dead))
		work = fail(error, "database or disk is full");

	const bool committed = __real_store_finish(store, work, error);

	stepping->unsaved = !committed;
	if (committed)
		remember_commit(stepping);
	g_ptr_array_set_size(stepping->uncommitted_runs, 0);
	g_ptr_array_set_size(stepping->uncommitted_alerts, 0);
	return committed;
}

static bool queue_alert(void *data, const Alert *alert, GError **error G_GNUC_UNUSED)
{
	World *world = data;
	const StoredAlert stored = { alert->event,
				     world->time->now,
				     g_strdup(alert->job),
				     g_strdup(alert->text),
				     alert->skipped ? alert->skipped->len : 0,
				     g_strdup(alert->incident),
				     g_new0(char *, alert->notifiers->len + 1) };

	for (size_t i = 0; i < alert->notifiers->len; i++)
		stored.notifiers[i] = g_strdup(alert->notifiers->pdata[i]);
	g_ptr_array_add(world->uncommitted_alerts, g_memdup2(&stored, sizeof stored));
	return true;
}

Now world_now(const World *world)
{
	return (Now){ world->time->now, timeline_wall(world->time) + world->clock_error };
}

static Now tell_time(void *world)
{
	return world_now(world);
}

static void wake(void *data)
{
	World *world = data;

	world->woken = true;
}

Tick world_tick(const World *world, const char *time)
{
	WallTime wall;

	g_assert_true(time_parse(time, &wall));
	return wall - world->time->origin;
}

World *world_new(const char *start)
{
	World *world = g_new0(World, 1);
	WallTime wall;

	g_assert_true(time_parse(start, &wall));
	world->time = timeline_new(wall);
	world->network = network_new(world->time);
	world->fivetran = network_add_account(world->network, "fivetran");
	world->fivetran_eu = network_add_account(world->network, "fivetran eu");
	world->informatica = network_add_account(world->network, "informatica");
	world->informatica->serve = serve_informatica;
	world->informatica->kind = KIND_INFORMATICA;
	world->dbt = network_add_account(world->network, "dbt");
	world->dbt->serve = serve_dbt;
	world->dbt->kind = KIND_DBT;
	world->local = network_add_account(world->network, "local");
	world->local->kind = KIND_COMMAND;
	world->local->announce = command_ended;
	world->keyed = network_add_account(world->network, "service keyed");
	world->listed = network_add_account(world->network, "service listed");
	world->keyed->serve = world->listed->serve = serve_service;
	world->keyed->kind = world->listed->kind = KIND_SERVICE;
	world->secret = world->fivetran->secret;
	world->store = store_open_in_memory();
	world->runs = g_ptr_array_new_with_free_func(stored_run_free);
	world->run_by_id = g_hash_table_new(NULL, NULL);
	world->alerts = g_ptr_array_new_with_free_func(stored_alert_free);
	world->uncommitted_runs = g_ptr_array_new_with_free_func(stored_run_free);
	world->uncommitted_alerts = g_ptr_array_new_with_free_func(stored_alert_free);
	return world;
}

void world_free(World *world)
{
	world_crash(world);
	timeline_free(world->time);
	network_free(world->network);
	store_close(world->store);
	g_clear_pointer(&world->config, config_unref);
	g_ptr_array_unref(world->runs);
	g_hash_table_unref(world->run_by_id);
	g_ptr_array_unref(world->alerts);
	g_ptr_array_unref(world->uncommitted_runs);
	g_ptr_array_unref(world->uncommitted_alerts);
	g_free(world);
}

static FakeKind fake_kind(const JobKind *kind)
{
	return text_index(kind->name, kind_words, KIND_COUNT);
}

/* Stands in for the account's `url` and key files. */
static void connect_account(World *world, AccountConfig *config, size_t index)
{
	static const char *const urls[] = { "http://127.0.0.1:1", "http://127.0.0.1:2",
					    "http://127.0.0.1:3", "http://127.0.0.1:4", NULL };
	Account *account = world->network->accounts->pdata[index];

	if (strcmp(config->name, account->name) != 0)
		return;
	if (account->kind != KIND_SERVICE)
		config->url = urls[index];
	if (config->vendor == &informatica_vendor)
		((InformaticaAccount *)config)->ingestion_url = urls[index];
	if (config->vendor == &fivetran_vendor)
		((FivetranAccount *)config)->key.value = "key";
	config->secret.value = world->secret;
	for (size_t i = 0; i < world->config->jobs->len; i++) {
		const JobConfig *job = world->config->jobs->pdata[i];

		if (job->account == config && !strchr(job->target, '/'))
			fake_account_connector(account, job->target)->kind = fake_kind(job->kind);
	}
}

static void start_daemon(World *world)
{
	const SchedulerHost scheduler_host = {
		.store = world->store,
		.transport = &world->network->transport,
		.data = world,
		.now = tell_time,
		.wake = wake,
		.queue_alert = queue_alert,
	};
	g_autoptr(GError) error = NULL;

	timeline_note(world->time, "daemon", "starts", NULL);
	world->scheduler = scheduler_new(&scheduler_host, world->config, &error);
	g_assert_no_error(error);
	world->woken = true;
}

void world_boot(World *world, const char *configuration)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) former = world->config;

	world->config = config_parse(configuration, strlen(configuration), "world.conf", &error);
	g_assert_no_error(error);
	for (size_t i = 0; i < world->config->accounts->len; i++)
		for (size_t index = 0; index < world->network->accounts->len; index++)
			connect_account(world, world->config->accounts->pdata[i], index);
	if (world->scheduler) {
		timeline_note(world->time, "daemon", "reloads", NULL);
		scheduler_configure(world->scheduler, world->config);
		world->woken = true;
	} else {
		start_daemon(world);
	}
	world_run(world, 0);
}

Connector *world_target(const World *world, const char *id)
{
	Connector *found = NULL;

	for (size_t i = 0; !found && i < world->network->accounts->len; i++)
		found = g_hash_table_lookup(((Account *)world->network->accounts->pdata[i])->by_id,
					    id);
	return found;
}

void world_crash(World *world)
{
	if (world->scheduler)
		timeline_note(world->time, "daemon", "is killed", NULL);
	network_disconnect(world->network);
	g_clear_pointer(&world->scheduler, scheduler_free);
}

void world_restart(World *world, Millis downtime)
{
	world_crash(world);
	world_run(world, downtime);
	start_daemon(world);
	world_run(world, 0);
}

void world_doom(World *world, int sends, bool at_once)
{
	world->network->dies_at_once = at_once;
	world->network->sends_left = sends;
}

static Tick next_step(const World *world)
{
	if (!world->scheduler)
		return TIME_NEVER;
	return MAX(world->woken ? world->time->now : MAX(world->deadline, world->time->now),
		   world->network->asleep_until);
}

Tick world_next(const World *world)
{
	return MIN(timeline_next(world->time), next_step(world));
}

static void step(World *world)
{
	world->woken = false;
	world->steps++;
	stepping = world;
	world->deadline = scheduler_step(world->scheduler);
	stepping = NULL;
	if (world->network->client_dead)
		world_crash(world);
}

void world_run(World *world, Millis length)
{
	Timeline *time = world->time;
	const Tick end = time->now + length;
	int steps_at_this_instant = 0;

	for (Tick next; (next = world_next(world)) <= end;) {
		if (next > time->now)
			steps_at_this_instant = 0;
		timeline_advance(time, next);
		if (next_step(world) > time->now)
			continue;
		g_assert_cmpint(steps_at_this_instant++, <, MAX_STEPS_AT_ONE_INSTANT);
		step(world);
	}
	timeline_advance(time, end);
}

void world_run_until(World *world, const char *time)
{
	const Millis length = world_tick(world, time) - world->time->now;

	g_assert_cmpint(length, >=, 0);
	world_run(world, length);
}

void world_sleep(World *world, Millis length)
{
	timeline_note(world->time, "machine", "sleeps", NULL);
	world->network->asleep_until = world->time->now + length;
	world_run(world, length);
}

void world_step_clock(World *world, Millis by)
{
	timeline_note(world->time, "clock", by < 0 ? "steps back" : "steps ahead",
		      duration_text(ABS(by)).s);
	world->clock_error += by;
	world->woken = true;
	world_run(world, 0);
}

Engine *world_engine(World *world)
{
	g_assert_nonnull(world->scheduler);
	world->woken = true;
	return scheduler_engine(world->scheduler);
}

void world_hint_end(void *data, Sync *sync)
{
	World *world = data;

	if (world->scheduler && world->time->now >= world->network->asleep_until)
		engine_hint_end(world_engine(world), NULL, &connector_kind, sync->connector->id,
				world_now(world));
}
