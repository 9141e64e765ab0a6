/* What `check --online` adds: the jobs, compared with the accounts they run on. It only reads. */
#pragma once

#include "ctl/verb.h"

/*
 * Appends {"job", "severity": "error" or "warning", "message"} objects to `findings`. The job is
 * null where the finding concerns an account. Fails only if it could not look at all.
 */
bool check_online(const Invocation *invocation, Config *config, json_t *findings, GError **error);
