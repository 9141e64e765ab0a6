#include "runner/supervise.h"

#include "base/clock.h"
#include "process/capture.h"
#include "runner/tree.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEFTOVER_GRACE SECOND         /* for what a command leaves behind to finish by itself */
#define INTERRUPT_GRACE (20 * SECOND) /* dbt cancels its queries one by one */
#define TERMINATE_GRACE (10 * SECOND)
#define KILL_INTERVAL SECOND
#define INTERRUPT_POLL 50 /* ms; nothing announces the exit of a grandchild */

enum {
	READ_BYTES = 16 * 1024,
	LAST_READS = 64, /* a writer can enlarge a pipe that much */
};

typedef enum {
	PHASE_RUNNING,
	PHASE_INTERRUPTED,
	PHASE_TERMINATED,
} StopPhase;

typedef enum {
	WATCH_PRINTED,
	WATCH_CONTROL,
	WATCH_SIGNALS,
	WATCH_COUNT,
} Watch;

typedef struct {
	Child *child;
	struct pollfd watches[WATCH_COUNT];
	MaskStream *stream;
	StopPhase phase;
	Tick deadline;       /* of the phase */
	GArray *interrupted; /* of pid_t */
	bool exited;
} Supervisor;

int supervise_prepare(void)
{
	static const int numbers[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };
	sigset_t handled;

	/* Inherited as ignored, it would have the kernel throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&handled);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaddset(&handled, numbers[i]);
	sigprocmask(SIG_BLOCK, &handled, NULL);
	return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ? signalfd(-1, &handled, SFD_CLOEXEC) : -1;
}

static bool copy_output(Supervisor *supervisor)
{
	char bytes[READ_BYTES];
	const ssize_t size = read(supervisor->child->printed, bytes, sizeof bytes);

	if (size == 0)
		supervisor->watches[WATCH_PRINTED].fd = -1;
	if (size <= 0)
		return false;

	g_autoptr(GString) masked = g_string_sized_new((size_t)size);

	mask_stream_write(supervisor->stream, bytes, (size_t)size, masked);
	capture_append(supervisor->child->files[FILE_OUTPUT], masked->str, masked->len);
	return true;
}

static void end_output(Supervisor *supervisor)
{
	g_autoptr(GString) masked = g_string_new(NULL);

	for (int i = 0; i < LAST_READS && copy_output(supervisor); i++)
		continue;
	mask_stream_end(supervisor->stream, masked);
	capture_append(supervisor->child->files[FILE_OUTPUT], masked->str, masked->len);
}

static void stop_at(Supervisor *supervisor, Tick when)
{
	if (supervisor->phase == PHASE_RUNNING)
		supervisor->deadline = MIN(supervisor->deadline, when);
}

/* Returns whether any descendant is left. */
static bool reap(Supervisor *supervisor)
{
	pid_t pid;
	int status;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != supervisor->child->pid || supervisor->exited)
			continue;
		supervisor->exited = true;
		supervisor->child->status = status;
		stop_at(supervisor, clock_now().tick + LEFTOVER_GRACE);
	}
	return pid == 0;
}

static void escalate(Supervisor *supervisor, Tick now)
{
	if (supervisor->phase == PHASE_RUNNING && now >= supervisor->deadline) {
		supervisor->child->stopped = !supervisor->exited;
		supervisor->interrupted = tree_interrupt();
		supervisor->phase = PHASE_INTERRUPTED;
		supervisor->deadline = now + INTERRUPT_GRACE;
	}
	if (supervisor->phase == PHASE_INTERRUPTED &&
	    (now >= supervisor->deadline || !tree_has_any(supervisor->interrupted))) {
		tree_signal(SIGTERM);
		supervisor->phase = PHASE_TERMINATED;
		supervisor->deadline = now + TERMINATE_GRACE;
	}
	if (supervisor->phase == PHASE_TERMINATED && now >= supervisor->deadline) {
		tree_signal(SIGKILL);
		supervisor->deadline = now + KILL_INTERVAL;
	}
}

static void wait_for_events(Supervisor *supervisor, Tick now)
{
	struct pollfd *watches = supervisor->watches;
	struct signalfd_siginfo received;
	int timeout = supervisor->deadline == TIME_NEVER ? -1 : (int)(supervisor->deadline - now);

	if (supervisor->phase == PHASE_INTERRUPTED)
		timeout = INTERRUPT_POLL;
	if (poll(watches, WATCH_COUNT, timeout) <= 0)
		return;
	if (watches[WATCH_PRINTED].revents)
		copy_output(supervisor);
	if (watches[WATCH_CONTROL].revents) {
		watches[WATCH_CONTROL].fd = -1;
		stop_at(supervisor, now);
	}
	if (watches[WATCH_SIGNALS].revents &&
	    read(watches[WATCH_SIGNALS].fd, &received, sizeof received) > 0 &&
	    received.ssi_signo != SIGCHLD)
		stop_at(supervisor, now);
}

void supervise(Child *child)
{
	Supervisor supervisor = {
		.child = child,
		.watches = { [WATCH_PRINTED] = { child->printed, POLLIN },
			     [WATCH_CONTROL] = { child->files[FILE_CONTROL], POLLIN },
			     [WATCH_SIGNALS] = { child->signals, POLLIN } },
		.stream = mask_stream_new(child->mask),
		.deadline = TIME_NEVER,
	};

	while (reap(&supervisor)) {
		const Tick now = clock_now().tick;

		escalate(&supervisor, now);
		wait_for_events(&supervisor, now);
	}
	end_output(&supervisor);
	g_clear_pointer(&supervisor.interrupted, g_array_unref);
}
