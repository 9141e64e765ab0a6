/* Starts a program in a process group of its own, with default signals and three descriptors. */
#pragma once

#include "process/process.h"

#include <sys/types.h>

/*
 * Returns an errno value. `grouping` is POSIX_SPAWN_SETPGROUP or POSIX_SPAWN_SETSID. This is not
 * g_spawn_async(), whose fork() takes longer the more memory the daemon has.
 */
int spawn_program(const char *program, const ProcessSpec *spec, int input, int output,
		  short grouping, pid_t *pid);

/*
 * For the runner; it heeds the spec's arguments, environment, directory and input. `output` becomes
 * both standard output and standard error. Errors are as of process_start().
 */
bool spawn_child(const ProcessSpec *spec, int output, pid_t *pid, GError **error);

/* Fails as spawn_child() would for want of the directory or the program, but starts nothing. */
bool spawn_check(const ProcessSpec *spec, GError **error);
