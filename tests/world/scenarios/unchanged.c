/* No work on no data, and no data without its work. */
#include "../expect.h"

#define SKIPS "skip_unchanged_for = 6h\n"
#define PIPELINE                                                     \
	"[notify]\ncommand = x\n" JOB("a", HOURLY) JOB("n", AT_NOON) \
		STEP("m", SKIPS "after = a, n") STEP("z", SKIPS "after = m")
#define SKIPPED " skipped:unchanged"

/* Just after the first wave. Unless a test says otherwise, no sync loads anything. */
static World *quiet(const char *configuration)
{
	World *world = boot(configuration);

	world->fivetran->serves_history = true;
	FOR_EACH(Connector, source, world->fivetran->connectors)
		source->usual.volume = VOLUME_NONE;
	world_run(world, 30 * MINUTE);
	return world;
}

static const char *told_changed(World *world, const char *job, size_t index)
{
	return sync_variable(sync_of(world, job, index), "SYNCRON_CHANGED");
}

static void skip_passes_down_as_a_quiet_success_until_its_time_is_up(void)
{
	g_autoptr(World) w = quiet(PIPELINE STEP("always", "after = m"));

	world_run(w, 3 * HOUR);
	world_restart(w, MINUTE);
	world_run(w, 4 * HOUR);
	assert_mentions(runs_text(w, "m"), "succeeded" SKIPPED SKIPPED SKIPPED SKIPPED SKIPPED);
	assert_syncs(w, "m", 2);
	assert_syncs(w, "z", 2);
	assert_syncs(w, "always", 8);
	g_assert_cmpstr(told_changed(w, "m", 0), ==, "a n");
	g_assert_cmpstr(told_changed(w, "m", 1), ==, "");
	g_assert_cmpint(run_of(w, "a", 1)->record.changed, ==, CHANGED_NO);
	assert_alerts(w, "");
}

static void data_leads_to_one_run(void)
{
	g_autoptr(World) w = quiet(PIPELINE);

	next_sync(w, "a", (Plan){ .volume = VOLUME_SOME });
	world_run(w, 2 * HOUR);
	assert_runs(w, "z", "succeeded succeeded" SKIPPED);
	g_assert_cmpstr(told_changed(w, "m", 1), ==, "a");
	g_assert_cmpint(run_of(w, "a", 1)->record.changed, ==, CHANGED_YES);
	g_assert_cmpint(run_of(w, "a", 1)->record.loaded_bytes, ==, 400);
}

static void sync_of_someone_else_counts_however_it_ends(void)
{
	for (int i = 0; i < 6; i++) {
		static const Ending endings[] = { ENDS_WELL, ENDS_BADLY, ENDS_SILENTLY };
		const char *source = i % 2 ? "a" : "n";
		g_autoptr(World) w = quiet(PIPELINE);

		foreign_sync(w, source, (Plan){ MINUTE, endings[i / 2] });
		world_run(w, 2 * HOUR);
		assert_runs(w, "m", "succeeded succeeded" SKIPPED);
		g_assert_cmpstr(told_changed(w, "m", 1), ==, source);
		g_assert_cmpint(run_of(w, "a", 1)->record.changed, ==, CHANGED_NO);
	}
}

static void empty_sync_of_someone_else_does_not(void)
{
	g_autoptr(World) w = quiet(PIPELINE);

	foreign_sync(w, "n", (Plan){ MINUTE, .volume = VOLUME_NONE });
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded" SKIPPED);
}

static void late_absent_or_null_volume_means_changed(void)
{
	for (int trouble = 0; trouble < 4; trouble++) {
		g_autoptr(World) w = quiet(PIPELINE);

		w->fivetran->history_lag = trouble == 0 ? 10 * MINUTE : 0;
		w->fivetran->serves_history = trouble != 1;
		next_sync(w, "a", (Plan){ .volume = trouble == 2 ? VOLUME_UNTOLD : VOLUME_NONE });
		if (trouble == 3)
			network_inject(w->network, (Fault){ FAULT_REFUSED, .match = "sync-history",
							    .times = 1 });
		world_run(w, HOUR);
		assert_runs(w, "m", "succeeded succeeded");
		g_assert_cmpint(run_of(w, "a", 1)->record.changed, ==, CHANGED_UNKNOWN);
	}
}

static void data_that_arrives_during_a_run_is_not_taken_as_done(void)
{
	g_autoptr(World) w = quiet(PIPELINE);

	next_sync(w, "m", (Plan){ 20 * MINUTE });
	request(w, "m");
	world_run(w, MINUTE);
	next_sync(w, "n", (Plan){ .volume = VOLUME_SOME });
	request_with(w, "n", (RunRequest){ .only = true });
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded succeeded succeeded");
	g_assert_cmpstr(told_changed(w, "m", 2), ==, "n");
}

static void failure_backfill_and_edit_leave_the_work_to_be_done(void)
{
	g_autoptr(World) w = quiet(PIPELINE);

	next_sync(w, "a", (Plan){ .volume = VOLUME_SOME });
	next_sync(w, "m", (Plan){ .ending = ENDS_BADLY });
	world_run(w, HOUR);
	request_with(w, "m", (RunRequest){ .due_at = world_now(w).wall - 9 * DAY });
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded failed:failed succeeded succeeded");
	g_assert_cmpstr(told_changed(w, "m", 3), ==, "a");
	world_boot(w, JOB("a", HOURLY)
			      JOB("n", AT_NOON) "[job m]\ncommand = new\nafter = a, n\n" SKIPS);
	world_run(w, HOUR);
	g_assert_cmpstr(told_changed(w, "m", 4), ==, "a n");
}

static void command_says_so_with_its_unchanged_exit(void)
{
	g_autoptr(World) w =
		quiet("[defaults]\n" SKIPS STEP("a", HOURLY "unchanged_exit = 99\nretries = 1")
			      STEP("m", "after = a") JOB("source", "after = a"));

	connector(w, "a")->usual.volume = VOLUME_NONE;
	world_run(w, HOUR);
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded" SKIPPED " succeeded");
	assert_syncs(w, "source", 3);
}

static void watched_sync_has_a_volume_too(void)
{
	g_autoptr(World) w = quiet(JOB("w", "action = watch") STEP("m", SKIPS "after = w"));

	for (int i = 0; i < 4; i++) {
		foreign_sync(w, "w",
			     (Plan){ MINUTE, .volume = i == 2 ? VOLUME_SOME : VOLUME_NONE });
		world_run(w, 30 * MINUTE);
	}
	assert_runs(w, "m", "succeeded" SKIPPED " succeeded" SKIPPED);
}

static void volumes_are_read_only_where_a_job_needs_them(void)
{
	g_autoptr(World) w = quiet(JOB("a", HOURLY SKIPS) STEP("m", "after = a"));

	world_run(w, 3 * HOUR);
	assert_syncs(w, "m", 4);
	g_assert_cmpint(network_count(w->network, "sync-history", 0, TIME_NEVER), ==, 0);
}

static void run_of_another_job_on_the_upstreams_target_counts(void)
{
	g_autoptr(World) w =
		quiet("[job t]\ntransformation = t\n[job twin]\ntransformation = t\n" STEP(
			"m", SKIPS HOURLY "after = t"));

	request(w, "t");
	world_run(w, 80 * MINUTE);
	next_sync(w, "t", (Plan){ .delay = 12 * MINUTE });
	world_run(w, 5 * MINUTE);
	request(w, "twin");
	world_run(w, 10 * MINUTE);
	assert_runs(w, "m", "succeeded succeeded succeeded");
}

static void reply_without_stamps_does_not_vouch_for_an_upstream(void)
{
	g_autoptr(World) w =
		quiet("[job t]\ntransformation = t\n" STEP("m", SKIPS HOURLY "after = t"));

	request(w, "t");
	world_run(w, HOUR);
	foreign_sync(w, "t", (Plan){ 0 });
	world_restart(w, 5 * MINUTE);
	network_inject(w->network, (Fault){ .stamps = STAMPS_NULL, .times = 1 });
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded succeeded succeeded");
}

const Scenario unchanged_scenarios[] = {
	SCENARIO(skip_passes_down_as_a_quiet_success_until_its_time_is_up),
	SCENARIO(data_leads_to_one_run),
	SCENARIO(sync_of_someone_else_counts_however_it_ends),
	SCENARIO(empty_sync_of_someone_else_does_not),
	SCENARIO(late_absent_or_null_volume_means_changed),
	SCENARIO(data_that_arrives_during_a_run_is_not_taken_as_done),
	SCENARIO(failure_backfill_and_edit_leave_the_work_to_be_done),
	SCENARIO(command_says_so_with_its_unchanged_exit),
	SCENARIO(watched_sync_has_a_volume_too),
	SCENARIO(volumes_are_read_only_where_a_job_needs_them),
	SCENARIO(run_of_another_job_on_the_upstreams_target_counts),
	SCENARIO(reply_without_stamps_does_not_vouch_for_an_upstream),
	{ 0 },
};
