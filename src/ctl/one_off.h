/* One run, started and followed by the daemon's own scheduler, leaving no state behind. */
#pragma once

#include "base/json.h"
#include "config/config.h"

/*
 * Shows progress until the run has ended, and returns it as a RUN object. Of `like`, it takes the
 * account with its secrets, the kind, target, action and tables, and any timeout or max_wait.
 */
json_t *one_off_run(const JobConfig *like, bool force, GError **error);
