/* Makes one attempt to hand a payload to a URL, a mail server or a command. */
#pragma once

#include "engine/engine.h"
#include "http/transport.h"

struct event_base;

typedef struct Sender Sender;

typedef struct {
	const char *failure; /* NULL if it was taken; never holds the URL */
	bool partly;         /* some recipients have it, so it must not be sent again */
	bool refused;        /* the receiver works, and will not have this payload */
	bool lasting;        /* waiting will not mend it, as when the hook has been deleted */
	Millis retry_after;  /* -1 unless the receiver names a time */
} SendResult;

typedef void (*SendDone)(const SendResult *result, void *data);

Sender *sender_new(struct event_base *events, Transport *transport, const Engine *engine);

/* Free the transport first. */
void sender_free(Sender *sender);

/* `done` and `release` are called as by Transport.send. Without a payload, a URL gets a GET. */
void sender_send(Sender *sender, const NotifyConfig *to, const char *payload, SendDone done,
		 void *data, GDestroyNotify release);
