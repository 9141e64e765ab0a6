/* Remote jobs: what takes minutes or hours to show. */
#include "../expect.h"

static World *boot_on(const char *service, const char *keys)
{
	g_autofree char *text =
		g_strdup_printf("%s[job r]\nservice = %s\ntarget = r\n" AT_NOON "%s",
				service_sections, service, keys);

	return boot(text);
}

static void long_run_of_someone_else_costs_few_starts(void)
{
	for (BusyAnswer busy = BUSY_WITH_RESULT; busy <= BUSY_CONFLICT; busy++) {
		g_autoptr(World) w = boot_on("listed", "");

		w->listed->busy_answer = busy;
		foreign_sync(w, "r", (Plan){ HOUR, ENDS_BADLY });
		world_run(w, 2 * HOUR);
		assert_runs(w, "r", "succeeded");
		assert_syncs(w, "r", 1);
		g_assert_cmpint(network_count(w->network, "/start/", 0, TIME_NEVER), <=, 25);
	}
}

static void waiting_for_someone_else_ends_at_max_wait(void)
{
	for (BusyAnswer busy = BUSY_WITH_RESULT; busy <= BUSY_CONFLICT; busy++) {
		g_autoptr(World) w = boot_on("listed", "max_wait = 20m");

		w->listed->busy_answer = busy;
		foreign_sync(w, "r", (Plan){ 3 * HOUR });
		world_run(w, HOUR);
		assert_runs(w, "r", "timed_out:max_wait");
	}
}

static void run_from_before_or_long_after_a_lost_start_is_not_ours(void)
{
	g_autoptr(World) w = boot_on("listed", "start_timeout = 20m");

	w->listed->skew = 3 * MINUTE;
	network_inject(w->network, (Fault){ FAULT_RESET, "/start/" });
	world_run(w, 50 * SECOND);
	foreign_sync(w, "r", (Plan){ SECOND });
	world_run(w, 6 * MINUTE);
	foreign_sync(w, "r", (Plan){ SECOND });
	world_run(w, HOUR);
	assert_runs(w, "r", "unknown:unconfirmed");
}

static void start_that_is_cancelled_during_the_login_never_leaves(void)
{
	g_autoptr(World) w = boot_on("keyed", "");

	network_inject(w->network, (Fault){ .match = "/login", .slow = 20 * SECOND });
	world_run(w, 70 * SECOND);
	cancel(w, "r");
	world_run(w, HOUR);
	assert_runs(w, "r", "cancelled:cancelled");
	assert_triggers(w, "r", 0);
}

static void cancel_finds_a_run_whose_reply_was_lost(void)
{
	const char *const services[] = { "keyed", "listed" };

	for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
		g_autoptr(World) w = boot_on(services[i], "");

		next_sync(w, "r", (Plan){ HOUR });
		network_inject(w->network, (Fault){ FAULT_HANG, "/start/", .takes_effect = true });
		world_run(w, 2 * MINUTE);
		cancel(w, "r");
		world_run(w, 10 * MINUTE);
		g_assert_true(sync_of(w, "r", 0)->stopped);
	}
}

static void lost_start_is_looked_for_by_the_services_clock_after_ours_has_stepped(void)
{
	g_autoptr(World) w = boot_on("listed", "");

	world_run(w, 10 * MINUTE);
	world_doom(w, 0, false);
	request(w, "r");
	world_step_clock(w, 9 * MINUTE + 30 * SECOND);
	world_restart(w, 0);
	world_run(w, HOUR);
	assert_runs(w, "r", "succeeded unknown:unconfirmed");
}

const Scenario service_scenarios[] = {
	SCENARIO(long_run_of_someone_else_costs_few_starts),
	SCENARIO(waiting_for_someone_else_ends_at_max_wait),
	SCENARIO(run_from_before_or_long_after_a_lost_start_is_not_ours),
	SCENARIO(start_that_is_cancelled_during_the_login_never_leaves),
	SCENARIO(cancel_finds_a_run_whose_reply_was_lost),
	SCENARIO(lost_start_is_looked_for_by_the_services_clock_after_ours_has_stepped),
	{ 0 },
};
