#include "engine/saving/format.h"

#include "engine/runs/model.h"

/* clang-format off */
#define PERIOD_FIELDS(name, Type, member) \
	{ name "_from", FIELD_NUMBER, offsetof(Type, member.from) }, \
	{ name "_until", FIELD_NUMBER, offsetof(Type, member.until) }
/* clang-format on */

#define BASIS_FIELDS(Type)                                       \
	PERIOD_FIELDS("basis0", Type, basis.sources[0]),         \
		PERIOD_FIELDS("basis1", Type, basis.sources[1]), \
		PERIOD_FIELDS("basis2", Type, basis.sources[2]), \
		PERIOD_FIELDS("basis3", Type, basis.sources[3])

const Field counter_fields[] = {
	{ "run", FIELD_NUMBER, offsetof(Runs, last_run_id) },
	{ "wave", FIELD_NUMBER, offsetof(Runs, last_wave) },
	{ "change", FIELD_NUMBER, offsetof(Runs, last_change) },
	{ NULL },
};

const Field run_fields[] = {
	{ "wave", FIELD_NUMBER, offsetof(Run, wave) },
	{ "requested", FIELD_FLAG, offsetof(Run, request.named) },
	{ "alone", FIELD_FLAG, offsetof(Run, request.alone) },
	{ "only", FIELD_FLAG, offsetof(Run, request.only) },
	{ "now", FIELD_FLAG, offsetof(Run, request.now) },
	{ "force", FIELD_FLAG, offsetof(Run, request.force) },
	{ "awaited", FIELD_FLAG, offsetof(Run, request.awaited) },
	{ "dated", FIELD_FLAG, offsetof(Run, request.dated) },
	{ "recipe", FIELD_NUMBER, offsetof(Run, attempts.recipe) },
	{ "changes_seen", FIELD_NUMBER, offsetof(Run, attempts.changes_seen) },
	{ "heeded_wave", FIELD_NUMBER, offsetof(Run, request.upstreams_wave) },
	{ "not_before", FIELD_TICK, offsetof(Run, wait.not_before) },
	{ "waited", FIELD_NUMBER, offsetof(Run, wait.waited) },
	{ "definition", FIELD_NUMBER, offsetof(Run, definition) },
	{ "timeout", FIELD_NUMBER, offsetof(Run, attempts.timeout) },
	{ "start_timeout", FIELD_NUMBER, offsetof(Run, attempts.start_timeout) },
	{ "resume", FIELD_FLAG, offsetof(Run, attempts.resume) },
	{ "deferrals", FIELD_NUMBER, offsetof(Run, attempts.deferrals) },
	BASIS_FIELDS(Run),
	{ "waited_out", FIELD_NUMBER, offsetof(Run, attempts.waited_out) },
	{ NULL },
};

const Field trigger_fields[] = {
	{ "sent_at", FIELD_TICK, offsetof(Trigger, sent_at) },
	{ "answered_at", FIELD_TICK, offsetof(Trigger, answered.tick) },
	{ "succeeded_mark", FIELD_NUMBER, offsetof(Trigger, baseline.succeeded) },
	{ "failed_mark", FIELD_NUMBER, offsetof(Trigger, baseline.failed) },
	{ "was_deferred", FIELD_FLAG, offsetof(Trigger, baseline_deferred) },
	{ "was_deferred_until", FIELD_NUMBER, offsetof(Trigger, baseline_deferred_until) },
	{ "full_load", FIELD_FLAG, offsetof(Trigger, full_load) },
	{ "reloads", FIELD_FLAG, offsetof(Trigger, reloads) },
	{ "forced", FIELD_FLAG, offsetof(Trigger, forced) },
	{ "accepted", FIELD_FLAG, offsetof(Trigger, accepted) },
	{ "seen_busy", FIELD_FLAG, offsetof(Trigger, seen_busy) },
	{ "repeated", FIELD_FLAG, offsetof(Trigger, repeated) },
	{ "doubts", FIELD_NUMBER, offsetof(Trigger, unanswered_repeats) },
	{ "nudges", FIELD_NUMBER, offsetof(Trigger, ignored_repeats) },
	{ "earliest", FIELD_NUMBER, offsetof(Trigger, earliest) },
	{ "certain", FIELD_NUMBER, offsetof(Trigger, certain) },
	{ "had_succeeded", FIELD_FLAG, offsetof(Trigger, had_succeeded) },
	{ "had_ended", FIELD_FLAG, offsetof(Trigger, had_ended) },
	{ NULL },
};

const Field abandoned_fields[] = {
	{ "job", FIELD_TEXT, offsetof(AbandonedExecution, job) },
	{ "run", FIELD_NUMBER, offsetof(AbandonedExecution, run) },
	{ "only_if_up", FIELD_FLAG, offsetof(AbandonedExecution, only_if_up) },
	{ "unseen_until", FIELD_TICK, offsetof(AbandonedExecution, unseen_until) },
	{ "deadline", FIELD_TICK, offsetof(AbandonedExecution, deadline) },
	{ "kept_until", FIELD_TICK, offsetof(AbandonedExecution, kept_until) },
	{ "stop_owed", FIELD_FLAG, offsetof(AbandonedExecution, stop_owed) },
	{ NULL },
};

const Field job_fields[] = {
	{ "identity", FIELD_NUMBER, offsetof(Job, identities[SAME_WORK]) },
	{ "target_identity", FIELD_NUMBER, offsetof(Job, identities[SAME_TARGET]) },
	{ "removed_at", FIELD_NUMBER, offsetof(Job, removed_at) },
	{ "skipped_for", FIELD_TEXT, offsetof(Job, skipped_for) },
	{ "rules", FIELD_TEXT, offsetof(Job, rules) },
	{ "served", FIELD_NUMBER, offsetof(Job, served) },
	{ "served_before_step", FIELD_NUMBER, offsetof(Job, served_before_step) },
	{ "expected_since", FIELD_NUMBER, offsetof(Job, expected_since) },
	{ "last_success", FIELD_NUMBER, offsetof(Job, last_success) },
	{ "inherited_success", FIELD_FLAG, offsetof(Job, inherited_success) },
	{ "owed_first", FIELD_NUMBER, offsetof(Job, owed_since[0]) },
	{ "owed_second", FIELD_NUMBER, offsetof(Job, owed_since[1]) },
	{ "unadopted", FIELD_FLAG, offsetof(Job, unadopted) },
	{ "last_change", FIELD_NUMBER, offsetof(Job, last_change) },
	{ "work_due_at", FIELD_NUMBER, offsetof(Job, work.due_at) },
	{ "work_done_at", FIELD_NUMBER, offsetof(Job, work.done_at) },
	{ "work_recipe", FIELD_NUMBER, offsetof(Job, work.recipe) },
	{ "work_changes_seen", FIELD_NUMBER, offsetof(Job, work.changes_seen) },
	{ "audit_target", FIELD_NUMBER, offsetof(Job, audit.target) },
	{ "audit_ended", FIELD_NUMBER, offsetof(Job, audit.ended) },
	{ "audit_stamp", FIELD_NUMBER, offsetof(Job, audit.stamp) },
	{ "audit_at", FIELD_NUMBER, offsetof(Job, audit.at) },
	{ "audit_owed", FIELD_FLAG, offsetof(Job, audit.owed) },
	{ "samples", FIELD_NUMBER, offsetof(Job, durations.samples) },
	{ "log_usual", FIELD_REAL, offsetof(Job, durations.log_usual) },
	{ "spread", FIELD_REAL, offsetof(Job, durations.spread) },
	{ "predictions", FIELD_NUMBER, offsetof(Job, durations.predictions) },
	{ "error", FIELD_REAL, offsetof(Job, durations.error) },
	{ "bias", FIELD_REAL, offsetof(Job, durations.bias) },
	PERIOD_FIELDS("deadline", Job, deadline.coming),
	PERIOD_FIELDS("missed", Job, deadline.missed),
	{ "deadline_after", FIELD_NUMBER, offsetof(Job, deadline.after) },
	{ "met_at", FIELD_NUMBER, offsetof(Job, deadline.met_at) },
	{ "started_for", FIELD_NUMBER, offsetof(Job, started_for) },
	BASIS_FIELDS(Job),
	{ "watching", FIELD_NUMBER, offsetof(Job, watch_definition) },
	{ "succeeded_mark", FIELD_NUMBER, offsetof(Job, watch_stamps.succeeded) },
	{ "failed_mark", FIELD_NUMBER, offsetof(Job, watch_stamps.failed) },
	{ NULL },
};

const char *const hold_keys[HOLD_SCOPE_COUNT] = { "hold", "group_hold", "all_hold" };

const Field hold_fields[] = {
	{ "since", FIELD_NUMBER, offsetof(Hold, since) },
	{ "until", FIELD_NUMBER, offsetof(Hold, until) },
	{ "reason", FIELD_TEXT, offsetof(Hold, reason) },
	{ "by", FIELD_TEXT, offsetof(Hold, by) },
	{ NULL },
};

const Field account_fields[] = {
	{ "quota", FIELD_NUMBER, offsetof(Account, budget.quota) },
	{ "remaining", FIELD_NUMBER, offsetof(Account, budget.remaining) },
	{ "reported_at", FIELD_TICK, offsetof(Account, budget.reported_at) },
	{ "silent_until", FIELD_TICK, offsetof(Account, silent_until) },
	{ "listed", FIELD_NUMBER, offsetof(Account, everything.listed) },
	{ "list_requests", FIELD_NUMBER, offsetof(Account, everything.cost.requests) },
	{ "list_reads", FIELD_NUMBER, offsetof(Account, everything.cost.reads) },
	{ "list_bytes", FIELD_NUMBER, offsetof(Account, everything.cost.bytes) },
	{ NULL },
};
