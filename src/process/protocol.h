/*
 * What the daemon and a runner share. The daemon sends one message with four descriptors to the
 * runner's standard input, and the runner hangs up once the command has started, or could not. So
 * the runner needs no access to the daemon's files, and neither needs the other to stay alive.
 *
 * After an upgrade the two are of different versions: add to this, and change nothing.
 */
#pragma once

#include "process/process.h"

typedef enum {
	/* A pipe that only the runner reads, so it has a reader for just as long as there is a
	 * runner, or a message on its way to one. A byte or the end of it means: stop. */
	FILE_CONTROL,
	FILE_STATUS,  /* lines of a word and a detail, of which the last counts */
	FILE_OUTPUT,  /* see capture.h */
	FILE_REQUEST, /* in memory, since it holds secrets */
	FILE_COUNT,
} RunnerFile;

typedef struct {
	char **argv;
	char **environment; /* NAME=value */
	char **secrets;
	char **private_paths; /* this and all below may be NULL */
	char *directory;
	char *input;
	char *env_file;
	char *env_text;       /* what the daemon read there */
	char *unchanged_exit; /* a number */
} RunnerRequest;

/* `files` has those before FILE_REQUEST. Both set errno when they fail. */
bool runner_request_send(int socket, const RunnerRequest *request, const int *files);
bool runner_request_receive(int socket, RunnerRequest *request, int *files);

/*
 * Each line is the state that holds if the runner goes before it writes another. The daemon writes
 * PROCESS_ABANDONED with its label, and PROCESS_LOST is on disk before the command starts.
 * The detail is one line, or NULL.
 */
bool runner_status_append(int file, ProcessState state, const char *detail);

/* Sets the details of the first line and of the last, or leaves them if there is none. */
ProcessState runner_status_read(int file, char **label, char **detail);

/* Closes those that are open, and marks them -1. */
void close_files(int *files, size_t count);
