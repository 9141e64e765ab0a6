/* The verbs that ask about one job: why, and logs. */
#include "ctl/daemon/verbs.h"

#include "ctl/daemon/call.h"
#include "ctl/daemon/describe.h"
#include "ctl/words.h"

#include <inttypes.h>

enum {
	DEEPEST_INDENT = 8,
};

static void print_explanation(const json_t *reply)
{
	const json_t *steps = json_object_get(reply, "steps");
	const json_t *commands = json_object_get(reply, "commands");
	const json_t *deadline = json_object_get(reply, "deadline");
	const size_t omitted = json_get_integer(reply, "omitted");

	if (json_is_object(deadline))
		print_wrapped(state_style(member_text(deadline, "state")), 0, "%s",
			      member_text(deadline, "message"));
	JSON_FOR_EACH(item, steps) {
		const int64_t depth = MIN(json_get_integer(item, "depth"), DEEPEST_INDENT);
		const int indent = depth ? (int)(depth - 1) * INDENT : 0;
		g_autofree char *text = member_sentence(item, "text");

		if (depth)
			print_part(STYLE_FAINT, "%*s└", indent, "");
		print_wrapped(depth && json_get_text(item, "cause") ? STYLE_STRONG : STYLE_PLAIN,
			      depth ? indent + INDENT : 0, "%s", text);
	}
	if (omitted)
		print_wrapped(STYLE_FAINT, INDENT, "(%zu more job%s in between)", omitted,
			      plural(omitted));
	if (json_array_size(commands)) {
		print_blank();
		print_line(STYLE_PLAIN, "To mend it:");
	}
	JSON_FOR_EACH(item, commands)
		print_line(STYLE_BUSY, "  %s", json_string_value(item));
}

bool verb_why(const Invocation *invocation, GError **error)
{
	g_autofree char *path = job_path(invocation->operands[0], "why");

	return call_and_print(invocation, &(DaemonCall){ path }, print_explanation, error);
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
				   : job_path(invocation->operands[0], "output");
	g_autoptr(json_t) reply = call_daemon(invocation, &(DaemonCall){ path }, error);
	const json_t *run = json_object_get(reply, "run");

	if (!reply)
		return false;
	if (id && !member_is(run, "job", invocation->operands[0]))
		return fail_with(error, ERROR_NOT_FOUND,
				 "run %" PRId64 " is one of '%s', not of '%s'", id,
				 member_text(run, "job"), invocation->operands[0]);
	reply_print(invocation, reply, print_output);
	return true;
}
