#include "notify/channel.h"

#include "base/clock.h"
#include "base/log.h"

#include <inttypes.h>

#define FIRST_RETRY SECOND
#define LONGEST_RETRY (5 * MINUTE)
#define LONGEST_RETRY_AFTER HOUR
#define LONGEST_PASSING_FAILURE MINUTE
#define GIVE_UP_AGE (3 * DAY)

enum {
	MOST_QUEUED = 10000,
	MOST_IN_MEMORY = 16,
	MOST_REFUSALS = 3,
};

/* Counted: a delivery under way holds a reference. */
struct Channel {
	Sender *sender;
	Store *store;
	const NotifyConfig *config; /* NULL once closed */
	ChannelReport report;
	void *data;
	struct event *timer;
	GQueue in_memory;
	bool queued;         /* since the last flush */
	char *sending;       /* the payload under way, or NULL */
	int64_t sending_id;  /* its row in the outbox, or 0 */
	int64_t finished_id; /* a row that was dealt with but could not be removed, or 0 */
	Millis retry_delay;  /* 0 while deliveries work */
	int refusals;
};

static void retry_later(Channel *channel, const char *failure, Millis retry_after)
{
	channel->retry_delay = CLAMP(channel->retry_delay * 2, FIRST_RETRY, LONGEST_RETRY);

	const Millis delay = MAX(channel->retry_delay, MIN(retry_after, LONGEST_RETRY_AFTER));

	log_line(LOG_WARNING, "[notify %s] cannot deliver an alert: %s; trying again in %s",
		 channel->config->name, failure, duration_text(delay).s);
	timer_start(channel->timer, delay);
}

/* One alert that can never be delivered must not hold up the rest for ever. */
static bool give_up(Channel *channel, const char *payload, const SendResult *result)
{
	g_autoptr(json_t) alert = json_loads(payload, 0, NULL);
	const Millis age = clock_now().wall - json_get_time(alert, "at");

	if (result->lasting || age >= LONGEST_PASSING_FAILURE)
		channel->report(channel->config->name, result->failure, channel->data);
	channel->refusals += result->refused;
	if (channel->refusals < MOST_REFUSALS && age < GIVE_UP_AGE)
		return false;
	log_line(LOG_ERR, "[notify %s] gave up on an alert (%s): %s", channel->config->name,
		 result->failure, json_get_text(alert, "message"));
	return true;
}

static void on_sent(const SendResult *result, void *data)
{
	Channel *channel = data;
	g_autofree char *payload = g_steal_pointer(&channel->sending);

	if (!channel->config)
		return;
	if (!result->failure || result->partly) {
		channel->report(channel->config->name, result->failure, channel->data);
	} else if (!give_up(channel, payload, result)) {
		if (!channel->sending_id)
			g_queue_push_head(&channel->in_memory, g_steal_pointer(&payload));
		retry_later(channel, result->failure, result->retry_after);
		return;
	}
	/* If this fails, take_from_outbox() tries again and reports it. */
	if (channel->sending_id && !store_outbox_remove(channel->store, channel->sending_id, NULL))
		channel->finished_id = channel->sending_id;
	channel->retry_delay = 0;
	channel->refusals = 0;
	timer_start(channel->timer, 0);
}

static bool take_from_outbox(Channel *channel, GError **error)
{
	if (channel->finished_id &&
	    !store_outbox_remove(channel->store, channel->finished_id, error))
		return false;
	channel->finished_id = 0;
	return store_outbox_first(channel->store, channel->config->name, &channel->sending_id,
				  &channel->sending, error);
}

static void channel_clear(void *data)
{
	Channel *channel = data;

	g_queue_clear_full(&channel->in_memory, g_free);
	g_free(channel->sending);
}

static void channel_unref(void *channel)
{
	g_rc_box_release_full(channel, channel_clear);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
	Channel *channel = data;
	g_autoptr(GError) error = NULL;

	if (channel->sending)
		return;
	channel->sending = g_queue_pop_head(&channel->in_memory);
	channel->sending_id = 0;
	if (!channel->sending && !take_from_outbox(channel, &error))
		retry_later(channel, error->message, -1);
	else if (channel->sending)
		sender_send(channel->sender, channel->config, channel->sending, on_sent,
			    g_rc_box_acquire(channel), channel_unref);
}

Channel *channel_new(struct event_base *events, Sender *sender, Store *store, ChannelReport report,
		     void *data)
{
	Channel *channel = g_rc_box_new0(Channel);

	channel->sender = sender;
	channel->store = store;
	channel->report = report;
	channel->data = data;
	channel->timer = evtimer_new(events, on_timer, channel);
	return channel;
}

void channel_close(Channel *channel)
{
	channel->config = NULL;
	g_clear_pointer(&channel->timer, event_free);
	channel_unref(channel);
}

void channel_configure(Channel *channel, const NotifyConfig *config)
{
	channel->config = config;
	channel->retry_delay = 0;
	timer_start(channel->timer, 0);
}

bool channel_queue(Channel *channel, const char *payload, GError **error)
{
	channel->queued = true;
	return store_outbox_add(channel->store, channel->config->name, payload, error);
}

void channel_queue_in_memory(Channel *channel, const char *payload)
{
	g_queue_push_tail(&channel->in_memory, g_strdup(payload));
	if (channel->in_memory.length > MOST_IN_MEMORY)
		g_free(g_queue_pop_head(&channel->in_memory));
	timer_start(channel->timer, 0);
}

void channel_flush(Channel *channel)
{
	const char *name = channel->config->name;
	int64_t dropped = 0;

	if (!channel->queued)
		return;
	channel->queued = false;
	if (store_outbox_trim(channel->store, name, MOST_QUEUED, &dropped, NULL) && dropped > 0)
		log_line(LOG_ERR, "[notify %s] has %d alerts waiting; dropped the oldest %" PRId64,
			 name, MOST_QUEUED, dropped);
	if (!evtimer_pending(channel->timer, NULL))
		timer_start(channel->timer, 0);
}
