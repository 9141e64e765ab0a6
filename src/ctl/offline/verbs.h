/* The verbs that need only the configuration. */
#pragma once

#include "ctl/verb.h"

bool verb_check(const Invocation *invocation, GError **error);
bool verb_graph(const Invocation *invocation, GError **error);
bool verb_next(const Invocation *invocation, GError **error);
bool verb_plan(const Invocation *invocation, GError **error);

/* The zone of --timezone, else `fallback`, whose reference it takes. */
GTimeZone *invocation_zone(const Invocation *invocation, GTimeZone *fallback, GError **error);

/* A flag for each job, set for those among the operands; for all if there are none. */
bool *invocation_jobs(const Invocation *invocation, const Config *config, GError **error);
