/* One validated configuration. Once loaded it never changes, and it owns all that it points to. */
#pragma once

#include "base/each.h"
#include "base/time.h"

#include <glib.h>

typedef struct Config Config;
typedef struct JobConfig JobConfig;
typedef struct JobKind JobKind;
typedef struct Vendor Vendor;
typedef struct Traits Traits;

typedef enum {
	ACTION_SYNC,
	ACTION_RESYNC,
	ACTION_WATCH,
} Action;

/* What a [notify] section can ask for with `on`. */
typedef enum {
	ALERT_FAILED,
	ALERT_TIMED_OUT,
	ALERT_UNKNOWN,
	ALERT_SKIPPED,
	ALERT_STALE,
	ALERT_LATE,
	ALERT_AT_RISK,
	ALERT_SLOW,
	ALERT_DEGRADED,
	ALERT_RECOVERED,
	ALERT_SUCCEEDED,
	ALERT_COUNT,
} AlertEvent;

extern const char *const action_words[ACTION_WATCH + 1];
extern const char *const alert_event_words[ALERT_COUNT];

typedef struct {
	const char *file;
	unsigned line; /* 0 for the file as a whole */
} Place;

/* An error or a warning. */
typedef struct {
	char *file;
	unsigned line; /* 0 for the file as a whole */
	char *job;     /* may be NULL */
	char *cause;
} Remark;

typedef struct {
	const char *file;  /* NULL where the file names none */
	const char *value; /* NULL until its secrets are read */
	bool optional;     /* of an account that may need none */
} Secret;

/* What all vendors' accounts have. It is the first member of the vendor's own struct. */
typedef struct {
	const Vendor *vendor;
	const char *name; /* unique, as its section's heading: "acme", "acme eu" */
	const Traits
		*traits; /* in place of its kinds', or NULL; their strings must never be freed */
	const char *url; /* without a trailing slash */
	const char *ca_file;
	Secret secret;
	int64_t requests_per_hour; /* what reads may spend; 0 for a quarter of the quota */
	Millis poll_max;
	bool used; /* some job runs there */
} AccountConfig;

/* Both are NULL without any. */
typedef struct {
	GArray *windows;   /* of Blackout */
	GArray *calendars; /* of pointers to Calendar */
} Blackouts;

typedef struct {
	const char *name;
	int64_t limit; /* INT64_MAX for a pool that only carries a blackout */
	Blackouts blackouts;
} PoolConfig;

typedef struct {
	const char *schema;
	const char *table;
} TableName;

typedef struct {
	const JobConfig **items;
	size_t count;
	size_t required; /* how many come before those that `after_optional` adds */
} JobList;

struct JobConfig {
	const char *name;
	Place place;  /* of its heading */
	size_t index; /* in Config.jobs */
	size_t depth; /* 0 without upstreams, else one more than its deepest upstream's */

	const JobKind *kind;
	const AccountConfig *account;
	const char *target; /* what its kind starts; for a job that runs here, its own name */
	void *settings;     /* its kind's own, if that has any */
	Action action;
	GArray *tables; /* of a resync: of TableName, or NULL for `all` */

	GArray *rules;        /* of CronRule; NULL without a schedule */
	const char *schedule; /* the rules as written, joined by "; "; NULL without any */
	GArray *deadlines;    /* the rules of `ready_by`, likewise */
	const char *ready_by;
	bool for_deadline; /* its own `ready_by` needs it, or that of a job after it */
	GTimeZone *zone;
	GArray *except; /* of pointers to Calendar; NULL without any */
	Blackouts blackouts;
	const PoolConfig *pool;
	JobList upstreams;
	JobList downstreams;
	bool follows_optional; /* an optional upstream, its own or a further one, may lead to its
				  run */

	bool run_if_upstream_failed;
	bool skip_overlap;
	bool fail_if_rescheduled;
	bool catch_up;
	bool remote;
	bool one_off; /* no key sets it: the command line runs it, whatever its own schedule */
	int64_t retries;
	Millis retry_delay;
	Millis timeout; /* 0 for the default, which depends on the run */
	Millis start_timeout;
	Millis max_wait;
	Millis upstream_within;    /* 0 for none */
	Millis skip_unchanged_for; /* 0 for never */
	Millis jitter;
	Millis stale_after; /* 0 to derive it */
};

typedef enum {
	FORMAT_BY_HOST,
	FORMAT_JSON,
	FORMAT_SLACK,
	FORMAT_TEAMS,
	FORMAT_DISCORD,
	FORMAT_GOOGLE_CHAT,
	FORMAT_PAGERDUTY,
	FORMAT_COUNT,
} NotifyFormat;

typedef struct {
	const char *url;
	const char *from;
	const char *username; /* NULL without a login */
	Secret password;
	const char *ca_file;
} SmtpConfig;

typedef struct {
	const char *name;
	Secret url; /* a hook's address is its password: set from `url` or `url_file` */
	const char *ca_file;
	NotifyFormat format; /* as written; see notifier_format() */
	Secret key;          /* PagerDuty's routing key */
	GArray *emails;      /* in place of a URL: of strings, ended by NULL */
	const SmtpConfig *smtp;
	const char *const *argv; /* in place of a URL */
	unsigned events;         /* bits of AlertEvent */
	JobList jobs;            /* empty for all */
} NotifyConfig;

/* Each includes those before it. */
typedef enum {
	MAY_VIEW,
	MAY_LOGS,
	MAY_OPERATE,
} Right;

extern const char *const right_words[MAY_OPERATE + 1];

typedef struct {
	const char *name; /* NULL for whoever has the [http] token */
	Secret token;
	Right may;
	JobList jobs; /* to which logs and actions are limited; empty for all */
} UserConfig;

typedef struct {
	const char *host; /* a numeric address; NULL when the listener is off */
	uint16_t port;
	bool loopback;
	Secret secret; /* the [http] token, or the [webhook] secret */
} ListenerConfig;

struct Config {
	const char *path;
	const char *socket;
	const char *state_dir;
	Secret heartbeat_url;
	Millis heartbeat_interval;
	Millis keep_history;
	ListenerConfig http;
	ListenerConfig webhook;
	SmtpConfig smtp;
	GPtrArray *accounts;  /* of AccountConfig, the implied ones included */
	GPtrArray *pools;     /* of PoolConfig */
	GPtrArray *calendars; /* of Calendar */
	GPtrArray *jobs;      /* of JobConfig, in the order written */
	GPtrArray *notifiers; /* of NotifyConfig */
	GPtrArray *users;     /* of UserConfig */
	GArray *warnings;     /* of Remark: what may not have been read as it was meant */
};

#define CONFIG_DEFAULT_PATH SYSCONFDIR "/syncron/syncron.conf"
#define CONFIG_DEFAULT_SOCKET RUNSTATEDIR "/syncron/syncron.sock"

/* The error's message has a line "FILE:LINE: cause" for each fault. Reads no secret. */
Config *config_load(const char *path, GError **error);

/* The same for text that stands in for the file at `path`. */
Config *config_parse(const char *text, size_t size, const char *path, GError **error);

/* Like config_load(), but appends each fault to a list from remarks_new(). */
Config *config_examine(const char *path, GArray *faults);

GArray *remarks_new(void);
void remarks_add(GArray *remarks, Place place, const char *job, const char *cause);

/* "FILE:LINE: cause", with `label` before the cause. */
char *remark_text(const Remark *remark, const char *label);

/* Reads the secrets of the accounts in use, the listeners and the notifiers. */
bool config_read_secrets(Config *config, GError **error);

/* Reads the secrets of one account, used or not. */
bool config_read_account_secrets(Config *config, const AccountConfig *account, GError **error);

/* All that have been read. */
GStrv config_list_secrets(const Config *config);

/* Where its secrets and its state are, or may be. */
GStrv config_list_private_paths(const Config *config);

/* One secret, read as those of a configuration are. */
char *config_read_secret_file(const char *path, GError **error);

/* The socket that the file names, or the default one. Quick, and blind to any fault in it. */
char *config_read_socket(const char *path, GError **error);

/* A configuration of one job with every default, on an account that it borrows. */
Config *config_of_one_job(const char *name, AccountConfig *account);

Config *config_ref(Config *config);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* NULL with ERROR_NOT_FOUND and the nearest name. With a NULL `error` it is a plain look-up. */
const JobConfig *config_find_job(const Config *config, const char *name, GError **error);

/* Appends the job of this name, or all that match it as a pattern, in the order written. */
bool config_match_jobs(const Config *config, const char *name, GPtrArray *jobs, GError **error);
bool job_name_is_pattern(const char *name);

/* `name` is what follows the vendor in the heading, or NULL for the unnamed account. */
const AccountConfig *config_find_account(const Config *config, const Vendor *vendor,
					 const char *name, GError **error);

/* Never FORMAT_BY_HOST. Its secrets must have been read. */
NotifyFormat notifier_format(const NotifyConfig *notifier);

/* Always, but for a relay on loopback that is given no login and no authority. */
bool smtp_needs_tls(const SmtpConfig *smtp);

/* What a command needs in order to reach the account of this name: " --account eu", or nothing. */
char *account_option(const char *name);

/* Whether this time is on a day of its `except`. */
bool job_is_excepted(const JobConfig *job, WallTime time);

/* The first firing of its rules strictly after `after` that is not excepted, or TIME_NEVER. */
WallTime job_next_fire(const JobConfig *job, WallTime after);

/* Likewise of its `ready_by`, whatever is excepted. */
WallTime job_next_deadline(const JobConfig *job, WallTime after);

/* `time` itself, or the end of the job's and its pool's blackouts that cover it. */
WallTime job_next_opening(const JobConfig *job, WallTime time);

/* Whether both come from one section, by its for_each. */
bool jobs_are_siblings(const JobConfig *a, const JobConfig *b);

/* Whether it makes a plain sync on a schedule, after another job, or for a deadline. */
bool job_syncs_unasked(const JobConfig *job);

/* For hash tables of jobs, in which those that name the same target are one key. */
guint job_target_hash(const void *job);
gboolean job_target_equal(const void *left, const void *right);

/* For sorting a GPtrArray of jobs, upstreams first. */
int job_compare_depths(const void *left, const void *right);
