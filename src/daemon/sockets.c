#include "daemon/sockets.h"

#include "base/error.h"
#include "base/log.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
	OPTIONS = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
	FOLDER_MODE = 0755,
	SOCKET_UMASK = 0117,
};

/* On failure, errno says why. */
static struct evconnlistener *listen_at(struct event_base *events, const void *address, size_t size)
{
	return evconnlistener_new_bind(events, NULL, NULL, OPTIONS | LEV_OPT_REUSEABLE, SOMAXCONN,
				       address, (int)size);
}

struct evconnlistener *socket_inherit(struct event_base *events, const char *configured_path)
{
	const int descriptor = SD_LISTEN_FDS_START;

	if (sd_listen_fds(true) < 1 ||
	    sd_is_socket_unix(descriptor, SOCK_STREAM, true, NULL, 0) <= 0)
		return NULL;
	if (sd_is_socket_unix(descriptor, SOCK_STREAM, true, configured_path, 0) <= 0)
		log_line(LOG_WARNING,
			 "using the socket that systemd passed, which is not %s; make `socket` and "
			 "ListenStream in syncrond.socket agree",
			 configured_path);
	evutil_make_socket_nonblocking(descriptor);
	return evconnlistener_new(events, NULL, NULL, OPTIONS, 0, descriptor);
}

static bool remove_leftover(const struct sockaddr_un *address, GError **error)
{
	const char *path = address->sun_path;
	struct stat status;

	if (lstat(path, &status) != 0)
		return true;
	if (!S_ISSOCK(status.st_mode))
		return fail(error, "%s exists and is not a socket; choose another `socket`", path);

	const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const bool abandoned =
		connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
		errno == ECONNREFUSED;

	close(probe);
	if (!abandoned)
		return fail(error, "%s is in use; stop its owner, or choose another `socket`",
			    path);
	unlink(path);
	return true;
}

struct evconnlistener *socket_listen_unix(struct event_base *events, const char *path,
					  GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	/* The configuration has refused one that is too long. */
	g_strlcpy(address.sun_path, path, sizeof address.sun_path);
	if (g_mkdir_with_parents(folder, FOLDER_MODE) != 0)
		return fail_null(error, "cannot create %s: %s", folder, g_strerror(errno));
	if (!remove_leftover(&address, error))
		return NULL;

	const mode_t usual = umask(SOCKET_UMASK);
	struct evconnlistener *opened = listen_at(events, &address, sizeof address);

	umask(usual);
	return opened ? opened
		      : fail_null(error, "cannot listen on %s: %s", path, g_strerror(errno));
}

struct evconnlistener *socket_listen_tcp(struct event_base *events, const ListenerConfig *listener,
					 GError **error)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	g_autofree char *port = g_strdup_printf("%u", listener->port);
	struct addrinfo *address;
	const int unparsed = getaddrinfo(listener->host, port, &hints, &address);
	struct evconnlistener *opened =
		unparsed ? NULL : listen_at(events, address->ai_addr, address->ai_addrlen);

	if (opened) /* Clients inherit it. */
		setsockopt(evconnlistener_get_fd(opened), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 },
			   sizeof(int));
	else
		fail(error, "cannot listen on %s port %s: %s", listener->host, port,
		     unparsed ? gai_strerror(unparsed) : g_strerror(errno));
	if (!unparsed)
		freeaddrinfo(address);
	return opened;
}

uint16_t socket_port(int descriptor)
{
	struct sockaddr_in6 address = { 0 }; /* an IPv4 address has its port in the same place */

	getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
	return ntohs(address.sin6_port);
}
