/* The daemon's log: the journal under systemd, else standard error. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <syslog.h>

/* `job` may be NULL and `run` 0. They become the journal's SYNCRON_JOB and SYNCRON_RUN. */
void log_run(int priority, const char *job, int64_t run, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

#define log_line(priority, ...) log_run(priority, NULL, 0, __VA_ARGS__)
