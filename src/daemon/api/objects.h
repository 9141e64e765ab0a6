/* What several replies have in common. */
#pragma once

#include "daemon/api/writer.h"
#include "store/history.h"

/* Null for NULL. A sparse writer gets the brief form. */
void write_run(Writer *out, const char *key, const RunRecord *run);

/* A RunVisitor for the elements of an array, whose data is the Writer. */
void write_run_element(const RunRecord *run, void *out);

void write_job_names(Writer *out, const char *key, const JobList *jobs);

/* These two write members of an object that is open. */
void write_action_members(Writer *out, const UserAction *action);
void write_health_members(Writer *out, const GArray *problems);

/* Whether it is starting or running. It may be NULL. */
bool run_is_executing(const RunRecord *run);
const char *health_word(size_t problems);
const char *job_state_word(const JobView *job);
