/* Gets a runner: from systemd where the daemon's unit names a socket for that, else as a child. */
#pragma once

#include "process/protocol.h"

/* Names what a runner of the daemon's own hides from its command, in place of the usual paths. */
#define HIDDEN_VARIABLE "SYNCRON_HIDDEN"

/* Returns the connection, on which the runner will hang up; or -1, as process_start() fails. */
int launch_runner(const RunnerRequest *request, const int *files, GError **error);

/* Whether commands run as the daemon's user. */
bool launch_shares_user(void);

/* Has each runner that is our child stop its command, and waits until all have recorded that. */
void launch_end_runners(void);

/* Fails with the cause in errno, and as ERROR_CONFLICT if that is a shortage that may pass. */
bool launch_fail(GError **error, const char *action, const char *subject);
