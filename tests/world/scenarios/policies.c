/* Pools, blackouts, jitter, overlap, retries and deadlines. */
#include "../expect.h"

#define POOL(limit) "[pool p]\nlimit = " #limit "\n"
#define POOLED "pool = p\n"

static void pool_limits_and_serves_the_oldest_wave_first(void)
{
	g_autoptr(World) w =
		boot(POOL(2) JOB("young", POOLED "schedule = 2 12 * * *")
			     JOB("old", POOLED "schedule = 1 12 * * *") JOB("a", POOLED AT_NOON)
				     JOB("b", POOLED AT_NOON));

	next_sync(w, "a", (Plan){ 10 * MINUTE });
	next_sync(w, "b", (Plan){ HOUR });
	world_run(w, 5 * MINUTE);
	assert_runs(w, "old", "waiting:pool");
	world_restart(w, SECOND);
	world_run(w, HOUR);
	assert_asked(w, "old", 0, sync_of(w, "a", 0)->ended_at, 30 * SECOND);
	assert_asked(w, "young", 0, sync_of(w, "old", 0)->ended_at, 30 * SECOND);
}

static void chain_within_a_pool_of_one_completes(void)
{
	g_autoptr(World) w = boot(POOL(1) JOB("c", POOLED AT_NOON "after = b")
					  JOB("b", POOLED "after = a") JOB("a", POOLED AT_NOON));

	world_run(w, 15 * MINUTE);
	assert_runs(w, "c", "succeeded");
}

static void younger_run_does_not_take_what_an_older_one_needs(void)
{
	g_autoptr(World) w = boot(POOL(1) JOB("a", AT_NOON) JOB(
		"young", POOLED "schedule = 2 12 * * *") "[job old]\nconnector = a\n" POOLED
							 "schedule = 1 12 * * *\n");

	next_sync(w, "a", (Plan){ 10 * MINUTE });
	world_run(w, HOUR);
	assert_runs(w, "young", "succeeded");
	assert_asked(w, "young", 0, sync_of(w, "a", 1)->ended_at, 30 * SECOND);
}

static void slot_stays_taken_while_an_abandoned_sync_goes_on(void)
{
	for (int way = 0; way < 4; way++) {
		g_autoptr(World) w = boot(POOL(1) JOB("a", POOLED AT_NOON "timeout = 10m")
						  JOB("b", POOLED "schedule = 1 12 * * *"));

		next_sync(w, "a", (Plan){ HOUR });
		world_run(w, 5 * MINUTE);
		if (way & 1)
			cancel(w, "a");
		world_run(w, 10 * MINUTE);
		if (way & 2)
			world_restart(w, SECOND);
		world_run(w, 2 * HOUR);
		assert_runs(w, "a", way & 1 ? "cancelled:cancelled" : "timed_out:timeout");
		assert_mentions(run_of(w, "a", 0)->record.message, "cannot cancel");
		assert_asked(w, "b", 0, sync_of(w, "a", 0)->ended_at, 5 * MINUTE);
	}
}

static void abandoned_sync_on_a_removed_account_gives_its_slot_back(void)
{
	g_autoptr(World) w = boot(POOL(1) "[fivetran eu]\nkey_file = k\nsecret_file = s\n" JOB(
		"a", POOLED "account = eu\n" AT_NOON));

	world_run(w, 70 * SECOND);
	cancel(w, "a");
	world_crash(w);
	world_boot(w, POOL(1) JOB("b", POOLED));
	request(w, "b");
	world_run(w, 15 * MINUTE);
	assert_runs(w, "b", "succeeded");
}

static void raised_limit_takes_effect_at_once(void)
{
	g_autoptr(World) w = boot(POOL(1) JOB("a", POOLED AT_NOON) JOB("b", POOLED AT_NOON));

	world_run(w, 70 * SECOND);
	world_boot(w, POOL(2) JOB("a", POOLED AT_NOON) JOB("b", POOLED AT_NOON));
	world_run(w, 5 * SECOND);
	assert_triggers(w, "a", 1);
	assert_triggers(w, "b", 1);
}

static void blackouts_of_job_and_pool_delay_one_run(void)
{
	g_autoptr(World) w = boot(POOL(1) "blackout = mon-fri 15:00-16:00\n" JOB(
		"a", POOLED HOURLY "timezone = Europe/Berlin\nblackout = mon-fri 08:00-15:30\n"
				   "max_wait = 1h"));

	world_run(w, HOUR);
	assert_runs(w, "a", "waiting:blackout");
	world_run_until(w, TODAY("15:59:00"));
	assert_runs(w, "a", "succeeded");
	assert_asked(w, "a", 0, world_tick(w, TODAY("15:00:00")), SECOND);
}

static void blackout_holds_back_every_kind_of_trigger(void)
{
	static const Plan firsts[] = {
		{ .ending = ENDS_BADLY, .duration = 6 * MINUTE },
		{ .ending = ENDS_RESCHEDULED, .deferral = 10 * MINUTE },
		{ .ending = NEVER_BEGINS },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
		g_autoptr(World) w =
			boot(JOB("a", AT_NOON "retries = 1\nblackout = mon 12:05-14:00"));

		next_sync(w, "a", firsts[i]);
		world_run(w, 3 * HOUR);
		assert_runs(w, "a", "succeeded");
		assert_asked(w, "a", 1, world_tick(w, TODAY("14:00:00")), SECOND);
	}
}

static void run_in_a_blackout_keeps_nobody_from_its_pool(void)
{
	g_autoptr(World) w = boot(POOL(1) JOB("a", POOLED AT_NOON "blackout = mon 11:00-18:00")
					  JOB("b", POOLED "schedule = 5 12 * * *"));

	world_run(w, HOUR);
	assert_runs(w, "b", "succeeded");
}

static void jitter_is_bounded_and_the_same_each_time(void)
{
	g_autoptr(World) w = boot("[defaults]\njitter = 20m\n" JOB("a", HOURLY) JOB("b", HOURLY));
	const Tick noon = world_tick(w, TODAY("12:00:00"));

	world_run_until(w, TODAY("13:00:01"));
	world_restart(w, 0);
	world_run(w, 30 * MINUTE);
	assert_asked(w, "a", 0, noon, 20 * MINUTE + SECOND);
	assert_asked(w, "a", 1, sync_of(w, "a", 0)->asked_at + HOUR - SECOND, 2 * SECOND);
	g_assert_cmpint(ABS(sync_of(w, "a", 0)->asked_at - sync_of(w, "b", 0)->asked_at), >,
			SECOND);
}

static void jittered_jobs_are_still_one_wave(void)
{
	g_autoptr(World) w =
		boot(JOB("a", AT_NOON "jitter = 30m") JOB("b", AT_NOON) JOB("c", "after = a, b"));

	world_run(w, HOUR);
	assert_runs(w, "c", "succeeded");
}

static void overlap_queues_one_follow_up_or_skips(void)
{
	g_autoptr(World) w = boot(JOB("a", "schedule = 0,10,20 12 * * *")
					  JOB("b", "schedule = 0,10,20 12 * * *\noverlap = skip"));

	next_sync(w, "a", (Plan){ 25 * MINUTE });
	next_sync(w, "b", (Plan){ 25 * MINUTE });
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded succeeded");
	assert_runs(w, "b", "succeeded skipped:overlap skipped:overlap");
}

static void sync_that_ended_unseen_is_no_overlap(void)
{
	g_autoptr(World) w = boot(JOB("a", "schedule = */10 12 * * *\noverlap = skip"));

	connector(w, "a")->usual.duration = 9 * MINUTE + 30 * SECOND;
	world_run(w, 2 * HOUR);
	assert_syncs(w, "a", 6);
}

static void retries_double_their_delay_and_then_give_up(void)
{
	g_autoptr(World) w =
		boot(JOB("a", AT_NOON "retries = 2\nretry_delay = 10m") JOB("b", "after = a"));

	connector(w, "a")->usual.ending = ENDS_BADLY;
	world_run(w, 5 * MINUTE);
	assert_runs(w, "a", "waiting:retry");
	assert_runs(w, "b", "");
	world_restart(w, SECOND);
	world_run(w, 2 * HOUR);
	assert_runs(w, "a", "failed:failed");
	g_assert_cmpint(run_of(w, "a", 0)->record.attempt, ==, 3);
	assert_asked(w, "a", 1, sync_of(w, "a", 0)->ended_at + 10 * MINUTE, 30 * SECOND);
	assert_asked(w, "a", 2, sync_of(w, "a", 1)->ended_at + 20 * MINUTE, 30 * SECOND);
	assert_runs(w, "b", "skipped:upstream_failed");
	assert_alerts(w, "failed:a");
}

static void retried_resync_resumes_with_a_plain_sync(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC "retries = 1"));

	next_sync(w, "a", (Plan){ .ending = ENDS_BADLY });
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	assert_triggers(w, "a", 2);
	g_assert_cmpint(connector(w, "a")->reloads, ==, 1);
}

static void rescheduled_resync_resumes_with_a_plain_sync(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON RESYNC));

	next_sync(w, "a", (Plan){ .ending = ENDS_RESCHEDULED, .deferral = 10 * MINUTE });
	world_run(w, HOUR);
	assert_runs(w, "a", "succeeded");
	g_assert_cmpint(connector(w, "a")->reloads, ==, 1);
}

static void default_timeout_is_a_day_or_for_a_full_load_a_week(void)
{
	g_autoptr(World) w = boot(JOB("plain", "") JOB("reload", RESYNC) JOB("first", ""));
	const Tick began = w->time->now;

	connector_set(connector(w, "first"), HISTORICAL, true);
	next_sync(w, "plain", (Plan){ 30 * DAY });
	next_sync(w, "reload", (Plan){ 30 * DAY });
	next_sync(w, "first", (Plan){ 30 * DAY });
	request(w, "plain reload first");
	world_run(w, 8 * DAY);
	assert_runs(w, "first", "timed_out:timeout");
	assert_between(run_of(w, "plain", 0)->changed_at - began, DAY, DAY + MINUTE);
	assert_between(run_of(w, "reload", 0)->changed_at - began, 7 * DAY, 7 * DAY + MINUTE);
	assert_between(run_of(w, "first", 0)->changed_at - began, 7 * DAY, 7 * DAY + MINUTE);
}

static void sync_that_ended_in_time_does_not_time_out(void)
{
	for (int down = 0; down <= 1; down++) {
		g_autoptr(World) w = boot(JOB("a", AT_NOON "timeout = 1h"));

		next_sync(w, "a", (Plan){ HOUR - 5 * SECOND });
		world_run(w, 10 * MINUTE);
		if (down)
			world_restart(w, 3 * HOUR);
		world_run(w, HOUR);
		assert_runs(w, "a", "succeeded");
	}
}

static void timeout_comes_even_without_the_api(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON "timeout = 1h"));

	world_run(w, 70 * SECOND);
	network_inject(w->network, (Fault){ FAULT_REFUSED });
	world_run(w, 80 * MINUTE);
	assert_runs(w, "a", "timed_out:timeout");
}

static void start_timeout_can_be_set(void)
{
	g_autoptr(World) w = boot(JOB("a", AT_NOON "start_timeout = 30s"));

	connector(w, "a")->usual.ending = NEVER_BEGINS;
	world_run_until(w, TODAY("12:01:30"));
	assert_runs(w, "a", "failed:never_started");
}

static void max_wait_ends_any_wait_but_a_hold(void)
{
	g_autoptr(World) w =
		boot("[defaults]\nmax_wait = 1h\n" POOL(1) JOB("a", POOLED AT_NOON)
			     JOB("pooled", POOLED "schedule = 1 12 * * *") JOB("busy", AT_NOON)
				     JOB("later", AT_NOON "after = a") JOB("held", AT_NOON));

	next_sync(w, "a", (Plan){ 3 * HOUR });
	foreign_sync(w, "busy", (Plan){ 3 * HOUR });
	hold(w, "held", TIME_NEVER);
	world_run(w, 30 * MINUTE);
	world_restart(w, SECOND);
	world_run_until(w, TODAY("13:06:00"));
	g_assert_cmpint(run_of(w, "pooled", 0)->record.reason, ==, REASON_MAX_WAIT);
	g_assert_cmpint(run_of(w, "busy", 0)->record.reason, ==, REASON_MAX_WAIT);
	g_assert_cmpint(run_of(w, "later", 0)->record.reason, ==, REASON_MAX_WAIT);
	world_run(w, 3 * HOUR);
	resume(w, "held");
	world_run(w, 10 * MINUTE);
	assert_runs(w, "held", "succeeded");
}

const Scenario policy_scenarios[] = {
	SCENARIO(pool_limits_and_serves_the_oldest_wave_first),
	SCENARIO(chain_within_a_pool_of_one_completes),
	SCENARIO(younger_run_does_not_take_what_an_older_one_needs),
	SCENARIO(slot_stays_taken_while_an_abandoned_sync_goes_on),
	SCENARIO(abandoned_sync_on_a_removed_account_gives_its_slot_back),
	SCENARIO(raised_limit_takes_effect_at_once),
	SCENARIO(blackouts_of_job_and_pool_delay_one_run),
	SCENARIO(blackout_holds_back_every_kind_of_trigger),
	SCENARIO(run_in_a_blackout_keeps_nobody_from_its_pool),
	SCENARIO(jitter_is_bounded_and_the_same_each_time),
	SCENARIO(jittered_jobs_are_still_one_wave),
	SCENARIO(overlap_queues_one_follow_up_or_skips),
	SCENARIO(sync_that_ended_unseen_is_no_overlap),
	SCENARIO(retries_double_their_delay_and_then_give_up),
	SCENARIO(retried_resync_resumes_with_a_plain_sync),
	SCENARIO(rescheduled_resync_resumes_with_a_plain_sync),
	SCENARIO(default_timeout_is_a_day_or_for_a_full_load_a_week),
	SCENARIO(sync_that_ended_in_time_does_not_time_out),
	SCENARIO(timeout_comes_even_without_the_api),
	SCENARIO(start_timeout_can_be_set),
	SCENARIO(max_wait_ends_any_wait_but_a_hold),
	{ 0 },
};
