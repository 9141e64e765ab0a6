#include "ctl/output.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PROGRESS_INTERVAL (5 * SECOND)
#define ERASE_LINE "\r\033[K"

enum {
	NARROWEST_WRAP = 30,
	OVERFLOW_INDENT = 4,
	DIGITS_OF_A_DOUBLE = 15,
};

static const char *const style_codes[] = {
	[STYLE_STRONG] = "1", [STYLE_FAINT] = "2",    [STYLE_GOOD] = "32",
	[STYLE_BUSY] = "36",  [STYLE_WARNING] = "33", [STYLE_BAD] = "31",
};

static bool begun;
static size_t column;
static bool progress_visible;
static Tick progress_due;

typedef struct {
	bool known;
	size_t width; /* 0 where it is no terminal that we can steer */
	bool colour;
} Terminal;

static const Terminal *terminal_of(int descriptor)
{
	static Terminal terminals[STDERR_FILENO + 1];
	Terminal *terminal = &terminals[descriptor];
	struct winsize size;

	if (terminal->known)
		return terminal;
	terminal->known = true;
	if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {
		const char *no_colour = g_getenv("NO_COLOR");

		terminal->width = size.ws_col ? size.ws_col : 80;
		terminal->colour = !no_colour || !*no_colour;
	}
	return terminal;
}

static size_t character_width(const char *at)
{
	if ((unsigned char)*at < 0x80)
		return 1;

	const gunichar character = g_utf8_get_char(at);

	return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t display_width(const char *text)
{
	size_t width = 0;

	for (const char *at = text; *at; at = g_utf8_next_char(at))
		width += character_width(at);
	return width;
}

/* The end of the longest beginning of the text that fits. */
static const char *fitting_end(const char *text, size_t width)
{
	for (; *text && character_width(text) <= width; text = g_utf8_next_char(text))
		width -= character_width(text);
	return text;
}

/* Declares `text`: the function's arguments, formatted and printable. */
#define PRINTABLE_AS(text, format) \
	FORMAT_AS(raw, format);    \
	g_autofree char *text = text_printable(raw, SIZE_MAX)

static void put(const char *text)
{
	progress_clear();
	begun = true;
	fputs_unlocked(text, stdout);
}

static void put_styled(Style style, const char *text)
{
	const bool styled = style != STYLE_PLAIN && terminal_of(STDOUT_FILENO)->colour;

	progress_clear();
	if (styled)
		printf("\033[%sm", style_codes[style]);
	put(text);
	if (styled)
		put("\033[m");
	column += display_width(text);
}

static void put_at(Style style, size_t indent, const char *text)
{
	if (!*text)
		return;
	for (; column < indent; column++)
		put(" ");
	put_styled(style, text);
}

static void put_wrapped(Style style, size_t indent, const char *text)
{
	const size_t width = terminal_of(STDOUT_FILENO)->width;
	const size_t room = width >= indent + NARROWEST_WRAP ? width - indent : 0;

	while (text) {
		const char *end = room ? fitting_end(text, room) : strchr(text, '\0');
		const char *space = *end ? memrchr(text, ' ', end - text + 1) : NULL;

		if (!space)
			space = strchr(end, ' ');

		g_autofree char *piece = space ? g_strndup(text, space - text) : NULL;

		put_at(style, indent, piece ? piece : text);
		print_blank();
		text = space ? space + 1 : NULL;
	}
}

void print_blank(void)
{
	put("\n");
	column = 0;
}

void print_part(Style style, const char *format, ...)
{
	PRINTABLE_AS(text, format);
	put_styled(style, text);
}

void print_line(Style style, const char *format, ...)
{
	PRINTABLE_AS(text, format);
	put_styled(style, text);
	print_blank();
}

void print_cell(Style style, size_t start, bool last, const char *printable)
{
	const size_t width = terminal_of(STDOUT_FILENO)->width;

	/* Where too little of the line is left for it, the last cell takes the next one. */
	if (last && width && *printable &&
	    start + MIN(display_width(printable), NARROWEST_WRAP) > width) {
		print_blank();
		start = OVERFLOW_INDENT;
	}
	if (last)
		put_wrapped(style, start, printable);
	else
		put_at(style, start, printable);
}

void print_wrapped(Style style, size_t indent, const char *format, ...)
{
	PRINTABLE_AS(text, format);
	put_wrapped(style, indent, text);
}

void print_lines(const char *text)
{
	while (*text) {
		const size_t size = strcspn(text, "\t\n");
		g_autofree char *piece = g_strndup(text, size);

		print_part(STYLE_PLAIN, "%s", piece);
		text += size;
		if (*text == '\t')
			put("\t");
		else
			print_blank();
		text += *text != '\0';
	}
}

char *print_branch(const char *margin, bool last)
{
	print_part(STYLE_FAINT, "%s%s", margin, last ? "└─ " : "├─ ");
	return g_strconcat(margin, last ? "   " : "│  ", NULL);
}

void print_json_text(const char *text)
{
	if (!isatty(STDOUT_FILENO)) {
		put(text);
		print_blank();
		return;
	}
	/* JSON lets through the control characters beyond ASCII, which some terminals obey. */
	print_lines(text);
}

void print_json(const json_t *value)
{
	char *text = json_dumps(value, JSON_INDENT(2) | JSON_ENCODE_ANY |
					       JSON_REAL_PRECISION(DIGITS_OF_A_DOUBLE));

	print_json_text(text ? text : "null");
	free(text);
}

void print_json_new(json_t *value)
{
	print_json(value);
	json_decref(value);
}

bool output_begun(void)
{
	return begun;
}

bool output_flush(GError **error)
{
	if (fflush(stdout) != 0)
		return fail(error, "cannot write to standard output: %s", g_strerror(errno));
	return !ferror(stdout) || fail(error, "cannot write to standard output");
}

void print_note(const char *format, ...)
{
	PRINTABLE_AS(text, format);
	progress_clear();
	fflush(stdout);
	fprintf(stderr, "%s\n", text);
}

void progress_show(const char *format, ...)
{
	const size_t width = terminal_of(STDERR_FILENO)->width;
	const Tick now = clock_now().tick;

	PRINTABLE_AS(text, format);
	fflush(stdout);
	if (width) {
		/* A line that wrapped could not be replaced. */
		text[fitting_end(text, width - 1) - text] = '\0';
		fprintf(stderr, ERASE_LINE "%s", text);
		progress_visible = true;
	} else if (now >= progress_due) {
		fprintf(stderr, "%s\n", text);
		progress_due = now + PROGRESS_INTERVAL;
	}
}

bool progress_is_live(void)
{
	return terminal_of(STDERR_FILENO)->width > 0;
}

void progress_clear(void)
{
	if (progress_visible)
		fputs(ERASE_LINE, stderr);
	progress_visible = false;
}

bool confirm(const char *question, GError **error)
{
	g_autofree char *printable = text_printable(question, SIZE_MAX);
	char answer[16] = "";

	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return fail_with(error, ERROR_USAGE, "%s Give --yes to confirm.", question);
	progress_clear();
	fflush(stdout);
	fprintf(stderr, "%s [y/N] ", printable);
	if (!fgets(answer, sizeof answer, stdin))
		fputc('\n', stderr);
	g_strstrip(answer);
	return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0 ||
	       fail(error, "not confirmed, so nothing was changed");
}
