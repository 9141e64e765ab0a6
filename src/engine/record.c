#include "engine/record.h"

const char *const run_state_words[RUN_STATE_COUNT] = {
	[RUN_WAITING] = "waiting",     [RUN_STARTING] = "starting",
	[RUN_RUNNING] = "running",     [RUN_RESCHEDULED] = "rescheduled",
	[RUN_SUCCEEDED] = "succeeded", [RUN_FAILED] = "failed",
	[RUN_SKIPPED] = "skipped",     [RUN_CANCELLED] = "cancelled",
	[RUN_TIMED_OUT] = "timed_out", [RUN_UNKNOWN] = "unknown",
};

const char *const cause_words[CAUSE_COUNT] = {
	[CAUSE_SCHEDULE] = "schedule", [CAUSE_UPSTREAM] = "upstream", [CAUSE_REQUEST] = "request",
	[CAUSE_CATCH_UP] = "catch_up", [CAUSE_WATCH] = "watch",       [CAUSE_DEADLINE] = "deadline",
};

const char *const reason_words[REASON_COUNT] = {
	[REASON_HELD] = "held",
	[REASON_BLACKOUT] = "blackout",
	[REASON_PREVIOUS_RUN] = "previous_run",
	[REASON_UPSTREAM] = "upstream",
	[REASON_JITTER] = "jitter",
	[REASON_PLANNED] = "planned",
	[REASON_RETRY] = "retry",
	[REASON_POOL] = "pool",
	[REASON_CONNECTOR] = "connector",
	[REASON_OTHER_SYNC] = "other_sync",
	[REASON_API] = "api",
	[REASON_STORAGE] = "storage",
	[REASON_UPSTREAM_FAILED] = "upstream_failed",
	[REASON_UPSTREAM_NEVER_RAN] = "upstream_never_ran",
	[REASON_UPSTREAM_STALE] = "upstream_stale",
	[REASON_MISSED] = "missed",
	[REASON_OVERLAP] = "overlap",
	[REASON_PAUSED] = "paused",
	[REASON_INCOMPLETE] = "incomplete",
	[REASON_NOT_MANUAL] = "not_manual",
	[REASON_NOT_FOUND] = "not_found",
	[REASON_FORBIDDEN] = "forbidden",
	[REASON_CYCLE] = "cycle",
	[REASON_MAX_WAIT] = "max_wait",
	[REASON_REJECTED] = "rejected",
	[REASON_UNCHANGED] = "unchanged",
	[REASON_FAILED] = "failed",
	[REASON_RESCHEDULED] = "rescheduled",
	[REASON_NEVER_STARTED] = "never_started",
	[REASON_INTERRUPTED] = "interrupted",
	[REASON_UNCONFIRMED] = "unconfirmed",
	[REASON_TIMEOUT] = "timeout",
	[REASON_CANCELLED] = "cancelled",
	[REASON_SUPERSEDED] = "superseded",
	[REASON_REMOVED] = "removed",
	[REASON_MARKED] = "marked",
};

RunRecord run_record_copy(const RunRecord *record)
{
	RunRecord copy = *record;

	copy.job = g_strdup(record->job);
	copy.message = g_strdup(record->message);
	copy.blocker = g_strdup(record->blocker);
	copy.requested_by = g_strdup(record->requested_by);
	copy.external_id = g_strdup(record->external_id);
	copy.url = g_strdup(record->url);
	return copy;
}

void run_record_clear(RunRecord *record)
{
	g_free(record->job);
	g_free(record->message);
	g_free(record->blocker);
	g_free(record->requested_by);
	g_free(record->external_id);
	g_free(record->url);
}

json_t *run_record_json(const RunRecord *record)
{
	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{ "id", json_integer(record->id) },
		{ "job", json_text(record->job) },
		{ "state", json_text(run_state_words[record->state]) },
		{ "reason", json_text(reason_words[record->reason]) },
		{ "message", json_text(record->message) },
		{ "cause", json_text(cause_words[record->cause]) },
		{ "attempt", json_integer(record->attempt) },
		{ "due_at", json_time(record->due_at) },
		{ "started_at", json_time(record->started_at) },
		{ "ended_at", json_time(record->ended_at) },
		{ "blocker", json_text(record->blocker) },
		{ "requested_by", json_text(record->requested_by) },
		{ "external_id", json_text(record->external_id) },
		{ "url", json_text(record->url) },
		{ "changed",
		  record->changed ? json_boolean(record->changed == CHANGED_YES) : json_null() },
		{ "loaded_bytes",
		  record->measured ? json_integer(record->loaded_bytes) : json_null() },
	};
	json_t *run = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
		json_object_set_new_nocheck(run, members[i].key, members[i].value);
	return run;
}
