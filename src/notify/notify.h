/* Delivers alerts from the outbox to each [notify] section, and pings the heartbeat. */
#pragma once

#include "notify/sender.h"
#include "store/store.h"

typedef struct Notifier Notifier;

/* It tells the engine which sections work, and then calls `wake` to ask for a step. */
Notifier *notifier_new(struct event_base *events, Transport *transport, Store *store,
		       Engine *engine, void (*wake)(void *data), void *data);

/* Free the transport first. */
void notifier_free(Notifier *notifier);

/* Each time that the engine has been configured. */
void notifier_configure(Notifier *notifier);

/* For SchedulerHost.queue_alert. */
bool notifier_queue(Notifier *notifier, const Alert *alert, GError **error);

/*
 * After each scheduler step: delivers what it queued. A storage failure cannot be queued on disk,
 * so that one is sent from memory.
 */
void notifier_stepped(Notifier *notifier, const char *storage_failure);

/* Sends a test alert past the queue, as sender_send() does. */
void notifier_test(Notifier *notifier, const NotifyConfig *section, SendDone done, void *data,
		   GDestroyNotify release);

/* Whether a section works: a ChannelReport whose data is the Notifier. */
void notifier_report(const char *name, const char *failure, void *data);
