#include "ctl/offline/verbs.h"

#include "schedule/zone.h"

const Verb offline_verbs[] = {
	{ "check", "[FILE]", "Find errors and likely mistakes in the configuration",
	  "Reports each as FILE:LINE: cause. Without --online it needs no daemon, network or "
	  "secret.",
	  OPTIONS({ "strict", NULL, "Fail on warnings too" },
		  { "online", NULL, "Also compare the jobs with their accounts; this only reads" },
		  { MAX_WAIT_OPTION("2h"), .needs = "online" }),
	  verb_check },
	{ "plan", "[JOB…]", "Show the coming runs, their waits and the requests",
	  "Plays the daemon's own logic forward, and starts nothing. Where it can read the state, "
	  "it goes on from there, with the durations that the daemon has learnt.",
	  OPTIONS({ "for", "DURATION", "How far to look ahead (default: 24h)" },
		  { "from", "TIME", "Start then, as if no job had run before (default: now)" },
		  { "assume", "DURATION",
		    "The length of a run of a job without history (default: 5m)" },
		  { "timezone", "ZONE",
		    "For the times (default: that of the schedules, else yours)" }),
	  verb_plan },
	{ "graph", "[JOB…]", "Draw the chains",
	  "With jobs, only those and all that is upstream or downstream of them.",
	  OPTIONS({ "format", "FORMAT", "tree (default), dot or mermaid" }), verb_graph },
	{ "next", "EXPR", "Show when a cron rule fires",
	  "Quote the rule, as in `syncronctl next '30 2 * * mon-fri'`.",
	  OPTIONS({ "timezone", "ZONE", "The rule's zone (default: UTC)" },
		  { "from", "TIME", "Start after this time (default: now)" },
		  { "count", "N", "How many times to show (default: 5)" }),
	  verb_next, .surplus = "quote the rule, as in `syncronctl next '0 2 * * *'`" },
	{ NULL },
};

GTimeZone *invocation_zone(const Invocation *invocation, GTimeZone *fallback, GError **error)
{
	const char *name = invocation_value(invocation, "timezone");
	g_autoptr(GError) fault = NULL;

	if (!name)
		return fallback;
	g_time_zone_unref(fallback);

	GTimeZone *zone = zone_find(name, &fault);

	if (!zone)
		fail_with(error, ERROR_USAGE, "--timezone: %s", fault->message);
	return zone;
}

bool *invocation_jobs(const Invocation *invocation, const Config *config, GError **error)
{
	g_autofree bool *chosen = g_new(bool, config->jobs->len + 1);

	for (unsigned i = 0; i < config->jobs->len; i++)
		chosen[i] = invocation->operand_count == 0;
	for (char **name = invocation->operands; *name; name++) {
		g_autoptr(GPtrArray) jobs = g_ptr_array_new();

		if (!config_match_jobs(config, *name, jobs, error))
			return NULL;
		FOR_EACH(const JobConfig, job, jobs)
			chosen[job->index] = true;
	}
	return g_steal_pointer(&chosen);
}
