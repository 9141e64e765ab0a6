/* Landlock needs no privilege, but it can only allow: so allow all that lies beside the paths. */
#include "runner/hide.h"

#include "base/error.h"
#include "process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* LANDLOCK_ACCESS_FS_TRUNCATE, which the headers of Linux 6.1 lack. */
#define TRUNCATE_RIGHT (1ULL << 14)
#define TRUNCATE_VERSION 3

#define FILE_RIGHTS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | TRUNCATE_RIGHT)
#define REMOVE_RIGHTS (LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR)
/* Without REFER, no file could be moved from one folder to another. */
#define FOLDER_RIGHTS (FILE_RIGHTS | REMOVE_RIGHTS | LANDLOCK_ACCESS_FS_REFER)

typedef struct {
	int descriptor;
	uint64_t rights; /* that this kernel knows */
} Rules;

/* What cannot be allowed stays closed. A link is judged by where it leads. */
static void allow(Rules rules, const char *path)
{
	const int file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (file < 0)
		return;
	if (fstat(file, &status) == 0) {
		const struct landlock_path_beneath_attr rule = {
			.allowed_access = rules.rights &
					  (S_ISDIR(status.st_mode) ? FOLDER_RIGHTS : FILE_RIGHTS),
			.parent_fd = file,
		};

		syscall(SYS_landlock_add_rule, rules.descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule,
			0);
	}
	close(file);
}

/* The folder ends in a slash, and so does each of `hidden`. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as a hidden folder lies */
static void allow_all_but(Rules rules, const char *folder, char **hidden)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_strconcat(folder, name, NULL);
		g_autofree char *inside = g_strconcat(path, "/", NULL);
		bool leads_there = false;

		for (char **each = hidden; *each; each++)
			leads_there |= g_str_has_prefix(*each, inside);
		if (!leads_there)
			allow(rules, path);
		else if (!g_strv_contains((const char *const *)hidden, inside))
			allow_all_but(rules, inside, hidden);
	}
}

/* Without links, and with a slash at its end. */
static char *resolve(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return g_build_filename(real ? real : path, "/", NULL);
}

/* Takes resolved paths. On failure, errno says why. */
static bool hide(char **paths)
{
	const long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	const uint64_t rights = FOLDER_RIGHTS & ~(version < TRUNCATE_VERSION ? TRUNCATE_RIGHT : 0);
	const struct landlock_ruleset_attr handled = { .handled_access_fs = rights };
	const Rules rules = {
		(int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), rights
	};

	if (rules.descriptor < 0)
		return false;
	allow_all_but(rules, "/", paths);

	const bool done = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
			  syscall(SYS_landlock_restrict_self, rules.descriptor, 0) == 0;

	close(rules.descriptor);
	return done;
}

bool hide_named(const char *paths, GError **error)
{
	g_auto(GStrv) hidden = g_strsplit(paths, ":", 0);

	for (char **path = hidden; *path; path++) {
		g_autofree char *written = *path;

		*path = resolve(written);
	}
	return hide(hidden) ||
	       fail(error,
		    "cannot hide the secrets from it without Landlock, of Linux 5.19 or later "
		    "(%s); to let commands read them, set " HIDDEN_VARIABLE " to nothing",
		    g_strerror(errno));
}

/* What lies beside a path can be allowed only if each folder above it can be listed. */
static bool can_list_above(const char *path)
{
	for (const char *slash = path; slash[1]; slash = strchr(slash + 1, '/')) {
		g_autofree char *folder = g_strndup(path, slash + 1 - path);

		if (access(folder, R_OK) != 0)
			return false;
	}
	return true;
}

/* A file that is made later in a folder above a hidden path is closed too, as no rule allows it. */
static bool is_in_the_way(const char *path, const ProcessSpec *spec)
{
	const char *const workplaces[] = { spec->directory ? spec->directory : ".",
					   g_hash_table_lookup(spec->environment, "HOME"),
					   g_hash_table_lookup(spec->environment, "TMPDIR"), "/tmp",
					   "/srv" };

	for (size_t i = 0; i < G_N_ELEMENTS(workplaces); i++) {
		g_autofree char *folder = resolve(workplaces[i] ? workplaces[i] : "/");

		if (g_str_has_prefix(folder, path) ||
		    (folder[1] && g_str_has_prefix(path, folder) && access(folder, W_OK) == 0))
			return true;
	}
	return false;
}

void hide_harmlessly(char **paths, const ProcessSpec *spec)
{
	g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();

	for (; *paths; paths++) {
		g_autofree char *path = resolve(*paths);

		if (access(*paths, F_OK) == 0 && can_list_above(path) && !is_in_the_way(path, spec))
			g_strv_builder_add(chosen, path);
	}

	g_auto(GStrv) hidden = g_strv_builder_end(chosen);

	if (*hidden)
		hide(hidden);
}
