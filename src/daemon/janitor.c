#include "daemon/janitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/history.h"

#include <event2/event.h>

#define PASS_INTERVAL HOUR
#define SLICE_GAP (SECOND / 200)
#define CLEARANCE (SECOND / 10) /* before a job is due, since a slice waits for the disk */

struct Janitor {
	Store *store;
	const Engine *engine;
	struct event *timer;
	Pruning pass;
	Tick last_pass;
};

static void schedule_slice(Janitor *janitor)
{
	const struct timeval gap = clock_timeval(SLICE_GAP);

	evtimer_add(janitor->timer, &gap);
}

static void complain(const GError *error)
{
	log_line(LOG_WARNING, "cannot prune history: %s", error->message);
}

static void on_slice(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what, void *data)
{
	Janitor *janitor = data;
	const bool in_the_way =
		engine_summary(janitor->engine).next_at - clock_now().wall < CLEARANCE;
	g_autoptr(GError) error = NULL;

	if (!in_the_way && !history_prune_slice(janitor->store, &janitor->pass, &error))
		complain(error);
	else if (!janitor->pass.done)
		schedule_slice(janitor);
}

Janitor *janitor_new(struct event_base *events, Store *store, const Engine *engine)
{
	Janitor *janitor = g_new0(Janitor, 1);

	janitor->store = store;
	janitor->engine = engine;
	janitor->timer = evtimer_new(events, on_slice, janitor);
	return janitor;
}

void janitor_free(Janitor *janitor)
{
	event_free(janitor->timer);
	g_free(janitor);
}

void janitor_prompt(Janitor *janitor, Millis keep_history, Now now)
{
	g_autoptr(GError) error = NULL;

	if (evtimer_pending(janitor->timer, NULL) ||
	    (janitor->last_pass &&
	     now.tick - janitor->last_pass < MIN(keep_history, PASS_INTERVAL)))
		return;
	janitor->last_pass = now.tick;
	if (history_prune_begin(janitor->store, now.wall, keep_history, &janitor->pass, &error))
		schedule_slice(janitor);
	else
		complain(error);
}
