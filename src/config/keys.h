/* Every section and key that a file may have. */
#pragma once

#include "config/config.h"

typedef enum {
	SECTION_FIVETRAN = VENDOR_FIVETRAN,
	SECTION_DBT = VENDOR_DBT,
	SECTION_INFORMATICA = VENDOR_INFORMATICA,
	SECTION_DAEMON,
	SECTION_DEFAULTS,
	SECTION_JOB,
	SECTION_POOL,
	SECTION_NOTIFY,
	SECTION_HTTP,
	SECTION_WEBHOOK,
	SECTION_COUNT,
} SectionType;

extern const char *const section_words[SECTION_COUNT];

typedef enum {
	VALUE_TEXT,
	VALUE_PATH,
	VALUE_URL,
	VALUE_BASE_URL,
	VALUE_LISTEN,
	VALUE_NUMBER,
	VALUE_DURATION,
	VALUE_FLAG,
	VALUE_CHOICE,
	VALUE_ACTION,
	VALUE_ZONE,
	VALUE_IDENTIFIER,
	VALUE_NUMERIC_IDENTIFIER,
	VALUE_ACCOUNT,
	VALUE_POOL,
	VALUE_COMMAND,
	VALUE_JOBS, /* this and all below are lists, whose key may be repeated */
	VALUE_EVENTS,
	VALUE_TABLES,
	VALUE_SCHEDULE,
	VALUE_BLACKOUT,
	VALUE_INCLUDE,
	VALUE_TYPE_COUNT,
} ValueType;

/* With the bits of JobKind: a connector that is only watched is a kind of its own here. */
#define KIND_WATCH KIND_COUNT

typedef struct {
	const char *name;
	unsigned sections; /* bits of SectionType */
	ValueType type;
	size_t offset; /* of its field, in the struct of those sections */
	size_t size;
	unsigned kinds; /* the jobs that it means something for; 0 for all */
	int64_t min;    /* of a number or a duration */
	int64_t max;    /* of a number; 0 for no bound */
	/* Of a choice, the words for false and true. Otherwise the first stands for no value. */
	const char *words[2];
} Key;

extern const Key config_keys[]; /* ended by an empty one */

/* In any letter case. The error says what may have been meant. */
const Key *key_find(SectionType section, const char *name, GError **error);

static inline bool key_is_list(const Key *key)
{
	return key->type >= VALUE_JOBS;
}

static inline bool key_is_in(const Key *key, SectionType section)
{
	return key->sections & 1U << section;
}

static inline bool key_applies(const Key *key, const JobConfig *job)
{
	const bool watched = job->kind == KIND_CONNECTOR && job->action == ACTION_WATCH;

	return !key->kinds || key->kinds & 1U << (watched ? KIND_WATCH : job->kind);
}
