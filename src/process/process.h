/*
 * A child on the event loop, run without a shell in a process group of its own. The group does not
 * outlive its Process, nor the daemon, however that ends.
 */
#pragma once

#include "base/time.h"
#include "process/capture.h"

struct event_base;

typedef struct Process Process;

/* Nothing in it need outlive the call that starts it. */
typedef struct {
	const char *const *argv;
	GHashTable *environment; /* its PATH is where the program is looked for */
	const char *directory;   /* absolute; NULL for the daemon's */
	const char *input;       /* NULL for none */
	Millis timeout;          /* 0 for none */
} ProcessSpec;

/* Called from the loop once the whole group is gone. It may free the process. */
typedef void (*ProcessEnded)(void *data);

/* The error is ERROR_CONFLICT where the machine lacks descriptors or processes for now. */
Process *process_start(struct event_base *events, const ProcessSpec *spec, ProcessEnded ended,
		       void *data, GError **error);

/* SIGTERM to the group now, and SIGKILL to what is left of it after a grace. */
void process_stop(Process *process);

/* Kills what still runs. One that was just told to stop is first given a moment, blocking. */
void process_free(Process *process);

/* Standard output and standard error, interleaved as they were written. */
const Capture *process_output(const Process *process);

/* Of an ended process: NULL if it succeeded, else how it ended and its last words. */
char *process_failure(const Process *process);
