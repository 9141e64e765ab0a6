#include "daemon/watch.h"

#include "base/error.h"
#include "daemon/server.h"
#include "process/protocol.h"

#include <errno.h>
#include <event2/event.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct FdWatch {
	int descriptor;
	const char *name; /* of a file; NULL for a timer */
	Watched happened;
	void *data;
	struct event *event;
};

static bool tells_of(const char *events, ssize_t size, const char *name)
{
	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(events + at);

		if (event->mask & IN_Q_OVERFLOW ||
		    (event->len && g_str_has_prefix(event->name, name)))
			return true;
		at += (ssize_t)(sizeof *event + event->len);
	}
	return false;
}

static void on_readable(evutil_socket_t descriptor, G_GNUC_UNUSED short what, void *data)
{
	const FdWatch *watch = data;
	alignas(struct inotify_event) char buffer[4096];
	const ssize_t size = read(descriptor, buffer, sizeof buffer);

	if (watch->name ? tells_of(buffer, size, watch->name) : size > 0 || errno == ECANCELED)
		watch->happened(watch->data);
}

static FdWatch *watch_new(struct event_base *events, FdWatch model, const char *subject,
			  GError **error)
{
	if (model.descriptor < 0)
		return fail_null(error, "cannot watch %s: %s", subject, g_strerror(errno));

	FdWatch *watch = g_memdup2(&model, sizeof model);

	watch->event =
		event_new(events, watch->descriptor, EV_READ | EV_PERSIST, on_readable, watch);
	event_priority_set(watch->event, PRIORITY_ALARM);
	event_add(watch->event, NULL);
	return watch;
}

void watch_free(FdWatch *watch)
{
	event_free(watch->event);
	close(watch->descriptor);
	g_free(watch);
}

FdWatch *watch_alarm(struct event_base *events, Watched rang, void *data, GError **error)
{
	const int timer = timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	return watch_new(events, (FdWatch){ timer, NULL, rang, data }, "the clock", error);
}

void watch_alarm_set(FdWatch *alarm, Tick deadline)
{
	const Tick at = deadline == TIME_NEVER ? 0 : MAX(deadline, 1); /* zero disarms it */
	const struct itimerspec setting = {
		.it_value = { .tv_sec = at / SECOND, .tv_nsec = at % SECOND * NANOS_PER_MILLI }
	};

	timerfd_settime(alarm->descriptor, TFD_TIMER_ABSTIME, &setting, NULL);
}

FdWatch *watch_clock_steps(struct event_base *events, Watched stepped, void *data, GError **error)
{
	const struct itimerspec never = { .it_value.tv_sec = G_MAXLONG };
	const int timer = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	if (timer >= 0)
		timerfd_settime(timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
	return watch_new(events, (FdWatch){ timer, NULL, stepped, data }, "the clock", error);
}

FdWatch *watch_file(struct event_base *events, const char *folder, const char *name,
		    Watched changed, void *data, GError **error)
{
	int notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (notifier >= 0 &&
	    inotify_add_watch(notifier, folder, IN_CLOSE_WRITE | IN_MOVE | IN_DELETE) < 0)
		close_files(&notifier, 1);
	return watch_new(events, (FdWatch){ notifier, name, changed, data }, folder, error);
}
