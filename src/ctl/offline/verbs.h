/* The verbs that need only the configuration. */
#pragma once

#include "ctl/verb.h"

bool check_run(const Invocation *invocation, GError **error);
bool graph_run(const Invocation *invocation, GError **error);
bool next_run(const Invocation *invocation, GError **error);
bool plan_run(const Invocation *invocation, GError **error);

/* The zone of --timezone, else `fallback`, whose reference it takes. */
GTimeZone *invocation_zone(const Invocation *invocation, GTimeZone *fallback, GError **error);

/* In a zone, by the directives of g_date_time_format(). */
ShortText zoned_time_text(WallTime time, GTimeZone *zone, const char *format);

/* A flag for each job, set for those among the operands; for all if there are none. */
bool *invocation_jobs(const Invocation *invocation, const Config *config, GError **error);
