/* What a vendor's replies prove. The rule is at the head of evidence.c. */
#pragma once

#include "engine/polling/polling.h"

/* What the vendor's history says of the execution that a start began. */
typedef struct {
	Outcome outcome;
	bool running;
	int64_t ended;
	Tick asked_at; /* of the latest read that was answered */
	ReadId read;   /* while one is under way */
	Tick sent_at;  /* of that one */
	int failures;
	Tick retry_at;
} History;

/* What is known of the latest start that was sent. */
typedef struct {
	Tick sent_at;
	Moment answered;
	Moment idle_seen; /* whatever a later read shows running began since */
	Stamps baseline;
	bool had_ended, had_succeeded; /* as the state before it said */
	WallTime baseline_deferred_until;
	bool baseline_deferred;
	/* By the vendor's clock. A stamp between the two may be an earlier execution's. */
	WallTime earliest, certain;
	bool full_load; /* as seen before it */
	bool reloads;   /* it asked for a resync */
	bool forced;    /* it had to stop another execution */
	bool accepted;
	bool seen_busy;
	int64_t unanswered_repeats; /* starts repeated since their reply was lost */
	int64_t ignored_repeats;    /* and since nothing came of them */
	bool repeated;
	Tick quiet_since;  /* idle, with nothing to show; TIME_NEVER while not */
	Tick end_shown_at; /* when a read first showed an outcome; likewise */
	Tick overdue_since;
	History history;
} Trigger;

typedef struct {
	Outcome outcome;
	bool doubtful;  /* it may be another execution's, so ours must have time to show itself */
	bool suspect;   /* it is believed unless the history says otherwise */
	bool contested; /* a success came before this failure, and either may be ours */
} Evidence;

void evidence_note_date(Account *account, WallTime date, Tick asked);
WallTime evidence_vendor_time(const Account *account, Tick tick);
Tick evidence_end_tick(const Target *target, int64_t stamp, Tick after);
int64_t stamps_latest(Stamps stamps);
bool stamps_moved(Stamps now, Stamps before);
bool stamps_show_success(Stamps now, Stamps before);
Stamps stamps_merged(Stamps a, Stamps b);
bool evidence_admit(Target *target, const Observation *observation, Moment asked, Stamps *stamps);
bool evidence_stamps_its_end(const Target *target);
bool evidence_stays_unreadable(Target *target, Millis length);
Stamps evidence_present_stamps(const Target *target);
bool evidence_lie_ahead(const Target *target, Stamps stamps);
Trigger evidence_baseline(const Target *target);
WallTime evidence_sent_at(const Trigger *trigger, const Target *target);
void evidence_note_busy(Trigger *trigger, const Target *target);
bool evidence_is_quiet(Trigger *trigger, Target *target, Tick from, Millis length);
bool evidence_has_new_stamp(const Trigger *trigger, const Target *target);
Evidence evidence_weigh(const Trigger *trigger, const Target *target);
const Execution *evidence_take_history(Trigger *trigger, const Target *target,
				       const Execution *executions, size_t count);
