/* The verbs that stop and start jobs, and those that tend the daemon itself. */
#include "ctl/daemon/verbs.h"

#include "base/clock.h"
#include "ctl/daemon/call.h"
#include "ctl/daemon/describe.h"
#include "ctl/words.h"
#include "engine/record.h"

#include <inttypes.h>

#define DRAIN_INTERVAL INT64_C(250)

static DaemonCall call_on_jobs(const char *path, const json_t *body)
{
	return (DaemonCall){ path, body, json_object_get(body, "group") ? SLOW_CALL_TIMEOUT : 0 };
}

static bool act_on_jobs(const Invocation *invocation, const char *path, Render render,
			GError **error)
{
	g_autoptr(json_t) body = body_of_jobs(invocation, error);
	const DaemonCall call = call_on_jobs(path, body);

	return body && call_and_print(invocation, &call, render, error);
}

static void print_settled(const json_t *reply)
{
	const json_t *runs = json_object_get(reply, "runs");

	JSON_FOR_EACH(run, runs)
		print_wrapped(STYLE_PLAIN, 0, "%s, run %" PRId64 ": %s", member_text(run, "job"),
			      json_get_integer(run, "id"), member_text(run, "message"));
	if (!json_array_size(runs))
		print_line(STYLE_PLAIN, "No run was unfinished.");
}

bool verb_mark(const Invocation *invocation, GError **error)
{
	const size_t count = invocation->operand_count - 1;
	const char *word = invocation->operands[count];
	const int state = text_index(word, run_state_words, RUN_STATE_COUNT);
	g_autoptr(json_t) body =
		json_pack("{so so}", "jobs", json_texts(invocation->operands, count), "state",
			  json_text(word));

	if (state != RUN_SUCCEEDED && state != RUN_FAILED)
		return fail_with(error, ERROR_USAGE,
				 "the last word must be succeeded or failed, not '%s'", word);
	return call_and_print(invocation, &(DaemonCall){ "/v1/mark", body }, print_settled, error);
}

static void print_cancelled(const json_t *reply)
{
	print_settled(reply);
	JSON_FOR_EACH(job, json_object_get(reply, "stopping")) {
		const JobKind *kind = job_kind_find(json_get_text(job, "kind"));

		if (kind)
			print_wrapped(STYLE_PLAIN, 0,
				      "%s: if its %s %s is still up, it is being stopped.",
				      member_text(job, "name"), kind->traits->vendor,
				      kind->traits->target);
	}
}

bool verb_cancel(const Invocation *invocation, GError **error)
{
	return act_on_jobs(invocation, "/v1/cancel", print_cancelled, error);
}

static void print_resumed(const json_t *reply)
{
	g_autofree char *jobs = names_text(json_object_get(reply, "jobs"));
	g_autofree char *held = names_text(json_object_get(reply, "still_held"));

	if (*jobs)
		print_wrapped(STYLE_PLAIN, 0, "Resumed %s.", jobs);
	if (*held)
		print_wrapped(STYLE_WARNING, 0, "Still held, until resumed by name: %s.", held);
	if (!*jobs && !*held)
		print_line(STYLE_PLAIN, "Nothing was held.");
}

bool verb_resume(const Invocation *invocation, GError **error)
{
	return act_on_jobs(invocation, "/v1/resume", print_resumed, error);
}

static void print_held(const json_t *reply, WallTime until, bool draining)
{
	g_autofree char *jobs = names_text(json_object_get(reply, "jobs"));
	const size_t running = json_array_size(json_object_get(reply, "running"));

	print_wrapped(STYLE_PLAIN, 0, "Holding %s until %s.", *jobs ? jobs : "no job",
		      until == TIME_NEVER ? "resumed" : local_time_text(until).s);
	if (running)
		print_line(STYLE_PLAIN, "%s %zu run%s under way.",
			   draining ? "Waiting for" : "This does not stop", running,
			   plural(running));
}

/* Nothing new starts under a hold, so it is enough to wait for each run in turn. */
static bool wait_for_run(const Invocation *invocation, const json_t *started, size_t others,
			 size_t name_width, GError **error)
{
	g_autofree char *path =
		g_strdup_printf("/v1/runs/%" PRId64, json_get_integer(started, "id"));

	while (output_flush(error)) {
		g_autoptr(json_t) run = call_patiently(invocation, &(DaemonCall){ path }, error);

		if (run && !run_is_under_way(run) && !invocation->json)
			print_change(clock_now().wall, run, name_width);
		if (!run_is_under_way(run))
			return run != NULL;
		if (progress_is_live())
			progress_show("%s has run for %s; %zu more to check",
				      member_text(run, "job"), run_length_text(run).s, others);
		g_usleep(DRAIN_INTERVAL * G_TIME_SPAN_MILLISECOND);
	}
	return false;
}

static bool drain(const Invocation *invocation, json_t *running, GError **error)
{
	size_t name_width = 0;

	JSON_FOR_EACH(run, running)
		name_width = MAX(name_width, display_width(member_text(run, "job")));
	JSON_FOR_EACH(run, running) {
		if (!wait_for_run(invocation, run, json_array_size(running) - run_index - 1,
				  name_width, error))
			return false;
	}
	json_array_clear(running);
	return true;
}

bool verb_hold(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) body = body_of_jobs(invocation, error);
	const bool draining = invocation_flag(invocation, "wait");
	const DaemonCall call = call_on_jobs("/v1/hold", body);
	WallTime until = TIME_NEVER;

	if (!body || !invocation_time(invocation, "until", NULL, 1, &until, error))
		return false;
	if (until <= clock_now().wall)
		return fail_with(error, ERROR_USAGE, "--until: %s has passed",
				 local_time_text(until).s);
	if (until != TIME_NEVER)
		json_object_set_new(body, "until", json_time(until));
	json_object_set_new(body, "draining", json_boolean(draining));

	g_autoptr(json_t) reply = call_daemon(invocation, &call, error);

	if (!reply)
		return false;
	if (!invocation->json)
		print_held(reply, until, draining);
	if (draining && !drain(invocation, json_object_get(reply, "running"), error))
		return false;
	if (invocation->json)
		print_json(reply);
	return true;
}

static void print_reloaded(const json_t *reply)
{
	const size_t jobs = json_get_integer(reply, "jobs");

	print_line(STYLE_PLAIN, "Reloaded: %zu job%s, %" PRId64 " added, %" PRId64 " removed.",
		   jobs, plural(jobs), json_get_integer(reply, "added"),
		   json_get_integer(reply, "removed"));
	JSON_FOR_EACH(rename, json_object_get(reply, "renamed")) {
		const char *from = member_text(rename, "from"), *to = member_text(rename, "to");

		if (json_get_flag(rename, "certain"))
			print_wrapped(STYLE_PLAIN, 0,
				      "%s is now %s, with its history and any hold.", from, to);
		else
			print_wrapped(STYLE_WARNING, 0,
				      "%s runs what %s ran, but may be another job: it takes over "
				      "any hold, and nothing else.",
				      to, from);
	}
}

bool verb_reload(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) body = json_object();
	g_autoptr(GError) failure = NULL;

	if (call_and_print(invocation, &(DaemonCall){ "/v1/reload", body }, print_reloaded,
			   &failure))
		return true;
	/* The fault may lie in the very lines that say where the daemon is. */
	if (failure->code == ERROR_NO_DAEMON && invocation->config_path) {
		g_autoptr(Config) config = invocation_config(invocation, false, error);

		if (!config)
			return false;
	}
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

static void print_deliveries(const json_t *reply)
{
	g_autoptr(Table) table = table_new("NOTIFY", "RESULT", "NOTE", NULL);

	JSON_FOR_EACH(result, json_object_get(reply, "results")) {
		const bool ok = json_get_flag(result, "ok");

		table_text(table, STYLE_PLAIN, json_get_text(result, "name"));
		table_text(table, ok ? STYLE_GOOD : STYLE_BAD, ok ? "delivered" : "failed");
		table_text(table, STYLE_PLAIN, member_text(result, "message"));
	}
	table_print(table);
}

bool verb_notify_test(const Invocation *invocation, GError **error)
{
	const char *name = invocation->operands[0];
	g_autoptr(json_t) body = json_pack("{so*}", "name", name ? json_text(name) : NULL);
	const DaemonCall call = { "/v1/notify/test", body, SLOW_CALL_TIMEOUT };
	g_autoptr(json_t) reply = call_daemon(invocation, &call, error);
	const json_t *results = json_object_get(reply, "results");
	bool delivered = true;

	if (!reply)
		return false;
	reply_print(invocation, reply, print_deliveries);
	JSON_FOR_EACH(result, results)
		delivered &= json_get_flag(result, "ok");
	return delivered;
}
