/* Transformations, dbt Cloud's jobs and commands: doubtful starts, stops and odd replies. */
#include "../expect.h"

#define DBT(keys) \
	"[dbt]\nurl = http://127.0.0.1:4\naccount_id = 1\n[job m]\ndbt_job = 7\n" keys "\n"
#define TRANSFORMATION(keys) "[job t]\ntransformation = t\n" keys "\n"

static void earlier_result_from_a_replica_does_not_end_a_transformation(void)
{
	for (StampFault stamps = STAMPS_USUAL; stamps <= STAMPS_NULL; stamps++) {
		g_autoptr(World) w = boot(TRANSFORMATION(""));

		request(w, "t");
		world_run(w, 10 * MINUTE);
		next_sync(w, "t", (Plan){ 5 * MINUTE, ENDS_BADLY });
		request(w, "t");
		world_run(w, MINUTE);
		network_inject(w->network,
			       (Fault){ .stale = 5 * MINUTE, .stamps = stamps, .times = 1 });
		world_run(w, 20 * MINUTE);
		assert_runs(w, "t", "succeeded failed:failed");
	}
}

static void dbt_start_in_doubt_is_found_or_sent_again(void)
{
	const Fault faults[] = {
		{ FAULT_RESET, "POST", .takes_effect = true, .times = 1 },
		{ FAULT_HTML_502, "POST", .takes_effect = true, .times = 1 },
		{ FAULT_HTML_503, "POST", .times = 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
		g_autoptr(World) w = boot(DBT(AT_NOON));

		foreign_sync(w, "7", (Plan){ SECOND, ENDS_BADLY });
		network_inject(w->network, faults[i]);
		world_run(w, 20 * MINUTE);
		assert_runs(w, "m", "succeeded");
		assert_syncs(w, "7", 1);
		g_assert_cmpstr(run_of(w, "m", 0)->record.external_id, ==, "5001");
	}
}

static void dbt_retry_does_not_adopt_the_attempt_before(void)
{
	g_autoptr(World) w = boot(DBT(AT_NOON "retries = 1"));

	next_sync(w, "7", (Plan){ .ending = ENDS_BADLY });
	world_run(w, 90 * SECOND);
	network_inject(w->network, (Fault){ FAULT_HTML_503, "POST", .times = 1 });
	world_run(w, HOUR);
	assert_runs(w, "m", "succeeded");
	assert_syncs(w, "7", 2);
}

static void dbt_start_that_cannot_be_looked_up_is_unknown(void)
{
	g_autoptr(World) w = boot(DBT(AT_NOON));

	network_inject(w->network, (Fault){ FAULT_HTML_502, "POST", .takes_effect = true });
	network_inject(w->network, (Fault){ FAULT_403, "/runs/?" });
	world_run(w, HOUR);
	assert_runs(w, "m", "unknown:unconfirmed");
	assert_mentions(run_of(w, "m", 0)->record.message, "HTTP 502");
	assert_syncs(w, "7", 1);
}

static void run_that_a_person_cancelled_is_not_retried(void)
{
	g_autoptr(World) w = boot(DBT(AT_NOON "retries = 2") TRANSFORMATION(AT_NOON "retries = 2")
					  JOB("b", "after = m, t"));

	world_run(w, 90 * SECOND);
	connector_stop(connector(w, "7"));
	connector_stop(connector(w, "t"));
	world_run(w, HOUR);
	assert_runs(w, "m", "cancelled:cancelled");
	assert_runs(w, "t", "cancelled:cancelled");
	assert_syncs(w, "7", 1);
	assert_syncs(w, "t", 1);
	assert_triggers(w, "b", 0);
}

static void stop_is_sent_until_it_takes(void)
{
	for (int restart = 0; restart <= 1; restart++) {
		g_autoptr(World) w = boot(DBT(AT_NOON) TRANSFORMATION(AT_NOON));

		next_sync(w, "7", (Plan){ HOUR });
		next_sync(w, "t", (Plan){ HOUR });
		world_run(w, 5 * MINUTE);
		network_inject(w->network,
			       (Fault){ FAULT_HTML_503, "cancel", .lasts = 3 * MINUTE });
		cancel(w, "m t");
		world_run(w, SECOND);
		if (restart)
			world_restart(w, MINUTE);
		world_run(w, 15 * MINUTE);
		g_assert_true(sync_of(w, "7", 0)->stopped);
		g_assert_true(sync_of(w, "t", 0)->stopped);
	}
}

static void stop_reaches_a_run_whose_start_was_in_doubt(void)
{
	g_autoptr(World) w = boot(DBT(""));

	next_sync(w, "7", (Plan){ HOUR });
	network_inject(w->network, (Fault){ FAULT_HANG, "/run/", .takes_effect = true });
	request(w, "m");
	world_run(w, SECOND);
	cancel(w, "m");
	world_restart(w, SECOND);
	world_run(w, 5 * MINUTE);
	g_assert_true(sync_of(w, "7", 0)->stopped);
}

static void traits_of_an_account_replace_those_of_the_kind(void)
{
	g_autoptr(World) w = boot(DBT(AT_NOON));
	const JobConfig *job = config_find_job(w->config, "m", NULL);
	Traits unstoppable = *job->kind->traits;

	unstoppable.stoppable = false;
	((AccountConfig *)job->account)->traits = &unstoppable;
	scheduler_configure(w->scheduler, w->config);
	next_sync(w, "7", (Plan){ HOUR });
	world_run(w, 5 * MINUTE);
	cancel(w, "m");
	world_run(w, 5 * MINUTE);
	g_assert_false(sync_of(w, "7", 0)->stopped);
}

static void stop_needs_no_read_budget(void)
{
	g_autoptr(World) w = boot("[dbt]\nurl = http://127.0.0.1:4\naccount_id = 1\n"
				  "requests_per_hour = 1\n[job m]\ndbt_job = 7\n" AT_NOON);

	next_sync(w, "7", (Plan){ HOUR });
	world_run(w, 30 * MINUTE);
	cancel(w, "m");
	world_run(w, SECOND);
	g_assert_true(sync_of(w, "7", 0)->stopped);
}

static void cancel_stops_a_run_that_timed_out(void)
{
	g_autoptr(World) w =
		boot(DBT(AT_NOON "timeout = 5m") TRANSFORMATION(AT_NOON "timeout = 5m"));

	next_sync(w, "7", (Plan){ HOUR });
	next_sync(w, "t", (Plan){ HOUR });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "m", "timed_out:timeout");
	g_assert_false(sync_of(w, "7", 0)->stopped);
	cancel(w, "m t");
	world_run(w, SECOND);
	g_assert_true(sync_of(w, "7", 0)->stopped);
	g_assert_true(sync_of(w, "t", 0)->stopped);
}

static void unreadable_cancelled_run_blocks_only_until_its_deadline_or_force(void)
{
	for (int force = 0; force <= 1; force++) {
		g_autoptr(World) w = boot("[pool p]\nlimit = 1\n" DBT(AT_NOON "pool = p"));

		world_run(w, 70 * SECOND);
		network_inject(w->network, (Fault){ FAULT_403, "/runs/5000" });
		cancel(w, "m");
		world_run(w, MINUTE);
		world_restart(w, SECOND);
		request_with(w, "m", (RunRequest){ .force = force });
		world_run(w, 5 * MINUTE);
		assert_syncs(w, "7", 1 + force);
		g_assert_cmpuint(w->alerts->len, ==, 0);
		world_run(w, 40 * MINUTE);
		assert_runs(w, "m", "cancelled:cancelled succeeded");
		assert_alerts(w, force ? "" : "unknown:m recovered:m");
	}
}

static void command_that_ended_during_a_sleep_has_not_timed_out(void)
{
	g_autoptr(World) w = boot("[job c]\ncommand = /bin/true\ntimeout = 5s\n");

	next_sync(w, "c", (Plan){ 2 * SECOND });
	request(w, "c");
	world_run(w, SECOND);
	world_sleep(w, 10 * SECOND);
	world_run(w, MINUTE);
	assert_runs(w, "c", "succeeded");
}

static void command_runs_once_whenever_the_crash_falls(void)
{
	const Millis moments[] = { 0, 1, 10, MINUTE, 10 * MINUTE };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(moments); i++) {
		g_autoptr(World) w = boot("[job c]\ncommand = /bin/true\n" JOB("b", "after = c"));

		next_sync(w, "c", (Plan){ 10 * MINUTE });
		request(w, "c");
		world_run(w, moments[i / 2]);
		world_restart(w, i % 2 ? HOUR : SECOND);
		world_run(w, HOUR);
		assert_runs(w, "c", "succeeded");
		assert_runs(w, "b", "succeeded");
		g_assert_cmpint(world_target(w, "c")->triggers, ==, 1);
	}
}

static void gateway_that_refuses_a_start_is_waited_out(void)
{
	const FaultKind kinds[] = { FAULT_HTML_403, FAULT_HTML_404 };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(World) w = boot(DBT(AT_NOON) TRANSFORMATION(AT_NOON));

		network_inject(w->network, (Fault){ kinds[i], "POST", .lasts = 3 * MINUTE });
		world_run(w, 30 * MINUTE);
		assert_runs(w, "m", "succeeded");
		assert_runs(w, "t", "succeeded");
	}
}

static void run_is_not_given_the_handle_of_another_that_awaits_its_retry(void)
{
	g_autoptr(World) w = boot(DBT("retries = 1\nretry_delay = 1h") "[job twin]\ndbt_job = 7\n");

	next_sync(w, "7", (Plan){ .ending = ENDS_BADLY });
	request(w, "m");
	world_run(w, 10 * MINUTE);
	world_doom(w, 0, false);
	request(w, "twin");
	world_run(w, SECOND);
	world_restart(w, SECOND);
	world_run(w, 30 * MINUTE);
	assert_runs(w, "twin", "succeeded");
	assert_syncs(w, "7", 2);
}

static void command_that_ends_before_the_last_one_did_is_not_doubted(void)
{
	g_autoptr(World) w = boot(STEP("c", ""));

	request(w, "c");
	world_run(w, 2 * MINUTE);
	w->local->skew = -HOUR;
	request(w, "c");
	world_run(w, 2 * MINUTE);
	assert_runs(w, "c", "succeeded succeeded");
}

const Scenario step_scenarios[] = {
	SCENARIO(earlier_result_from_a_replica_does_not_end_a_transformation),
	SCENARIO(dbt_start_in_doubt_is_found_or_sent_again),
	SCENARIO(dbt_retry_does_not_adopt_the_attempt_before),
	SCENARIO(dbt_start_that_cannot_be_looked_up_is_unknown),
	SCENARIO(run_that_a_person_cancelled_is_not_retried),
	SCENARIO(stop_is_sent_until_it_takes),
	SCENARIO(stop_reaches_a_run_whose_start_was_in_doubt),
	SCENARIO(traits_of_an_account_replace_those_of_the_kind),
	SCENARIO(stop_needs_no_read_budget),
	SCENARIO(cancel_stops_a_run_that_timed_out),
	SCENARIO(unreadable_cancelled_run_blocks_only_until_its_deadline_or_force),
	SCENARIO(command_that_ended_during_a_sleep_has_not_timed_out),
	SCENARIO(command_runs_once_whenever_the_crash_falls),
	SCENARIO(gateway_that_refuses_a_start_is_waited_out),
	SCENARIO(run_is_not_given_the_handle_of_another_that_awaits_its_retry),
	SCENARIO(command_that_ends_before_the_last_one_did_is_not_doubted),
	{ 0 },
};
