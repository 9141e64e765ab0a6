/* One sync, started and followed by the daemon's own scheduler, leaving no state behind. */
#pragma once

#include "ctl/fivetran/caller.h"

typedef struct {
	const char *connector; /* its id */
	Action action;
	GArray *tables; /* of a resync, as in JobConfig */
	bool force;
	Millis timeout; /* this and the next are 0 for the daemon's default */
	Millis max_wait;
} OneOff;

/* Shows progress until the run has ended, and returns it as a RUN object. */
json_t *one_off_run(const Caller *caller, const OneOff *one_off, GError **error);
