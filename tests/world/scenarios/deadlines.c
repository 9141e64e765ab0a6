/* `ready_by`: when sources start, what counts as met, and who is told. */
#include "../expect.h"

#define AT_SEVEN "ready_by = 0 7 * * *\n"
#define MORNING JOB("long", "") JOB("short", "") JOB("report", "after = long, short\n" AT_SEVEN)
#define DAY_OF(day, time) "2027-01-" day "T" time ":00Z"

/* Each takes so many minutes; the rest take one. */
static void take(World *w, const char *id, int minutes)
{
	connector(w, id)->usual.duration = minutes * MINUTE;
}

/* Until noon on Sunday the 24th, by when the durations are well known. */
static void learn(World *w)
{
	world_run_until(w, DAY_OF("24", "12:00"));
	g_ptr_array_set_size(w->alerts, 0);
}

static World *learnt_morning(const char *configuration)
{
	World *w = boot(configuration);

	take(w, "long", 90);
	take(w, "short", 2);
	take(w, "report", 15);
	learn(w);
	return w;
}

static const Sync *last_sync(World *w, const char *id)
{
	return sync_of(w, id, connector(w, id)->syncs->len - 1);
}

#define assert_last_asked(w, id, from, until) \
	assert_between(last_sync(w, id)->asked_at, world_tick(w, from), world_tick(w, until))

static JobView forecast_of(World *w, const char *job)
{
	engine_update_forecast(world_engine(w), world_now(w));
	return view_of(w, job);
}

static const StoredAlert *last_alert(const World *w)
{
	g_assert_cmpuint(w->alerts->len, >, 0);
	return w->alerts->pdata[w->alerts->len - 1];
}

static WallTime wall(const char *text)
{
	WallTime time;

	g_assert_true(time_parse(text, &time));
	return time;
}

static void each_source_starts_as_late_as_is_safe_and_the_rest_runs_once(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	world_run_until(w, DAY_OF("25", "12:00"));
	assert_last_asked(w, "long", DAY_OF("25", "04:30"), DAY_OF("25", "05:10"));
	assert_last_asked(w, "short", DAY_OF("25", "06:30"), DAY_OF("25", "06:39"));
	assert_syncs(w, "long", 21);
	assert_syncs(w, "short", 21);
	assert_syncs(w, "report", 21);
	g_assert_cmpint(last_sync(w, "report")->ended_at, <, world_tick(w, DAY_OF("25", "06:56")));
	g_assert_cmpint(run_of(w, "short", -1)->record.cause, ==, CAUSE_DEADLINE);
	assert_alerts(w, "");
}

static void forecast_names_the_next_start_and_end(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);
	const JobView report = forecast_of(w, "report");
	const WallTime planned = view_of(w, "short").next_at;

	g_assert_cmpint(report.deadline.at, ==, wall(DAY_OF("25", "07:00")));
	g_assert_cmpint(report.deadline.state, ==, DEADLINE_ON_TRACK);
	g_assert_cmpint(report.expected_at, ==, report.deadline.expected_at);
	world_run_until(w, DAY_OF("25", "12:00"));
	assert_between(run_of(w, "short", -1)->record.started_at - planned, 0, SECOND);
	assert_between(run_of(w, "report", -1)->record.ended_at - report.expected_at, -MINUTE,
		       MINUTE);
}

static void waiting_for_the_morning_costs_no_step_and_no_request(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);
	const int64_t steps = w->steps;
	const size_t calls = w->network->calls->len;

	world_run_until(w, DAY_OF("25", "04:25"));
	g_assert_cmpint(w->steps, ==, steps);
	g_assert_cmpuint(w->network->calls->len, ==, calls);
}

static void without_history_it_errs_early(void)
{
	g_autoptr(World) w = boot(MORNING);

	take(w, "long", 180);
	take(w, "report", 40);
	world_run_until(w, DAY_OF("05", "12:00"));
	assert_runs(w, "report", "succeeded");
	assert_alerts(w, "");
}

static void first_durations_come_from_the_vendors_history(void)
{
	g_autoptr(World) w = world_new(WORLD_START);

	w->fivetran->serves_history = true;
	for (int i = 0; i < 3; i++) {
		fake_account_connector(w->fivetran, "a")->usual.duration = 20 * MINUTE;
		fake_account_connector(w->fivetran, "b")->usual.duration = 10 * MINUTE;
		connector_trigger(connector(w, "a"), true);
		connector_trigger(connector(w, "b"), true);
		world_run(w, HOUR);
	}
	world_boot(w, JOB("a", AT_SEVEN) "[job b]\nconnector = group0/b_db\n" AT_SEVEN);
	world_run(w, MINUTE);
	assert_between(view_of(w, "a").usual_duration, 19 * MINUTE, 21 * MINUTE);
	assert_between(view_of(w, "b").usual_duration, 9 * MINUTE, 11 * MINUTE);
	world_run_until(w, DAY_OF("05", "12:00"));
	assert_last_asked(w, "a", DAY_OF("05", "05:30"), DAY_OF("05", "06:20"));
	assert_alerts(w, "");
}

static void stuck_source_is_told_early_then_late_then_recovered(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	next_sync(w, "long", (Plan){ .duration = 4 * HOUR });
	world_run_until(w, DAY_OF("25", "06:45"));
	assert_alerts(w, "at_risk:report");
	assert_mentions(last_alert(w)->text, "report is due at 07:00 and expected at 07:");
	assert_mentions(last_alert(w)->text, ", because long has run for ");
	assert_mentions(last_alert(w)->text, " min and usually takes 90.");
	g_assert_cmpint(forecast_of(w, "report").deadline.state, ==, DEADLINE_AT_RISK);

	world_run_until(w, DAY_OF("25", "08:30"));
	assert_alerts(w, "at_risk:report late:report");
	g_assert_cmpint(last_alert(w)->at, ==, world_tick(w, DAY_OF("25", "07:00")));
	g_assert_cmpint(forecast_of(w, "report").deadline.state, ==, DEADLINE_LATE);
	g_assert_cmpint(view_of(w, "long").expected_at, >, world_now(w).wall + 30 * MINUTE);

	world_run_until(w, DAY_OF("25", "12:00"));
	assert_alerts(w, "at_risk:report late:report recovered:report");
	assert_mentions(last_alert(w)->text, "after its deadline of 07:00.");
	assert_syncs(w, "long", 21);
	g_assert_cmpint(forecast_of(w, "report").deadline.at, ==, wall(DAY_OF("26", "07:00")));
}

static void failed_source_is_a_risk_at_once_and_a_rerun_recovers(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	next_sync(w, "long", (Plan){ .ending = ENDS_BADLY });
	world_run_until(w, DAY_OF("25", "05:12"));
	assert_alerts(w, "failed:long at_risk:report");
	assert_mentions(last_alert(w)->text,
			"without help, because long did not succeed (failed).");
	world_restart(w, SECOND);
	world_run(w, MINUTE);
	assert_syncs(w, "long", 21);
	request(w, "long");
	world_run_until(w, DAY_OF("25", "12:00"));
	assert_alerts(w, "failed:long at_risk:report recovered:long recovered:report");
}

static void hold_is_a_risk_only_as_the_deadline_nears(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	hold(w, "long", TIME_NEVER);
	world_run_until(w, DAY_OF("25", "03:00"));
	assert_alerts(w, "");
	world_run_until(w, DAY_OF("25", "04:00"));
	assert_alerts(w, "at_risk:report");
	assert_mentions(last_alert(w)->text, "because long is held by ");
}

static void restarts_and_reloads_start_nothing_twice(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	world_run_until(w, DAY_OF("25", "04:00"));
	for (int i = 0; i < 30; i++) {
		if (i % 2)
			world_restart(w, SECOND);
		else
			world_boot(w, MORNING);
		world_run(w, 7 * MINUTE);
	}
	assert_syncs(w, "long", 21);
	assert_syncs(w, "short", 21);
	assert_syncs(w, "report", 21);
	assert_last_asked(w, "short", DAY_OF("25", "06:30"), DAY_OF("25", "06:39"));
	assert_alerts(w, "");
}

static void deadline_that_passed_in_a_downtime_is_told_and_made_up_for(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	world_restart(w, 2 * DAY);
	world_run(w, 3 * HOUR);
	assert_alerts(w, "late:report recovered:report");
	assert_syncs(w, "report", 21);
}

static void clock_steps_neither_lose_nor_repeat_a_morning(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	world_run_until(w, DAY_OF("25", "05:15"));
	world_step_clock(w, 5 * MINUTE);
	world_run_until(w, DAY_OF("25", "07:30"));
	assert_last_asked(w, "short", DAY_OF("25", "06:25"), DAY_OF("25", "06:34"));
	world_step_clock(w, -2 * HOUR);
	world_run(w, 12 * HOUR);
	assert_syncs(w, "report", 21);
	assert_alerts(w, "");
}

static void moved_deadline_moves_the_start_and_a_removed_one_ends_its_incident(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_SEVEN));

	learn(w);
	world_boot(w, JOB("a", "ready_by = 0 5 * * *"));
	world_run_until(w, DAY_OF("25", "12:00"));
	assert_last_asked(w, "a", DAY_OF("25", "04:50"), DAY_OF("25", "04:55"));
	hold(w, "a", TIME_NEVER);
	world_run(w, DAY);
	world_boot(w, JOB("a", ""));
	world_run(w, DAY);
	assert_alerts(w, "at_risk:a late:a recovered:a");
}

static void scheduled_source_keeps_to_its_schedule(void)
{
	g_autoptr(World) w =
		boot(JOB("a", "schedule = 0 6 * * *") JOB("b", "after = a\n" AT_SEVEN));

	learn(w);
	assert_syncs(w, "a", 20);
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run_until(w, DAY_OF("25", "12:00"));
	assert_syncs(w, "a", 21);
	assert_alerts(w, "failed:a at_risk:b late:b");
}

static void source_that_was_not_due_is_not_needed(void)
{
	g_autoptr(World) w =
		boot(JOB("weekly", AT_NOON) JOB("often", HOURLY) JOB("b", "after = weekly, often"));

	world_run(w, 2 * HOUR);
	world_boot(w, JOB("weekly", "schedule = 0 2 * * sat") JOB("often", HOURLY) JOB(
			      "b", "after = weekly, often\nif_upstream_failed = run\n" AT_SEVEN));
	request(w, "weekly");
	world_run_until(w, DAY_OF("08", "12:00"));
	assert_alerts(w, "");
	next_sync(w, "weekly", (Plan){ .ending = ENDS_BADLY });
	world_run_until(w, DAY_OF("09", "08:00"));
	assert_alerts(w, "failed:weekly at_risk:b late:b");
}

static void success_on_old_data_does_not_meet_it(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	hold(w, "short", TIME_NEVER);
	request(w, "report");
	world_run_until(w, DAY_OF("25", "08:00"));
	assert_syncs(w, "report", 21);
	assert_alerts(w, "at_risk:report late:report");
}

static void run_by_hand_does_not_replace_the_mornings(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	request(w, "long short");
	world_run_until(w, DAY_OF("25", "12:00"));
	assert_syncs(w, "report", 22);
	assert_last_asked(w, "short", DAY_OF("25", "06:30"), DAY_OF("25", "06:39"));
}

static void deadlines_share_a_source_unless_they_are_far_apart(void)
{
	g_autoptr(World) w = learnt_morning(
		MORNING JOB("own", "") JOB("twin", "after = long, own\n" AT_SEVEN)
			JOB("soon", "after = long\nready_by = 20 7 * * *")
				JOB("evening", "after = short\nready_by = 0 18 * * *"));
	const int longs = connector_our_syncs(connector(w, "long"));
	const int shorts = connector_our_syncs(connector(w, "short"));
	const int twins = connector_our_syncs(connector(w, "twin"));

	world_run(w, DAY);
	assert_syncs(w, "long", longs + 1);
	assert_syncs(w, "twin", twins + 1);
	assert_syncs(w, "short", shorts + 2);
	assert_alerts(w, "");
}

static void blackouts_pools_and_retries_are_allowed_for(void)
{
	g_autoptr(World) w = boot(
		"[pool one]\nlimit = 1\n" JOB("p", "pool = one") JOB("q", "pool = one") JOB(
			"r", "pool = one") JOB("shy", "blackout = 05:00-09:00")
			JOB("flaky", "retries = 1\nretry_delay = 20m") JOB(
				"report", "after = p, q, r, shy, flaky\n" AT_SEVEN) JOB("feed", "")
				JOB("step", "after = feed\nblackout = 03:00-08:00\n" AT_SEVEN));

	take(w, "p", 30);
	take(w, "q", 30);
	take(w, "r", 30);
	take(w, "flaky", 30);
	learn(w);
	next_sync(w, "flaky", (Plan){ .duration = 30 * MINUTE, .ending = ENDS_BADLY });
	world_run_until(w, DAY_OF("25", "12:00"));
	assert_last_asked(w, "shy", DAY_OF("25", "04:50"), DAY_OF("25", "04:59"));
	assert_last_asked(w, "step", DAY_OF("25", "02:40"), DAY_OF("25", "02:59"));
	assert_last_asked(w, "p", DAY_OF("25", "05:00"), DAY_OF("25", "06:25"));
	assert_alerts(w, "");
}

static void no_deadline_falls_due_on_an_excepted_day_and_optional_jobs_are_left_alone(void)
{
	g_autoptr(World) w = boot(
		"[calendar close]\ndays = 2027-01-06\n" JOB("a", "except = close") JOB("extra", "")
			JOB("b", "after = a\nafter_optional = extra\n" AT_SEVEN));

	world_run_until(w, DAY_OF("05", "12:00"));
	g_assert_cmpint(forecast_of(w, "b").deadline.at, ==, wall(DAY_OF("07", "07:00")));
	world_run_until(w, DAY_OF("07", "12:00"));
	assert_syncs(w, "b", 2);
	assert_syncs(w, "extra", 0);
	assert_alerts(w, "");
}

static void deadline_returns_when_its_day_is_no_longer_excepted(void)
{
	g_autoptr(World) w = boot("[calendar close]\ndays = 2027-01-06\n" JOB("a", "except = close")
					  JOB("b", "after = a\n" AT_SEVEN));

	world_run_until(w, DAY_OF("06", "05:00"));
	world_boot(w, JOB("a", "") JOB("b", "after = a\n" AT_SEVEN));
	g_assert_cmpint(forecast_of(w, "b").deadline.at, ==, wall(DAY_OF("06", "07:00")));
}

static void pool_serves_the_nearest_deadline_then_the_longest_path(void)
{
	g_autoptr(World) w =
		boot("[pool one]\nlimit = 1\n[defaults]\npool = one\n" JOB("brief", AT_NOON)
			     JOB("feeder", AT_NOON) JOB("tail", "after = feeder\npool = none")
				     JOB("urgent", AT_NOON "ready_by = 0 14 * * *"));

	take(w, "brief", 5);
	take(w, "tail", 30);
	learn(w);
	world_run(w, HOUR);
	g_assert_cmpint(last_sync(w, "urgent")->asked_at, <, last_sync(w, "feeder")->asked_at);
	g_assert_cmpint(last_sync(w, "feeder")->asked_at, <, last_sync(w, "brief")->asked_at);
}

static void slow_run_is_told_to_those_who_ask(void)
{
	g_autoptr(World) w =
		boot(JOB("a", AT_NOON) "[job c]\ncommand = /bin/true\n" AT_NOON
				       "[notify n]\ncommand = /bin/true\non = slow, recovered\n");

	take(w, "a", 10);
	take(w, "c", 10);
	world_run_until(w, DAY_OF("24", "11:00"));
	next_sync(w, "a", (Plan){ .duration = 15 * MINUTE });
	next_sync(w, "a", (Plan){ .duration = HOUR });
	world_run_until(w, DAY_OF("25", "12:30"));
	assert_alerts(w, "slow:a");
	assert_mentions(last_alert(w)->text, "a is slow: it has run for 2");
	next_sync(w, "c", (Plan){ .duration = HOUR });
	world_run_until(w, DAY_OF("26", "12:30"));
	assert_alerts(w, "slow:a recovered:a slow:c");
}

static void narrow_miss_does_not_read_as_on_time(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);

	next_sync(w, "long", (Plan){ 5 * HOUR });
	world_run_until(w, DAY_OF("25", "06:59"));
	assert_mentions(last_alert(w)->text, "due at 07:00 and expected at 07:01");
}

static void success_that_is_marked_failed_does_not_meet_it(void)
{
	g_autoptr(World) w = learnt_morning(MORNING);
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(RunId));

	world_run_until(w, DAY_OF("25", "06:58"));
	engine_mark(world_engine(w), (const char *[]){ "report", NULL }, RUN_FAILED, "ana", runs,
		    world_now(w), NULL);
	world_run(w, HOUR);
	assert_alerts(w, "failed:report at_risk:report late:report");
}

static void hold_that_lost_a_deadline_is_no_risk_yet_for_the_next_weeks(void)
{
	g_autoptr(World) w = boot(JOB("a", "ready_by = 0 13,14 * * mon")
					  JOB("b", "after = a\nready_by = 0 14 * * mon"));

	world_run_until(w, DAY_OF("04", "12:30"));
	hold(w, "a", TIME_NEVER);
	world_run_until(w, DAY_OF("10", "13:00"));
	assert_alerts(w, "at_risk:a late:a");
	world_run_until(w, DAY_OF("10", "15:00"));
	assert_alerts(w, "at_risk:a late:a at_risk:b");
}

const Scenario deadline_scenarios[] = {
	SCENARIO(each_source_starts_as_late_as_is_safe_and_the_rest_runs_once),
	SCENARIO(forecast_names_the_next_start_and_end),
	SCENARIO(waiting_for_the_morning_costs_no_step_and_no_request),
	SCENARIO(without_history_it_errs_early),
	SCENARIO(first_durations_come_from_the_vendors_history),
	SCENARIO(stuck_source_is_told_early_then_late_then_recovered),
	SCENARIO(failed_source_is_a_risk_at_once_and_a_rerun_recovers),
	SCENARIO(hold_is_a_risk_only_as_the_deadline_nears),
	SCENARIO(restarts_and_reloads_start_nothing_twice),
	SCENARIO(deadline_that_passed_in_a_downtime_is_told_and_made_up_for),
	SCENARIO(clock_steps_neither_lose_nor_repeat_a_morning),
	SCENARIO(moved_deadline_moves_the_start_and_a_removed_one_ends_its_incident),
	SCENARIO(scheduled_source_keeps_to_its_schedule),
	SCENARIO(source_that_was_not_due_is_not_needed),
	SCENARIO(success_on_old_data_does_not_meet_it),
	SCENARIO(run_by_hand_does_not_replace_the_mornings),
	SCENARIO(deadlines_share_a_source_unless_they_are_far_apart),
	SCENARIO(blackouts_pools_and_retries_are_allowed_for),
	SCENARIO(no_deadline_falls_due_on_an_excepted_day_and_optional_jobs_are_left_alone),
	SCENARIO(deadline_returns_when_its_day_is_no_longer_excepted),
	SCENARIO(pool_serves_the_nearest_deadline_then_the_longest_path),
	SCENARIO(slow_run_is_told_to_those_who_ask),
	SCENARIO(narrow_miss_does_not_read_as_on_time),
	SCENARIO(success_that_is_marked_failed_does_not_meet_it),
	SCENARIO(hold_that_lost_a_deadline_is_no_risk_yet_for_the_next_weeks),
	{ 0 },
};
