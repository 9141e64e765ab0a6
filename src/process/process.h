/*
 * The daemon's side of a command. A runner (src/runner/) starts it without a shell, owns all its
 * descendants, and records how it ended.
 */
#pragma once

#include "config/config.h"

struct event_base;

typedef struct Process Process;

/* Called from the loop. It may free the process. */
typedef void (*ProcessCallback)(void *data);

/* Nothing in it need outlive the call that starts it. */
typedef struct {
	const char *const *argv;
	GHashTable *environment; /* its PATH is where the program is looked for */
	const char *env_file;    /* adds to it; NULL for none */
	const Config *config;    /* whose secrets are kept from it */
	const char *directory;   /* absolute; NULL for the runner's */
	const char *input;       /* NULL for none */
	int unchanged_exit;      /* 0 for none */
	Millis timeout;          /* 0 for none */
	/*
	 * Where its record is kept, for process_find(). That replaces the record of the command
	 * before it, which must have ended. With no name it is stopped when it is freed, or the
	 * daemon dies.
	 */
	const char *folder, *name;
	const char *label;        /* one line that is kept in the record */
	ProcessCallback launched; /* it has started, or will not; may be NULL */
} ProcessSpec;

typedef enum {
	PROCESS_RUNNING,   /* or `launched` has yet to be called */
	PROCESS_POSTPONED, /* it did not start, for lack of something that may come back */
	PROCESS_REFUSED,   /* it could not be started */
	PROCESS_ABANDONED, /* no runner took it up, so it did not start */
	PROCESS_SUCCEEDED,
	PROCESS_UNCHANGED, /* it succeeded, with its unchanged_exit */
	PROCESS_FAILED,
	PROCESS_STOPPED, /* by the daemon, or by a signal to its runner */
	PROCESS_LOST,    /* it started, and its runner is gone */
} ProcessState;

/*
 * `ended` is called once the runner is gone. The error is ERROR_CONFLICT where the machine lacks
 * descriptors, processes or disk space for now.
 */
Process *process_start(struct event_base *events, const ProcessSpec *spec, ProcessCallback ended,
		       void *data, GError **error);

/* The latest command of this name, running or not. Without one the error is ERROR_NOT_FOUND. */
Process *process_find(struct event_base *events, const char *folder, const char *name,
		      ProcessCallback ended, void *data, GError **error);

/* Has the runner end it, and all its descendants. */
void process_stop(Process *process);

void process_free(Process *process);

const char *process_label(const Process *process);
ProcessState process_state(Process *process);

/* Of one with a name. Fails while its record cannot be read, when its state would seem lost. */
bool process_check_record(Process *process, GError **error);

/* Of one that is not running: NULL if it succeeded, else how it ended and its last words. */
char *process_failure(Process *process);

/* When it ended, if it was found ended; else TIME_NONE. */
WallTime process_ended_at(const Process *process);

/* Standard output and standard error as they were interleaved, masked; NULL if unreadable. */
char *process_output(const Process *process);

/* Deletes the records in a folder whose runners are gone, but for those named as wanted. */
void process_prune(const char *folder, bool (*is_wanted)(const char *name, void *data), void *data);
