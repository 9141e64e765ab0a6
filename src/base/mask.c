#include "base/mask.h"

#include "base/text.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>

enum {
	SHORTEST_PART = 8, /* a shorter piece of a secret would also match innocent text */
};

struct Mask {
	GSList *forms[UCHAR_MAX + 1]; /* of GString, by their first byte */
};

struct MaskStream {
	const Mask *mask;
	GString *pending;
	size_t covered; /* how much of it the latest SECRET_MASK already stands for */
};

Mask *mask_new(void)
{
	return g_new0(Mask, 1);
}

static void form_free(void *form)
{
	g_string_free(form, true);
}

void mask_free(Mask *mask)
{
	for (size_t i = 0; i < G_N_ELEMENTS(mask->forms); i++)
		g_slist_free_full(mask->forms[i], form_free);
	g_free(mask);
}

/* The forms of a secret */

static void add_form(Mask *mask, const char *text)
{
	GSList **forms = &mask->forms[(unsigned char)*text];

	for (const GSList *link = *forms; link; link = link->next)
		if (g_str_equal(((GString *)link->data)->str, text))
			return;
	*forms = g_slist_prepend(*forms, g_string_new(text));
}

static void add_replaced(Mask *mask, const char *text, const char *find, const char *replacement)
{
	g_autoptr(GString) form = g_string_new(text);

	g_string_replace(form, find, replacement, 0);
	add_form(mask, form->str);
}

/* How a string literal spells what is not ASCII. */
typedef enum {
	SPELT_PLAINLY,
	SPELT_IN_BYTES,
	SPELT_IN_UTF16,
	SPELLING_COUNT,
} Spelling;

/* Returns how many bytes the character has. */
static size_t append_utf16(GString *form, const char *character)
{
	const size_t size = (size_t)(g_utf8_find_next_char(character, NULL) - character);
	g_autofree gunichar2 *units = g_utf8_to_utf16(character, (glong)size, NULL, NULL, NULL);

	for (const gunichar2 *unit = units; unit && *unit; unit++)
		g_string_append_printf(form, "\\u%04x", *unit);
	return size;
}

static void add_literal(Mask *mask, const char *secret, const char *escaped, Spelling spelling)
{
	static const char controls[] = "\n\r\t", letters[] = "nrt";
	g_autoptr(GString) form = g_string_new(NULL);

	for (const char *at = secret; *at; at++) {
		const unsigned char byte = (unsigned char)*at;
		const char *control = strchr(controls, byte);

		if (control)
			g_string_append_printf(form, "\\%c", letters[control - controls]);
		else if (strchr(escaped, byte))
			g_string_append_printf(form, "\\%c", byte);
		else if (g_ascii_isprint(byte) || spelling == SPELT_PLAINLY)
			g_string_append_c(form, *at);
		else if (spelling == SPELT_IN_BYTES)
			g_string_append_printf(form, "\\x%02x", byte);
		else
			at += append_utf16(form, at) - 1;
	}
	if (form->len > 0)
		add_form(mask, form->str);
}

static void add_quoted(Mask *mask, const char *secret)
{
	/* By Python, JSON, and the shell's `export -p` and `printf %q`. */
	static const char *const escaped[] = {
		"\\", "\\'", "\\\"", "\\\"/", "\\\"$`", "\\\"$`' !&()*,;<>?[]^{|}",
	};
	/* By `set -x`, Python's shlex and SQL. */
	static const char *const apostrophes[] = { "'\\''", "'\"'\"'", "''" };

	for (size_t i = 0; i < G_N_ELEMENTS(escaped); i++)
		for (Spelling spelling = 0; spelling < SPELLING_COUNT; spelling++)
			add_literal(mask, secret, escaped[i], spelling);
	for (size_t i = 0; i < G_N_ELEMENTS(apostrophes); i++)
		add_replaced(mask, secret, "'", apostrophes[i]);
}

static void add_percent_encoded(Mask *mask, const char *secret)
{
	/* What different libraries leave as it is. */
	static const char *const spared[] = { "", "/", "!'()*" };

	for (size_t i = 0; i < G_N_ELEMENTS(spared); i++) {
		g_autofree char *encoded = g_uri_escape_string(secret, spared[i], false);

		add_form(mask, encoded);
		add_replaced(mask, encoded, "%20", "+");
	}
}

/* It may start anywhere in a group of three bytes, as it does after the user in Basic auth. */
static void add_base64(Mask *mask, const char *secret)
{
	const size_t size = strlen(secret);

	for (size_t skipped = 0; skipped < MIN(size, 3); skipped++) {
		g_autofree char *encoded =
			g_base64_encode((const guchar *)secret + skipped, size - skipped);
		const size_t certain = (size - skipped) * 4 / 3; /* whatever follows it */

		if (certain < SHORTEST_PART)
			return;
		add_form(mask, encoded);
		encoded[certain] = '\0';
		add_form(mask, encoded);
	}
}

/* A key's lines get indented, prefixed or joined. In a JSON credential they end in a literal \n. */
static void add_lines(Mask *mask, const char *secret)
{
	g_autoptr(GString) text = g_string_new(secret);

	g_string_replace(text, "\\n", "\n", 0);

	g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);

	for (char **line = lines; *line; line++)
		if (strlen(g_strstrip(*line)) >= SHORTEST_PART)
			add_form(mask, *line);
}

void mask_add(Mask *mask, const char *secret)
{
	if (!secret || !*secret)
		return;
	add_form(mask, secret);
	add_quoted(mask, secret);
	add_percent_encoded(mask, secret);
	add_base64(mask, secret);
	add_lines(mask, secret);
}

/* Masking */

/* The length of the longest form at `text`. Sets `undecided` if the text ends within another. */
static size_t match(const Mask *mask, const char *text, size_t size, bool *undecided)
{
	size_t longest = 0;

	for (const GSList *link = mask->forms[(unsigned char)*text]; link; link = link->next) {
		const GString *form = link->data;

		if (memcmp(text, form->str, MIN(size, form->len)) != 0)
			continue;
		if (form->len > size)
			*undecided = true;
		else
			longest = MAX(longest, form->len);
	}
	return longest;
}

/* Secrets that overlap share one SECRET_MASK, so that no end of one is left to read. */
static void drain(MaskStream *stream, bool ended, GString *masked)
{
	GString *pending = stream->pending;
	size_t at;

	for (at = 0; at < pending->len; at++) {
		bool undecided = false;
		const size_t size =
			match(stream->mask, pending->str + at, pending->len - at, &undecided);

		if (undecided && !ended)
			break;
		if (stream->covered == 0 && size > 0)
			g_string_append(masked, SECRET_MASK);
		stream->covered = MAX(stream->covered, size);
		if (stream->covered > 0)
			stream->covered--;
		else
			g_string_append_c(masked, pending->str[at]);
	}
	g_string_erase(pending, 0, (gssize)at);
}

MaskStream *mask_stream_new(const Mask *mask)
{
	MaskStream *stream = g_new(MaskStream, 1);

	*stream = (MaskStream){ .mask = mask, .pending = g_string_new(NULL) };
	return stream;
}

void mask_stream_write(MaskStream *stream, const char *bytes, size_t size, GString *masked)
{
	g_string_append_len(stream->pending, bytes, (gssize)size);
	drain(stream, false, masked);
}

void mask_stream_end(MaskStream *stream, GString *masked)
{
	drain(stream, true, masked);
	g_string_free(stream->pending, true);
	g_free(stream);
}

char *mask_text(const Mask *mask, const char *text)
{
	MaskStream *stream = mask_stream_new(mask);
	GString *masked = g_string_new(NULL);

	mask_stream_write(stream, text, text ? strlen(text) : 0, masked);
	mask_stream_end(stream, masked);
	return g_string_free(masked, false);
}

char *mask_quote(const Mask *mask, const char *text, size_t max_characters)
{
	g_autofree char *masked = mask_text(mask, text);

	return text ? text_printable(masked, max_characters) : NULL;
}
