/* Stands between a file's lines and their entries: takes out [variables], and repeats for_each. */
#include "config/loader.h"

#include "base/error.h"
#include "config/syntax.h"

#include <inttypes.h>
#include <string.h>

#define FOR_EACH_KEY "for_each"

enum {
	RANGE_DIGITS_MAX = 18,
};

typedef struct {
	Loader *loader;
	const char *file;
	LineHandler handler;
	void *data;
	bool in_variables;
	GArray *lines;         /* of a section that is to be repeated, its heading first */
	GPtrArray *items;      /* of that section */
	GStringChunk *strings; /* for both */
	size_t size;           /* of the lines' text */
	bool listed;           /* it has the key */
	bool damaged;
} Expansion;

static void refuse(Expansion *expansion, unsigned line, const char *cause)
{
	Loader *loader = expansion->loader;

	loader_fault_at(loader, (Place){ expansion->file, line }, cause);
	loader->abandoned |= loader->variables.room == 0;
	expansion->damaged = true;
}

static bool add_item(Expansion *expansion, const char *item, GError **error)
{
	g_ptr_array_add(expansion->items, g_string_chunk_insert(expansion->strings, item));
	return expansion->items->len <= JOBS_MAX ||
	       fail(error, "more than the limit of %d items", JOBS_MAX);
}

static bool is_number(const char *text)
{
	const size_t digits = strspn(text, G_CSET_DIGITS);

	return digits > 0 && digits <= RANGE_DIGITS_MAX && !text[digits];
}

/* A leading zero sets the width, as in 01..20. */
static bool add_range(Expansion *expansion, const char *from, const char *to, GError **error)
{
	if (!is_number(from) || !is_number(to))
		return fail(error, "'%s..%s' is not a range of whole numbers, such as 01..20", from,
			    to);

	const int64_t first = g_ascii_strtoll(from, NULL, 10), last = g_ascii_strtoll(to, NULL, 10);
	const int width = *from == '0' ? (int)strlen(from) : 0;

	if (first > last)
		return fail(error, "'%s..%s' ends before it begins", from, to);
	if (last - first >= JOBS_MAX)
		return fail(error, "more than the limit of %d items", JOBS_MAX);
	for (int64_t number = first; number <= last; number++) {
		char item[RANGE_DIGITS_MAX + 1];

		g_snprintf(item, sizeof item, "%0*" PRId64, width, number);
		if (!add_item(expansion, item, error))
			return false;
	}
	return true;
}

/* Without the blanks around each "..". */
static char *join_ranges(const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "..", 0);

	for (char **part = parts; *part; part++)
		g_strstrip(*part);
	return g_strjoinv("..", parts);
}

/* Such an item may be meant, as a span of ids is. */
static void doubt_hyphen(Expansion *expansion, const char *item, unsigned line)
{
	g_auto(GStrv) ends = g_strsplit(item, "-", 2);

	if (ends[1] && is_number(ends[0]) && is_number(ends[1]) &&
	    g_ascii_strtoll(ends[0], NULL, 10) < g_ascii_strtoll(ends[1], NULL, 10))
		loader_warn(expansion->loader, &(Section){ .place.file = expansion->file }, line,
			    FOR_EACH_KEY
			    ": '%s' is one item; write %s..%s for a range, or quote it",
			    item, ends[0], ends[1]);
}

static bool add_items(Expansion *expansion, const Line *written, GError **error)
{
	g_autoptr(GString) text = syntax_without_comment(written->text);

	if (!syntax_check_characters(text->str, error) ||
	    !variables_expand(&expansion->loader->variables, text, false, error))
		return false;

	g_autofree char *list = join_ranges(text->str);

	for (char *rest = list, *word; (word = syntax_next_word(&rest));) {
		char *dots = strstr(word, "..");

		if (dots)
			*dots = '\0';
		else if (word == list || !word[-1] || !strchr(QUOTES, word[-1]))
			doubt_hyphen(expansion, word, written->number);
		if (!(dots ? add_range(expansion, word, dots + 2, error)
			   : add_item(expansion, word, error)))
			return false;
	}
	return true;
}

static void keep_line(Expansion *expansion, const Line *line)
{
	g_autoptr(GError) error = NULL;
	Line copy = *line;

	if (line->key && g_ascii_strcasecmp(line->key, FOR_EACH_KEY) == 0) {
		expansion->listed = true;
		if (!expansion->damaged && !add_items(expansion, line, &error)) {
			g_prefix_error(&error, FOR_EACH_KEY ": ");
			refuse(expansion, line->number, error->message);
		}
		return;
	}
	copy.key = line->key ? g_string_chunk_insert(expansion->strings, line->key) : NULL;
	copy.text = g_string_chunk_insert(expansion->strings, line->text);
	expansion->size += (line->key ? strlen(line->key) : 0) + strlen(line->text) + 1;
	g_array_append_val(expansion->lines, copy);
}

static bool pass_heading(Expansion *expansion, Line line)
{
	g_autoptr(GString) text = g_string_new(line.text);
	g_autoptr(GError) error = NULL;

	if (line.text && !variables_expand(&expansion->loader->variables, text, false, &error))
		refuse(expansion, line.number, error->message);
	line.text = line.text && !error ? text->str : NULL;
	return expansion->handler(&line, expansion->data);
}

/* After a fault the other items are only named, so that it is told once and they are known. */
static void repeat_section(Expansion *expansion)
{
	Loader *loader = expansion->loader;
	const Line *lines = &g_array_index(expansion->lines, Line, 0);
	const unsigned faults = loader->faults->len;

	FOR_EACH(const char, item, expansion->items) {
		const bool sound = loader->faults->len == faults;
		const unsigned sections = loader->sections->len;

		loader->variables.item = item;
		if (!pass_heading(expansion, lines[0]) || loader->sections->len == sections)
			break;
		loader_section(loader, sections)->damaged = !sound;
		for (unsigned i = 1; sound && i < expansion->lines->len; i++)
			expansion->handler(&lines[i], expansion->data);
		/* Its last value is parsed now, while the item holds. */
		expansion->handler(&(Line){ .kind = LINE_HEADING }, expansion->data);
	}
	loader->variables.item = NULL;
}

static void end_section(Expansion *expansion)
{
	g_autoptr(GError) error = NULL;

	if (expansion->lines->len == 0)
		return;

	const unsigned heading = g_array_index(expansion->lines, Line, 0).number;

	if (!expansion->damaged && expansion->items->len == 0)
		refuse(expansion, heading,
		       expansion->listed
			       ? "its for_each is empty"
			       : "a name with {item} needs for_each, as in 01..20 or a, b");
	if (!expansion->damaged &&
	    !variables_take_room(&expansion->loader->variables,
				 expansion->size * (expansion->items->len - 1), &error))
		refuse(expansion, heading, error->message);
	if (!expansion->damaged)
		repeat_section(expansion);
	g_array_set_size(expansion->lines, 0);
	g_ptr_array_set_size(expansion->items, 0);
	g_string_chunk_clear(expansion->strings);
}

static void begin_section(Expansion *expansion, const Line *line)
{
	/* The last value above is parsed before any more is defined. */
	expansion->handler(&(Line){ .kind = LINE_HEADING }, expansion->data);
	end_section(expansion);
	expansion->size = 0;
	expansion->listed = expansion->damaged = false;
	expansion->in_variables = line->text && g_ascii_strcasecmp(line->text, VARIABLES_WORD) == 0;
	if (line->text && strcasestr(line->text, "{" ITEM "}"))
		keep_line(expansion, line);
	else if (!expansion->in_variables)
		pass_heading(expansion, *line);
}

static bool take_line(const Line *line, void *data)
{
	Expansion *expansion = data;
	Loader *loader = expansion->loader;
	g_autoptr(GError) error = NULL;

	if (line->kind == LINE_HEADING)
		begin_section(expansion, line);
	else if (expansion->lines->len > 0)
		keep_line(expansion, line);
	else if (!expansion->in_variables || line->kind == LINE_FAULT)
		expansion->handler(line, expansion->data);
	else if (!variables_define(&loader->variables, line->key, line->text,
				   line->kind == LINE_MORE, &error))
		refuse(expansion, line->number, error->message);
	return !loader->abandoned && loader->faults->len < FAULTS_MAX;
}

void expand_file(Loader *loader, const char *file, const char *text, size_t size,
		 LineHandler handler, void *data)
{
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_autoptr(GStringChunk) strings = g_string_chunk_new(BUFSIZ);
	Expansion expansion = { loader,         file,           handler,           data,
				.lines = lines, .items = items, .strings = strings };

	reader_run(text, size, take_line, &expansion);
	end_section(&expansion);
}
