/* Requests runs, and follows them to their end. */
#include "ctl/daemon/verbs.h"

#include "base/clock.h"
#include "ctl/daemon/call.h"
#include "ctl/daemon/describe.h"
#include "ctl/daemon/url.h"
#include "ctl/words.h"
#include "schedule/zone.h"

#include <inttypes.h>

#define LONG_POLL_TIMEOUT MINUTE

enum {
	RUNS_IN_PROGRESS_LINE = 4,
};

typedef struct {
	const Invocation *invocation;
	int64_t request;
	size_t name_width;
	json_t *unfinished; /* the runs, by id, in the order first seen */
	size_t ended;
	Tick began;
} RequestFollower;

static void print_preview(const json_t *reply)
{
	g_autoptr(Table) table = table_new("JOB", "WOULD", "TARGET", "AFTER", NULL);

	JSON_FOR_EACH(job, json_object_get(reply, "jobs")) {
		g_autofree char *upstreams = names_text(json_object_get(job, "after"));
		const bool held = json_get_flag(job, "held");
		const JobKind *kind = job_kind_find(json_get_text(job, "kind"));
		const bool by_action = kind && kind->can_watch;

		table_text(table, STYLE_PLAIN, json_get_text(job, "name"));
		table_printf(table, held ? STYLE_WARNING : STYLE_PLAIN, "%s%s%s",
			     by_action ? "" : "run ",
			     member_text(job, by_action ? "action" : "kind"),
			     held ? " (held)" : "");
		table_text(table, STYLE_PLAIN,
			   kind && kind->vendor->local ? NULL : json_get_text(job, "target"));
		table_text(table, STYLE_PLAIN, *upstreams ? upstreams : NULL);
	}
	table_print(table);
	print_line(STYLE_FAINT, "This is a dry run: nothing was started.");
}

static void print_requested(const json_t *reply)
{
	JSON_FOR_EACH(run, json_object_get(reply, "runs")) {
		g_autofree char *message = run_message(run);

		print_wrapped(STYLE_PLAIN, 0, "Requested %s: run %" PRId64 ".%s%s",
			      member_text(run, "job"), json_get_integer(run, "id"),
			      *message ? " " : "", message);
	}
}

static void show_progress(void *data)
{
	const RequestFollower *follower = data;
	const size_t unfinished = json_object_size(follower->unfinished);
	g_autoptr(GString) line = g_string_new(NULL);
	size_t shown = 0;

	if (!progress_is_live() || !unfinished)
		return;
	JSON_FOR_EACH_MEMBER(id, run, follower->unfinished) {
		if (run_is_under_way(run) && shown++ < RUNS_IN_PROGRESS_LINE)
			g_string_append_printf(line, "%s%s %s", shown == 1 ? ": " : ", ",
					       member_text(run, "job"), run_length_text(run).s);
	}
	progress_show("[%s] %zu ended, %zu waiting, %zu running%s",
		      duration_text(clock_now().tick - follower->began).s, follower->ended,
		      unfinished - shown, shown, line->str);
}

static void note_changes(RequestFollower *follower, const json_t *runs)
{
	JSON_FOR_EACH(run, runs) {
		g_autofree char *id = g_strdup_printf("%" PRId64, json_get_integer(run, "id"));
		const json_t *before = json_object_get(follower->unfinished, id);
		const char *reason = member_text(run, "reason");
		const bool changed = !member_is(before, "state", member_text(run, "state")) ||
				     !member_is(before, "reason", reason);
		/* A run passes through this for a moment, while its target is looked at. */
		const bool fleeting = member_is(run, "state", "waiting") && !*reason;

		if (changed && !fleeting && !follower->invocation->json)
			print_change(clock_now().wall, run, follower->name_width);
		if (run_has_ended(run)) {
			json_object_del(follower->unfinished, id);
			follower->ended++;
		} else {
			json_object_set(follower->unfinished, id, run);
		}
	}
}

static bool follow_to_end(RequestFollower *follower, GError **error)
{
	for (int64_t cursor = 0;;) {
		g_autofree char *path =
			g_strdup_printf("/v1/requests/%" PRId64 "?after=%" PRId64 "&wait=true",
					follower->request, cursor);
		const DaemonCall call = { path, .timeout = LONG_POLL_TIMEOUT,
					  .on_tick = show_progress, .data = follower };
		g_autoptr(json_t) reply = call_patiently(follower->invocation, &call, error);

		if (!reply)
			return false;
		note_changes(follower, json_object_get(reply, "runs"));
		if (json_get_flag(reply, "ended"))
			return true;
		if (!output_flush(error))
			return false;
		cursor = json_get_integer(reply, "cursor");
	}
}

static bool report_outcome(const RequestFollower *follower, GError **error)
{
	g_autofree char *path = g_strdup_printf("/v1/requests/%" PRId64, follower->request);
	g_autoptr(json_t) reply =
		call_patiently(follower->invocation, &(DaemonCall){ path }, error);
	const json_t *runs = json_object_get(reply, "runs"), *first_wrong = NULL;
	const size_t count = json_array_size(runs);
	size_t wrong = 0, unchanged = 0;

	if (!reply)
		return false;
	JSON_FOR_EACH(run, runs) {
		if (run_went_wrong(run) && wrong++ == 0)
			first_wrong = run;
		unchanged += member_is(run, "reason", "unchanged");
	}
	if (follower->invocation->json)
		print_json(reply);
	if (!json_get_flag(reply, "succeeded"))
		return fail(error, "%zu of %zu run%s did not succeed; see `syncronctl why %s`",
			    wrong, count, plural(count), member_text(first_wrong, "job"));
	if (follower->invocation->json)
		return true;
	print_part(STYLE_GOOD, "%zu run%s succeeded in %s", count - unchanged,
		   plural(count - unchanged), duration_text(clock_now().tick - follower->began).s);
	if (unchanged)
		print_part(STYLE_GOOD, ", and %zu had nothing new to do", unchanged);
	print_line(STYLE_GOOD, ".");
	return true;
}

/* So that the lines align from the first one on. */
static size_t widest_name(const Invocation *invocation, const DaemonCall *call)
{
	g_autoptr(json_t) dry_body = json_deep_copy(call->body);
	size_t widest = 0;

	json_object_set_new(dry_body, "dry_run", json_true());

	g_autoptr(json_t) preview =
		call_daemon(invocation, &(DaemonCall){ call->path, dry_body }, NULL);

	JSON_FOR_EACH(job, json_object_get(preview, "jobs"))
		widest = MAX(widest, display_width(member_text(job, "name")));
	return widest;
}

static bool run_and_wait(const Invocation *invocation, const DaemonCall *call, GError **error)
{
	g_autoptr(json_t) reply = call_daemon(invocation, call, error);
	g_autoptr(json_t) unfinished = json_object();

	if (!reply)
		return false;

	RequestFollower follower = {
		.invocation = invocation,
		.request = json_get_integer(reply, "request"),
		.began = clock_now().tick,
		.name_width = invocation->json ? 0 : widest_name(invocation, call),
		.unfinished = unfinished,
	};

	return follow_to_end(&follower, error) && report_outcome(&follower, error);
}

/* In the jobs' zone, so that the date that they are told is the one that was typed. */
static bool add_due_time(const Invocation *invocation, json_t *body, GError **error)
{
	g_autoptr(GString) path = query_of_jobs(invocation, "/v1/status");
	g_autoptr(json_t) status = call_daemon(invocation, &(DaemonCall){ path->str }, error);
	const char *first_zone = NULL;
	WallTime due = clock_now().wall;

	JSON_FOR_EACH(job, json_object_get(status, "jobs")) {
		const char *name = json_get_text(job, "timezone");

		if (!name || g_strcmp0(name, first_zone) == 0)
			continue;

		g_autoptr(GTimeZone) zone = zone_find(name, error);
		WallTime time;

		if (!zone || !invocation_time(invocation, "due", zone, -1, &time, error))
			return false;
		if (first_zone && ABS(time - due) > MINUTE)
			return fail_with(error, ERROR_USAGE,
					 "--due: the jobs are in both %s and %s, so give an "
					 "offset, as in 2027-03-14T08:00Z",
					 first_zone, name);
		first_zone = name;
		due = time;
	}
	json_object_set_new(body, "due", json_text(time_text_rounded(MAX(due, 0)).s));
	return status != NULL;
}

/* The [http] token may request a job only at the job's own endpoint. */
static char *request_path(const Invocation *invocation, json_t *body)
{
	const char *job = invocation->operands[0];

	if (!is_url(invocation->socket_path) || invocation->operand_count != 1 ||
	    job_name_is_pattern(job))
		return g_strdup("/v1/run");
	json_object_del(body, "jobs");
	return job_path(job, "run");
}

bool verb_run(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) body = body_of_jobs(invocation, error);
	g_autofree char *path = request_path(invocation, body);
	const DaemonCall call = { path, body };

	if (!body ||
	    (invocation_value(invocation, "due") && !add_due_time(invocation, body, error)))
		return false;
	if (invocation_flag(invocation, "dry-run"))
		return call_and_print(invocation, &call, print_preview, error);
	if (invocation_flag(invocation, "wait"))
		return run_and_wait(invocation, &call, error);
	return call_and_print(invocation, &call, print_requested, error);
}
