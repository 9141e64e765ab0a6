#include "base/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

enum {
	LINE_CHARACTERS = 4000,
};

static bool stderr_is_journal(void)
{
	const char *stream = g_getenv("JOURNAL_STREAM");
	struct stat status;

	if (!stream || fstat(STDERR_FILENO, &status) != 0)
		return false;

	g_autofree char *ours =
		g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);

	return g_str_equal(stream, ours);
}

static const char *severity_prefix(int priority)
{
	if (priority <= LOG_ERR)
		return "error: ";
	return priority == LOG_WARNING ? "warning: " : "";
}

void log_run(int priority, const char *job, int64_t run, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *line = text_printable(raw, LINE_CHARACTERS);

	if (!stderr_is_journal())
		fprintf(stderr, "%s %s%s\n", time_text_rounded(clock_now().wall).s,
			severity_prefix(priority), line);
	else if (job)
		sd_journal_send("MESSAGE=%s", line, "PRIORITY=%d", priority, "SYNCRON_JOB=%s", job,
				"SYNCRON_RUN=%" PRId64, run, NULL);
	else
		sd_journal_print(priority, "%s", line);
}
