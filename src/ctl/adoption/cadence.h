/* Fivetran's schedules as cron rules. */
#pragma once

#include "base/json.h"

/*
 * A rule, in UTC, that syncs the connector as often as Fivetran's schedule does; NULL if there is
 * none. Consecutive values of `turn` give starts that lie far apart.
 */
char *cadence_rule(const json_t *connection, size_t turn);
