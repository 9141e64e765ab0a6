/* Which runs of its sources a job's result is built on, and so which deadlines it meets. */
#pragma once

#include "engine/runs/model.h"

/* It needs no other job. */
bool job_is_source(const Job *job);

/* For each run that comes due and joins this one. */
void basis_note_due(Run *run);

/* When it starts, or passes without starting. */
void basis_settle(Run *run);
void basis_note_success(Run *run);

bool basis_meets(const Basis *basis, Period period);

/* By its latest success. */
bool job_meets(const Job *job, Period period);

/* Its last success is someone else's, so only a source's is known to be built on fresh data. */
void basis_inherit(Job *job);
void basis_disown(Job *job);
