/*
 * Polling knows accounts and targets, and decides which reads are worth their cost. It knows
 * nothing of jobs or runs: it is told the demand for each target, and queues those it has read.
 */
#pragma once

#include "engine/clock.h"
#include "engine/duration_model.h"
#include "engine/observation.h"
#include "engine/polling/budget.h"
#include "vendor/vendor.h"

/* How long a vendor's state and its stamps may disagree before we believe what we see. */
#define GRACE (30 * SECOND)

typedef struct Account Account;
typedef struct Target Target;

/* What a follower of a target is waiting for. */
typedef struct {
	bool polled;         /* else there is nothing to read yet */
	bool waited_on;      /* a late discovery holds someone up */
	bool hands_over;     /* another run starts on its end */
	bool must_see_busy;  /* its outcome is believed only once it has been caught running */
	Tick began;          /* of the execution whose end is awaited, or 0 */
	WallTime earliest;   /* the same by the vendor's clock, or TIME_NONE */
	Millis interval;     /* between reads while there is none */
	Tick imminent_since; /* its end has been all but certain since; else TIME_NEVER */
	DurationModel durations;
} Demand;

/* What a list would clear, as a parabola in the time from now. Zero outside the planner. */
typedef struct {
	double value, slope, curve;
	bool urgent;
	bool counted;
} Gain;

/* The targets that one list covers. */
typedef struct {
	char *group;     /* NULL for the whole account */
	Spending cost;   /* of the latest complete list; zero before the first */
	int64_t listed;  /* how many targets it held */
	int64_t members; /* how many of them we know */
	Tick not_before;
	Tick asked_at;
	int in_flight;
	int failures;
	bool hooked; /* the latest end in it was hinted at before a poll found it */
	Gain gain;
} ListScope;

/* What the latest read of a target showed. */
typedef struct {
	Moment asked; /* when its read was sent */
	Tick at;
	int64_t page;
	Activity activity;
	Stamps stamps; /* the latest that any reply has shown */
	Outcome outcome;
	bool unchanged;
	bool undated; /* the reply gave no stamp for that outcome */
	WallTime deferred_until;
	bool full_load;
	Reason obstacle;
	char *remedy;
	char *detail;
	char *url;
} LastObservation;

/* The targets of one kind on one account. */
typedef struct {
	Traits traits; /* a copy, since targets outlive a configuration */
	GHashTable *by_key;
} TargetSet;

struct Target {
	Account *account;
	const JobKind *kind;
	const Traits *traits;
	char *key;     /* an id, or a name */
	Target *alias; /* of a name: the target that it turned out to mean */
	ListScope *group;

	/* Where the kind has handles: the execution that is followed. */
	char *handle;
	char *start_key; /* finds it while its handle is not known */
	Moment started;

	LastObservation last_observation;
	bool known_to_exist;
	Tick missed_at;        /* when a read last brought nothing */
	Tick unreadable_since; /* reads have been refused since; else TIME_NEVER */
	Tick behind_since;     /* reads have shown older stamps since; else TIME_NEVER */
	int64_t future_stamp;  /* one that was shown before its time, and so is never believed */

	/* The execution last seen. */
	Tick busy_since;
	Moment busy_seen;         /* the latest read that showed it */
	Stamps stamps_before;     /* as they were when it was first seen */
	WallTime deferred_before; /* likewise */
	bool unsettled;           /* it has not moved them yet, though it may have ended */
	Tick idle_since;          /* while unsettled; TIME_NEVER while busy */
	Tick unstamped_at;        /* when it ended without moving them, or 0 */
	Moment end_hint;
	int end_hints; /* that have caused a read since an execution last ended */

	/* When to read it next. */
	bool followed;
	bool updated; /* it is in Polling.updated */
	bool unlisted;
	Demand demand;
	Tick polled_since;
	Moment asked; /* the latest read that was sent and has not failed */
	ReadId read;
	Tick read_at; /* someone needs a read that is sent no earlier */
	int failures;
	Tick not_before;
	Millis interval;     /* 0 when it must be worked out again */
	bool polled_closely; /* as it was when that was worked out */
};

/* Bounds on how far a vendor's clock is ahead of the tick clock. */
typedef struct {
	Tick learnt_at; /* 0 until a reply has had a date */
	Millis least, most;
	bool disputed; /* by the latest reply */
} VendorClock;

typedef enum {
	ACCOUNT_UNTRIED,
	ACCOUNT_WORKING,
	ACCOUNT_ALARMING, /* its trouble is worth an alert */
} AccountHealth;

typedef struct {
	EngineClock *clock;
	GPtrArray *accounts;
	GHashTable *pending; /* the reads under way, by id */
	GArray *reads;       /* of Read: those to send */
	GPtrArray *kept;     /* text for the effects of this step */
	GQueue updated;      /* followed targets whose read has ended, for the caller to take */
	int64_t only_page;   /* the one page that this step is about; else 0, or PAGE_MIXED */
} Polling;

#define PAGE_MIXED (-1)

struct Account {
	Polling *polling;
	EngineClock *clock;
	char *name;
	bool reachable; /* it has been configured, with its secrets */
	bool used;
	bool has_names;
	Millis poll_max;
	GHashTable *targets; /* of TargetSet, by kind */

	AccountHealth health;
	char *problem;
	bool health_changed; /* either of those; the caller clears it */
	ExchangeResult trouble;
	int failures;
	Tick resting_until; /* after failures */
	Tick silent_until;  /* as the vendor demanded */
	Timer silence_end;
	Timer alarm; /* for trouble that lasts */

	Budget budget;
	bool unsaved;
	int reads_in_flight;
	int starts_in_flight;
	bool start_wanted; /* the caller has one that waits for account_may_start() */

	int64_t reply_bytes; /* these two are of the reply whose page comes next */
	WallTime reply_date;
	VendorClock vendor_clock;
	Tick suspect_until; /* it has contradicted itself, so its successes are checked */

	GPtrArray *followed; /* targets */
	ListScope everything;
	GHashTable *groups; /* of ListScope, by name */
	const JobKind *listed_kind;
	GArray *backlog; /* of DueRead, left over from the latest plan */
	Moment planned;
	Tick plan_at;
};

/* Accounts */

void polling_init(Polling *polling, EngineClock *clock);
void polling_clear(Polling *polling);
Account *account_find(const Polling *polling, const char *name);
Account *account_get(Polling *polling, const char *name);
void account_configure(Account *account, const AccountConfig *config);
void account_exchanged(Account *account, const Exchange *exchange);
void account_fall_silent(Account *account, Tick until);
void account_end_silence(Account *account);
void account_spend(Account *account, Spending spending);
bool account_grant_request(Account *account);
Tick account_opens_at(const Account *account);
bool account_may_start(const Account *account);

/* Targets */

Target *target_find(const Account *account, const JobKind *kind, const char *key);
Target *target_get(Account *account, const JobKind *kind, const char *key);
void target_follow(Target *target);
void target_mark_updated(Target *target);
void target_request_read(Target *target, Moment after, Tick at);
void target_note_start(Target *target);
void target_note_end(Target *target);
void target_hint_end(Target *target);
void target_assume_busy(Target *target);
bool target_is_busy(const Target *target);
bool target_is_unreadable(const Target *target);
bool target_was_just_read(const Target *target);
const char *target_remedy(const Target *target);

/* What a name has turned out to mean, or else the target itself. */
static inline Target *target_resolved(Target *target)
{
	return target->alias ? target->alias : target;
}

/* Reads */

ReadId polling_send(Account *account, Read read);
void polling_observed(Polling *polling, ReadId read, const Page *page);
void polling_history_read(Polling *polling, ReadId read, const Execution *executions, size_t count);
void polling_read_ended(Polling *polling, ReadId read, bool complete);

/* When a plan is due, state the demand for each followed target; NULL lets it go. Then plan. */
bool polling_plan_is_due(Account *account);
void polling_set_demand(Target *target, const Demand *demand);
void polling_plan(Account *account);

/* A copy that lasts until the next step, for an effect: a start replaces its target's handle. */
const char *polling_keep(Polling *polling, const char *text);
