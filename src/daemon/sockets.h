/* Listening sockets. Each function gives one, or NULL. */
#pragma once

#include "config/config.h"

#include <event2/listener.h>

/* The control socket that systemd passed, if it did. */
struct evconnlistener *socket_inherit(struct event_base *events, const char *configured_path);

/* Replaces a socket that a crash left behind, but none that is in use. */
struct evconnlistener *socket_listen_unix(struct event_base *events, const char *path,
					  GError **error);

struct evconnlistener *socket_listen_tcp(struct event_base *events, const ListenerConfig *listener,
					 GError **error);

/* The port that a TCP socket has, which the system chooses where the configuration says 0. */
uint16_t socket_port(int descriptor);
