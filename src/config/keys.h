/* Every section and key that a file may have. */
#pragma once

#include "vendor/vendor.h"

typedef enum {
	SECTION_DAEMON,
	SECTION_DEFAULTS,
	SECTION_JOB,
	SECTION_POOL,
	SECTION_CALENDAR,
	SECTION_NOTIFY,
	SECTION_SMTP,
	SECTION_HTTP,
	SECTION_WEBHOOK,
	SECTION_USER,
	SECTION_ACCOUNT, /* of the first vendor; those of the others follow */
} SectionType;

/* This section is taken out as the files are read, so it has no type. */
#define VARIABLES_WORD "variables"

/* NULL past the last type. */
const char *section_word(SectionType type);

static inline const Vendor *section_vendor(SectionType type)
{
	return type >= SECTION_ACCOUNT ? vendors[type - SECTION_ACCOUNT] : NULL;
}

typedef struct Value Value;

typedef struct {
	bool (*parse)(Value *value, GError **error);
	const char *const *choices; /* the words of an enumeration */
	size_t choice_count;
	bool reads_quotes;            /* else those around the value are taken off for it */
	bool list;                    /* its key may be repeated */
	bool words;                   /* it is parsed word by word */
	bool own_braces;              /* a {name} that is no variable is left for it */
	const char *const *own_names; /* and these must be no variable; ended by NULL */
} ValueType;

extern const ValueType text_value, path_value, url_value, base_url_value, listen_value,
	number_value, duration_value, flag_value, choice_value, action_value, zone_value,
	account_value, pool_value, command_value, schedule_value, jobs_value, events_value,
	tables_value, blackout_value, include_value, calendars_value, days_value, for_each_value,
	right_value;

extern const ValueType format_value, email_value, emails_value, smtp_url_value;

/* The jobs that a key means something for. */
typedef enum {
	FOR_ALL,
	FOR_STARTED,  /* not for a watch */
	FOR_RESYNCED, /* for those started, of a kind that can be resynced */
	FOR_ACCOUNTS, /* where there may be an unnamed account and named ones */
} KeyUse;

struct Key {
	const char *name;
	unsigned sections; /* bits of SectionType */
	const ValueType *type;
	size_t offset; /* of its field, in the struct of those sections */
	size_t size;
	KeyUse use;
	int64_t min; /* of a number or a duration */
	int64_t max; /* of a number; 0 for no bound */
	/* Of a choice, the words for false and true. Otherwise the first stands for no value. */
	const char *words[2];
	const char *known_as[2]; /* what other programs call it */
	bool required;
	bool optional;       /* its jobs go after the required ones in their JobList */
	const JobKind *kind; /* the only one that it goes with, or NULL */
	bool in_settings;    /* its field is in that kind's JobConfig.settings */
	/*
	 * Makes NAME_file the key of an account's Secret. Without the key, it is looked for under
	 * names that begin with the heading: acme-eu-NAME, and ACME_EU_VARIABLE.
	 */
	const char *variable;
};

#define IN(section) (1U << SECTION_##section)
#define POLICY (IN(JOB) | IN(DEFAULTS))

#define MEMBER(Type, member) offsetof(Type, member), sizeof(__typeof__(((Type *)NULL)->member))
#define OF_ACCOUNT(member) MEMBER(AccountConfig, member)
#define OF_JOB(member) MEMBER(JobConfig, member)
#define OF_SETTINGS(job_kind, Type, member) \
	MEMBER(Type, member), .kind = (job_kind), .in_settings = true

/* The vendors' and the common ones, ended by NULL. */
const Key *const *section_keys(SectionType type);

/* In any letter case. The error says what may have been meant. */
const Key *key_find(SectionType section, const char *name, GError **error);

static inline void *key_field(const Key *key, void *object)
{
	return (char *)object + key->offset;
}

static inline bool key_names_kind(const Key *key)
{
	return key->kind && g_str_equal(key->name, key->kind->name);
}

static inline bool job_is_watch(const JobConfig *job)
{
	return job->kind->can_watch && job->action == ACTION_WATCH;
}

bool key_applies(const Key *key, const JobConfig *job);
