#include "process/spawn.h"

#include "base/error.h"
#include "process/environment.h"
#include "process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* posix_spawnp() would search the runner's PATH, not the child's. */
static char *find_program(const ProcessSpec *spec, GError **error)
{
	const char *name = spec->argv[0], *path = g_hash_table_lookup(spec->environment, "PATH");

	if (strchr(name, '/'))
		return g_strdup(name);

	g_auto(GStrv) folders = g_strsplit(path, ":", 0);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *written = g_build_filename(*folder, name, NULL);
		g_autofree char *program =
			g_path_is_absolute(written)
				? g_strdup(written)
				: g_canonicalize_filename(written, spec->directory);

		if (g_file_test(program, G_FILE_TEST_IS_REGULAR) && access(program, X_OK) == 0)
			return g_steal_pointer(&program);
	}
	return fail_null(error, "%s is not in PATH (%s)", name, path);
}

/* A file in memory, so that a command that does not read it cannot hold us up. */
static int open_input(const char *text)
{
	int input = memfd_create("input", MFD_CLOEXEC);

	if (input >= 0 && text && pwrite(input, text, strlen(text), 0) != (ssize_t)strlen(text))
		close_files(&input, 1);
	return input;
}

int spawn_program(const char *program, const ProcessSpec *spec, int input, int output,
		  short grouping, pid_t *pid)
{
	g_auto(GStrv) variables = environment_list(spec->environment);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(
		&attributes, (short)(grouping | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK));

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	if (spec->directory)
		posix_spawn_file_actions_addchdir_np(&actions, spec->directory);

	const int cause =
		posix_spawn(pid, program, &actions, &attributes, (char **)spec->argv, variables);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

/*
 * We hold both ends of this pipe for good. When either closes, as on our death by SIGKILL, the
 * kernel signals the owner of the other: the whole group. PR_SET_PDEATHSIG would reach only the
 * command itself.
 */
static void tie_to_runner(pid_t group)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		fcntl(ends[i], F_SETOWN, -group);
		fcntl(ends[i], F_SETSIG, SIGKILL);
		fcntl(ends[i], F_SETFL, O_ASYNC);
	}
}

static bool explain(const char *program, const ProcessSpec *spec, int cause, GError **error)
{
	g_autofree char *inside = spec->directory ? g_strconcat(spec->directory, "/.", NULL) : NULL;

	if (inside && access(inside, X_OK) != 0)
		return fail(error, "cannot enter %s: %s", spec->directory, g_strerror(errno));
	if (cause == ENOEXEC || (cause == ENOENT && access(program, F_OK) == 0))
		return fail(
			error,
			"cannot run %s: its #! line is missing, ends in CRLF, or names a program "
			"that does not exist",
			program);
	errno = cause;
	return launch_fail(error, "run", program);
}

bool spawn_child(const ProcessSpec *spec, int output, pid_t *pid, GError **error)
{
	g_autofree char *program = find_program(spec, error);

	if (!program)
		return false;

	int input = open_input(spec->input);
	/* In another session, a paused group that lost its parent would get SIGHUP. */
	const int cause =
		input < 0 ? errno
			  : spawn_program(program, spec, input, output, POSIX_SPAWN_SETPGROUP, pid);

	close_files(&input, 1);
	if (cause != 0)
		return explain(program, spec, cause, error);
	tie_to_runner(*pid);
	return true;
}

bool spawn_check(const ProcessSpec *spec, GError **error)
{
	g_autofree char *program = find_program(spec, error);

	if (!program)
		return false;

	g_autofree char *path = g_canonicalize_filename(program, spec->directory);

	if (access(path, X_OK) != 0)
		return explain(path, spec, errno, error);
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return explain(path, spec, EISDIR, error);
	return !spec->directory || g_file_test(spec->directory, G_FILE_TEST_IS_DIR) ||
	       explain(path, spec, ENOTDIR, error);
}
