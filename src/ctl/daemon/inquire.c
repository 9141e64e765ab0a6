/* The verbs that ask what has happened. */
#include "ctl/daemon/verbs.h"

#include "base/text.h"
#include "ctl/daemon/call.h"
#include "ctl/daemon/describe.h"
#include "engine/record.h"

#include <inttypes.h>

enum {
	DEFAULT_LIMIT = 20,
	LARGEST_LIMIT = 10000,
	INDENT = 2,
	FIRST_NAME_WIDTH = 12,
};

static void print_next_page(const json_t *reply)
{
	const int64_t next = json_get_integer(reply, "next");

	if (next)
		print_note("Older ones: add --before %" PRId64 ", or raise --limit.", next);
}

static void add_run_note(Table *table, const json_t *run)
{
	const int64_t attempt = json_get_integer(run, "attempt");
	g_autofree char *news = run_news(run);
	g_autoptr(GString) note = g_string_new(NULL);

	if (attempt > 1)
		g_string_printf(note, "Attempt %" PRId64 ". ", attempt);
	g_string_append(note, news);
	table_text(table, STYLE_PLAIN, g_strchomp(note->str));
}

static void print_runs(const json_t *reply)
{
	g_autoptr(Table) table =
		table_new("ID", "JOB", "STATE", "DUE", "TOOK", "CAUSE", "NOTE", NULL);
	const json_t *runs = json_object_get(reply, "runs"), *run;
	size_t i;

	json_array_foreach(runs, i, run) {
		const char *state = json_get_text(run, "state");
		const char *by = json_get_text(run, "requested_by");

		table_printf(table, STYLE_FAINT, "%" PRId64, json_get_integer(run, "id"));
		table_text(table, STYLE_PLAIN, json_get_text(run, "job"));
		table_text(table, state_style(state), state);
		table_text(table, STYLE_PLAIN, local_time_text(json_get_time(run, "due_at")).s);
		table_text(table, STYLE_PLAIN, run_length_text(run).s);
		if (by && member_is(run, "cause", "request"))
			table_printf(table, STYLE_PLAIN, "by %s", by);
		else
			table_text(table, STYLE_PLAIN, json_get_text(run, "cause"));
		add_run_note(table, run);
	}
	if (json_array_size(runs))
		table_print(table);
	else
		print_line(STYLE_PLAIN, "No runs.");
	print_next_page(reply);
}

static char *action_scope(const json_t *action)
{
	g_autofree char *jobs = names_text(json_object_get(action, "jobs"));
	g_autofree char *detail = member_sentence(action, "detail");

	return g_strconcat(jobs, *jobs && *detail ? "; " : "", detail, NULL);
}

static void print_actions(const json_t *reply)
{
	g_autoptr(Table) table = table_new("AT", "BY", "ACTION", "JOBS", NULL);
	const json_t *actions = json_object_get(reply, "actions"), *action;
	size_t i;

	json_array_foreach(actions, i, action) {
		g_autofree char *scope = action_scope(action);

		table_text(table, STYLE_PLAIN, local_time_text(json_get_time(action, "at")).s);
		table_text(table, STYLE_PLAIN, json_get_text(action, "by"));
		table_text(table, STYLE_PLAIN, json_get_text(action, "action"));
		table_text(table, STYLE_PLAIN, scope);
	}
	if (json_array_size(actions))
		table_print(table);
	else
		print_line(STYLE_PLAIN, "No actions.");
	print_next_page(reply);
}

static bool add_states(GString *path, const char *list, GError **error)
{
	g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);

	for (char **word = words; *word; word++) {
		const int state = text_index(g_strstrip(*word), run_state_words, RUN_STATE_COUNT);
		Nearest nearest = { .wanted = *word };

		if (state >= 0) {
			query_add(path, "state", run_state_words[state]);
			continue;
		}
		for (size_t i = 0; i < RUN_STATE_COUNT; i++)
			nearest_offer(&nearest, run_state_words[i]);

		g_autofree char *hint = nearest_hint(&nearest);

		return fail_with(error, ERROR_USAGE, "--state: there is no state '%s'%s", *word,
				 hint);
	}
	return true;
}

static bool add_time(GString *path, const Invocation *invocation, const char *name, GError **error)
{
	WallTime time = TIME_NEVER;

	if (!invocation_time(invocation, name, NULL, -1, &time, error))
		return false;
	if (time != TIME_NEVER)
		query_add(path, name, time_text(MAX(time, 0)).s);
	return true;
}

static bool add_number(GString *path, const Invocation *invocation, const char *name,
		       int64_t number, int64_t max, GError **error)
{
	if (!invocation_number(invocation, name, 1, max, &number, error))
		return false;

	g_autofree char *text = g_strdup_printf("%" PRId64, number);

	query_add(path, name, number ? text : NULL);
	return true;
}

bool verb_history(const Invocation *invocation, GError **error)
{
	const bool actions = invocation_flag(invocation, "actions");
	const char *states = invocation_value(invocation, "state");
	g_autoptr(GString) path = query_of_jobs(invocation, actions ? "/v1/actions" : "/v1/runs");

	if (actions && states)
		return fail_with(error, ERROR_USAGE, "--state is for runs, not for --actions");
	return add_states(path, states, error) && add_time(path, invocation, "since", error) &&
	       add_time(path, invocation, "until", error) &&
	       add_number(path, invocation, "limit", DEFAULT_LIMIT, LARGEST_LIMIT, error) &&
	       add_number(path, invocation, "before", 0, INT64_MAX, error) &&
	       call_and_print(invocation, &(Call){ path->str },
			      actions ? print_actions : print_runs, error);
}

static char *job_path(const Invocation *invocation, const char *leaf)
{
	g_autofree char *name = g_uri_escape_string(invocation->operands[0], NULL, false);

	return g_strdup_printf("/v1/jobs/%s/%s", name, leaf);
}

static void print_explanation(const json_t *reply)
{
	const json_t *steps = json_object_get(reply, "steps"), *item;
	const json_t *commands = json_object_get(reply, "commands");
	const size_t omitted = json_get_integer(reply, "omitted");
	size_t i;

	json_array_foreach(steps, i, item) {
		const bool is_root = i + 1 == json_array_size(steps);
		g_autofree char *text = member_sentence(item, "text");

		if (i)
			print_part(STYLE_FAINT, "└");
		print_wrapped(is_root && i ? STYLE_STRONG : STYLE_PLAIN, i ? INDENT : 0, "%s",
			      text);
	}
	if (omitted)
		print_wrapped(STYLE_FAINT, INDENT, "(%zu more job%s in between)", omitted,
			      plural(omitted));
	if (json_array_size(commands)) {
		print_blank();
		print_line(STYLE_PLAIN, "To mend it:");
	}
	json_array_foreach(commands, i, item)
		print_line(STYLE_BUSY, "  %s", json_string_value(item));
}

bool verb_why(const Invocation *invocation, GError **error)
{
	g_autofree char *path = job_path(invocation, "why");

	return call_and_print(invocation, &(Call){ path }, print_explanation, error);
}

/* The output alone goes to standard output, so that it can be piped. */
static void print_output(const json_t *reply)
{
	const json_t *run = json_object_get(reply, "run");
	const json_t *output = json_object_get(reply, "output");
	g_autofree char *whole =
		g_utf8_make_valid(member_text(reply, "output"), (gssize)json_string_length(output));
	g_autoptr(GRegex) styling = g_regex_new("\033\\[[0-9;?]*[A-Za-z]|\r(?=\n)", 0, 0, NULL);
	g_autofree char *plain = g_regex_replace_literal(styling, whole, -1, 0, "", 0, NULL);

	print_note("%s, run %" PRId64 ", started %s: %s%s", member_text(run, "job"),
		   json_get_integer(run, "id"), local_time_text(json_get_time(run, "started_at")).s,
		   member_text(run, "state"), *plain ? "" : ", with no output");
	print_lines(g_strdelimit(plain, "\r", '\n'));
}

bool verb_logs(const Invocation *invocation, GError **error)
{
	int64_t id = 0;

	if (!invocation_number(invocation, "run", 1, INT64_MAX, &id, error))
		return false;

	g_autofree char *path = id ? g_strdup_printf("/v1/runs/%" PRId64 "/output", id)
				   : job_path(invocation, "output");
	g_autoptr(json_t) reply = call_daemon(invocation, &(Call){ path }, error);
	const json_t *run = json_object_get(reply, "run");

	if (!reply)
		return false;
	if (id && !member_is(run, "job", invocation->operands[0]))
		return fail_with(error, ERROR_NOT_FOUND, "run %" PRId64 " is one of %s, not of %s",
				 id, member_text(run, "job"), invocation->operands[0]);
	reply_print(invocation, reply, print_output);
	return true;
}

static void print_event(const json_t *event, size_t *name_width)
{
	const WallTime at = json_get_time(event, "at");
	const json_t *run = json_object_get(event, "run");
	const char *health = json_get_text(event, "health");

	if (run) {
		*name_width = MAX(*name_width, display_width(member_text(run, "job")));
		print_change(at, run, *name_width);
	} else if (health) {
		const json_t *problem = json_array_get(json_object_get(event, "problems"), 0);
		g_autofree char *message = member_sentence(problem, "message");
		const Style style = g_str_equal(health, "ok") ? STYLE_GOOD : STYLE_BAD;

		print_wrapped(STYLE_PLAIN,
			      print_stream_head(at, "(health)", *name_width, style, health), "%s",
			      message);
	} else if (member_is(event, "event", "action")) {
		g_autofree char *scope = action_scope(event);
		g_autofree char *by = g_strdup_printf("(%s)", member_text(event, "by"));
		const size_t column = print_stream_head(at, by, *name_width, STYLE_STRONG,
							member_text(event, "action"));

		print_wrapped(STYLE_PLAIN, column, "%s", scope);
	}
}

static bool on_event_as_text(const char *line, void *name_width, GError **error)
{
	g_autoptr(json_t) event = json_loads(line, 0, NULL);

	print_event(event, name_width);
	return output_flush(error);
}

static bool on_event_as_json(const char *line, G_GNUC_UNUSED void *data, GError **error)
{
	print_json_text(line);
	return output_flush(error);
}

bool verb_events(const Invocation *invocation, GError **error)
{
	g_autoptr(GString) path = query_of_jobs(invocation, "/v1/events");
	size_t name_width = FIRST_NAME_WIDTH;
	const Call call = {
		.path = path->str,
		.on_line = invocation->json ? on_event_as_json : on_event_as_text,
		.data = &name_width,
	};
	g_autoptr(json_t) never = call_daemon(invocation, &call, error);

	return false;
}
