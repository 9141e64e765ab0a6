/*
 * A runner's request, and what its command leaves: output, a status and dbt's run_results.json.
 * Every reader is given every input. Its first line also serves as a secret.
 */
#include "fuzz.h"

#include "process/capture.h"
#include "process/environment.h"
#include "process/protocol.h"
#include "runner/dbt.h"

#include <sys/mman.h>
#include <sys/socket.h>

enum {
	DAMAGED_OUTPUT_BYTES = 200,
};

static int file_with(const char *bytes, size_t size)
{
	const int file = memfd_create("input", 0);

	g_assert_cmpint(write(file, bytes, size), ==, size);
	return file;
}

/* A runner keeps its request until it exits. */
static void request_clear(RunnerRequest *request)
{
	g_strfreev(request->argv);
	g_strfreev(request->environment);
	g_strfreev(request->secrets);
	g_strfreev(request->private_paths);
	g_free(request->directory);
	g_free(request->input);
	g_free(request->env_file);
	g_free(request->env_text);
	g_free(request->unchanged_exit);
}

static void try_request(int file)
{
	int pair[2], files[FILE_COUNT] = { file, file, file, file };
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof files)] = "";
	const struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
					.msg_iovlen = 1,
					.msg_control = control,
					.msg_controllen = sizeof control };
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
	RunnerRequest request = { 0 };

	*rights = (struct cmsghdr){ CMSG_LEN(sizeof files), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), files, sizeof files);
	g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), ==, 0);
	g_assert_cmpint(sendmsg(pair[0], &message, 0), ==, 1);
	if (runner_request_receive(pair[1], &request, files))
		g_hash_table_unref(environment_from_list(request.environment));
	request_clear(&request);
	close_files(files, FILE_REQUEST);
	close_files(pair, G_N_ELEMENTS(pair));
}

static void try_files(const char *bytes, size_t size)
{
	const int file = file_with(bytes, size);
	g_autofree char *label = NULL, *detail = NULL;

	g_assert_cmpint(runner_status_read(file, &label, &detail), !=, PROCESS_RUNNING);
	g_assert_true(!detail || !strchr(detail, '\n'));
	try_request(file);
	close(file);
}

/* Seldom as a damaged file, since nearly any such header claims a full one, which is slow. */
static void try_output(const char *bytes, size_t size)
{
	const int file = file_with(bytes, size == DAMAGED_OUTPUT_BYTES ? size : 0);

	capture_append(file, bytes, size);

	g_autofree char *text = capture_text(file);

	g_assert_true(g_utf8_validate(text, -1, NULL));
	g_free(capture_last_line(file));
	close(file);
}

/* The secret is gone, wherever the output was cut. */
static void try_mask(const char *secret, const char *text)
{
	g_autoptr(Mask) mask = mask_new();
	g_autoptr(GString) pieces = g_string_new(NULL);

	mask_add(mask, secret);

	g_autofree char *whole = mask_text(mask, text);
	MaskStream *stream = mask_stream_new(mask);

	for (const char *at = text; *at; at++)
		mask_stream_write(stream, at, 1, pieces);
	mask_stream_end(stream, pieces);
	g_assert_cmpstr(pieces->str, ==, whole);
	g_assert_true(!*secret || strchr(secret, *SECRET_MASK) || !strstr(whole, secret));
}

static DbtResults *expect_results(void)
{
	g_autoptr(GHashTable) environment = environment_new();

	environment_set(environment, "SYNCRON_RUN_ID", "1");
	return dbt_results_expect(&(ProcessSpec){
		.argv = (const char *[]){ "dbt", "--target-path", fuzz_folder(), NULL },
		.environment = environment });
}

static void try_dbt(const char *bytes, size_t size)
{
	static DbtResults *results;

	if (!results)
		results = expect_results();

	g_autofree char *path = fuzz_write("run_results.json", bytes, size);

	g_free(dbt_results_describe(results));
	unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autofree char *line = g_strndup(text, strcspn(text, "\n"));

	try_files((const char *)data, size);
	try_output((const char *)data, size);
	try_mask(line, text);
	try_dbt((const char *)data, size);
	return 0;
}
