/* A job that a deadline needs, and that has never run here, learns from its vendor's history. */
#pragma once

#include "engine/runs/model.h"

/* Asks once for each such job. Returns until when to wait for answers, or TIME_NONE. */
WallTime first_durations_read(Runs *runs);

/* Both ignore any other read. */
void first_durations_take(Job *job, ReadId read, const Execution *executions, size_t count);
void first_durations_read_ended(Job *job, ReadId read);
