#include "process/environment.h"

#include "base/each.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static const char *const inherited[] = {
	"PATH",     "HOME",   "USER", "LOGNAME", "LANG",          "LANGUAGE",
	"LC_CTYPE", "LC_ALL", "TZ",   "TMPDIR",  "SSL_CERT_FILE", "SSL_CERT_DIR",
};

static const char *const identity[] = { "HOME", "USER", "LOGNAME" };

static const char *const secret_names[] = {
	"*SECRET*", "*PASS*", "*PWD*", "*TOKEN*", "*KEY*", "*CREDENTIAL*", "*WEBHOOK*", NULL,
};

/* Those that only say where a secret is, or whether to use one. */
static const char *const path_names[] = { "*_FILE", "*_DIR", "*KEY_PATH", "*KEYFILE", NULL };
static const char *const switches[] = { "true", "false", "none", "null" };

void environment_set(GHashTable *environment, const char *name, const char *value)
{
	g_hash_table_replace(environment, g_strdup(name), g_strdup(value));
}

static void inherit(GHashTable *environment, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (g_getenv(names[i]))
			environment_set(environment, names[i], g_getenv(names[i]));
}

static GHashTable *environment_minimal(void)
{
	GHashTable *environment = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	environment_set(environment, "PATH", DEFAULT_PATH);
	return environment;
}

GHashTable *environment_new(void)
{
	GHashTable *environment = environment_minimal();

	inherit(environment, inherited, G_N_ELEMENTS(inherited));
	return environment;
}

GHashTable *environment_from_list(char **list)
{
	GHashTable *environment = environment_minimal();

	for (; *list; list++) {
		g_auto(GStrv) pair = g_strsplit(*list, "=", 2);

		if (pair[0] && pair[1])
			environment_set(environment, pair[0], pair[1]);
	}
	inherit(environment, identity, G_N_ELEMENTS(identity));
	return environment;
}

GStrv environment_list(GHashTable *environment)
{
	GStrv list = g_new0(char *, g_hash_table_size(environment) + 1), next = list;

	FOR_EACH_ENTRY(name, value, environment)
		*next++ = g_strconcat(name, "=", value, NULL);
	return list;
}

/* Secrets */

static bool is_named(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
		patterns++;
	return *patterns;
}

/* A secret in base64 may begin with a slash too, but not with a folder that is there. */
static bool is_path(const char *value)
{
	g_autofree char *top = *value == '/' ? g_strndup(value, 1 + strcspn(value + 1, "/")) : NULL;

	return top && top[1] && g_file_test(top, G_FILE_TEST_IS_DIR);
}

static bool is_secret(const char *name, const char *value)
{
	return is_named(name, secret_names) && !is_named(name, path_names) && !is_path(value) &&
	       text_index(value, switches, G_N_ELEMENTS(switches)) < 0;
}

static void add_secret(Mask *mask, const char *secret)
{
	if (secret && strlen(secret) >= SHORTEST_SECRET)
		mask_add(mask, secret);
}

/* As in postgres://user:password@host/db. */
static void add_url_password(Mask *mask, const char *value)
{
	g_autofree char *password = NULL;

	g_uri_split_with_user(
		value, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED,
		NULL, NULL, &password, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

	g_autofree char *decoded = g_uri_unescape_string(password, NULL);

	add_secret(mask, password);
	add_secret(mask, decoded);
}

void environment_mask(GHashTable *environment, const char *const *more, Mask *mask)
{
	FOR_EACH_ENTRY(name, value, environment) {
		if (is_secret(name, value))
			add_secret(mask, value);
		add_url_password(mask, value);
	}
	for (; more && *more; more++)
		add_secret(mask, *more);
}
