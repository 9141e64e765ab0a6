/* Telling that a sync ended; rescheduling; other people's syncs; obstacles. */
#include "../expect.h"

#define A_THEN_B JOB("a", AT_NOON) JOB("b", "after = a")

static void sync_between_two_reads_succeeds(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	next_sync(w, "a", (Plan){ .duration = 1 });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "b", "succeeded");
	assert_triggers(w, "a", 1);
}

static void slow_start_is_not_triggered_again(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	next_sync(w, "a", (Plan){ .delay = 90 * SECOND });
	world_run_until(w, TODAY("12:01:20"));
	assert_runs(w, "a", "starting");
	world_run(w, 20 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 1);
}

static void sync_that_never_starts_is_triggered_twice_then_fails(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	connector(w, "a")->usual.ending = NEVER_BEGINS;
	world_run(w, HOUR);
	assert_runs(w, "a", "failed:never_started");
	assert_runs(w, "b", "skipped:upstream_failed");
	assert_triggers(w, "a", 2);
	assert_asked(w, "a", 1, world_tick(w, TODAY("12:10:00")), MINUTE);
}

static void failure_carries_the_task_text(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "failed:failed");
	assert_mentions(run_of(w, "a", 0)->record.message, TASK_TEXT);
	assert_between(run_of(w, "a", 0)->changed_at - sync_of(w, "a", 0)->ended_at, 0,
		       20 * SECOND);
	assert_runs(w, "b", "skipped:upstream_failed");
	g_assert_cmpstr(run_of(w, "b", 0)->record.blocker, ==, "a");
	assert_triggers(w, "b", 0);
}

static void history_gives_the_reason_and_the_id(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	w->fivetran->serves_history = true;
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, 10 * MINUTE);
	assert_mentions(run_of(w, "a", 0)->record.message, HISTORY_TEXT);
	g_assert_cmpstr(run_of(w, "a", 0)->record.external_id, ==, "sync-0");
}

static void absent_history_is_asked_for_once(void)
{
	g_autoptr(World) w = boot(JOB("a", HOURLY));

	connector(w, "a")->usual.ending = ENDS_BADLY;
	world_run(w, 3 * HOUR);
	assert_runs(w, "a", "failed:failed failed:failed failed:failed");
	g_assert_cmpint(network_count(w->network, "sync-history", 0, TIME_NEVER), ==, 1);
}

static void broken_history_harms_nothing(void)
{
	for (FaultKind kind = FAULT_REFUSED; kind < FAULT_429; kind++) {
		g_autoptr(World) w = boot(A_THEN_B);

		network_inject(w->network, (Fault){ kind, "sync-history" });
		next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
		world_run_until(w, TODAY("12:01:30"));
		assert_runs(w, "a", "failed:failed");
		assert_mentions(run_of(w, "a", 0)->record.message, TASK_TEXT);
		g_assert_null(account_of(w, "fivetran").problem);
	}
}

static void earlier_failure_is_not_ours(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	foreign_sync(w, "a", (Plan){ SECOND, ENDS_BADLY });
	next_sync(w, "a", (Plan){ .delay = 20 * SECOND });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "succeeded");
}

static void stamps_of_any_precision_and_clock_give_one_verdict(void)
{
	for (int digits = 0; digits <= 9; digits++) {
		g_autoptr(World) w = world_new(WORLD_START);

		w->fivetran->fraction_digits = digits;
		w->clock_error = digits % 2 ? 3 * HOUR : -3 * HOUR;
		connector(w, "a")->succeeded_at = TIME_NONE;
		world_boot(w, JOB("a", ""));
		next_sync(w, "a", (Plan){ 0 });
		next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
		for (int i = 0; i < 3; i++) {
			request(w, "a");
			world_run(w, 10 * MINUTE);
		}
		assert_runs(w, "a", "succeeded failed:failed succeeded");
	}
}

static void end_needs_both_the_state_and_the_stamp(void)
{
	for (Millis lag = -20 * SECOND; lag <= 20 * SECOND; lag += 40 * SECOND) {
		g_autoptr(World) w = boot(A_THEN_B);

		next_sync(w, "a", (Plan){ .stamp_lag = lag });
		world_run(w, 10 * MINUTE);
		assert_runs(w, "a", "succeeded");
		assert_asked(w, "b", 0, sync_of(w, "a", 0)->ended_at + MAX(lag, 0), 20 * SECOND);
	}
}

static void sync_that_stops_without_a_stamp_is_interrupted(void)
{
	for (int paused = 0; paused <= 1; paused++) {
		g_autoptr(World) w = boot(A_THEN_B);

		next_sync(w, "a", (Plan){ 5 * MINUTE, ENDS_SILENTLY });
		world_run(w, 5 * MINUTE);
		connector_set(connector(w, "a"), PAUSED, paused);
		world_run(w, 6 * MINUTE);
		assert_runs(w, "a", "failed:interrupted");
		assert_triggers(w, "a", 1);
	}
}

static void rescheduled_sync_is_triggered_at_its_time(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	next_sync(w, "a", (Plan){ .ending = ENDS_RESCHEDULED, .deferral = 30 * MINUTE });
	next_sync(w, "a", (Plan){ .delay = 20 * SECOND });
	world_run(w, 20 * MINUTE);
	g_assert_cmpint(run_of(w, "a", 0)->record.state, ==, RUN_RESCHEDULED);
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "b", "succeeded");
	assert_triggers(w, "a", 2);
	assert_asked(w, "a", 1, sync_of(w, "a", 0)->ended_at + 30 * MINUTE, 90 * SECOND);
}

static void long_rescheduling_survives_a_restart_cheaply(void)
{
	g_autoptr(World) w =
		boot("[pool p]\nlimit = 1\n" JOB("a", HOURLY "pool = p") JOB("other", "pool = p"));

	next_sync(w, "a", (Plan){ 10 * MINUTE, ENDS_RESCHEDULED, .deferral = 20 * HOUR });
	world_run(w, HOUR);
	request(w, "other");
	world_run(w, 4 * HOUR);
	assert_runs(w, "other", "succeeded");
	world_restart(w, SECOND);
	world_run_until(w, "2027-01-05T08:09:00Z");
	assert_triggers(w, "a", 1);
	g_assert_cmpint(
		network_count(w->network, "GET", world_tick(w, TODAY("14:00:00")), TIME_NEVER), <=,
		12 * 18 + 5);
	world_run_until(w, "2027-01-05T08:59:00Z");
	assert_runs(w, "a", "succeeded succeeded");
}

static void endless_rescheduling_fails(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	connector(w, "a")->usual = (Plan){ MINUTE, ENDS_RESCHEDULED, .deferral = 10 * MINUTE };
	world_run(w, 20 * HOUR);
	assert_runs(w, "a", "failed:rescheduled");
	assert_between(connector(w, "a")->triggers, 2, 30);
}

static void rescheduling_into_the_past_is_no_tight_loop(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	connector(w, "a")->usual = (Plan){ SECOND, ENDS_RESCHEDULED, .deferral = -HOUR };
	world_run(w, 20 * HOUR);
	assert_runs(w, "a", "failed:rescheduled");
	g_assert_cmpint(network_peak(w->network, "POST", MINUTE), <=, 3);
}

static void rescheduling_may_count_as_failure(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON "if_rescheduled = fail"));

	next_sync(w, "a", (Plan){ .ending = ENDS_RESCHEDULED, .deferral = HOUR });
	world_run(w, 3 * HOUR);
	assert_runs(w, "a", "failed:rescheduled");
	assert_triggers(w, "a", 1);
}

static void connector_found_rescheduled_is_not_triggered_early(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON));

	foreign_sync(w, "a", (Plan){ SECOND, ENDS_RESCHEDULED, .deferral = HOUR });
	world_run(w, 2 * HOUR);
	assert_runs(w, "a", "succeeded");
	assert_asked(w, "a", 1, sync_of(w, "a", 0)->ended_at + HOUR, 90 * SECOND);
}

static void foreign_sync_is_waited_out_and_not_counted(void)
{
	for (Millis lag = 0; lag <= 20 * SECOND; lag += 20 * SECOND) {
		g_autoptr(World) w = boot(A_THEN_B);

		foreign_sync(w, "a", (Plan){ 5 * MINUTE, .stamp_lag = lag });
		next_sync(w, "a", (Plan){ .ending = ENDS_BADLY, .delay = 40 * SECOND });
		world_run(w, 3 * MINUTE);
		assert_runs(w, "a", "waiting:other_sync");
		assert_triggers(w, "a", 0);
		world_run(w, 20 * MINUTE);
		g_assert_cmpint(sync_of(w, "a", 0)->plan.ending, ==, ENDS_WELL);
		assert_runs(w, "a", "failed:failed");
		assert_triggers(w, "a", 1);
	}
}

static void foreign_sync_without_a_stamp_is_waited_for_only_so_long(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	foreign_sync(w, "a", (Plan){ 5 * MINUTE, ENDS_SILENTLY });
	world_run(w, 20 * MINUTE);
	assert_runs(w, "a", "succeeded");
}

static void conflict_is_waited_out_and_the_same_request_sent_again(void)
{
	static const struct {
		const char *configuration;
		BusyAnswer answer;
		int reloads;
	} cases[] = {
		{ JOB("a", AT_NOON), BUSY_CONFLICT, 0 },
		{ JOB("a", AT_NOON), BUSY_WITH_RESULT, 0 },
		{ JOB("a", AT_NOON RESYNC), BUSY_PLAIN, 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(World) w = boot(cases[i].configuration);

		w->fivetran->busy_answer = cases[i].answer;
		/* Between our look and our trigger. */
		world_run_until(w, TODAY("12:00:00.040"));
		foreign_sync(w, "a", (Plan){ 3 * MINUTE });
		world_run(w, 30 * MINUTE);
		assert_runs(w, "a", "succeeded");
		assert_triggers(w, "a", 2);
		g_assert_cmpint(connector(w, "a")->reloads, ==, cases[i].reloads);
		g_assert_cmpint(run_of(w, "a", 0)->record.attempt, ==, 1);
		g_assert_cmpint(run_of(w, "a", 0)->changed_at, >, sync_of(w, "a", 1)->ended_at);
	}
}

static void conflict_on_a_rescheduled_connector_is_no_tight_loop(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON));

	w->fivetran->busy_answer = BUSY_CONFLICT;
	foreign_sync(w, "a", (Plan){ SECOND, ENDS_RESCHEDULED });
	world_run(w, 50 * SECOND);
	foreign_sync(w, "a", (Plan){ .delay = 30 * SECOND });
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 2);
}

static void resync_that_does_not_start_gets_a_plain_trigger(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC));

	w->fivetran->reload_needs_trigger = true;
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 2);
	g_assert_cmpint(connector(w, "a")->reloads, ==, 1);
	g_assert_true(sync_of(w, "a", 0)->reload);
	g_assert_cmpstr(network_call(w->network, 1)->body, ==,
			"{\"scope\":{\"public\":[\"orders\"]}}");
}

static void slow_resync_reply_is_waited_for(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC));

	world_run_until(w, TODAY("12:00:00"));
	w->network->latency = 110 * SECOND;
	world_run(w, SECOND);
	w->network->latency = 50;
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "succeeded");
	g_assert_cmpint(network_call(w->network, 1)->status, ==, 200);
}

static void obstacles_end_the_run_with_nothing_sent(void)
{
	static const struct {
		Flag flag;
		Reason reason;
		const char *remedy;
	} cases[] = {
		{ PAUSED, REASON_PAUSED, "unpause" },
		{ AUTOMATIC, REASON_NOT_MANUAL, "adopt" },
		{ INCOMPLETE, REASON_INCOMPLETE, "setup" },
		{ DELETED, REASON_NOT_FOUND, "connector list" },
		{ FORBIDDEN, REASON_FORBIDDEN, "permission" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(World) w = boot(A_THEN_B);

		connector_set(connector(w, "a"), cases[i].flag, true);
		world_run(w, 5 * MINUTE);
		g_assert_cmpint(run_of(w, "a", 0)->record.reason, ==, cases[i].reason);
		if (cases[i].flag < DELETED)
			g_assert_cmpint(run_of(w, "a", 0)->record.state, ==, RUN_SKIPPED);
		assert_mentions(run_of(w, "a", 0)->record.message, cases[i].remedy);
		assert_runs(w, "b", "skipped:upstream_failed");
		g_assert_cmpint(network_count(w->network, "POST", 0, TIME_NEVER), ==, 0);
	}
}

static void broken_connector_is_tried(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	connector_set(connector(w, "a"), BROKEN, true);
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "succeeded");
}

static void connector_deleted_while_it_syncs_ends_the_run(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	next_sync(w, "a", (Plan){ HOUR });
	world_run(w, 5 * MINUTE);
	connector_set(connector(w, "a"), DELETED, true);
	world_run(w, 15 * MINUTE);
	assert_runs(w, "a", "failed:not_found");
}

static void slow_sync_gets_one_follow_up_and_takes_turns(void)
{
	g_autoptr(World) w = boot(JOB("a", "schedule = */15 * * * *")
					  JOB("b", "after = a") "[job twin]\nconnector = a\n"
								"schedule = */15 * * * *\n");

	connector(w, "a")->usual.duration = 50 * MINUTE;
	world_run_until(w, TODAY("17:40:00"));
	assert_runs(w, "a", "succeeded succeeded succeeded running waiting:previous_run");
	assert_runs(w, "twin", "succeeded succeeded succeeded waiting:connector");
	assert_runs(w, "b", "succeeded succeeded succeeded");
	assert_triggers(w, "a", 7);
}

static void connector_is_found_by_group_and_schema(void)
{
	g_autoptr(World) w = world_new(WORLD_START);

	w->fivetran->groups = 5;
	w->fivetran->page_size = 2;
	connector(w, "a")->group = connector(w, "b")->group = 4;
	world_boot(w, "[job a]\nconnector = group4/a_db\n" HOURLY
		      "[job b]\nconnector = g4/b_db\nafter = a\n"
		      "[job c]\nconnector = group3/a_db\n" AT_NOON
		      "[job d]\nconnector = nowhere/a_db\n" AT_NOON);
	world_run(w, HOUR);

	const Tick second_hour = w->time->now;

	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded succeeded");
	assert_runs(w, "b", "succeeded succeeded");
	g_assert_cmpint(run_of(w, "c", 0)->record.reason, ==, REASON_NOT_FOUND);
	g_assert_cmpint(run_of(w, "d", 0)->record.reason, ==, REASON_NOT_FOUND);
	g_assert_cmpint(network_count(w->network, "/groups?", second_hour, TIME_NEVER), ==, 0);
}

static void name_follows_a_connector_that_was_made_anew(void)
{
	g_autoptr(World) w = world_new(WORLD_START);

	connector(w, "old");
	world_boot(w, "[job a]\nconnector = group0/old_db\n" HOURLY);
	world_run(w, HOUR);
	connector_set(connector(w, "old"), DELETED, true);
	memcpy(connector(w, "new")->schema, "old", strlen("old"));
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded succeeded");
	assert_syncs(w, "new", 1);
}

static void two_spellings_of_one_connector_take_turns(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) "[job named]\nconnector = group0/a_db\n" AT_NOON
						    "[job mixed]\nconnector = g0/a_db\n" AT_NOON);

	connector(w, "a")->usual.delay = 20 * SECOND;
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "named", "succeeded");
	assert_runs(w, "mixed", "succeeded");
	assert_triggers(w, "a", 3);
	assert_syncs(w, "a", 3);
}

const Scenario sync_scenarios[] = {
	SCENARIO(sync_between_two_reads_succeeds),
	SCENARIO(slow_start_is_not_triggered_again),
	SCENARIO(sync_that_never_starts_is_triggered_twice_then_fails),
	SCENARIO(failure_carries_the_task_text),
	SCENARIO(history_gives_the_reason_and_the_id),
	SCENARIO(absent_history_is_asked_for_once),
	SCENARIO(broken_history_harms_nothing),
	SCENARIO(earlier_failure_is_not_ours),
	SCENARIO(stamps_of_any_precision_and_clock_give_one_verdict),
	SCENARIO(end_needs_both_the_state_and_the_stamp),
	SCENARIO(sync_that_stops_without_a_stamp_is_interrupted),
	SCENARIO(rescheduled_sync_is_triggered_at_its_time),
	SCENARIO(long_rescheduling_survives_a_restart_cheaply),
	SCENARIO(endless_rescheduling_fails),
	SCENARIO(rescheduling_into_the_past_is_no_tight_loop),
	SCENARIO(rescheduling_may_count_as_failure),
	SCENARIO(connector_found_rescheduled_is_not_triggered_early),
	SCENARIO(foreign_sync_is_waited_out_and_not_counted),
	SCENARIO(foreign_sync_without_a_stamp_is_waited_for_only_so_long),
	SCENARIO(conflict_is_waited_out_and_the_same_request_sent_again),
	SCENARIO(conflict_on_a_rescheduled_connector_is_no_tight_loop),
	SCENARIO(resync_that_does_not_start_gets_a_plain_trigger),
	SCENARIO(slow_resync_reply_is_waited_for),
	SCENARIO(obstacles_end_the_run_with_nothing_sent),
	SCENARIO(broken_connector_is_tried),
	SCENARIO(connector_deleted_while_it_syncs_ends_the_run),
	SCENARIO(slow_sync_gets_one_follow_up_and_takes_turns),
	SCENARIO(connector_is_found_by_group_and_schema),
	SCENARIO(name_follows_a_connector_that_was_made_anew),
	SCENARIO(two_spellings_of_one_connector_take_turns),
	{ 0 },
};
