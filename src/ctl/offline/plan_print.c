#include "ctl/offline/plan.h"

#include "ctl/daemon/describe.h"
#include "ctl/output.h"
#include "ctl/words.h"

#include <inttypes.h>

typedef struct {
	const Plan *plan;
	Table *table;
	ShortText day; /* of the last row */
	size_t marks;  /* how many have been shown */
} Timeline;

static const char *const wait_phrases[REASON_COUNT] = {
	[REASON_HELD] = "on hold",
	[REASON_BLACKOUT] = "for a blackout to end",
	[REASON_PREVIOUS_RUN] = "for its previous run",
	[REASON_UPSTREAM] = "for upstream",
	[REASON_JITTER] = "of jitter",
	[REASON_RETRY] = "to retry",
	[REASON_POOL] = "for its pool",
	[REASON_CONNECTOR] = "for its connector",
	[REASON_OTHER_SYNC] = "for another sync",
	[REASON_API] = "for the API",
};

static int64_t requests_per_hour(const Plan *plan, const Traffic *traffic)
{
	const Millis span = plan->until - plan->from;

	return ((traffic->starts + traffic->reads) * HOUR + span / 2) / span;
}

static char *describe_run(const Plan *plan, const PlannedRun *run)
{
	const RunRecord *record = &run->record;
	const bool under_way = record->started_at && record->started_at < plan->from;
	GString *text = g_string_new(under_way                         ? "already under way"
				     : record->cause == CAUSE_CATCH_UP ? "catching up"
								       : NULL);

	for (unsigned i = 0; run->waits && i < run->waits->len; i++) {
		const Wait *wait = &g_array_index(run->waits, Wait, i);
		const char *phrase = wait_phrases[wait->reason];

		g_string_append_printf(text, "%s%s %s",
				       i           ? ", "
				       : text->len ? "; waits "
						   : "waits ",
				       duration_text(wait->length).s,
				       phrase ? phrase : reason_words[wait->reason]);
		if (wait->blocker)
			g_string_append_printf(text, " (%s)", wait->blocker);
	}
	if (run_state_ended(record->state) && record->state != RUN_SUCCEEDED)
		g_string_append_printf(text, "%s%s: %s", text->len ? "; " : "",
				       run_state_words[record->state],
				       record->message ? record->message : "");
	return g_string_free(text, false);
}

static void begin_row(Timeline *timeline, WallTime time, Style style)
{
	const ShortText day = zoned_time_text(time, timeline->plan->zone, "%a %F");

	table_text(timeline->table, STYLE_STRONG, g_str_equal(day.s, timeline->day.s) ? "" : day.s);
	table_text(timeline->table, style, zoned_time_text(time, timeline->plan->zone, "%T").s);
	timeline->day = day;
}

static void add_run(Timeline *timeline, const PlannedRun *run)
{
	const RunRecord *record = &run->record;
	const bool troubled = run_state_ended(record->state) && !record_passed(record);
	g_autofree char *note = describe_run(timeline->plan, run);
	const ShortText end = zoned_time_text(record->ended_at, timeline->plan->zone, "%T");

	begin_row(timeline, planned_run_time(run), record->started_at ? STYLE_PLAIN : STYLE_FAINT);
	table_text(timeline->table, STYLE_PLAIN,
		   !record->started_at ? NULL
		   : record->ended_at  ? end.s
				       : "later");
	table_text(timeline->table, STYLE_PLAIN, record->job);
	table_text(timeline->table, troubled ? STYLE_WARNING : STYLE_FAINT, note);
}

static void add_mark(Timeline *timeline, const Mark *mark)
{
	static const Style styles[] = { [MARK_EXCEPTED_DAY] = STYLE_FAINT,
					[MARK_CLOCK_CHANGE] = STYLE_BUSY,
					[MARK_DEADLINE] = STYLE_STRONG };
	Table *table = timeline->table;
	const json_t *facts = mark->facts;
	g_autofree char *jobs = names_text(json_object_get(facts, "jobs"));
	const Millis shift = json_get_integer(facts, "seconds") * SECOND;
	const WallTime met_at = json_get_time(facts, "met_at");

	begin_row(timeline, mark->at, styles[mark->kind]);
	table_text(table, STYLE_PLAIN, "");
	table_text(table, STYLE_PLAIN, member_text(facts, "job"));
	if (mark->kind == MARK_EXCEPTED_DAY)
		table_printf(table, STYLE_BUSY, "not due on %s (%s): %s",
			     member_text(facts, "date"), member_text(facts, "calendar"), jobs);
	else if (mark->kind == MARK_CLOCK_CHANGE)
		table_printf(table, STYLE_BUSY, "the clocks of %s go %s by %s",
			     member_text(facts, "timezone"), shift > 0 ? "forward" : "back",
			     duration_text(ABS(shift)).s);
	else if (met_at)
		table_printf(table, STYLE_GOOD, "deadline, met by %s",
			     duration_text(mark->at - met_at).s);
	else
		table_text(table, STYLE_BAD, "deadline, missed");
}

static void add_marks(Timeline *timeline, WallTime until)
{
	const GArray *marks = timeline->plan->marks;

	while (timeline->marks < marks->len &&
	       g_array_index(marks, Mark, timeline->marks).at <= until)
		add_mark(timeline, &g_array_index(marks, Mark, timeline->marks++));
}

static void print_timeline(const Plan *plan)
{
	g_autoptr(Table) table = table_new("DAY", "START", "END", "JOB", "NOTE", NULL);
	Timeline timeline = { plan, table };

	FOR_EACH(const PlannedRun, run, plan->runs) {
		add_marks(&timeline, planned_run_time(run));
		add_run(&timeline, run);
	}
	add_marks(&timeline, TIME_NEVER);
	table_print(table);
	print_blank();
}

static void print_traffic(const Plan *plan, const Traffic *traffic)
{
	const bool over = traffic->quota >= 0 && traffic->busiest_hour > traffic->quota;

	print_part(STYLE_PLAIN,
		   "[%s] about %" PRId64 " requests an hour, %" PRId64 " in the busiest",
		   traffic->account, requests_per_hour(plan, traffic), traffic->busiest_hour);
	if (traffic->quota >= 0)
		print_part(over ? STYLE_BAD : STYLE_PLAIN, ", %s %s quota of %" PRId64,
			   over ? "over" : "within", traffic->quota_assumed ? "an assumed" : "its",
			   traffic->quota);
	print_line(STYLE_PLAIN, ".");
}

void plan_print(const Plan *plan)
{
	bool eventful = plan->runs->len > 0;

	FOR_EACH_ELEMENT(const Mark, mark, plan->marks)
		eventful |= mark->kind != MARK_CLOCK_CHANGE;
	if (eventful)
		print_timeline(plan);
	print_line(STYLE_STRONG, "%u run%s in the %s from %s.", plan->runs->len,
		   plural(plan->runs->len), duration_text(plan->until - plan->from).s,
		   zoned_time_text(plan->from, plan->zone, "%F %R %Z").s);
	FOR_EACH(const Traffic, traffic, plan->traffic)
		if (traffic->busiest_hour > 0)
			print_traffic(plan, traffic);
	print_line(STYLE_PLAIN, "Assumed:");
	FOR_EACH(const char, assumption, plan->assumptions)
		print_wrapped(STYLE_FAINT, INDENT, "%s", assumption);
}

static json_t *run_json(const PlannedRun *run)
{
	const RunRecord *record = &run->record;
	json_t *waits = json_array();

	for (unsigned i = 0; run->waits && i < run->waits->len; i++) {
		const Wait *wait = &g_array_index(run->waits, Wait, i);

		json_array_append_new(waits,
				      json_pack("{ss ss? sI}", "reason", reason_words[wait->reason],
						"blocker", wait->blocker, "seconds",
						(json_int_t)(wait->length / SECOND)));
	}
	return json_pack("{ss ss ss? ss so so so so}", "job", record->job, "state",
			 run_state_words[record->state], "reason", reason_words[record->reason],
			 "cause", cause_words[record->cause], "due_at", json_time(record->due_at),
			 "started_at", json_time(record->started_at), "ended_at",
			 json_time(record->ended_at), "waits", waits);
}

static json_t *traffic_json(const Plan *plan, const Traffic *traffic)
{
	return json_pack("{ss sI sI sI sI so sb}", "name", traffic->account, "starts",
			 (json_int_t)traffic->starts, "reads", (json_int_t)traffic->reads,
			 "requests_per_hour", (json_int_t)requests_per_hour(plan, traffic),
			 "busiest_hour", (json_int_t)traffic->busiest_hour, "quota",
			 traffic->quota < 0 ? json_null() : json_integer(traffic->quota),
			 "quota_assumed", traffic->quota_assumed);
}

static json_t *marks_json(const Plan *plan, MarkKind kind)
{
	json_t *list = json_array();

	FOR_EACH_ELEMENT(const Mark, mark, plan->marks)
		if (mark->kind == kind)
			json_array_append(list, mark->facts);
	return list;
}

void plan_print_json(const Plan *plan)
{
	json_t *runs = json_array(), *accounts = json_array();
	g_autoptr(json_t) result =
		json_pack("{so so so so so so so so}", "from", json_time(plan->from), "until",
			  json_time(plan->until), "runs", runs, "clock_changes",
			  marks_json(plan, MARK_CLOCK_CHANGE), "accounts", accounts, "assumptions",
			  json_texts(plan->assumptions->pdata, plan->assumptions->len), "deadlines",
			  marks_json(plan, MARK_DEADLINE), "excepted_days",
			  marks_json(plan, MARK_EXCEPTED_DAY));

	FOR_EACH(const PlannedRun, run, plan->runs)
		json_array_append_new(runs, run_json(run));
	FOR_EACH(const Traffic, traffic, plan->traffic)
		if (traffic->busiest_hour > 0)
			json_array_append_new(accounts, traffic_json(plan, traffic));
	print_json(result);
}
