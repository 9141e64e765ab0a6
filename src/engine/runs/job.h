/* Jobs, by name and along their chains. A removed one is remembered, in case it returns. */
#pragma once

#include "engine/runs/model.h"

typedef bool (*JobStep)(const Job *upstream, const Job *downstream);

Job *job_get(Runs *runs, const char *name);
Job *job_of(const Runs *runs, const JobConfig *config);
bool job_has_runs(const Job *job);
Job *job_find(const Runs *runs, const char *name, bool removed_too, GError **error);
void hold_free(Hold *hold);
void job_set_last(Job *job, const RunRecord *record);
void job_mark_last_unsaved(Job *job);
void job_free(Job *job);
Target *job_target(Job *job);
void job_mark_unsaved(Job *job);
void job_mark_dropped(Job *job);
size_t job_downstream_count(const Job *job);
/* How many of its upstreams it needs, and of its downstreams need it. Those come first. */
size_t job_required_count(const Job *job);
size_t job_dependent_count(const Job *job);

/* Its last run keeps its downstream from running. */
bool job_has_failed(const Job *job);
Job *job_downstream_at(const Job *job, size_t index);
Job *job_upstream_at(const Job *job, size_t index);
void jobs_walk(Runs *runs, GPtrArray *jobs, JobStep follows, size_t limit);
