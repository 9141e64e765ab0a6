/* A run's own data, and the marks that make it decide afresh or be saved. */
#pragma once

#include "engine/runs/model.h"

void run_mark_unsaved(Run *run);
Run *run_alloc(Job *job, const RunRecord *record);
Run *run_ref(Run *run);
void run_unref(Run *run);
void run_enlist(Run *run);
Run *run_new(Job *job, Wave wave, Cause cause, WallTime due_at);
void job_add_observer(Job *job, Job *observer);
void job_record_timing(const Job *job, WallTime at, Reason waited_for, int64_t value);
void job_mark_dirty(Job *job);
void job_mark_downstream_dirty(Job *job);
void run_unplace(Run *run);
void run_place(Run *run, int slot);
int run_home_slot(const Run *run);
void run_mark_dirty(Run *run);
bool run_has_request(const Run *run, RequestId request);
void run_add_request(Run *run, RequestId request);
void run_inherit(Run *run, const Run *from);
bool run_has_started(const Run *run);
Millis run_waited(const Run *run);
void run_count_wait(Run *run, bool counts);
void run_wake_at(Run *run, Tick at);
void run_describe(Run *run, RunState state, Reason reason, const char *blocker, const char *format,
		  ...) G_GNUC_PRINTF(5, 6);
void run_await_upstream(Run *run, const char *upstream);
void run_delay(Run *run, Reason reason, Tick until);
Tick run_blocked_until(const Run *run);
Millis run_grace(const Run *run);
Reason run_obstacle(const Run *run);
