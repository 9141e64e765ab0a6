/* The real transport: libcurl's multi-socket interface on a libevent loop. */
#pragma once

#include "http/transport.h"

#include <event2/event.h>

typedef struct HttpClient HttpClient;

HttpClient *http_client_new(struct event_base *events);
void http_client_free(HttpClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpClient, http_client_free)

Transport *http_client_transport(HttpClient *client);

/* An HttpDone that stores a reference in the `HttpReply *` at `place`. */
void http_reply_keep(const HttpReply *reply, void *place);

/* Of a name or a numeric address, without brackets. Such a host is never reached by proxy. */
bool http_host_is_loopback(const char *host);
