/* Hand-over delay and requests per sync, in simulated time, beside two pollers of fixed rate. */
#include "workload.h"

#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_RUN .length = 3, .shortest = 20 * SECOND, .longest = 60 * SECOND
#define HOURLY .length = 4, .shortest = MINUTE, .longest = 12 * MINUTE, .learnt = true
#define DAILY_WORK HOURLY, .chains = 25, .noise = 0.2

static const Workload workloads[] = {
	{ "chains", "20 chains of 3, syncs of 20 to 60 s, no history", 1.2, 2.8, 200, FIRST_RUN,
	  .chains = 20 },
	{ "single", "one such chain", 3.7, 8.5, 1000, FIRST_RUN, .chains = 1 },
	{ "day", "25 hourly chains of 4, syncs of 1 to 12 min, learnt", 2.5, 5.2, 10, DAILY_WORK },
	{ "lone", "one hourly chain of 3, syncs of 10 min, learnt", 5.0, 23.5, 50, .chains = 1,
	  .length = 3, .shortest = 10 * MINUTE, .longest = 10 * MINUTE, .noise = 0.2,
	  .learnt = true },
	{ "trial", "day with 5 chains and 500 requests an hour", 7.3, 6.2, 30, HOURLY, .chains = 5,
	  .noise = 0.2, .quota = 500 },
	{ "big", "2,000 connectors, 300 of them scheduled as in day", 5.2, 11, 4, HOURLY,
	  .chains = 75, .noise = 0.2, .connectors = 2000 },
	{ "hooked", "chains, with webhooks delivered at once", 0.15, 2.5, 200, FIRST_RUN,
	  .chains = 20, .hooked = true },

	{ "noisy", "day with noise of 0.5", .seeds = 4, HOURLY, .chains = 25, .noise = 0.5 },
	{ "tripled", "day, just after the durations have tripled", .seeds = 4, DAILY_WORK,
	  .shift = 3 },
	{ "shrunk", "day, just after the durations have shrunk to a third", .seeds = 4, DAILY_WORK,
	  .shift = 1.0 / 3 },
	{ "lone-shrunk", "lone, just after the durations have shrunk to a third", .seeds = 50,
	  .chains = 1, .length = 3, .shortest = 10 * MINUTE, .longest = 10 * MINUTE, .noise = 0.2,
	  .learnt = true, .shift = 1.0 / 3 },
	{ "hours", "5 chains of 3 every 12 h, syncs of 1 to 3 h", .seeds = 4, .chains = 5,
	  .length = 3, .shortest = HOUR, .longest = 3 * HOUR, .noise = 0.2, .learnt = true,
	  .every = 12 * HOUR },
	{ "slow-start", "day, with 20 s from a trigger to its sync", .seeds = 4, DAILY_WORK,
	  .start_delay = 20 * SECOND },
	{ "slow-list", "day, with 2 s for each list", .seeds = 4, DAILY_WORK,
	  .list_latency = 2 * SECOND },
	{ "crowded", "day, with another tool spending 95% of the quota", .seeds = 4, DAILY_WORK,
	  .others_per_hour = 19000 },
	{ "grouped", "big, in groups of 150", .seeds = 2, HOURLY, .chains = 75, .noise = 0.2,
	  .connectors = 2000, .group_size = 150 },
};

static const struct {
	const char *key;
	Millis interval;
} contenders[] = { { "syncron", 0 }, { "poll_15s", 15 * SECOND }, { "poll_5s", 5 * SECOND } };

static int seeds;
static gboolean as_json, alone;

static json_t *measure(const Workload *workload, int seed_count, Millis interval)
{
	Cost cost = { 0 };

	for (int seed = 1; seed <= seed_count; seed++)
		workload_run(workload, seed, interval, &cost);
	return json_pack("{s:f, s:f, s:f, s:i, s:f, s:f}", "handover_s",
			 cost.handover_seconds / MAX(cost.handovers, 1), "requests_per_sync",
			 cost.requests / MAX(cost.syncs, 1), "kb_per_s",
			 cost.bytes / 1000 / MAX(cost.seconds, 1), "peak_requests_per_hour",
			 cost.peak_hour, "throttled", cost.throttled / seed_count, "syncs",
			 cost.syncs / seed_count);
}

static double figure(const json_t *row, const char *who, const char *what)
{
	return json_number_value(json_object_get(json_object_get(row, who), what));
}

/* A row with a target must meet both numbers; one without must beat the 15 s poller on one. */
static bool is_met(const json_t *row)
{
	const bool targeted = json_is_object(json_object_get(row, "target"));
	const char *bar = targeted ? "target" : "poll_15s";
	const bool quick = figure(row, "syncron", "handover_s") <= figure(row, bar, "handover_s");
	const bool cheap = figure(row, "syncron", "requests_per_sync") <=
			   figure(row, bar, "requests_per_sync");

	return targeted ? quick && cheap : quick || cheap;
}

static json_t *run_row(const Workload *workload)
{
	const int seed_count = seeds > 0 ? seeds : workload->seeds;
	json_t *target = workload->target_requests > 0
				 ? json_pack("{s:f, s:f}", "handover_s", workload->target_handover,
					     "requests_per_sync", workload->target_requests)
				 : json_null();
	json_t *row = json_pack("{s:s, s:s, s:i, s:o}", "name", workload->name, "description",
				workload->description, "seeds", seed_count, "target", target);

	for (size_t i = 0; i < (alone ? 1 : G_N_ELEMENTS(contenders)); i++)
		json_object_set_new(row, contenders[i].key,
				    measure(workload, seed_count, contenders[i].interval));
	json_object_set_new(row, "met",
			    alone && json_is_null(target) ? json_null()
							  : json_boolean(is_met(row)));
	return row;
}

static void print_row(const json_t *row)
{
	static const char *const columns[] = { "syncron", "target", "poll_15s", "poll_5s" };

	printf("%-12s", json_get_text(row, "name"));
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (json_is_object(json_object_get(row, columns[i])))
			printf(" %7.2f s %7.2f", figure(row, columns[i], "handover_s"),
			       figure(row, columns[i], "requests_per_sync"));
		else
			printf(" %17s", "-");
	printf(" %7.1f %7.0f %5.1f  %s\n", figure(row, "syncron", "kb_per_s"),
	       figure(row, "syncron", "peak_requests_per_hour"),
	       figure(row, "syncron", "throttled"),
	       json_is_false(json_object_get(row, "met")) ? "SHORT" : "");
	fflush(stdout);
}

static const Workload *find_workload(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
		if (g_str_equal(workloads[i].name, name))
			return &workloads[i];
	fprintf(stderr, "There is no workload '%s', but there are these:\n", name);
	for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
		fprintf(stderr, "  %-12s %s\n", workloads[i].name, workloads[i].description);
	exit(2);
}

int main(int argc, char **argv)
{
	const GOptionEntry options[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON" },
		{ "seeds", 0, 0, G_OPTION_ARG_INT, &seeds, "Seeds for every row", "N" },
		{ "alone", 0, 0, G_OPTION_ARG_NONE, &alone, "Leave out the pollers" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("[WORKLOAD...]");
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) rows = json_array();

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error)) {
		fprintf(stderr, "%s\n", error->message);
		return 2;
	}
	if (!as_json)
		printf("Hand-over and requests per sync; then Syncron's traffic, its busiest hour "
		       "and its 429s\n%-12s %17s %17s %17s %17s %7s %7s %5s\n",
		       "", "Syncron", "target", "15 s poller", "5 s poller", "kB/s", "peak/h",
		       "429");
	for (int i = 0; i < (argc > 1 ? argc - 1 : (int)G_N_ELEMENTS(workloads)); i++) {
		json_t *row = run_row(argc > 1 ? find_workload(argv[i + 1]) : &workloads[i]);

		json_array_append_new(rows, row);
		if (!as_json)
			print_row(row);
	}
	if (as_json) {
		json_dumpf(rows, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(5));
		putchar('\n');
	}
	return 0;
}
