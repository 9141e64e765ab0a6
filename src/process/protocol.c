#include "process/protocol.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	STATUS_BYTES = 16 * 1024,
};

static const char *const status_words[] = {
	[PROCESS_ABANDONED] = "requested", [PROCESS_LOST] = "started",
	[PROCESS_POSTPONED] = "postponed", [PROCESS_REFUSED] = "refused",
	[PROCESS_SUCCEEDED] = "succeeded", [PROCESS_FAILED] = "failed",
	[PROCESS_STOPPED] = "stopped",     [PROCESS_UNCHANGED] = "unchanged",
};

/* A request is a dictionary of byte strings, since arguments and values need not be UTF-8. */
static const struct {
	const char *name, *format;
	size_t offset;
} members[] = {
	{ "argv", "^aay", offsetof(RunnerRequest, argv) },
	{ "environment", "^aay", offsetof(RunnerRequest, environment) },
	{ "secrets", "^aay", offsetof(RunnerRequest, secrets) },
	{ "private_paths", "^aay", offsetof(RunnerRequest, private_paths) },
	{ "directory", "^ay", offsetof(RunnerRequest, directory) },
	{ "input", "^ay", offsetof(RunnerRequest, input) },
	{ "unchanged_exit", "^ay", offsetof(RunnerRequest, unchanged_exit) },
	{ "env_file", "^ay", offsetof(RunnerRequest, env_file) },
	{ "env_text", "^ay", offsetof(RunnerRequest, env_text) },
};

typedef struct {
	struct msghdr header;
	struct iovec data;
	char byte; /* descriptors cannot travel alone */
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(FILE_COUNT * sizeof(int))];
} Message;

static void message_init(Message *message)
{
	*message = (Message){
		.header = { .msg_iov = &message->data,
			    .msg_iovlen = 1,
			    .msg_control = message->control,
			    .msg_controllen = sizeof message->control },
		.data = { &message->byte, 1 },
	};
}

void close_files(int *files, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (files[i] >= 0)
			close(files[i]);
		files[i] = -1;
	}
}

static bool write_request(int file, const RunnerRequest *request)
{
	g_auto(GVariantDict) dictionary = G_VARIANT_DICT_INIT(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
		const void *value = G_STRUCT_MEMBER(void *, request, members[i].offset);

		if (value)
			g_variant_dict_insert(&dictionary, members[i].name, members[i].format,
					      value);
	}

	g_autoptr(GVariant) packed = g_variant_ref_sink(g_variant_dict_end(&dictionary));
	const size_t size = g_variant_get_size(packed);

	return write(file, g_variant_get_data(packed), size) == (ssize_t)size;
}

bool runner_request_send(int socket, const RunnerRequest *request, const int *files)
{
	int all[FILE_COUNT] = { [FILE_REQUEST] = memfd_create("request", MFD_CLOEXEC) };
	Message message;

	message_init(&message);

	struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);

	*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof all),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	memcpy(all, files, FILE_REQUEST * sizeof *files);
	memcpy(CMSG_DATA(rights), all, sizeof all);

	const bool sent = all[FILE_REQUEST] >= 0 && write_request(all[FILE_REQUEST], request) &&
			  sendmsg(socket, &message.header, MSG_NOSIGNAL) == 1;

	close_files(&all[FILE_REQUEST], 1);
	return sent;
}

static bool read_request(int file, RunnerRequest *request)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, NULL);

	if (!mapped)
		return false;

	g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapped);
	g_autoptr(GVariant) packed =
		g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, false));

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
		g_variant_lookup(packed, members[i].name, members[i].format,
				 G_STRUCT_MEMBER_P(request, members[i].offset));
	errno = EBADMSG;
	return request->argv && request->argv[0] && request->environment;
}

bool runner_request_receive(int socket, RunnerRequest *request, int *files)
{
	Message message;

	message_init(&message);
	if (recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) < 0)
		return false;

	const struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
	int all[FILE_COUNT];

	errno = EBADMSG;
	if (!rights || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len != CMSG_LEN(sizeof all))
		return false;
	memcpy(all, CMSG_DATA(rights), sizeof all);
	memcpy(files, all, FILE_REQUEST * sizeof *files);

	const bool read = read_request(all[FILE_REQUEST], request);

	close(all[FILE_REQUEST]);
	return read;
}

bool runner_status_append(int file, ProcessState state, const char *detail)
{
	g_autofree char *line =
		g_strdup_printf("%s %s\n", status_words[state], detail ? detail : "");

	return write(file, line, strlen(line)) == (ssize_t)strlen(line);
}

ProcessState runner_status_read(int file, char **label, char **detail)
{
	char text[STATUS_BYTES] = "";
	ProcessState state = PROCESS_ABANDONED;

	if (pread(file, text, sizeof text - 1, 0) < 0)
		return state;
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
		const int word =
			text_index(strsep(&line, " "), status_words, G_N_ELEMENTS(status_words));

		if (word < 0)
			continue;
		state = word;
		text_set(state == PROCESS_ABANDONED ? label : detail, line);
	}
	return state;
}
