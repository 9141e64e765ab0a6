/* How each job has done over a period, and what might be done about it. */
#include "daemon/api/routes.h"

#include "base/clock.h"
#include "store/report.h"

#include <inttypes.h>
#include <stdlib.h>

#define USUAL_PERIOD (30 * DAY)

/* It is getting slower once its latest third of runs takes this much longer than its first. */
#define SLOWER_BY 1.25
#define SLOWER_AT_LEAST (10 * SECOND)

#define MOSTLY 0.8

enum {
	TREND_POINTS = 30,
	ENOUGH_RUNS = 9, /* to draw a conclusion from */
};

static int compare_lengths(const void *left, const void *right)
{
	const Millis a = *(const Millis *)left, b = *(const Millis *)right;

	return (a > b) - (a < b);
}

/* Of `lengths` from `first` up to `end`, with `share` 0 for the least and 1 for the greatest. */
static Millis quantile(const GArray *lengths, size_t first, size_t end, double share)
{
	g_autofree Millis *sorted =
		g_memdup2(&g_array_index(lengths, Millis, first), (end - first) * sizeof *sorted);

	qsort(sorted, end - first, sizeof *sorted, compare_lengths);
	return sorted[(size_t)(share * (double)(end - first - 1) + 0.5)];
}

static Millis median(const GArray *lengths, size_t first, size_t end)
{
	return quantile(lengths, first, end, 0.5);
}

static json_t *seconds_json(Millis length)
{
	return json_real((double)length / SECOND);
}

#define advise(advice, ...) json_array_append_new(advice, json_sprintf(__VA_ARGS__))

static json_t *growth_json(const GArray *durations, json_t *advice)
{
	const size_t count = durations->len;

	if (count < ENOUGH_RUNS)
		return json_null();

	const Millis before = median(durations, 0, count / 3);
	const Millis lately = median(durations, count - count / 3, count);
	const double growth = (double)MAX(lately, 1) / (double)MAX(before, 1);

	if (growth >= SLOWER_BY && lately - before >= SLOWER_AT_LEAST)
		advise(advice, "It is getting slower: it took %s, and now takes %s.",
		       duration_text(before).s, duration_text(lately).s);
	return json_real(growth);
}

static json_t *durations_json(const GArray *durations, json_t *advice)
{
	const size_t count = durations->len, points = MIN(count, TREND_POINTS);

	if (count == 0)
		return json_null();

	json_t *trend = json_array();

	for (size_t i = 0; i < points; i++)
		json_array_append_new(trend, seconds_json(median(durations, i * count / points,
								 (i + 1) * count / points)));
	return json_pack("{so so so so}", "median", seconds_json(median(durations, 0, count)),
			 "worst", seconds_json(quantile(durations, 0, count, 1)), "growth",
			 growth_json(durations, advice), "trend", trend);
}

static json_t *margin_json(Millis margin)
{
	return margin == INT64_MIN ? json_null() : seconds_json(margin);
}

static json_t *deadlines_json(const GArray *deadlines)
{
	const size_t count = deadlines->len;

	if (count == 0)
		return json_null();

	g_autoptr(GArray) margins = g_array_new(false, false, sizeof(Millis));
	json_t *recent = json_array();
	int met = 0;

	FOR_EACH_ELEMENT(const PastDeadline, deadline, deadlines) {
		const Millis margin =
			deadline->met_at ? deadline->at - deadline->met_at : INT64_MIN;

		met += margin >= 0;
		g_array_append_val(margins, margin);
		if (deadline_index + TREND_POINTS >= count)
			json_array_append_new(recent,
					      json_pack("{so so}", "at", json_time(deadline->at),
							"margin", margin_json(margin)));
	}
	return json_pack("{si si so so so}", "due", (int)count, "met", met, "median_margin",
			 margin_json(median(margins, 0, count)), "worst_margin",
			 margin_json(quantile(margins, 0, count, 0)), "recent", recent);
}

static json_t *waits_json(const JobHistory *history)
{
	json_t *waits = json_object();

	for (Reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
		if (history->waited[reason])
			json_object_set_new(waits, reason_words[reason],
					    seconds_json(history->waited[reason]));
	return waits;
}

static void advise_on_frequency(GHashTable *histories, const JobConfig *job,
				const JobHistory *history, json_t *advice)
{
	int64_t reads = 0;

	if (history->succeeded < ENOUGH_RUNS)
		return;
	if ((double)history->loaded_nothing >= MOSTLY * (double)history->succeeded)
		advise(advice,
		       "%" PRId64 " of its %" PRId64
		       " successes changed nothing. It could run less often.",
		       history->loaded_nothing, history->succeeded);
	for (size_t i = 0; i < job->downstreams.count; i++) {
		const JobHistory *reader =
			g_hash_table_lookup(histories, job->downstreams.items[i]->name);

		reads += reader ? reader->runs : 0;
	}
	if (job->rules && reads > 0 && history->succeeded >= 2 * reads)
		advise(advice,
		       "It succeeded %" PRId64 " times, but the jobs after it ran only %" PRId64
		       ". Unless something else reads its data, it could run less often.",
		       history->succeeded, reads);
}

static json_t *job_report(const JobView *job, const void *data)
{
	GHashTable *histories = (GHashTable *)data;
	const JobHistory none = { .durations = &(GArray){ 0 }, .deadlines = &(GArray){ 0 } };
	const JobHistory *found = g_hash_table_lookup(histories, job->name);
	const JobHistory *history = found ? found : &none;
	const int64_t tried = history->succeeded + history->failed;
	json_t *advice = json_array();

	if (job->config)
		advise_on_frequency(histories, job->config, history, advice);
	return json_pack("{ss sI sI sI sI sI so? so so so so}", "name", job->name, "runs",
			 (json_int_t)history->runs, "succeeded", (json_int_t)history->succeeded,
			 "failed", (json_int_t)history->failed, "unchanged",
			 (json_int_t)history->unchanged, "loaded_nothing",
			 (json_int_t)history->loaded_nothing, "success_rate",
			 tried ? json_real((double)history->succeeded / (double)tried) : NULL,
			 "durations", durations_json(history->durations, advice), "deadlines",
			 deadlines_json(history->deadlines), "waited", waits_json(history),
			 "advice", advice);
}

bool get_report(ApiCall *call, GError **error)
{
	const WallTime now = clock_now().wall;
	const WallTime since = call_number(call, "since", now - USUAL_PERIOD);
	g_autoptr(GHashTable) histories =
		history_by_job(call->service->host.store, since, now, error);

	return histories && call_add_jobs(call, job_report, histories, error) &&
	       call_write_list(call, json_pack("{so}", "since", json_time(since)), "jobs");
}
