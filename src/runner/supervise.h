/* Sees a command and all its descendants to their end. */
#pragma once

#include "base/mask.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
	pid_t pid;
	int printed; /* the pipe that it prints into */
	int control; /* see FILE_CONTROL */
	int output;  /* see FILE_OUTPUT */
	int signals; /* from supervise_prepare() */
	const Mask *mask;
} Child;

typedef struct {
	int status;   /* as from wait() */
	bool stopped; /* before it had exited, so its status says nothing of its work */
} ChildExit;

/* Call it before there is a child. Returns a descriptor for Child.signals, or -1. */
int supervise_prepare(void);

/* Returns once no descendant is left. */
ChildExit supervise(const Child *child);
