/* HTTP on one listening socket, with the limits that keep its clients from harming each other. */
#pragma once

#include "daemon/client.h"

struct evconnlistener;
struct event_base;

/* The loop's priorities. However many clients there are, a due job goes first. */
enum {
	PRIORITY_ALARM,
	PRIORITY_DEFAULT,
	PRIORITY_CLIENTS,
	PRIORITY_COUNT,
};

typedef struct Server Server;

/* Must reply to the client, or keep it. */
typedef void (*RequestReceiver)(const ClientRequest *request, Client *client, void *data);

/* Takes the listener. */
Server *server_new(struct event_base *events, struct evconnlistener *listener, ListenerKind via,
		   RequestReceiver receive, void *data);
void server_free(Server *server);
