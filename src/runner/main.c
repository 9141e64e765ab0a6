/* syncron-runner: runs one command for the daemon, and outlives it. See process/protocol.h. */
#include "base/error.h"
#include "base/text.h"
#include "process/capture.h"
#include "process/environment.h"
#include "process/launch.h"
#include "process/spawn.h"
#include "runner/dbt.h"
#include "runner/hide.h"
#include "runner/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	LAST_LINE_CHARACTERS = 300,
	DETAIL_CHARACTERS = 800,
};

typedef struct {
	RunnerRequest request;
	DbtResults *dbt;
	Child child;
} Runner;

/* The usual file systems also save a new file's name with it. */
static bool record(const Runner *runner, ProcessState state, const char *detail)
{
	const int file = runner->child.files[FILE_STATUS];

	return runner_status_append(file, state, detail) && fsync(file) == 0;
}

static bool start(Runner *runner, GError **error)
{
	const RunnerRequest *request = &runner->request;
	g_autoptr(GHashTable) environment = environment_from_list(request->environment);
	const ProcessSpec spec = { .argv = (const char *const *)request->argv,
				   .environment = environment,
				   .directory = request->directory,
				   .input = request->input };
	const char *hidden = g_getenv(HIDDEN_VARIABLE);
	Child *child = &runner->child;
	int ends[2];

	if (request->env_text &&
	    !environment_parse(environment, request->env_text, strlen(request->env_text),
			       request->env_file, error))
		return false;
	if (hidden && *hidden && !hide_named(hidden, error))
		return false;
	if (!hidden && request->private_paths)
		hide_harmlessly(request->private_paths, &spec);
	environment_mask(environment, (const char *const *)request->secrets, runner->child.mask);
	runner->dbt = dbt_results_expect(&spec);

	child->signals = supervise_prepare();
	if (child->signals < 0 || pipe2(ends, O_CLOEXEC) != 0)
		return launch_fail(error, "supervise", request->argv[0]);
	/* That stands until it ends. Whoever finds no such line may start the command again. */
	if (!record(runner, PROCESS_LOST, NULL))
		return launch_fail(error, "record the start of", request->argv[0]);

	const bool spawned = spawn_child(&spec, ends[1], &child->pid, error);

	if (!spawned)
		g_prefix_error(error, "as the user %s, ", g_get_user_name());
	close(ends[1]);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	child->printed = ends[0];
	return spawned;
}

static bool record_refusal(const Runner *runner, const GError *error)
{
	g_autofree char *detail = mask_quote(runner->child.mask, error->message, DETAIL_CHARACTERS);

	return record(runner, error->code == ERROR_CONFLICT ? PROCESS_POSTPONED : PROCESS_REFUSED,
		      detail);
}

/* call_withhold_output() knows these words, and takes what follows them for the command's. */
static char *describe_exit(int status)
{
	if (WIFSIGNALED(status))
		return g_strdup_printf("signal %d (%s)", WTERMSIG(status),
				       g_strsignal(WTERMSIG(status)));
	return g_strdup_printf("exit status %d", WEXITSTATUS(status));
}

static char *last_words(const Runner *runner)
{
	g_autofree char *failures = dbt_results_describe(runner->dbt);
	g_autofree char *line = capture_last_line(runner->child.files[FILE_OUTPUT]);

	return failures ? mask_quote(runner->child.mask, failures, DETAIL_CHARACTERS)
			: mask_quote(runner->child.mask, line, LAST_LINE_CHARACTERS);
}

static bool follow(Runner *runner)
{
	Child *child = &runner->child;

	supervise(child);
	if (child->stopped)
		return record(runner, PROCESS_STOPPED, NULL);
	if (child->status == 0)
		return record(runner, PROCESS_SUCCEEDED, NULL);
	if (runner->request.unchanged_exit && WIFEXITED(child->status) &&
	    WEXITSTATUS(child->status) == g_ascii_strtoll(runner->request.unchanged_exit, NULL, 10))
		return record(runner, PROCESS_UNCHANGED, NULL);

	g_autofree char *how = describe_exit(child->status);
	g_autofree char *words = last_words(runner);
	g_autofree char *detail = g_strjoin(": ", how, words, NULL);

	return record(runner, PROCESS_FAILED, detail);
}

static int complain(const char *trouble)
{
	fprintf(stderr, "syncron-runner: %s: %s\n", trouble, g_strerror(errno));
	return EXIT_FAILURE;
}

int main(void)
{
	static Runner runner; /* all of it is needed until the exit */
	g_autoptr(GError) error = NULL;

	/* It is about to learn every secret, and the command runs as the same user. */
	prctl(PR_SET_DUMPABLE, 0);
	runner.child.mask = mask_new();
	if (!runner_request_receive(STDIN_FILENO, &runner.request, runner.child.files))
		return complain("only syncrond runs this, and no request came from it");
	if (!start(&runner, &error) && !record_refusal(&runner, error))
		return complain("cannot record a refusal");
	/* Not close(), since systemd has the connection too. */
	shutdown(STDIN_FILENO, SHUT_RDWR);
	if (!error && !follow(&runner))
		return complain("cannot record the result");
	return EXIT_SUCCESS;
}
