/* syncronctl's verbs, as data. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "vendor/vendor.h"

/* One command line, parsed. */
typedef struct {
	const Verb *verb;
	char **operands; /* ended by NULL */
	size_t operand_count;
	bool json;
	const char *config_path; /* -c, or NULL */
	const char *socket_path; /* -s, or without -c SYNCRON_SOCKET, or NULL */
	GHashTable *options;
} Invocation;

typedef struct {
	const char *name;  /* without the dashes */
	const char *value; /* its placeholder in the help; NULL for a flag. DURATION is checked. */
	const char *help;
	const char *field; /* the member of a request's body that it sets; may be NULL */
	const char *needs; /* another option, without which it is refused; may be NULL */
	char letter;       /* its short form, or 0 */
} Option;

#define OPTIONS(...) ((const Option[]){ __VA_ARGS__, { NULL } })
#define MAX_WAIT_OPTION(usual) \
	"max-wait", "DURATION", "Wait for the request quota this long at most (default: " usual ")"

struct Verb {
	const char *name;      /* one word, or two: "connector list" */
	const char *operands;  /* "ID [NAME…]": for the help, and to count them by */
	const char *summary;   /* one line */
	const char *details;   /* more for its own --help; may be NULL */
	const Option *options; /* ended by an empty one; may be NULL */
	/*
	 * On false the error is printed, and its code picks the exit status. Without an error
	 * the status is 1 and nothing more is said.
	 */
	bool (*run)(const Invocation *invocation, GError **error);
	const void *data;    /* for verbs that share a function */
	const char *surplus; /* what to say to too many operands; may be NULL */
};

/* Each is ended by an empty verb. */
extern const Verb daemon_verbs[];
extern const Verb offline_verbs[];

/* Fails with ERROR_USAGE unless the operands and options are as the verb describes them. */
bool invocation_check(const Invocation *invocation, GError **error);

bool invocation_flag(const Invocation *invocation, const char *name);
const char *invocation_value(const Invocation *invocation, const char *name); /* or NULL */
Millis invocation_duration(const Invocation *invocation, const char *name, Millis if_absent);

/* For each option that is given and has a `field`, sets that to its text, or for a flag to true. */
void invocation_set_fields(const Invocation *invocation, json_t *body);

/* These leave `*value` as it is when the option is absent, and fail with ERROR_USAGE. */
bool invocation_number(const Invocation *invocation, const char *name, int64_t min, int64_t max,
		       int64_t *value, GError **error);
/*
 * A date, a time (in `zone`, or the user's for NULL, unless it has an offset), or else the nearest
 * time of day or a duration, in `direction` (±1) from now.
 */
bool invocation_time(const Invocation *invocation, const char *name, GTimeZone *zone, int direction,
		     WallTime *value, GError **error);

/* Fails unless jobs are chosen in exactly one way: as operands, by --group, or by --all. */
bool invocation_check_choice(const Invocation *invocation, GError **error);

/* The file of -c, else the default one. If that is absent and `optional`, an empty one. */
Config *invocation_config(const Invocation *invocation, bool optional, GError **error);

/* JSON from a file, or from standard input for "-". An error names the line and column. */
json_t *input_json(const char *path, GError **error);
