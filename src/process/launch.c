#include "process/launch.h"

#include "base/error.h"
#include "process/environment.h"
#include "process/spawn.h"

#include <errno.h>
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

static bool spawn_runner(const char *program, int connection)
{
	g_autoptr(GHashTable) environment = environment_new();
	const ProcessSpec spec = { (const char *[]){ program, NULL }, environment };

	if (g_getenv(HIDDEN_VARIABLE))
		environment_set(environment, HIDDEN_VARIABLE, g_getenv(HIDDEN_VARIABLE));
	/* Its result is in its files, so leave its reaping to the kernel. */
	signal(SIGCHLD, SIG_IGN);
	errno = spawn_program(program, &spec, connection, STDERR_FILENO, POSIX_SPAWN_SETSID, NULL);
	return errno == 0;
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
