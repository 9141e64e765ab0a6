/* Faults of the API, of the disk, and of the daemon itself. */
#include "../expect.h"

#define A_THEN_B JOB("a", AT_NOON) JOB("b", "after = a")

static const FaultKind doubts[] = { FAULT_HANG, FAULT_RESET, FAULT_500, FAULT_CUT_JSON };

static void trigger_with_a_lost_reply_is_adopted(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(doubts) * 4; i++) {
		g_autoptr(World) w = boot(i & 1 ? JOB("a", AT_NOON RESYNC) : JOB("a", AT_NOON));

		next_sync(w, "a", i & 2 ? (Plan){ SECOND } : (Plan){ .delay = 15 * SECOND });
		network_inject(w->network,
			       (Fault){ doubts[i / 4], "POST", .takes_effect = true, 1 });
		world_run(w, HOUR);
		assert_runs(w, "a", "succeeded");
		assert_syncs(w, "a", 1);
	}
}

static void lost_plain_trigger_is_repeated(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(doubts); i++) {
		g_autoptr(World) w = boot(A_THEN_B);

		network_inject(w->network, (Fault){ doubts[i], "POST", .times = 1 });
		world_run(w, 20 * MINUTE);
		assert_runs(w, "b", "succeeded");
		assert_syncs(w, "a", 1);
	}
}

static void lost_resync_ends_unknown_even_with_retries(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(doubts); i++) {
		g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC "retries = 2"));

		network_inject(w->network, (Fault){ doubts[i], "POST", .times = 1 });
		world_run(w, 2 * HOUR);
		assert_runs(w, "a", "unknown:unconfirmed");
		g_assert_cmpint(network_count(w->network, "POST", 0, TIME_NEVER), ==, 1);
	}
}

static void resync_that_certainly_did_not_arrive_is_sent_again(void)
{
	static const FaultKind kinds[] = { FAULT_REFUSED, FAULT_401, FAULT_429, FAULT_HTML_404 };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC));

		network_inject(w->network, (Fault){ kinds[i], "POST", .times = 3 });
		world_run(w, 2 * HOUR);
		assert_runs(w, "a", "succeeded");
		g_assert_cmpint(connector(w, "a")->reloads, ==, 1);
		g_assert_cmpint(run_of(w, "a", 0)->record.attempt, ==, 1);
	}
}

static void triggers_that_always_fail_end_the_run_without_a_flood(void)
{
	static const FaultKind kinds[] = { FAULT_REFUSED, FAULT_500, FAULT_HTML_404 };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(World) w = boot(JOB("a", "max_wait = 2h\ntimeout = 2h"));

		network_inject(w->network, (Fault){ kinds[i], "POST" });
		request(w, "a");
		world_run(w, 5 * HOUR);
		g_assert_cmpint(run_of(w, "a", 0)->record.state, >, RUN_SUCCEEDED);
		g_assert_cmpint(network_peak(w->network, "POST", HOUR), <=, 100);
	}
}

static void outage_while_polling_degrades_and_passes(void)
{
	for (FaultKind kind = FAULT_REFUSED; kind <= FAULT_NO_DATA; kind++) {
		g_autoptr(World) w = boot(A_THEN_B);

		next_sync(w, "a", (Plan){ 5 * MINUTE });
		world_run(w, 2 * MINUTE);

		const Tick began = w->time->now;

		network_inject(w->network, (Fault){ kind, .lasts = 10 * MINUTE });
		world_run(w, 9 * MINUTE);
		assert_runs(w, "a", "running");
		g_assert_cmpuint(problem_count(w, PROBLEM_ACCOUNT), ==, 1);
		assert_between(network_count(w->network, "", began, TIME_NEVER), 3, 25);
		world_run(w, 10 * MINUTE);
		assert_runs(w, "b", "succeeded");
		g_assert_cmpuint(problem_count(w, PROBLEM_ACCOUNT), ==, 0);
		assert_alerts(w, "degraded recovered");
	}
}

static void failing_list_does_not_stop_what_single_reads_can_do(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) JOB("b", AT_NOON) JOB("c", AT_NOON)
					  JOB("d", AT_NOON) JOB("e", "after = a, b, c, d"));

	network_inject(w->network, (Fault){ FAULT_500, "connections?" });
	world_run(w, 30 * MINUTE);
	assert_runs(w, "e", "succeeded");
}

static void one_connector_that_draws_errors_does_not_stop_the_rest(void)
{
	g_autoptr(World) w =
		boot(JOB("bad", AT_NOON) JOB("a", "schedule = 30 12 * * *") JOB("b", "after = a"));

	connector_set(connector(w, "bad"), UNLISTED, true);
	network_inject(w->network, (Fault){ FAULT_500, "/bad" });
	world_run_until(w, TODAY("12:45:00"));
	assert_runs(w, "b", "succeeded");
	g_assert_cmpint(network_peak(w->network, "/bad", HOUR), <=, 100);
}

static void small_quota_holds_and_a_429_silences(void)
{
	g_autoptr(World) w = world_new(WORLD_START);
	g_autoptr(GString) jobs = g_string_new("[job last]\nconnector = last\nafter = c0");

	for (int i = 1; i < 17; i++)
		g_string_append_printf(jobs, ", c%d", i);
	for (int i = 0; i < 17; i++)
		g_string_append_printf(jobs, "\n" JOB("c%d", AT_NOON), i, i);
	w->fivetran->quota = 500;
	world_boot(w, jobs->str);
	for (size_t i = 1; i <= 17; i++)
		((Connector *)w->fivetran->connectors->pdata[i])->usual.duration =
			HOUR + i * MINUTE;
	world_run(w, 20 * MINUTE);

	const size_t throttled = w->network->calls->len;

	network_inject(w->network, (Fault){ FAULT_429, .times = 1, .retry_after = 2 * MINUTE });
	world_run(w, 2 * HOUR);

	const Tick heard = network_call(w->network, throttled)->answered_at;

	g_assert_cmpint(network_count(w->network, "", heard, heard + 2 * MINUTE), ==, 0);
	g_assert_cmpint(network_peak(w->network, "GET", HOUR), <=, 125);
	assert_runs(w, "last", "succeeded");
}

static void silence_after_a_429_outlasts_a_restart_and_holds_triggers(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) JOB("b", "schedule = 10 12 * * *"));

	network_inject(w->network, (Fault){ FAULT_429, .times = 1, .retry_after = HOUR });
	world_run(w, 5 * MINUTE);
	world_restart(w, SECOND);
	world_run_until(w, TODAY("13:00:00"));
	g_assert_cmpuint(w->network->calls->len, ==, 1);
	assert_runs(w, "b", "waiting:api");
	g_assert_cmpuint(problem_count(w, PROBLEM_ACCOUNT), ==, 1);
	world_run(w, 15 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "b", "succeeded");
}

static void silence_that_nothing_waits_out_passes_by_itself(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON));

	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	network_inject(w->network, (Fault){ FAULT_429, "sync-history", .retry_after = MINUTE });
	world_run(w, HOUR);
	g_assert_cmpuint(problem_count(w, PROBLEM_ACCOUNT), ==, 0);
	assert_alerts(w, "failed:a");
}

static void refused_key_alerts_once_and_mends_on_reload(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	w->fivetran->secret = "second-secret";
	world_run(w, 3 * HOUR);
	assert_runs(w, "a", "waiting:api");
	assert_alerts(w, "degraded");
	g_assert_cmpint(network_peak(w->network, "", HOUR), <=, 30);
	w->secret = w->fivetran->secret;
	world_boot(w, A_THEN_B);
	assert_triggers(w, "a", 0);
	world_run(w, 5 * SECOND);
	assert_triggers(w, "a", 1);
	world_run(w, 10 * MINUTE);
	assert_runs(w, "b", "succeeded");
	assert_alerts(w, "degraded recovered");
}

static void stalled_reply_does_not_delay_another_job(void)
{
	static const char *const stalled[] = { "GET", "POST" };

	for (size_t i = 0; i < G_N_ELEMENTS(stalled); i++) {
		g_autoptr(World) w = boot(JOB("a", "") JOB("b", AT_NOON));

		world_run(w, 55 * SECOND);
		network_inject(w->network, (Fault){ FAULT_HANG, stalled[i], .times = 1 });
		request(w, "a");
		world_run(w, MINUTE);
		assert_asked(w, "b", 0, world_tick(w, TODAY("12:00:00")), 200);
	}
}

static void single_read_decides_about_a_connector_missing_from_the_list(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON) JOB("b", AT_NOON) JOB("c", AT_NOON)
					  JOB("d", AT_NOON) JOB("e", AT_NOON) JOB("f", AT_NOON)
						  JOB("hidden", AT_NOON) JOB("gone", AT_NOON));

	w->fivetran->page_size = 4;
	connector_set(connector(w, "hidden"), UNLISTED, true);
	connector_set(connector(w, "gone"), DELETED, true);
	world_run(w, 15 * MINUTE);
	g_assert_cmpint(network_count(w->network, "cursor=", 0, TIME_NEVER), >, 0);
	assert_runs(w, "f", "succeeded");
	assert_runs(w, "hidden", "succeeded");
	g_assert_cmpint(run_of(w, "gone", 0)->record.reason, ==, REASON_NOT_FOUND);
}

static void api_down_at_start_returns_without_a_burst(void)
{
	g_autoptr(World) w = world_new(WORLD_START);

	network_inject(w->network, (Fault){ FAULT_REFUSED, .lasts = 2 * HOUR + 2 * MINUTE });
	world_boot(w, JOB("a", "schedule = */10 * * * *") JOB("b", "schedule = */10 * * * *"));
	world_run_until(w, TODAY("14:09:59"));
	assert_triggers(w, "a", 1);
	assert_triggers(w, "b", 1);
	g_assert_cmpint(network_peak(w->network, "", SECOND), <=, 4);
}

static void trouble_on_one_account_leaves_the_other_alone(void)
{
	g_autoptr(World) w = boot("[fivetran eu]\nkey_file = k\nsecret_file = s\n" JOB(
		"a", AT_NOON) "[job eu]\nconnector = a\naccount = eu\n" AT_NOON);

	network_inject(w->network, (Fault){ FAULT_429, .account = w->fivetran, .times = 1,
					    .retry_after = HOUR });
	world_run(w, 15 * MINUTE);
	assert_runs(w, "eu", "succeeded");
	assert_runs(w, "a", "waiting:api");
	g_assert_cmpint(fake_account_connector(w->fivetran_eu, "a")->triggers, ==, 1);
	assert_triggers(w, "a", 0);
}

/* Kills the daemon at each request in turn: just before it leaves, or just after. */
static void crash_at_every_request(const char *configuration, void (*check)(World *w))
{
	for (int sends = 0, crashed = true; crashed; sends++) {
		for (int after = 0; after <= 1; after++) {
			g_autoptr(World) w = boot(configuration);

			connector(w, "a")->usual.duration = 20 * SECOND;
			connector(w, "b")->usual.duration = 5 * SECOND;
			world_doom(w, sends + after, after);
			world_run(w, 5 * MINUTE);
			crashed = !w->scheduler;
			world_restart(w, 0);
			world_run(w, HOUR);
			check(w);
		}
	}
}

static void check_chain(World *w)
{
	assert_runs(w, "a", "succeeded");
	assert_runs(w, "b", "succeeded");
	assert_syncs(w, "a", 1);
	assert_syncs(w, "b", 1);
}

static void crash_anywhere_gives_one_sync_each(void)
{
	crash_at_every_request(A_THEN_B, check_chain);
}

static void check_resync(World *w)
{
	assert_runs(w, "a", connector(w, "a")->reloads ? "succeeded" : "unknown:unconfirmed");
	g_assert_cmpint(connector(w, "a")->triggers, <=, 1);
}

static void crash_anywhere_never_repeats_a_resync(void)
{
	crash_at_every_request(JOB("a", AT_NOON RESYNC), check_resync);
}

static void full_disk_starts_nothing_until_it_clears(void)
{
	for (Millis from = 0; from <= 90 * SECOND; from += 90 * SECOND) {
		g_autoptr(World) w = boot(A_THEN_B);

		world_run(w, from);
		w->disk_full = true;

		const Tick filled = w->time->now;

		world_run(w, HOUR);
		g_assert_cmpint(network_count(w->network, "POST", filled, TIME_NEVER), ==, 0);
		g_assert_cmpuint(problem_count(w, PROBLEM_STORAGE), ==, 1);
		g_assert_cmpint(w->steps, <, 5000);
		w->disk_full = false;
		world_run(w, 15 * MINUTE);
		check_chain(w);
		g_assert_cmpuint(problem_count(w, PROBLEM_STORAGE), ==, 0);
	}
}

static void disk_that_fills_just_before_a_resync_loses_nothing(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC));

	world_run_until(w, TODAY("12:00:00.040"));
	w->disk_full = true;
	world_run(w, HOUR);
	foreign_sync(w, "a", (Plan){ 10 * MINUTE });
	world_run(w, SECOND);
	w->disk_full = false;
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 1);
}

static void removed_job_is_followed_to_its_end(void)
{
	for (int restart = 0; restart <= 1; restart++) {
		g_autoptr(World) w = boot(A_THEN_B JOB("c", AT_NOON "after = a"));

		next_sync(w, "a", (Plan){ 10 * MINUTE });
		world_run(w, 3 * MINUTE);
		world_boot(w, JOB("b", ""));
		if (restart)
			world_restart(w, SECOND);
		g_assert_null(view_of(w, "a").config);
		world_run(w, 20 * MINUTE);
		assert_runs(w, "a", "succeeded");
		assert_runs(w, "b", "");
		assert_runs(w, "c", "cancelled:removed");
		g_assert_cmpuint(engine_job_count(world_engine(w)), ==, 1);
	}
}

static void changed_job_keeps_following_its_old_connector(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	next_sync(w, "a", (Plan){ 10 * MINUTE, ENDS_BADLY });
	world_run(w, 3 * MINUTE);
	world_boot(w, "[job a]\nconnector = other\n" AT_NOON);
	foreign_sync(w, "other", (Plan){ 0 });
	world_restart(w, SECOND);
	world_run(w, 20 * MINUTE);
	assert_runs(w, "a", "failed:failed");
	request(w, "a");
	world_run(w, 10 * MINUTE);
	assert_triggers(w, "a", 1);
	assert_triggers(w, "other", 1);
}

static void run_on_a_removed_account_ends(void)
{
	for (int restart = 0; restart <= 1; restart++) {
		g_autoptr(World) w = boot("[fivetran eu]\nkey_file = k\nsecret_file = s\n" JOB(
			"a", "account = eu\n" AT_NOON));

		world_run(w, 90 * SECOND);
		if (restart)
			world_crash(w);
		world_boot(w, JOB("b", ""));
		world_run(w, 2 * DAY);
		g_assert_true(run_state_ended(run_of(w, "a", 0)->record.state));
		g_assert_cmpuint(problem_count(w, PROBLEM_ACCOUNT), ==, 0);
	}
}

static void reloads_disturb_no_run(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	for (int i = 0; i < 200; i++) {
		world_run(w, i < 10 ? 5999 : i < 30 ? 10 : 1500);
		world_boot(w, A_THEN_B);
	}
	world_run(w, 10 * MINUTE);
	check_chain(w);
}

const Scenario trouble_scenarios[] = {
	SCENARIO(trigger_with_a_lost_reply_is_adopted),
	SCENARIO(lost_plain_trigger_is_repeated),
	SCENARIO(lost_resync_ends_unknown_even_with_retries),
	SCENARIO(resync_that_certainly_did_not_arrive_is_sent_again),
	SCENARIO(triggers_that_always_fail_end_the_run_without_a_flood),
	SCENARIO(outage_while_polling_degrades_and_passes),
	SCENARIO(failing_list_does_not_stop_what_single_reads_can_do),
	SCENARIO(one_connector_that_draws_errors_does_not_stop_the_rest),
	SCENARIO(small_quota_holds_and_a_429_silences),
	SCENARIO(silence_after_a_429_outlasts_a_restart_and_holds_triggers),
	SCENARIO(silence_that_nothing_waits_out_passes_by_itself),
	SCENARIO(refused_key_alerts_once_and_mends_on_reload),
	SCENARIO(stalled_reply_does_not_delay_another_job),
	SCENARIO(single_read_decides_about_a_connector_missing_from_the_list),
	SCENARIO(api_down_at_start_returns_without_a_burst),
	SCENARIO(trouble_on_one_account_leaves_the_other_alone),
	SCENARIO(crash_anywhere_gives_one_sync_each),
	SCENARIO(crash_anywhere_never_repeats_a_resync),
	SCENARIO(full_disk_starts_nothing_until_it_clears),
	SCENARIO(disk_that_fills_just_before_a_resync_loses_nothing),
	SCENARIO(removed_job_is_followed_to_its_end),
	SCENARIO(changed_job_keeps_following_its_old_connector),
	SCENARIO(run_on_a_removed_account_ends),
	SCENARIO(reloads_disturb_no_run),
	{ 0 },
};
