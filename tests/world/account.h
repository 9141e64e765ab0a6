/* What really goes on at a vendor, whatever its API lets a client see of it. */
#pragma once

#include "timeline.h"

#include "engine/record.h"
#include "http/transport.h"

typedef struct Account Account;
typedef struct Connector Connector;
typedef struct Call Call;

typedef enum {
	ENDS_WELL,
	ENDS_BADLY,
	ENDS_RESCHEDULED,
	ENDS_SILENTLY, /* neither stamp moves, as when it is stopped */
	NEVER_BEGINS,
} Ending;

typedef struct {
	Millis duration;
	Ending ending;
	Millis delay;     /* from the trigger until it shows as syncing */
	Millis stamp_lag; /* from the state's change to the stamp's; may be negative */
	Millis deferral;  /* how far ahead it is rescheduled */
} Plan;

typedef struct {
	Connector *connector;
	Plan plan;
	bool foreign; /* someone else asked for it */
	bool reload;
	bool stamped;
	RunId run; /* for whom it was asked, where the test has worked that out */
	Tick asked_at;
	Tick began_at; /* these two are TIME_NONE until then */
	Tick ended_at;
} Sync;

typedef enum {
	PAUSED = 1 << 0,
	AUTOMATIC = 1 << 1,
	INCOMPLETE = 1 << 2,
	BROKEN = 1 << 3,
	HISTORICAL = 1 << 4,
	DELETED = 1 << 5,
	UNLISTED = 1 << 6, /* it falls between the pages of a list */
	FORBIDDEN = 1 << 7,
	ENDLESS = 1 << 8, /* an Informatica task that captures changes */
} Flag;

struct Connector {
	Account *account;
	size_t index;
	char *id;
	char *schema;
	int group; /* group 3 has the id "g3" and the name "group3" */
	Plan usual;
	GArray *script;   /* of Plan: the next syncs, before the usual ones */
	GPtrArray *syncs; /* of Sync, oldest first */
	Sync *current;    /* asked for, and not yet ended */
	bool reload_due;  /* a re-sync was accepted, and awaits a trigger */
	int triggers;     /* requests of either kind that reached it */
	int reloads;      /* those that asked for a re-sync */

	/* What the API shows. Only account.c changes it. */
	unsigned flags;
	WallTime succeeded_at, failed_at, rescheduled_for;
	bool has_task;
	char *json; /* NULL once any of that has changed */
};

/* The answer to /sync while a sync runs. */
typedef enum {
	BUSY_PLAIN,
	BUSY_WITH_RESULT,
	BUSY_CONFLICT,
} BusyAnswer;

/* What a test may listen to. Each may be NULL. */
typedef struct {
	void *data;
	Plan (*plan)(void *data, const Connector *connector); /* in place of the usual one */
	void (*began)(void *data, Sync *sync);
	void (*ended)(void *data, Sync *sync);
} AccountHooks;

struct Account {
	Timeline *time;
	const char *name; /* as its section's heading */
	void (*serve)(Account *account, const Call *call, HttpReply *reply);
	GPtrArray *connectors;
	GHashTable *by_id;
	AccountHooks hooks;
	void (*announce)(void *data, Sync *sync); /* the webhook; NULL without one */
	void *announce_data;

	const char *secret;
	int64_t quota; /* 0 for none */
	GArray *spent; /* of Tick, by anyone */
	size_t spent_before_this_hour;
	size_t item_bytes;
	size_t page_size;
	int groups;
	int fraction_digits;
	int logins;
	Tick sessions_void_before;

	/* What Fivetran leaves open. */
	BusyAnswer busy_answer;
	bool reload_needs_trigger;
	bool reload_stops_sync; /* else it answers 409 */
	bool stopping_fails_sync;
	bool serves_history;
};

Account *fake_account_new(Timeline *time, const char *name);
void fake_account_free(Account *account);

/* Makes it, idle and on manual, if there is none yet. Its schema is its id and "_db". */
Connector *fake_account_connector(Account *account, const char *id);

/* Counts a request. Returns 0 if the quota allows it, else how long until it would. */
Millis fake_account_spend(Account *account);
int64_t fake_account_remaining(Account *account);

void connector_set(Connector *connector, Flag flag, bool on);
void connector_script(Connector *connector, Plan plan);

/* Starts a sync, unless one is under way: then NULL. */
Sync *connector_trigger(Connector *connector, bool foreign);
void connector_stop(Connector *connector);
bool connector_is_syncing(const Connector *connector);

/* How many syncs have really begun at our request. */
int connector_our_syncs(const Connector *connector);

static inline Sync *connector_sync(const Connector *connector, size_t index)
{
	g_assert_cmpuint(index, <, connector->syncs->len);
	return connector->syncs->pdata[index];
}

#define TASK_TEXT "The source refused the connection"
#define HISTORY_TEXT "Out of memory while reading orders"

void serve_fivetran(Account *account, const Call *call, HttpReply *reply);
void serve_informatica(Account *account, const Call *call, HttpReply *reply);

/* The connector or task that the call asks to start, or NULL. */
Connector *fivetran_triggered(const Call *call);
Connector *informatica_triggered(const Call *call);
