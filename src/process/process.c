#include "process/process.h"

#include "base/clock.h"
#include "base/error.h"
#include "process/capture.h"
#include "process/environment.h"
#include "process/launch.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A runner that has not answered by then is followed as if it had. */
#define LAUNCH_PATIENCE MINUTE

static const char *const suffixes[FILE_REQUEST] = { ".control", ".status", ".output" };

struct Process {
	char *record; /* the stem of its files' paths; NULL if they are in memory */
	char *label;
	ProcessState recorded;
	char *detail;
	/* The control pipe's writing end. The others stay open only if they have no name. */
	int files[FILE_REQUEST];
	int connection; /* until it is launched */
	struct event *hangup, *gone, *timer;
	bool timed_out;
	ProcessCallback launched, ended;
	void *data;
};

static char *path_of(const char *record, RunnerFile which)
{
	return g_strconcat(record, suffixes[which], NULL);
}

static int open_recorded(const char *record, RunnerFile which, int flags)
{
	g_autofree char *path = path_of(record, which);

	return open(path, flags | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

static int open_to_read(const Process *process, RunnerFile which)
{
	return process->record ? open_recorded(process->record, which, O_RDONLY)
			       : fcntl(process->files[which], F_DUPFD_CLOEXEC, 0);
}

static bool read_status(Process *process)
{
	const int file = open_to_read(process, FILE_STATUS);

	process->recorded = PROCESS_LOST;
	if (file < 0)
		return false;
	process->recorded = runner_status_read(file, &process->label, &process->detail);
	close(file);
	return true;
}

/* Following it */

static void on_gone(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
	Process *process = data;

	process->ended(process->data);
}

static void on_hangup(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
	Process *process = data;

	close_files(&process->connection, 1);
	event_add(process->gone, NULL);
	if (process->launched)
		process->launched(process->data);
}

static void on_timeout(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
	Process *process = data;

	process->timed_out = true;
	process_stop(process);
}

static Process *process_new(const char *folder, const char *name, ProcessCallback ended, void *data)
{
	Process *process = g_new(Process, 1);

	/* Else the command could read the daemon's memory and its environment. */
	if (launch_shares_user())
		prctl(PR_SET_DUMPABLE, 0);
	*process = (Process){ .record = name ? g_build_filename(folder, name, NULL) : NULL,
			      .files = { -1, -1, -1 },
			      .connection = -1,
			      .ended = ended,
			      .data = data };
	return process;
}

void process_free(Process *process)
{
	g_clear_pointer(&process->hangup, event_free);
	g_clear_pointer(&process->gone, event_free);
	g_clear_pointer(&process->timer, event_free);
	close_files(process->files, FILE_REQUEST);
	close_files(&process->connection, 1);
	g_free(process->record);
	g_free(process->label);
	g_free(process->detail);
	g_free(process);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

/* A pipe that has lost its reader reports an error, which libevent passes on as readable. */
static struct event *watch_runner(struct event_base *events, Process *process)
{
	return event_new(events, process->files[FILE_CONTROL], EV_READ, on_gone, process);
}

Process *process_find(struct event_base *events, const char *folder, const char *name,
		      ProcessCallback ended, void *data, GError **error)
{
	g_autoptr(Process) process = process_new(folder, name, ended, data);
	const char *record = process->record;
	const int control = open_recorded(record, FILE_CONTROL, O_WRONLY);

	process->files[FILE_CONTROL] = control;
	if ((control < 0 && errno != ENXIO && errno != ENOENT) || !read_status(process)) {
		if (errno == ENOENT)
			fail_with(error, ERROR_NOT_FOUND, "there is no record %s", record);
		else
			launch_fail(error, "read", record);
		return NULL;
	}
	if (control >= 0) {
		process->gone = watch_runner(events, process);
		event_add(process->gone, NULL);
	}
	return g_steal_pointer(&process);
}

/* Starting it */

static bool create_in_memory(Process *process, int *theirs)
{
	int ends[2];

	if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0)
		return false;
	theirs[FILE_CONTROL] = ends[0];
	process->files[FILE_CONTROL] = ends[1];
	for (RunnerFile which = FILE_STATUS; which < FILE_REQUEST; which++)
		if ((process->files[which] = memfd_create(suffixes[which], MFD_CLOEXEC)) < 0 ||
		    (theirs[which] = open_to_read(process, which)) < 0)
			return false;
	return true;
}

/* The runner's end of the pipe is open for writing too, so it sees no end when the daemon dies. */
static bool create_on_disk(Process *process, int *theirs)
{
	const char *record = process->record;
	g_autofree char *folder = g_path_get_dirname(record);
	g_autofree char *control = path_of(record, FILE_CONTROL);
	const int anew = O_RDWR | O_CREAT | O_TRUNC;

	unlink(control);
	return g_mkdir_with_parents(folder, S_IRWXU) == 0 &&
	       (theirs[FILE_STATUS] = open_recorded(record, FILE_STATUS, anew)) >= 0 &&
	       (theirs[FILE_OUTPUT] = open_recorded(record, FILE_OUTPUT, anew)) >= 0 &&
	       mkfifo(control, S_IRUSR | S_IWUSR) == 0 &&
	       (theirs[FILE_CONTROL] = open_recorded(record, FILE_CONTROL, O_RDWR)) >= 0 &&
	       (process->files[FILE_CONTROL] = open_recorded(record, FILE_CONTROL, O_WRONLY)) >= 0;
}

/* The last quarter is left to clients and requests. A new descriptor is the lowest free one. */
static bool leaves_descriptors(int newest)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	errno = EMFILE;
	return (rlim_t)newest < limit.rlim_cur / 4 * 3;
}

static bool launch(Process *process, const ProcessSpec *spec, GError **error)
{
	g_autofree char *unchanged_exit = g_strdup_printf("%d", spec->unchanged_exit);
	g_autofree char *env_text = spec->env_file ? environment_read(spec->env_file, error) : NULL;
	g_auto(GStrv) variables = environment_list(spec->environment);
	g_auto(GStrv) secrets = config_list_secrets(spec->config);
	g_auto(GStrv) private_paths =
		launch_shares_user() ? config_list_private_paths(spec->config) : NULL;
	int theirs[FILE_REQUEST] = { -1, -1, -1 };
	const RunnerRequest request = {
		.argv = (char **)spec->argv,
		.environment = variables,
		.secrets = secrets,
		.private_paths = private_paths,
		.directory = (char *)spec->directory,
		.input = (char *)spec->input,
		.env_file = (char *)spec->env_file,
		.unchanged_exit = unchanged_exit,
		.env_text = env_text,
	};

	if (spec->env_file && !env_text) {
		g_prefix_error(error, "the daemon cannot read its env_file: ");
		return false;
	}
	if ((spec->name ? create_on_disk : create_in_memory)(process, theirs) &&
	    leaves_descriptors(process->files[FILE_CONTROL]) &&
	    runner_status_append(theirs[FILE_STATUS], PROCESS_ABANDONED, spec->label))
		process->connection = launch_runner(&request, theirs, error);
	else
		launch_fail(error, "create", spec->name ? process->record : "a command's files");
	close_files(theirs, FILE_REQUEST);
	return process->connection >= 0;
}

Process *process_start(struct event_base *events, const ProcessSpec *spec, ProcessCallback ended,
		       void *data, GError **error)
{
	g_autoptr(Process) process = process_new(spec->folder, spec->name, ended, data);

	if (!launch(process, spec, error))
		return NULL;
	process->label = g_strdup(spec->label);
	process->launched = spec->launched;
	process->hangup = event_new(events, process->connection, EV_READ, on_hangup, process);
	process->gone = watch_runner(events, process);
	timer_start(process->hangup, LAUNCH_PATIENCE);
	if (spec->timeout) {
		process->timer = evtimer_new(events, on_timeout, process);
		timer_start(process->timer, spec->timeout);
	}
	return g_steal_pointer(&process);
}

void process_stop(Process *process)
{
	/* It fails only if the runner is gone, or has been told already. */
	G_GNUC_UNUSED const ssize_t written = write(process->files[FILE_CONTROL], "\n", 1);
}

/* What became of it */

const char *process_label(const Process *process)
{
	return process->label ? process->label : "";
}

static bool has_runner(const Process *process)
{
	struct pollfd control = { .fd = process->files[FILE_CONTROL] };

	return control.fd >= 0 && poll(&control, 1, 0) <= 0;
}

bool process_check_record(Process *process, GError **error)
{
	return read_status(process) || errno == ENOENT ||
	       launch_fail(error, "read", process->record);
}

ProcessState process_state(Process *process)
{
	/* In this order, since a runner writes its result and then exits. */
	const bool alive = has_runner(process);

	read_status(process);

	const bool final =
		process->recorded != PROCESS_ABANDONED && process->recorded != PROCESS_LOST;

	return process->connection >= 0 || (alive && !final) ? PROCESS_RUNNING : process->recorded;
}

char *process_failure(Process *process)
{
	const ProcessState state = process_state(process);

	if (state == PROCESS_SUCCEEDED || state == PROCESS_UNCHANGED)
		return NULL;
	if (process->timed_out)
		return g_strdup("it took too long");
	if (state == PROCESS_ABANDONED)
		return g_strdup("its runner did not start; see `journalctl -u 'syncron-runner@*'`");
	if (state == PROCESS_STOPPED)
		return g_strdup("its runner was told to end it, as when the machine or the "
				"container stops");
	if (state == PROCESS_LOST)
		return g_strdup("its runner was killed, or the machine or the container went down");
	return g_strdup(process->detail);
}

WallTime process_ended_at(const Process *process)
{
	if (process->gone)
		return TIME_NONE;

	g_autofree char *path = path_of(process->record, FILE_STATUS);
	struct stat status;

	return stat(path, &status) == 0
		       ? status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / NANOS_PER_MILLI
		       : TIME_NONE;
}

char *process_output(const Process *process)
{
	int file = open_to_read(process, FILE_OUTPUT);
	char *text = file >= 0 ? capture_text(file) : NULL;

	close_files(&file, 1);
	return text;
}

static void delete_if_ended(const char *record)
{
	int control = open_recorded(record, FILE_CONTROL, O_WRONLY);
	const bool ended = control < 0 && (errno == ENXIO || errno == ENOENT);

	for (RunnerFile which = 0; ended && which < FILE_REQUEST; which++) {
		g_autofree char *path = path_of(record, which);

		unlink(path);
	}
	close_files(&control, 1);
}

void process_prune(const char *folder, bool (*is_wanted)(const char *name, void *data), void *data)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *file; listing && (file = g_dir_read_name(listing));) {
		if (!g_str_has_suffix(file, suffixes[FILE_STATUS]))
			continue;

		g_autofree char *name =
			g_strndup(file, strlen(file) - strlen(suffixes[FILE_STATUS]));
		g_autofree char *record = g_build_filename(folder, name, NULL);

		if (!is_wanted(name, data))
			delete_if_ended(record);
	}
}
