#include "process/launch.h"

#include "base/error.h"
#include "process/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOCKET_VARIABLE "SYNCRON_RUNNER_SOCKET"
#define RUNNER_PROGRAM "syncron-runner"

bool launch_fail(GError **error, const char *action, const char *subject)
{
	const int cause = errno;
	const bool passes = cause == EAGAIN || cause == ENOMEM || cause == EMFILE ||
			    cause == ENFILE || cause == ETOOMANYREFS || cause == ENOSPC ||
			    cause == EDQUOT;

	return fail_with(error, passes ? ERROR_CONFLICT : ERROR_FAILED, "cannot %s %s: %s", action,
			 subject, g_strerror(cause));
}

bool launch_shares_user(void)
{
	return !g_getenv(SOCKET_VARIABLE);
}

/* There is no falling back on a child, which would run with the daemon's rights. */
static int ask_systemd(const char *path, const RunnerRequest *request, const int *files,
		       GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	g_strlcpy(address.sun_path, path, sizeof address.sun_path);
	if (connection < 0 ||
	    connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
	    !runner_request_send(connection, request, files)) {
		launch_fail(error, "reach syncron-runner.socket at", path);
		close_files(&connection, 1);
	}
	return connection;
}

/* Not g_spawn_async(), whose fork() takes longer the more memory the daemon has. */
static bool spawn_runner(char *program, int connection)
{
	g_autoptr(GHashTable) environment = environment_new();
	g_auto(GStrv) variables = environment_list(environment);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;

	if (g_getenv(HIDDEN_VARIABLE))
		variables = g_environ_setenv(variables, HIDDEN_VARIABLE, g_getenv(HIDDEN_VARIABLE),
					     true);
	/* Its result is in its files, so leave its reaping to the kernel. */
	signal(SIGCHLD, SIG_IGN);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, connection, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

	const int cause = posix_spawn(NULL, program, &actions, &attributes,
				      (char *[]){ program, NULL }, variables);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = cause;
	return cause == 0;
}

static int start_child(const RunnerRequest *request, const int *files, GError **error)
{
	g_autofree char *daemon = g_file_read_link("/proc/self/exe", error);
	int ends[2] = { -1, -1 };

	if (!daemon)
		return -1;

	g_autofree char *folder = g_path_get_dirname(daemon);
	g_autofree char *program = g_build_filename(folder, RUNNER_PROGRAM, NULL);

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
	    !runner_request_send(ends[0], request, files) || !spawn_runner(program, ends[1])) {
		launch_fail(error, "run", program);
		close_files(&ends[0], 1);
	}
	close_files(&ends[1], 1);
	return ends[0];
}

int launch_runner(const RunnerRequest *request, const int *files, GError **error)
{
	const char *path = g_getenv(SOCKET_VARIABLE);

	return path ? ask_systemd(path, request, files, error) : start_child(request, files, error);
}

void launch_end_runners(void)
{
	g_autofree char *children = NULL;
	pid_t pid;

	if (!g_file_get_contents("/proc/thread-self/children", &children, NULL, NULL))
		return;
	for (char *at = children; (pid = (pid_t)g_ascii_strtoll(at, &at, 10)) > 0;)
		kill(pid, SIGTERM);
	while (wait(NULL) > 0 || errno == EINTR)
		continue;
}
