#include "ctl/daemon/verbs.h"

#include "base/clock.h"
#include "ctl/daemon/call.h"
#include "ctl/daemon/describe.h"
#include "ctl/words.h"

#include <inttypes.h>

enum {
	TROUBLES_SHOWN = 10,
};

static void print_health(const json_t *status, size_t most_problems)
{
	const json_t *counts = json_object_get(status, "counts");
	const json_t *problems = json_object_get(status, "problems");
	const size_t count = json_array_size(problems);
	const size_t jobs = json_get_integer(counts, "jobs");
	const Millis uptime = json_get_time(status, "now") - json_get_time(status, "started_at");

	print_part(member_is(status, "health", "ok") ? STYLE_GOOD : STYLE_BAD, "%s",
		   member_text(status, "health"));
	print_part(STYLE_PLAIN, ": %zu job%s, %" PRId64 " running, %" PRId64 " waiting", jobs,
		   plural(jobs), json_get_integer(counts, "running"),
		   json_get_integer(counts, "waiting"));
	print_line(STYLE_FAINT, " (syncrond %s, up %s)", member_text(status, "version"),
		   duration_text(uptime).s);
	for (size_t i = 0; i < MIN(count, most_problems); i++) {
		g_autofree char *message = member_sentence(json_array_get(problems, i), "message");

		print_part(STYLE_BAD, "!");
		print_wrapped(STYLE_PLAIN, INDENT, "%s", message);
	}
	if (count > most_problems)
		print_wrapped(STYLE_FAINT, INDENT, "and %zu more: see `syncronctl health`",
			      count - most_problems);
}

static void add_note_cell(Table *table, const json_t *job, WallTime now)
{
	const json_t *run = json_array_get(json_object_get(job, "unfinished"), 0);
	const json_t *hold = json_object_get(job, "hold");
	const WallTime until = json_get_time(hold, "until");
	const bool stale = json_get_flag(job, "stale");
	g_autoptr(GString) note = g_string_new(stale ? ", stale" : "");

	if (run_is_under_way(run))
		g_string_append_printf(note, ", for %s", run_length_text(run).s);
	else if (json_get_text(run, "reason") && !member_is(run, "reason", "held"))
		g_string_append_printf(note, ", %s", member_text(run, "reason"));
	if (json_is_object(hold) && (until != TIME_NONE || run))
		g_string_append(note, ", held");
	if (until != TIME_NONE)
		g_string_append_printf(note, " until %s", near_time_text(until, now).s);
	table_text(table, stale ? STYLE_BAD : STYLE_PLAIN, note->str + (note->len ? 2 : 0));
}

static void add_short_cell(Table *table, ShortText text)
{
	table_text(table, STYLE_PLAIN, g_str_equal(text.s, "-") ? NULL : text.s);
}

static void print_jobs(const json_t *jobs)
{
	g_autoptr(Table) table =
		table_new("JOB", "STATE", "LAST RUN", "ENDED", "TOOK", "NEXT", "NOTE", NULL);
	const WallTime now = clock_now().wall;

	JSON_FOR_EACH(job, jobs) {
		const json_t *last = json_object_get(job, "last_run");
		const char *state = json_get_text(job, "state");
		const char *outcome = json_get_text(last, "state");
		const WallTime ended = json_get_time(last, "ended_at");

		table_text(table, STYLE_PLAIN, json_get_text(job, "name"));
		table_text(table, state_style(state), state);
		table_text(table, run_style(last),
			   member_is(last, "reason", "unchanged") ? "unchanged" : outcome);
		add_short_cell(table, relative_time_text(ended));
		add_short_cell(table, elapsed_text(json_get_time(last, "started_at"), ended));
		add_short_cell(table, near_time_text(json_get_time(job, "next_at"), now));
		add_note_cell(table, job, now);
	}
	table_print_section(table, NULL);
}

static void print_deadlines(const json_t *jobs)
{
	g_autoptr(Table) table = table_new("DEADLINE", "STATE", "DUE", "EXPECTED", NULL);
	const WallTime now = clock_now().wall;

	JSON_FOR_EACH(job, jobs) {
		const json_t *deadline = json_object_get(job, "deadline");
		const char *state = json_get_text(deadline, "state");

		if (!state)
			continue;
		table_text(table, STYLE_PLAIN, json_get_text(job, "name"));
		table_text(table, state_style(state), state);
		add_short_cell(table, near_time_text(json_get_time(deadline, "at"), now));
		add_short_cell(table, near_time_text(json_get_time(deadline, "expected_at"), now));
	}
	table_print_section(table, NULL);
}

/* Root causes only: what was skipped because of them is in the table. */
static void print_failures(const json_t *jobs)
{
	size_t count = 0;

	JSON_FOR_EACH(job, jobs) {
		const json_t *last = json_object_get(job, "last_run");

		if (!run_went_wrong(last) || member_is(last, "reason", "upstream_failed") ||
		    ++count > TROUBLES_SHOWN)
			continue;

		g_autofree char *message = run_message(last);

		if (count == 1)
			print_blank();
		print_part(state_style(member_text(last, "state")), "!");
		print_wrapped(STYLE_PLAIN, INDENT, "%s: %s", member_text(job, "name"), message);
	}
	if (count > TROUBLES_SHOWN)
		print_wrapped(STYLE_FAINT, INDENT, "and %zu more", count - TROUBLES_SHOWN);
	if (count)
		print_wrapped(STYLE_FAINT, INDENT, "`syncronctl why JOB` names the remedy.");
}

static void add_share_cell(Table *table, const json_t *account, const char *part, const char *whole)
{
	const json_t *limit = json_object_get(account, whole);

	if (!json_is_integer(json_object_get(account, part)))
		table_text(table, STYLE_PLAIN, NULL);
	else if (json_is_integer(limit))
		table_printf(table, STYLE_PLAIN, "%" PRId64 " of %" PRId64,
			     json_get_integer(account, part), (int64_t)json_integer_value(limit));
	else
		table_printf(table, STYLE_PLAIN, "%" PRId64, json_get_integer(account, part));
}

static void print_accounts(const json_t *accounts)
{
	g_autoptr(Table) table =
		table_new("ACCOUNT", "REQUESTS/H", "POLLS/H", "QUOTA LEFT", "NOTE", NULL);

	JSON_FOR_EACH(account, accounts) {
		const WallTime silent_until = json_get_time(account, "silent_until");

		if (member_is(account, "name", "local"))
			continue;
		table_text(table, STYLE_PLAIN, json_get_text(account, "name"));
		table_printf(table, STYLE_PLAIN, "%" PRId64,
			     json_get_integer(account, "requests_last_hour"));
		add_share_cell(table, account, "reads_last_hour", "read_budget");
		add_share_cell(table, account, "remaining", "quota");
		if (silent_until != TIME_NONE)
			table_printf(table, STYLE_WARNING, "silent until %s",
				     local_time_text(silent_until).s);
		else if (json_get_text(account, "problem"))
			table_text(table, STYLE_BAD, "failing");
		else
			table_text(table, STYLE_GOOD,
				   json_get_flag(account, "hooked") ? "webhooks arrive" : "");
	}
	table_print_section(table, NULL);
}

static void print_overview(const json_t *status)
{
	const json_t *jobs = json_object_get(status, "jobs");

	print_health(status, TROUBLES_SHOWN);
	print_jobs(jobs);
	print_deadlines(jobs);
	print_failures(jobs);
	print_accounts(json_object_get(status, "accounts"));
}

static void add_time_fact(Table *table, const char *label, Style style, WallTime time)
{
	if (time == TIME_NONE)
		return;
	table_text(table, STYLE_FAINT, label);
	table_printf(table, style, "%s (%s)", local_time_text(time).s, relative_time_text(time).s);
}

static void add_run_fact(Table *table, const char *label, const json_t *run)
{
	const char *state = json_get_text(run, "state");
	const bool ended = run_has_ended(run);
	const WallTime time = json_get_time(run, ended ? "ended_at" : "due_at");
	g_autoptr(GString) text = g_string_new(state);
	g_autofree char *message = run_message(run);

	if (!state)
		return;
	g_string_append_printf(text, "%s %s", ended ? "" : ", due", relative_time_text(time).s);
	if (json_get_text(run, "started_at"))
		g_string_append_printf(text, ", %s %s", ended ? "took" : "going for",
				       run_length_text(run).s);
	if (json_get_integer(run, "attempt") > 1)
		g_string_append_printf(text, ", attempt %" PRId64,
				       json_get_integer(run, "attempt"));
	table_text(table, STYLE_FAINT, label);
	table_printf(table, run_style(run), "%s (run %" PRId64 ")", text->str,
		     json_get_integer(run, "id"));
	table_fact(table, "", STYLE_PLAIN, message);
}

static void add_setup_facts(Table *table, const json_t *job)
{
	g_autofree char *upstreams = names_text(json_object_get(job, "after"));
	g_autofree char *optional = names_text(json_object_get(job, "after_optional"));
	g_autofree char *except = names_text(json_object_get(job, "except"));
	const Millis usual =
		(Millis)(json_number_value(json_object_get(job, "usual_duration")) * SECOND);
	const JobKind *kind = job_kind_find(json_get_text(job, "kind"));

	if (kind && kind->can_watch) {
		table_printf(table, STYLE_FAINT, "%c%s", g_ascii_toupper(*kind->name),
			     kind->name + 1);
		table_printf(table, STYLE_PLAIN, "%s (%s, on %s)", member_text(job, "target"),
			     member_text(job, "action"), member_text(job, "account"));
	} else if (!json_get_text(job, "kind")) {
		table_fact(table, "Kind", STYLE_PLAIN, "no longer in the configuration");
	} else if (kind && kind->vendor->local) {
		table_fact(table, "Kind", STYLE_PLAIN, kind->name);
	} else {
		table_text(table, STYLE_FAINT, "Kind");
		table_printf(table, STYLE_PLAIN, "%s %s", member_text(job, "kind"),
			     member_text(job, "target"));
	}
	if (json_get_text(job, "schedule")) {
		table_text(table, STYLE_FAINT, "Schedule");
		table_printf(table, STYLE_PLAIN, "%s (%s)", member_text(job, "schedule"),
			     member_text(job, "timezone"));
	}
	table_fact(table, "Except", STYLE_PLAIN, except);
	table_fact(table, "Ready by", STYLE_PLAIN, json_get_text(job, "ready_by"));
	table_fact(table, "After", STYLE_PLAIN, upstreams);
	table_fact(table, "Optionally after", STYLE_PLAIN, optional);
	table_fact(table, "Pool", STYLE_PLAIN, json_get_text(job, "pool"));
	table_fact(table, "Usually takes", STYLE_PLAIN, usual ? duration_text(usual).s : NULL);
}

static void add_deadline_facts(Table *table, const json_t *deadline)
{
	const char *state = json_get_text(deadline, "state");

	table_fact(table, "Deadline", state_style(state), state);
	add_time_fact(table, "Due", STYLE_PLAIN, json_get_time(deadline, "at"));
	add_time_fact(table, "Ready", STYLE_PLAIN, json_get_time(deadline, "expected_at"));
}

static void print_job(const json_t *job)
{
	g_autoptr(Table) table = table_new("", "", NULL);
	const json_t *hold = json_object_get(job, "hold");
	const char *state = member_text(job, "state");
	const bool stale = json_get_flag(job, "stale");

	print_part(STYLE_STRONG, "%s", member_text(job, "name"));
	print_part(STYLE_PLAIN, ": ");
	print_line(state_style(state), "%s", state);
	add_setup_facts(table, job);
	add_time_fact(table, "Held since", STYLE_WARNING, json_get_time(hold, "since"));
	add_time_fact(table, "Held until", STYLE_WARNING, json_get_time(hold, "until"));
	table_fact(table, "Held by", STYLE_PLAIN, json_get_text(hold, "by"));
	table_fact(table, "Held for", STYLE_PLAIN, json_get_text(hold, "reason"));
	JSON_FOR_EACH(run, json_object_get(job, "unfinished"))
		add_run_fact(table, run_index ? "Then" : "Now", run);
	add_run_fact(table, "Last run", json_object_get(job, "last_run"));
	add_time_fact(table, "Last success", STYLE_PLAIN, json_get_time(job, "last_success"));
	add_time_fact(table, "Next fire", STYLE_PLAIN, json_get_time(job, "next_at"));
	add_time_fact(table, "Next success", STYLE_PLAIN, json_get_time(job, "expected_at"));
	add_deadline_facts(table, json_object_get(job, "deadline"));
	add_time_fact(table, stale ? "Stale since" : "Turns stale", stale ? STYLE_BAD : STYLE_PLAIN,
		      json_get_time(job, "stale_at"));
	table_print_at(table, INDENT);
}

static void print_chosen_jobs(const json_t *status)
{
	JSON_FOR_EACH(job, json_object_get(status, "jobs")) {
		if (job_index)
			print_blank();
		print_job(job);
	}
	if (member_is(status, "health", "ok"))
		return;
	print_blank();
	print_line(STYLE_BAD, "The daemon is degraded: see `syncronctl health`.");
}

bool verb_status(const Invocation *invocation, GError **error)
{
	g_autoptr(GString) path = query_of_jobs(invocation, "/v1/status");
	const bool overview = invocation->operand_count == 0;

	if (overview && !invocation->json)
		query_add(path, "brief", "true");
	return call_and_print(invocation, &(DaemonCall){ path->str },
			      overview ? print_overview : print_chosen_jobs, error);
}

static void print_all_problems(const json_t *health)
{
	print_health(health, SIZE_MAX);
}

bool verb_health(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) health = call_daemon(invocation, &(DaemonCall){ "/v1/health" }, error);

	if (health)
		reply_print(invocation, health, print_all_problems);
	return member_is(health, "health", "ok");
}
