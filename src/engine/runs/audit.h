/*
 * An audit accounts for all of a target's executions since the last one, whoever started them. It
 * finds no change only if the target is idle, its history shows that each loaded nothing, and its
 * stamps show none that the history lacks. Any doubt counts as a change.
 */
#pragma once

#include "engine/runs/model.h"

/* Others can start its target too, and a read shows that. */
bool audit_is_possible(const Job *job);

/* Its history can be read, and a job after it has `skip_unchanged_for`. */
bool audit_is_needed(const Job *job);

/* The job has, or may have, changed something by now. */
void audit_note_change(Job *job);

/* Finds out what a run that has just succeeded loaded, and adds that to its record. */
void audit_run(Run *run);

/*
 * Whether the upstream has been audited since the run took its slots or, if `any` will do, has no
 * audit under way. If not, the run decides afresh once it has.
 */
bool audit_for(Run *run, Job *upstream, bool any);

/* Both ignore the reads that are not an audit's. */
void audit_take(Job *job, ReadId read, const Execution *executions, size_t count);
void audit_read_ended(Job *job, ReadId read);
