#include "runner/dbt.h"

#include "base/json.h"
#include "base/text.h"
#include "process/environment.h"

#include <string.h>
#include <sys/stat.h>

#define PROJECT_FILE "dbt_project.yml"
#define RUN_VARIABLE "SYNCRON_RUN_ID"
#define COPIED_PREFIX "DBT_ENV_CUSTOM_ENV_" /* dbt copies these into metadata.env */

enum {
	MAX_BYTES = 256 << 20,
	NAMES_LISTED = 5,
};

struct DbtResults {
	char *path;
	char *run; /* may be NULL */
	struct stat before;
};

/* Finding the file */

/* Also within an argument, as in sh -c 'dbt build --project-dir shop'. */
static char *find_option(const char *const *argv, const char *name)
{
	const size_t size = strlen(name);

	for (const char *const *argument = argv; *argument; argument++) {
		const char *at = strstr(*argument, name);
		g_auto(GStrv) words = NULL;

		if (at && at[size] == '\0')
			return g_strdup(argument[1]);
		if (at == *argument && at[size] == '=')
			return g_strdup(at + size + 1);
		if (at && strchr("= ", at[size]) &&
		    g_shell_parse_argv(at + size + 1, NULL, &words, NULL))
			return g_strndup(words[0], strcspn(words[0], ";"));
	}
	return NULL;
}

static char *find_setting(const ProcessSpec *spec, const char *option, const char *variable,
			  const char *fallback)
{
	char *value = find_option(spec->argv, option);
	const char *set = g_hash_table_lookup(spec->environment, variable);

	return value ? value : g_strdup(set && *set ? set : fallback);
}

/* As dbt does, in the folder or above it. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folder lies */
static char *find_project(const char *folder)
{
	g_autofree char *file = g_build_filename(folder, PROJECT_FILE, NULL);
	g_autofree char *above = g_path_get_dirname(folder);

	if (g_file_test(file, G_FILE_TEST_EXISTS))
		return g_strdup(folder);
	return g_str_equal(folder, "/") ? NULL : find_project(above);
}

DbtResults *dbt_results_expect(const ProcessSpec *spec)
{
	DbtResults *results = g_new0(DbtResults, 1);
	g_autofree char *named = find_setting(spec, "--project-dir", "DBT_PROJECT_DIR", ".");
	g_autofree char *start = g_canonicalize_filename(named, spec->directory);
	g_autofree char *project = find_project(start);
	g_autofree char *target = find_setting(spec, "--target-path", "DBT_TARGET_PATH", "target");
	g_autofree char *file = g_build_filename(target, "run_results.json", NULL);

	results->path = g_canonicalize_filename(file, project ? project : start);
	results->run = g_strdup(g_hash_table_lookup(spec->environment, RUN_VARIABLE));
	stat(results->path, &results->before);
	if (project && results->run)
		environment_set(spec->environment, COPIED_PREFIX RUN_VARIABLE, results->run);
	return results;
}

static json_t *load_if_ours(const DbtResults *results)
{
	const struct timespec *before = &results->before.st_mtim;
	g_autofree char *text = NULL;
	struct stat now;
	size_t size;

	if (stat(results->path, &now) != 0 || !S_ISREG(now.st_mode) || now.st_size > MAX_BYTES ||
	    (now.st_mtim.tv_sec == before->tv_sec && now.st_mtim.tv_nsec == before->tv_nsec) ||
	    !g_file_get_contents(results->path, &text, &size, NULL))
		return NULL;

	g_autoptr(json_t) root = json_load_tolerant(text, size, 0);
	const json_t *copied = json_object_get(json_object_get(root, "metadata"), "env");
	const char *run = json_get_text(copied, RUN_VARIABLE);

	return !run || g_strcmp0(run, results->run) == 0 ? g_steal_pointer(&root) : NULL;
}

/* Describing it */

static bool has_failed(const json_t *result)
{
	static const char *const failures[] = { "error", "fail", "runtime error",
						"partial success" };

	return text_index(json_get_text(result, "status"), failures, G_N_ELEMENTS(failures)) >= 0;
}

/* An id is KIND.PACKAGE.NAME, and then a model's version or a test's checksum. */
static void append_name(GString *text, const json_t *result)
{
	const char *id = json_get_text(result, "unique_id");
	g_auto(GStrv) parts = g_strsplit(id ? id : "?", ".", 4);

	if (g_strv_length(parts) < 3)
		g_string_append(text, id ? id : "?");
	else if (parts[3] && !g_str_equal(parts[0], "test"))
		g_string_append_printf(text, "%s %s.%s", parts[0], parts[2], parts[3]);
	else
		g_string_append_printf(text, "%s %s", parts[0], parts[2]);
}

/* Without the lines that only point at others. */
static void append_message(GString *text, const char *message)
{
	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);

	for (char **line = lines; *line; line++)
		if (*g_strstrip(*line) && !g_str_equal(*line, "^") &&
		    !g_str_has_prefix(*line, "compiled code at "))
			g_string_append_printf(text, " %s", *line);
}

char *dbt_results_describe(const DbtResults *results)
{
	g_autoptr(json_t) root = load_if_ours(results);
	g_autoptr(GString) text = g_string_new("dbt failed at ");
	const char *message = NULL;
	size_t count = 0;

	JSON_FOR_EACH(result, json_object_get(root, "results")) {
		if (!has_failed(result) || ++count > NAMES_LISTED)
			continue;
		g_string_append(text, count > 1 ? ", " : "");
		append_name(text, result);
		message = message ? message : json_get_text(result, "message");
	}
	if (count > NAMES_LISTED)
		g_string_append_printf(text, " and %zu more", count - NAMES_LISTED);
	if (message)
		append_message(g_string_append(text, ". First error:"), message);
	return count ? g_strdup(text->str) : NULL;
}
