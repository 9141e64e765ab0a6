/* Sees a command and all its descendants to their end. */
#pragma once

#include "base/mask.h"
#include "process/protocol.h"

#include <sys/types.h>

typedef struct {
	int files[FILE_REQUEST];
	Mask *mask;
	pid_t pid;
	int printed;  /* the pipe that it prints into */
	int signals;  /* from supervise_prepare() */
	int status;   /* as from wait() */
	bool stopped; /* before it had exited, so its status says nothing of its work */
} Child;

/* Call it before there is a child. Returns a descriptor for Child.signals, or -1. */
int supervise_prepare(void);

/* Returns once no descendant is left, with its status set. */
void supervise(Child *child);
