/* What counts as evidence of a sync's result, when replies lag, lie or are refused. */
#include "../expect.h"

#define A_THEN_B JOB("a", AT_NOON) JOB("b", "after = a")
#define POOL_OF_ONE "[pool p]\nlimit = 1\n"

static World *boot_with_history(const char *configuration)
{
	World *world = boot(configuration);

	world->fivetran->serves_history = world->fivetran->history_wants_version = true;
	return world;
}

static int history_reads(const World *world)
{
	return network_count(world->network, "sync-history", 0, TIME_NEVER);
}

static void stamp_from_before_the_trigger_is_not_ours(void)
{
	for (Millis skew = -HOUR; skew <= HOUR; skew += HOUR) {
		g_autoptr(World) w = world_new("2027-01-04T09:59:00Z");

		w->fivetran->skew = skew;
		world_boot(w, A_THEN_B);
		foreign_sync(w, "a", (Plan){ 0 });
		next_sync(w, "a", (Plan){ .ending = ENDS_BADLY, .delay = 3 * SECOND });
		network_inject(w->network, (Fault){ .stale = 3 * HOUR, .times = 1 });
		world_run(w, 3 * HOUR);
		assert_runs(w, "a", "failed:failed");
		assert_runs(w, "b", "skipped:upstream_failed");
	}
}

static void late_stamp_of_an_unseen_sync_is_not_ours(void)
{
	g_autoptr(World) w = boot(A_THEN_B);

	foreign_sync(w, "a", (Plan){ 59 * SECOND + 800, .stamp_lag = 2 * SECOND });
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY, .delay = 20 * SECOND });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "failed:failed");
	assert_triggers(w, "b", 0);
}

static void late_stamp_of_our_cancelled_sync_is_not_the_next_one_s(void)
{
	g_autoptr(World) w = boot(JOB("a", ""));

	next_sync(w, "a", (Plan){ SECOND, .stamp_lag = 3 * SECOND });
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY, .delay = 20 * SECOND });
	request(w, "a");
	world_run(w, 400);
	cancel(w, "a");
	world_run(w, 2 * SECOND);
	request(w, "a");
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "cancelled:cancelled failed:failed");
}

static void sync_that_a_replica_hid_is_not_ours(void)
{
	g_autoptr(World) w = boot_with_history(JOB("a", ""));

	request(w, "a");
	world_run(w, 10 * MINUTE);
	foreign_sync(w, "a", (Plan){ 0 });
	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, 5 * SECOND);
	network_inject(w->network, (Fault){ .stale = HOUR, .times = 1 });
	network_inject(w->network, (Fault){ .stale = 10 * SECOND, .times = 1 });
	request(w, "a");
	world_run(w, 20 * MINUTE);
	assert_runs(w, "a", "succeeded failed:failed");
}

static void history_settles_a_missing_stamp(void)
{
	const Millis lags[] = { MINUTE, TIME_NEVER };

	for (size_t i = 0; i < G_N_ELEMENTS(lags); i++) {
		g_autoptr(World) w = boot_with_history(
			JOB("a", AT_NOON "retries = 1\nretry_delay = 1s") JOB("b", "after = a"));

		next_sync(w, "a", (Plan){ .stamp_lag = lags[i] });
		world_run(w, 30 * MINUTE);
		assert_runs(w, "a", "succeeded");
		g_assert_cmpstr(run_of(w, "a", 0)->record.external_id, ==, "sync-0");
		assert_triggers(w, "a", 1);
		assert_runs(w, "b", "succeeded");
	}
}

static void history_is_read_before_a_start_is_sent_again(void)
{
	for (int lost = 0; lost <= 1; lost++) {
		g_autoptr(World) w = boot_with_history(A_THEN_B);

		next_sync(w, "a", (Plan){ 1, .stamp_lag = TIME_NEVER });
		if (lost)
			network_inject(w->network, (Fault){ FAULT_RESET, "POST",
							    .takes_effect = true, .times = 1 });
		world_run(w, HOUR);
		assert_runs(w, "a", "succeeded");
		assert_triggers(w, "a", 1);
	}
}

static void late_history_is_read_again_before_a_retry(void)
{
	g_autoptr(World) w = boot_with_history(JOB("a", AT_NOON "retries = 1\nretry_delay = 5m"));

	w->fivetran->history_lag = 4 * MINUTE;
	next_sync(w, "a", (Plan){ .stamp_lag = TIME_NEVER });
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 1);
}

static void late_stamp_spares_the_retry(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON "retries = 1\nretry_delay = 5m"));

	next_sync(w, "a", (Plan){ .stamp_lag = 2 * MINUTE });
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 1);
}

static void history_is_not_read_after_a_plain_success(void)
{
	g_autoptr(World) w = boot_with_history(JOB("a", HOURLY) JOB("b", "after = a"));

	world_run(w, 3 * HOUR);
	assert_runs(w, "b", "succeeded succeeded succeeded");
	g_assert_cmpint(history_reads(w), ==, 0);
}

static void slow_or_refused_history_is_not_given_up(void)
{
	g_autoptr(World) w = boot_with_history(JOB("a", HOURLY));

	connector(w, "a")->usual.ending = ENDS_BADLY;
	network_inject(w->network, (Fault){ FAULT_400, "sync-history", .times = 1 });
	network_inject(w->network, (Fault){ .match = "sync-history", .slow = 4 * SECOND });
	world_run(w, 2 * HOUR);
	assert_runs(w, "a", "failed:failed failed:failed");
	assert_mentions(run_of(w, "a", 1)->record.message, HISTORY_TEXT);
}

static void sync_that_a_person_cancelled_is_not_retried(void)
{
	for (int stamped = 0; stamped <= 1; stamped++) {
		g_autoptr(World) w =
			boot_with_history(JOB("a", AT_NOON "retries = 2") JOB("b", "after = a"));

		w->fivetran->stopping_fails_sync = stamped;
		world_run(w, 90 * SECOND);
		connector_stop(connector(w, "a"));
		world_run(w, HOUR);
		assert_runs(w, "a", "cancelled:cancelled");
		assert_triggers(w, "a", 1);
		assert_triggers(w, "b", 0);
	}
}

static void one_refused_read_neither_ends_a_run_nor_frees_its_slot(void)
{
	for (FaultKind kind = FAULT_400; kind <= FAULT_404; kind++) {
		g_autoptr(World) w =
			boot(POOL_OF_ONE JOB("a", AT_NOON "pool = p") JOB("b", "pool = p"));

		next_sync(w, "a", (Plan){ 5 * MINUTE });
		world_run(w, 2 * MINUTE);
		request(w, "b");
		network_inject(w->network, (Fault){ kind, "connections/a", .times = 1 });
		world_run(w, 20 * MINUTE);
		assert_runs(w, "a", "succeeded");
		assert_asked(w, "b", 0, sync_of(w, "a", 0)->ended_at, MINUTE);
	}
}

static void one_refusal_does_not_keep_a_run_from_starting(void)
{
	const char *const requests[] = { "GET", "POST" };

	for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
		g_autoptr(World) w = boot(JOB("a", AT_NOON));

		network_inject(w->network, (Fault){ FAULT_403, requests[i], .times = 1 });
		world_run(w, 10 * MINUTE);
		assert_runs(w, "a", "succeeded");
	}
}

static void sync_that_can_no_longer_be_read_is_unknown(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON "retries = 1"));

	next_sync(w, "a", (Plan){ HOUR });
	world_run(w, 5 * MINUTE);
	connector_set(connector(w, "a"), FORBIDDEN, true);
	world_run(w, 30 * MINUTE);
	assert_runs(w, "a", "unknown:forbidden");
}

static void watch_ignores_odd_stamps(void)
{
	for (StampFault stamps = STAMPS_NULL; stamps <= STAMPS_FUTURE; stamps++) {
		g_autoptr(World) w = world_new(WORLD_START);

		connector(w, "a")->succeeded_at += 123;
		network_inject(w->network, (Fault){ .stamps = stamps, .times = 1 });
		world_boot(w, JOB("a", "action = watch") JOB("b", "after = a"));
		world_run(w, 10 * MINUTE);
		network_inject(w->network, (Fault){ .stamps = stamps, .times = 1 });
		world_run(w, 10 * MINUTE);
		assert_runs(w, "b", "");
		world_restart(w, SECOND);
		foreign_sync(w, "a", (Plan){ 0 });
		world_run(w, 20 * MINUTE);
		assert_runs(w, "a", "succeeded");
		assert_runs(w, "b", "succeeded");
	}
}

static void success_from_before_the_first_run_counts(void)
{
	static const struct {
		const char *upstream;
		Millis ago;
		Ending ending;
		const char *result;
	} cases[] = {
		{ "action = watch", 5 * MINUTE, ENDS_WELL, "succeeded" },
		{ "schedule = 0 3 * * *", 5 * MINUTE, ENDS_WELL, "succeeded" },
		{ "schedule = 0 3 * * *", HOUR, ENDS_WELL, "skipped:upstream_stale" },
		{ "action = watch", 5 * MINUTE, ENDS_BADLY, "skipped:upstream_never_ran" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(World) w = world_new("2027-01-04T09:59:00Z");
		g_autofree char *configuration = g_strdup_printf(
			JOB("a", "%s") JOB("b", AT_NOON "after = a\nupstream_within = 30m"),
			cases[i].upstream);

		world_run(w, 2 * HOUR - cases[i].ago);
		foreign_sync(w, "a", (Plan){ .ending = cases[i].ending });
		world_run(w, cases[i].ago);
		world_boot(w, configuration);
		world_run(w, 10 * MINUTE);
		assert_runs(w, "b", cases[i].result);
		assert_triggers(w, "a", 0);
	}
}

static void fire_is_dropped_when_its_job_becomes_another(void)
{
	static const char *const edits[][2] = {
		{ JOB("a", AT_NOON), JOB("a", AT_NOON "action = resync\ntables = all") },
		{ JOB("a", AT_NOON), JOB("a", "action = watch") },
		{ JOB("a", AT_NOON RESYNC), JOB("a", AT_NOON "action = resync\ntables = all") },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(edits); i++) {
		g_autoptr(World) w = boot(edits[i / 2][0]);

		hold(w, "a", TIME_NEVER);
		world_run(w, 5 * MINUTE);
		if (i % 2)
			world_crash(w);
		world_boot(w, edits[i / 2][1]);
		resume(w, "a");
		world_run(w, 30 * MINUTE);
		assert_runs(w, "a", "cancelled:removed");
		assert_triggers(w, "a", 0);
	}
}

static void slow_or_lost_reply_to_a_forced_start_is_followed(void)
{
	const Fault faults[] = { { .match = "POST", .slow = 40 * SECOND },
				 { FAULT_RESET, "POST", .takes_effect = true } };

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
		g_autoptr(World) w = boot(JOB("a", ""));

		w->fivetran->serves_history = faults[i].kind == FAULT_RESET;
		foreign_sync(w, "a", (Plan){ HOUR });
		next_sync(w, "a", (Plan){ 3 * MINUTE });
		world_run(w, MINUTE);
		network_inject(w->network, faults[i]);
		request_with(w, "a", (RunRequest){ .force = true });
		world_run(w, 30 * MINUTE);
		assert_runs(w, "a", "succeeded");
		assert_triggers(w, "a", 1);
	}
}

static void slot_is_free_once_a_cancelled_sync_has_ended(void)
{
	g_autoptr(World) w = boot(POOL_OF_ONE JOB("a", "pool = p") JOB("b", "pool = p"));

	next_sync(w, "a", (Plan){ SECOND });
	request(w, "a b");
	world_run(w, 400);
	cancel(w, "a");
	g_assert_true(view_of(w, "a").abandoned);
	world_run(w, 5 * MINUTE);
	assert_asked(w, "b", 0, sync_of(w, "a", 0)->ended_at, 5 * SECOND);
}

static void webhook_of_one_group_does_not_slow_another(void)
{
	g_autoptr(World) w = boot(JOB("hooked", "") JOB("a", "") JOB("b", "after = a"));

	w->fivetran->groups = 2;
	connector(w, "hooked")->group = 1;
	w->fivetran->announce = world_hint_end;
	w->fivetran->announce_data = w;
	request(w, "hooked");
	world_run(w, 5 * MINUTE);
	g_assert_true(account_of(w, "fivetran").hooked);
	w->fivetran->announce = NULL;
	next_sync(w, "a", (Plan){ 70 * SECOND });
	request(w, "a");
	world_run(w, 20 * MINUTE);
	assert_asked(w, "b", 0, sync_of(w, "a", 0)->ended_at, 15 * SECOND);
}

static void overtaken_reply_still_shows_that_the_sync_ran(void)
{
	g_autoptr(World) w = boot(JOB("a", "") JOB("b", "after = a"));

	next_sync(w, "a", (Plan){ 2 * SECOND, ENDS_SILENTLY });
	request(w, "a");
	world_run(w, SECOND / 2);
	network_inject(w->network, (Fault){ .match = "GET", .slow = 20 * SECOND, .times = 1 });

	world_run(w, HOUR);
	assert_runs(w, "a", "failed:interrupted");
	assert_triggers(w, "a", 1);
}

static void sync_that_is_seen_before_its_trigger_is_answered_outlasts_a_crash(void)
{
	g_autoptr(World) w = boot(JOB("a", "") "[job watch]\nconnector = a\naction = watch\n");

	next_sync(w, "a", (Plan){ 25 * SECOND, ENDS_SILENTLY });
	network_inject(w->network, (Fault){ .match = "POST", .slow = 25 * SECOND, .times = 1 });
	request(w, "a");
	world_run(w, 10 * SECOND);
	world_hint_end(w, connector(w, "a")->current);
	world_run(w, 10 * SECOND);
	world_restart(w, MINUTE);
	world_run(w, HOUR);
	assert_runs(w, "a", "failed:interrupted");
	assert_triggers(w, "a", 1);
}

static void deferral_of_the_displaced_sync_is_not_ours(void)
{
	g_autoptr(World) w = boot(JOB("a", ""));

	next_sync(w, "a", (Plan){ 10 * SECOND, ENDS_RESCHEDULED, .deferral = -SECOND });
	next_sync(w, "a", (Plan){ 5 * SECOND, .delay = 70 * SECOND });
	request(w, "a");
	world_run(w, 9 * SECOND);
	network_inject(w->network, (Fault){ .match = "POST", .delayed = 2 * SECOND, .times = 1 });
	request_with(w, "a", (RunRequest){ .force = true });
	world_run(w, HOUR);
	assert_runs(w, "a", "cancelled:superseded succeeded");
	assert_triggers(w, "a", 2);
}

static void history_is_searched_by_the_vendors_time_of_the_trigger(void)
{
	g_autoptr(World) w = boot_with_history(JOB("a", ""));

	next_sync(w, "a", (Plan){ SECOND, .stamp_lag = TIME_NEVER });
	request(w, "a");
	world_run(w, SECOND / 2);
	world_crash(w);
	world_run(w, 15 * MINUTE);
	world_step_clock(w, -15 * MINUTE);
	world_restart(w, 0);
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 1);
}

static void cancelled_sync_keeps_its_slot_through_a_restart_and_an_outage(void)
{
	g_autoptr(World) w = boot(POOL_OF_ONE JOB("a", "pool = p") STEP("b", "pool = p"));

	next_sync(w, "a", (Plan){ 2 * HOUR });
	request(w, "a");
	world_run(w, MINUTE);
	cancel(w, "a");
	request(w, "b");
	world_run(w, 28 * MINUTE);
	network_inject(w->network, (Fault){ FAULT_500, .lasts = 10 * MINUTE });
	world_restart(w, SECOND);
	world_run(w, 3 * HOUR);
	assert_asked(w, "b", 0, sync_of(w, "a", 0)->ended_at, 5 * MINUTE);
}

static void sync_that_only_the_history_showed_is_waited_out(void)
{
	g_autoptr(World) w = world_new(WORLD_START);

	w->fivetran->serves_history = true;
	fake_account_connector(w->fivetran, "a");
	world_run(w, MINUTE);
	foreign_sync(w, "a", (Plan){ 5 * MINUTE });
	world_run(w, SECOND);
	network_inject(w->network, (Fault){ .match = "sync-history", .times = 1 });
	network_inject(w->network, (Fault){ .stale = 10 * SECOND, .times = 1 });
	world_boot(w, JOB("a", "ready_by = 30 12 * * *"));
	world_run(w, 20 * MINUTE);
	assert_runs(w, "a", "succeeded");
	assert_syncs(w, "a", 1);
}

static void two_different_refusals_do_not_confirm_each_other(void)
{
	g_autoptr(World) w = boot(JOB("a", ""));

	network_inject(w->network, (Fault){ FAULT_403, "POST", .times = 1 });
	network_inject(w->network, (Fault){ FAULT_404, "POST", .times = 1 });
	request(w, "a");
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "succeeded");
}

static void reply_from_before_the_first_failure_is_outdated(void)
{
	g_autoptr(World) w = boot(JOB("a", RESYNC) JOB("b", "after = a"));

	w->fivetran->reload_stops_sync = w->fivetran->stopping_fails_sync = true;
	request(w, "a");
	world_run(w, 60);
	foreign_sync(w, "a", (Plan){ 0 });
	world_run(w, 2 * SECOND);
	network_inject(w->network, (Fault){ .stale = MINUTE, .times = 1 });
	world_run(w, 10 * MINUTE);
	assert_runs(w, "a", "succeeded");
}

static void lost_reply_is_not_given_as_the_cause_of_a_failure(void)
{
	g_autoptr(World) w = boot(JOB("a", ""));

	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	network_inject(w->network, (Fault){ FAULT_RESET, "POST", .takes_effect = true });
	request(w, "a");
	world_run(w, 10 * MINUTE);
	g_assert_cmpstr(run_of(w, "a", 0)->record.message, ==, "The sync failed: " TASK_TEXT);
}

const Scenario evidence_scenarios[] = {
	SCENARIO(stamp_from_before_the_trigger_is_not_ours),
	SCENARIO(late_stamp_of_an_unseen_sync_is_not_ours),
	SCENARIO(late_stamp_of_our_cancelled_sync_is_not_the_next_one_s),
	SCENARIO(sync_that_a_replica_hid_is_not_ours),
	SCENARIO(history_settles_a_missing_stamp),
	SCENARIO(history_is_read_before_a_start_is_sent_again),
	SCENARIO(late_history_is_read_again_before_a_retry),
	SCENARIO(late_stamp_spares_the_retry),
	SCENARIO(history_is_not_read_after_a_plain_success),
	SCENARIO(slow_or_refused_history_is_not_given_up),
	SCENARIO(sync_that_a_person_cancelled_is_not_retried),
	SCENARIO(one_refused_read_neither_ends_a_run_nor_frees_its_slot),
	SCENARIO(one_refusal_does_not_keep_a_run_from_starting),
	SCENARIO(sync_that_can_no_longer_be_read_is_unknown),
	SCENARIO(watch_ignores_odd_stamps),
	SCENARIO(success_from_before_the_first_run_counts),
	SCENARIO(fire_is_dropped_when_its_job_becomes_another),
	SCENARIO(slow_or_lost_reply_to_a_forced_start_is_followed),
	SCENARIO(slot_is_free_once_a_cancelled_sync_has_ended),
	SCENARIO(webhook_of_one_group_does_not_slow_another),
	SCENARIO(overtaken_reply_still_shows_that_the_sync_ran),
	SCENARIO(sync_that_is_seen_before_its_trigger_is_answered_outlasts_a_crash),
	SCENARIO(deferral_of_the_displaced_sync_is_not_ours),
	SCENARIO(history_is_searched_by_the_vendors_time_of_the_trigger),
	SCENARIO(cancelled_sync_keeps_its_slot_through_a_restart_and_an_outage),
	SCENARIO(sync_that_only_the_history_showed_is_waited_out),
	SCENARIO(two_different_refusals_do_not_confirm_each_other),
	SCENARIO(reply_from_before_the_first_failure_is_outdated),
	SCENARIO(lost_reply_is_not_given_as_the_cause_of_a_failure),
	{ 0 },
};
