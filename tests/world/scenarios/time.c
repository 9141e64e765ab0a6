/* Downtime, edited rules, daylight saving, and clocks that misbehave. */
#include "../expect.h"

static void two_days_down_give_one_sync_each_in_order(void)
{
	g_autoptr(GString) jobs = g_string_new("[pool p]\nlimit = 3\n[defaults]\npool = p\n" JOB(
		"weekly", RESYNC "schedule = 0 2 * * tue"));

	for (int i = 0; i < 25; i++)
		g_string_append_printf(jobs, JOB("a%d", HOURLY) JOB("b%d", HOURLY "after = a%d"), i,
				       i, i, i, i);

	g_autoptr(World) w = boot(jobs->str);

	world_restart(w, 2 * DAY + 2 * MINUTE);
	for (int second = 0; second < 55 * 60; second += 5) {
		int syncing = 0;

		for (size_t i = 0; i < w->fivetran->connectors->len; i++)
			syncing += connector_is_syncing(w->fivetran->connectors->pdata[i]);
		g_assert_cmpint(syncing, <=, 3);
		world_run(w, 5 * SECOND);
	}
	for (size_t i = 1; i < w->fivetran->connectors->len; i += 2) {
		const Connector *a = w->fivetran->connectors->pdata[i];
		const Connector *b = w->fivetran->connectors->pdata[i + 1];

		g_assert_cmpint(a->triggers, ==, 1);
		g_assert_cmpint(b->triggers, ==, 1);
		g_assert_cmpint(connector_sync(b, 0)->asked_at, >, connector_sync(a, 0)->ended_at);
	}
	g_assert_cmpint(run_of(w, "a0", -1)->record.cause, ==, CAUSE_CATCH_UP);
	assert_runs(w, "weekly", "skipped:missed");
}

static void miss_without_catch_up_is_recorded_once_and_is_no_run(void)
{
	g_autoptr(World) w = boot(JOB("a", HOURLY "catch_up = none") JOB("b", "after = a")
					  JOB("c", "after = a\nschedule = 45 14 * * *"));

	world_run(w, 30 * MINUTE);
	world_restart(w, 2 * HOUR);
	world_restart(w, MINUTE);
	world_run_until(w, TODAY("14:59:00"));
	assert_runs(w, "a", "succeeded skipped:missed");
	assert_runs(w, "b", "succeeded");
	assert_runs(w, "c", "succeeded");
}

static void first_start_catches_nothing_up(void)
{
	g_autoptr(World) w = boot(JOB("a", "schedule = 0 11 * * *"));

	world_run(w, HOUR);
	world_restart(w, HOUR);
	world_run(w, HOUR);
	assert_runs(w, "a", "");
}

static void edited_or_added_rule_does_not_fire(void)
{
	for (int restart = 0; restart <= 1; restart++) {
		g_autoptr(World) w = world_new(TODAY("05:00:00"));

		world_boot(w, JOB("a", "schedule = 40 5 * * *") JOB("b", ""));
		world_run_until(w, TODAY("07:14:00"));
		if (restart)
			world_crash(w);
		world_boot(w, JOB("a", "schedule = 50 5 * * *") JOB("b", "schedule = 50 5 * * *"));
		world_restart(w, MINUTE);
		world_run_until(w, "2027-01-05T05:49:59Z");
		assert_runs(w, "a", "succeeded");
		assert_runs(w, "b", "");
		world_run(w, 10 * MINUTE);
		assert_runs(w, "a", "succeeded succeeded");
	}
}

static void edited_zone_does_not_fire(void)
{
	g_autoptr(World) w = boot(JOB("a", "schedule = 30 13 * * *"));

	world_run(w, HOUR);
	world_crash(w);
	world_boot(w, JOB("a", "schedule = 30 13 * * *\ntimezone = Europe/Berlin"));
	world_run(w, 5 * HOUR);
	assert_runs(w, "a", "");
}

#define NEW_YORK "[defaults]\ntimezone = America/New_York\n"

static void time_in_the_spring_gap_fires_once_at_its_end(void)
{
	g_autoptr(World) w = world_new("2027-03-14T05:00:00Z");

	world_boot(w, NEW_YORK JOB("a", "schedule = 30 2 * * *"));
	world_run(w, 12 * HOUR);
	assert_runs(w, "a", "succeeded");
	assert_asked(w, "a", 0, world_tick(w, "2027-03-14T07:00:00Z"), SECOND);
}

static void repeated_autumn_hour_with_a_restart_in_it(void)
{
	g_autoptr(World) w = world_new("2027-11-07T04:59:00Z");

	world_boot(w, NEW_YORK JOB("fixed", "schedule = 30 1 * * *")
			      JOB("often", "schedule = */30 * * * *"));
	world_run_until(w, "2027-11-07T06:10:00Z");
	world_restart(w, MINUTE);
	world_run_until(w, "2027-11-07T07:59:00Z");
	assert_runs(w, "fixed", "succeeded");
	assert_syncs(w, "often", 6);
	for (int i = 0; i < 6; i++)
		assert_asked(w, "often", i, world_tick(w, "2027-11-07T05:00:00Z") + i * HOUR / 2,
			     SECOND);
}

static void clock_stepping_back_repeats_nothing(void)
{
	for (int way = 0; way < 3; way++) {
		g_autoptr(World) w = boot(JOB("a", HOURLY));

		world_run_until(w, TODAY("12:08:00"));
		world_step_clock(w, -10 * MINUTE);
		if (way == 1)
			world_restart(w, SECOND);
		if (way == 2)
			world_boot(w, JOB("a", HOURLY));
		world_run_until(w, TODAY("13:30:00"));
		assert_runs(w, "a", "succeeded succeeded");
		assert_asked(w, "a", 1, world_tick(w, TODAY("13:10:00")), SECOND);
	}
}

static void schedule_resumes_after_a_jump_of_years_is_corrected(void)
{
	for (int restart = 0; restart <= 1; restart++) {
		g_autoptr(World) w = boot(JOB("a", HOURLY));

		world_run_until(w, TODAY("12:10:00"));
		world_step_clock(w, 3000 * DAY);
		world_run(w, 10 * MINUTE);
		if (restart)
			world_crash(w);
		world_step_clock(w, -3000 * DAY);
		if (restart)
			world_restart(w, 0);
		world_run_until(w, TODAY("12:59:00"));
		assert_syncs(w, "a", 2);
		world_run(w, 2 * HOUR);
		assert_syncs(w, "a", 4);
	}
}

static void clock_steps_move_no_deadline(void)
{
	for (Millis by = -2 * DAY; by <= 2 * DAY; by += 4 * DAY) {
		g_autoptr(World) w = boot(JOB("a", "timeout = 1h\nretries = 1\nretry_delay = 20m"));

		next_sync(w, "a", (Plan){ 30 * MINUTE, ENDS_BADLY });
		request(w, "a");
		world_run(w, 10 * MINUTE);
		world_step_clock(w, by);
		world_run(w, 30 * MINUTE);
		world_step_clock(w, by);
		world_run(w, HOUR);
		assert_runs(w, "a", "succeeded");
		assert_asked(w, "a", 1, sync_of(w, "a", 0)->ended_at + 20 * MINUTE, 5 * MINUTE);
	}
}

static void clock_set_back_while_down_lengthens_no_wait(void)
{
	g_autoptr(World) w = boot(JOB("a", "retries = 1\nretry_delay = 20m"));

	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	request(w, "a");
	world_run(w, 10 * MINUTE);
	world_crash(w);
	world_step_clock(w, -400 * DAY);
	world_restart(w, 0);
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "succeeded");
}

static void rescheduled_time_follows_a_corrected_clock(void)
{
	g_autoptr(World) w = boot(JOB("a", ""));

	next_sync(w, "a", (Plan){ .ending = ENDS_RESCHEDULED, .deferral = HOUR });
	world_step_clock(w, -400 * DAY);
	request(w, "a");
	world_run(w, 10 * MINUTE);
	world_step_clock(w, 400 * DAY);
	world_run(w, 2 * HOUR);
	assert_asked(w, "a", 1, sync_of(w, "a", 0)->ended_at + HOUR, MINUTE);
}

static void day_of_sleep_gives_one_catch_up(void)
{
	g_autoptr(World) w = boot(JOB("a", HOURLY) JOB("b", "after = a")
					  JOB("reload", RESYNC "schedule = 0 2 * * *"));

	world_run(w, 20 * MINUTE);
	world_sleep(w, DAY);
	world_run(w, 30 * MINUTE);
	assert_syncs(w, "a", 2);
	assert_syncs(w, "b", 2);
	assert_runs(w, "reload", "skipped:missed");
}

static void sync_that_ended_during_a_long_sleep_succeeds(void)
{
	g_autoptr(World) w = boot(JOB("a", "") JOB("b", "after = a"));

	request(w, "a");
	world_run(w, 10 * SECOND);
	world_sleep(w, 2 * DAY);
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "b", "succeeded");
}

static void year_of_a_daily_chain(void)
{
	g_autoptr(World) w = boot(NEW_YORK JOB("a", "schedule = 30 2 * * *") JOB("b", "after = a"));

	connector(w, "a")->usual.duration = connector(w, "b")->usual.duration = SECOND;
	world_run(w, 365 * DAY);
	assert_syncs(w, "b", 365);
	assert_alerts(w, "");
}

static void run_that_began_by_a_wrong_clock_does_not_put_off_staleness(void)
{
	g_autoptr(World) w = boot(JOB("a", "stale_after = 1h"));

	world_step_clock(w, 400 * DAY);
	request(w, "a");
	world_run(w, 10 * SECOND);
	world_step_clock(w, -400 * DAY);
	world_run(w, 2 * HOUR);
	assert_runs(w, "a", "succeeded");
	g_assert_true(view_of(w, "a").stale);
}

const Scenario time_scenarios[] = {
	SCENARIO(two_days_down_give_one_sync_each_in_order),
	SCENARIO(miss_without_catch_up_is_recorded_once_and_is_no_run),
	SCENARIO(first_start_catches_nothing_up),
	SCENARIO(edited_or_added_rule_does_not_fire),
	SCENARIO(edited_zone_does_not_fire),
	SCENARIO(time_in_the_spring_gap_fires_once_at_its_end),
	SCENARIO(repeated_autumn_hour_with_a_restart_in_it),
	SCENARIO(clock_stepping_back_repeats_nothing),
	SCENARIO(schedule_resumes_after_a_jump_of_years_is_corrected),
	SCENARIO(clock_steps_move_no_deadline),
	SCENARIO(clock_set_back_while_down_lengthens_no_wait),
	SCENARIO(rescheduled_time_follows_a_corrected_clock),
	SCENARIO(day_of_sleep_gives_one_catch_up),
	SCENARIO(sync_that_ended_during_a_long_sleep_succeeds),
	SCENARIO(year_of_a_daily_chain),
	SCENARIO(run_that_began_by_a_wrong_clock_does_not_put_off_staleness),
	{ 0 },
};
