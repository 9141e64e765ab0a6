#include "ctl/daemon/verbs.h"

#include "ctl/daemon/call.h"
#include "ctl/output.h"
#include "ctl/words.h"

#include <inttypes.h>
#include <math.h>

enum {
	TREND_WIDTH = 15,
};

static Millis length_of(const json_t *seconds)
{
	return llround(json_number_value(seconds) * SECOND);
}

static void add_length_cell(Table *table, const json_t *seconds)
{
	table_text(table, STYLE_PLAIN, seconds ? duration_text(length_of(seconds)).s : NULL);
}

static void add_margin_cell(Table *table, const json_t *seconds)
{
	const Millis margin = length_of(seconds);

	if (!json_is_number(seconds))
		table_text(table, STYLE_BAD, "never came");
	else
		table_printf(table, margin < 0 ? STYLE_BAD : STYLE_PLAIN, "%s %s",
			     duration_text(ABS(margin)).s, margin < 0 ? "late" : "early");
}

/* Bars from zero, so that noise looks like noise. What is no number, or is negative, is a cross. */
static void add_trend_cell(Table *table, const json_t *values)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	g_autoptr(GString) line = g_string_new(NULL);
	double highest = 0.001;

	JSON_FOR_EACH(value, values)
		highest = MAX(highest, json_number_value(value));
	JSON_FOR_EACH(value, values) {
		const double share =
			json_is_number(value) ? json_number_value(value) / highest : -1;

		g_string_append(line,
				share < 0 ? "×" : bars[lround(share * (G_N_ELEMENTS(bars) - 1))]);
	}
	table_text(table, STYLE_BUSY, line->len ? line->str : NULL);
}

static void print_deadlines(const json_t *jobs)
{
	g_autoptr(Table) table =
		table_new("DEADLINE", "MET", "USUALLY", "AT WORST", "MARGINS", NULL);

	JSON_FOR_EACH(job, jobs) {
		const json_t *deadlines = json_object_get(job, "deadlines");
		const int64_t due = json_get_integer(deadlines, "due");
		const int64_t met = json_get_integer(deadlines, "met");
		g_autoptr(json_t) margins = json_array();

		if (!due)
			continue;
		JSON_FOR_EACH(deadline, json_object_get(deadlines, "recent"))
			json_array_append(margins, json_object_get(deadline, "margin"));
		table_text(table, STYLE_PLAIN, json_get_text(job, "name"));
		table_printf(table, met < due ? STYLE_WARNING : STYLE_GOOD,
			     "%" PRId64 " of %" PRId64, met, due);
		add_margin_cell(table, json_object_get(deadlines, "median_margin"));
		add_margin_cell(table, json_object_get(deadlines, "worst_margin"));
		add_trend_cell(table, margins);
	}
	table_print_section(table, NULL);
}

static void add_rate_cell(Table *table, const json_t *rate)
{
	if (json_is_number(rate))
		table_printf(table, json_number_value(rate) < 1 ? STYLE_WARNING : STYLE_PLAIN,
			     "%g%%", floor(json_number_value(rate) * 1000) / 10);
	else
		table_text(table, STYLE_PLAIN, NULL);
}

static void add_waits_cell(Table *table, const json_t *waits)
{
	g_autoptr(GString) text = g_string_new(NULL);

	JSON_FOR_EACH_MEMBER(reason, seconds, (json_t *)waits)
		g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", reason,
				       duration_text(length_of(seconds)).s);
	table_text(table, STYLE_PLAIN, text->len ? text->str : NULL);
}

static void print_runs(const json_t *jobs)
{
	g_autoptr(Table) table = table_new("JOB", "RUNS", "SUCCESS", "UNCHANGED", "MEDIAN", "WORST",
					   "TREND", "WAITED", NULL);

	JSON_FOR_EACH(job, jobs) {
		const json_t *durations = json_object_get(job, "durations");
		const json_t *points = json_object_get(durations, "trend");
		const size_t count = json_array_size(points);
		g_autoptr(json_t) trend = json_array();

		JSON_FOR_EACH(point, points)
			if (count <= TREND_WIDTH || (count - point_index) % 2 == 1)
				json_array_append(trend, (json_t *)point);
		table_text(table, STYLE_PLAIN, json_get_text(job, "name"));
		table_printf(table, STYLE_PLAIN, "%" PRId64, json_get_integer(job, "runs"));
		add_rate_cell(table, json_object_get(job, "success_rate"));
		table_printf(table, STYLE_PLAIN, "%" PRId64, json_get_integer(job, "unchanged"));
		add_length_cell(table, json_object_get(durations, "median"));
		add_length_cell(table, json_object_get(durations, "worst"));
		add_trend_cell(table, trend);
		add_waits_cell(table, json_object_get(job, "waited"));
	}
	print_blank();
	table_print_or(table, "There are no jobs.");
}

static void print_report(const json_t *report)
{
	const json_t *jobs = json_object_get(report, "jobs");
	size_t advised = 0;

	print_line(STYLE_STRONG, "Since %s", local_time_text(json_get_time(report, "since")).s);
	print_deadlines(jobs);
	print_runs(jobs);
	JSON_FOR_EACH(job, jobs)
		JSON_FOR_EACH(advice, json_object_get(job, "advice")) {
			if (advised++ == 0)
				print_blank();
			print_part(STYLE_WARNING, "!");
			print_wrapped(STYLE_PLAIN, INDENT, "%s: %s", member_text(job, "name"),
				      json_string_value(advice));
		}
}

bool verb_report(const Invocation *invocation, GError **error)
{
	g_autoptr(GString) path = query_of_jobs(invocation, "/v1/report");

	return query_add_time(path, invocation, "since", error) &&
	       call_and_print(invocation, &(DaemonCall){ path->str }, print_report, error);
}
