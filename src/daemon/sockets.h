/* Listening sockets. Each function gives a descriptor, or -1. */
#pragma once

#include "config/config.h"

/* The control socket that systemd passed, if it did. */
int socket_inherit(const char *configured_path);

/* Replaces a socket that a crash left behind, but none that is in use. */
int socket_listen_unix(const char *path, GError **error);

int socket_listen_tcp(const ListenerConfig *listener, GError **error);

/* The port that a TCP socket has, which the system chooses where the configuration says 0. */
uint16_t socket_port(int descriptor);
