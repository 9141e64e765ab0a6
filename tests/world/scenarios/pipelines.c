/* Calendars, optional upstreams, due times and marks. */
#include "../expect.h"

#define CLOSE "[calendar close]\ndays = 2027-01-05..2027-01-07\n"
#define OPTIONAL(keys)   \
	JOB("a", HOURLY) \
	JOB("n", AT_NOON keys) JOB("m", "after = a\nafter_optional = n") JOB("z", "after = m")

static WallTime wall(const char *text)
{
	WallTime time = 0;

	g_assert_true(time_parse(text, &time));
	return time;
}

static bool mark(World *world, const char *jobs, RunState state)
{
	g_auto(GStrv) names = g_strsplit(jobs, " ", -1);
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));
	const RequestId id = engine_mark(world_engine(world), (const char **)names, state, "ana",
					 runs, world_now(world), NULL);

	world_run(world, 0);
	return id != 0;
}

static void nothing_is_due_missed_or_stale_on_excepted_days(void)
{
	g_autoptr(World) w =
		boot(CLOSE
		     "[notify]\ncommand = x\n" JOB("a", AT_NOON "except = close\nstale_after = 26h")
			     JOB("b", AT_NOON) JOB("c", "after = b\nexcept = close")
				     JOB("d", "after = b, c") JOB("e", "after = a"));

	world_run(w, DAY + HOUR);
	world_restart(w, 22 * HOUR);
	world_run(w, 2 * DAY + 2 * HOUR);
	assert_runs(w, "a", "succeeded succeeded");
	assert_runs(w, "c", "succeeded succeeded");
	assert_runs(w, "d", "succeeded succeeded succeeded succeeded succeeded");
	assert_runs(w, "e", "succeeded succeeded");
	assert_alerts(w, "");
}

static void request_ignores_except_but_not_a_blackout(void)
{
	g_autoptr(World) w = boot(CLOSE JOB("a", "except = close") JOB("b", "blackout = close"));

	world_run(w, DAY);
	request(w, "a b");
	world_run(w, DAY);
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "b", "waiting:blackout");
	world_run(w, 2 * DAY);
	assert_asked(w, "b", 0, world_tick(w, "2027-01-08T00:00:00Z"), 5 * SECOND);
}

static void edited_calendar_fires_nothing_for_the_past(void)
{
	g_autoptr(World) w = boot(CLOSE JOB("a", AT_NOON "except = close"));

	world_run(w, 2 * DAY + HOUR);
	world_boot(w, "[calendar close]\ndays = 2027-01-07\n" JOB("a", AT_NOON "except = close"));
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
}

static void optional_upstream_is_waited_for_in_its_wave(void)
{
	g_autoptr(World) w = boot(OPTIONAL(""));

	next_sync(w, "n", (Plan){ 20 * MINUTE, ENDS_BADLY });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "m", "waiting:upstream");
	world_run(w, 90 * MINUTE);
	assert_runs(w, "m", "succeeded succeeded");
	assert_asked(w, "m", 0, sync_of(w, "n", 0)->ended_at, MINUTE);
}

static void optional_upstream_of_another_wave_is_not_waited_for(void)
{
	g_autoptr(World) w =
		boot(JOB("a", AT_NOON) JOB("n", "") JOB("m", "after = a\nafter_optional = n"));

	next_sync(w, "n", (Plan){ 20 * MINUTE });
	request(w, "n");
	world_run(w, 10 * MINUTE);
	assert_runs(w, "m", "succeeded");
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded succeeded");
}

static void stalled_optional_upstream_blocks_nothing_downstream(void)
{
	static const char *const files[] = { OPTIONAL("retries = 1\nretry_delay = 5h"),
					     OPTIONAL("blackout = mon"), OPTIONAL("") };

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autoptr(World) w = boot(files[i]);

		next_sync(w, "n",
			  (Plan){ 5 * MINUTE, i ? ENDS_RESCHEDULED : ENDS_BADLY,
				  .deferral = 5 * HOUR });
		world_run(w, 30 * MINUTE);
		assert_runs(w, "z", "succeeded");
	}
}

static void optional_upstream_is_waited_for_until_what_it_follows_is_held(void)
{
	g_autoptr(World) w = boot("[pool p]\nlimit = 1\n" JOB("hog", "pool = p") JOB("a", AT_NOON)
					  JOB("s", AT_NOON "pool = p") JOB("n", "after = s")
						  JOB("m", "after = a\nafter_optional = n"));

	next_sync(w, "hog", (Plan){ 5 * HOUR });
	request(w, "hog");
	world_run(w, 30 * MINUTE);
	assert_runs(w, "m", "waiting:upstream");
	hold(w, "s", TIME_NEVER);
	world_run(w, 5 * MINUTE);
	assert_runs(w, "m", "succeeded");
}

static void scheduled_job_waits_for_what_an_optional_upstream_leads_to(void)
{
	g_autoptr(World) w = boot(JOB("n", AT_NOON) JOB("m", "after_optional = n")
					  JOB("k", "after = m") JOB("z", AT_NOON "after = k"));

	world_run(w, HOUR);
	assert_runs(w, "z", "succeeded");
	assert_asked(w, "z", 0, sync_of(w, "k", 0)->ended_at, MINUTE);
	hold(w, "n", TIME_NEVER);
	world_run(w, DAY);
	assert_runs(w, "z", "succeeded succeeded");
}

static void endless_optional_upstream_does_not_use_up_max_wait(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) JOB("n", AT_NOON)
					  JOB("m", "after = a\nafter_optional = n\nmax_wait = 1h"));

	next_sync(w, "n", (Plan){ 5 * HOUR });
	world_run(w, 40 * MINUTE);
	assert_runs(w, "m", "succeeded");
}

static void due_time_is_that_of_the_wave(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) JOB("b", "after = a")
					  STEP("c", "after = b\ntimezone = Pacific/Auckland"));

	world_run(w, 2 * MINUTE);
	world_restart(w, HOUR);
	world_run(w, DAY);
	g_assert_cmpint(run_of(w, "c", 0)->record.due_at, ==, wall(TODAY("12:00:00")));
	g_assert_cmpstr(sync_variable(sync_of(w, "c", 0), "SYNCRON_DUE_DATE"), ==, "2027-01-05");
	g_assert_cmpstr(sync_variable(sync_of(w, "c", 0), "SYNCRON_LAST_DUE_AT"), ==, "");
	g_assert_cmpstr(sync_variable(sync_of(w, "c", 1), "SYNCRON_DUE_AT"), ==,
			"2027-01-05T12:00:00Z");
	g_assert_cmpstr(sync_variable(sync_of(w, "c", 1), "SYNCRON_LAST_DUE_AT"), ==,
			TODAY("12:00:00"));
}

static void backfill_merges_with_no_other_due_time(void)
{
	g_autoptr(World) w = boot(STEP("a", AT_NOON) STEP("b", "after = a"));
	RunRequest other = { (const char *[]){ "a", NULL }, "ana" };
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));
	const WallTime day = wall("2026-03-01T00:00:00Z");

	hold(w, "b", TIME_NEVER);
	world_run(w, HOUR);
	request_with(w, "a", (RunRequest){ .due_at = day });
	world_restart(w, MINUTE);
	world_run(w, HOUR);
	other.due_at = day + DAY;
	g_assert_cmpint(engine_request(world_engine(w), &other, runs, world_now(w), NULL), ==, 0);
	resume(w, "b");
	world_run(w, HOUR);
	assert_runs(w, "b", "succeeded succeeded");
	g_assert_cmpint(run_of(w, "b", 0)->record.due_at, ==, wall(TODAY("12:00:00")));
	g_assert_cmpint(run_of(w, "b", 1)->record.due_at, ==, day);
}

static void mark_lets_the_chain_go_on(void)
{
	g_autoptr(World) w = boot("[notify]\ncommand = x\n" JOB("a", AT_NOON) JOB("b", "after = a")
					  JOB("c", AT_NOON "after = b"));

	g_assert_false(mark(w, "a", RUN_SUCCEEDED));
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, 30 * MINUTE);
	g_assert_false(mark(w, "a", RUN_FAILED));
	g_assert_true(mark(w, "a", RUN_SUCCEEDED));
	world_restart(w, 0);
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "failed:failed succeeded:marked");
	assert_syncs(w, "a", 1);
	g_assert_cmpstr(run_of(w, "a", 1)->record.requested_by, ==, "ana");
	assert_runs(w, "c", "skipped:upstream_failed succeeded");
	g_assert_cmpint(run_of(w, "c", 1)->record.due_at, ==, wall(TODAY("12:00:00")));
	assert_alerts(w, "failed:a recovered:a");
}

static void jobs_that_are_marked_together_do_not_start_each_other(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) JOB("b", "after = a") JOB("c", "after = b"));

	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, 30 * MINUTE);
	g_assert_true(mark(w, "b a", RUN_SUCCEEDED));
	world_run(w, 10 * SECOND);
	g_assert_false(mark(w, "c", RUN_SUCCEEDED));
	world_run(w, 30 * MINUTE);
	g_assert_true(mark(w, "b", RUN_FAILED));
	assert_syncs(w, "b", 0);
	assert_runs(w, "c", "skipped:upstream_failed succeeded skipped:upstream_failed");
}

static void optional_upstream_is_waited_for_from_one_wait_into_the_next(void)
{
	g_autoptr(World) w = boot(STEP("m", AT_NOON "after_optional = n") JOB("a", AT_NOON)
					  JOB("n", AT_NOON "after = a\njitter = 10m"));

	world_run(w, HOUR);
	assert_asked(w, "m", 0, sync_of(w, "n", 0)->ended_at, 15 * SECOND);
}

static void upstream_that_starts_during_the_jitter_is_waited_for(void)
{
	g_autoptr(World) w = boot(JOB("n", "") JOB("m", "after_optional = n")
					  STEP("z", AT_NOON "after = m\njitter = 10m"));

	next_sync(w, "n", (Plan){ 65 * SECOND });
	next_sync(w, "m", (Plan){ 20 * MINUTE });
	request(w, "n");
	world_run(w, HOUR);
	assert_asked(w, "z", 0, sync_of(w, "m", 0)->ended_at, MINUTE);
}

const Scenario pipeline_scenarios[] = {
	SCENARIO(nothing_is_due_missed_or_stale_on_excepted_days),
	SCENARIO(request_ignores_except_but_not_a_blackout),
	SCENARIO(edited_calendar_fires_nothing_for_the_past),
	SCENARIO(optional_upstream_is_waited_for_in_its_wave),
	SCENARIO(optional_upstream_of_another_wave_is_not_waited_for),
	SCENARIO(stalled_optional_upstream_blocks_nothing_downstream),
	SCENARIO(optional_upstream_is_waited_for_until_what_it_follows_is_held),
	SCENARIO(scheduled_job_waits_for_what_an_optional_upstream_leads_to),
	SCENARIO(endless_optional_upstream_does_not_use_up_max_wait),
	SCENARIO(due_time_is_that_of_the_wave),
	SCENARIO(backfill_merges_with_no_other_due_time),
	SCENARIO(mark_lets_the_chain_go_on),
	SCENARIO(jobs_that_are_marked_together_do_not_start_each_other),
	SCENARIO(optional_upstream_is_waited_for_from_one_wait_into_the_next),
	SCENARIO(upstream_that_starts_during_the_jitter_is_waited_for),
	{ 0 },
};
