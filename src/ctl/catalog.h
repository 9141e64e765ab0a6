/* All the verbs and the options that they share: finding them, and their help. */
#pragma once

#include "ctl/verb.h"

typedef enum {
	GLOBAL_CONFIG,
	GLOBAL_SOCKET,
	GLOBAL_JSON,
	GLOBAL_HELP,
	GLOBAL_VERSION,
	GLOBAL_COUNT,
} GlobalOption;

extern const Option global_options[GLOBAL_COUNT + 1];
extern const char global_letters[GLOBAL_COUNT]; /* 0 where an option has no short form */

/* `words` name a verb, or a family such as "connector", for which `*verb` is NULL. */
bool catalog_find(const char *words, const Verb **verb, GError **error);

/* For a verb, a family, or with no words the whole program. */
void catalog_print_help(const char *words, const Verb *verb);
