/* Asks the vendor's own record about a run's execution. */
#pragma once

#include "engine/runs/model.h"

/* Reads the history of the target up to now. Whatever keeps the id takes the answer. */
ReadId history_send(Job *job, const Target *target, Read read);

bool history_read(Run *run, Tick since, bool needed);
void history_take(Job *job, ReadId read, const Execution *executions, size_t count);
void history_read_ended(Job *job, ReadId read, bool complete);
