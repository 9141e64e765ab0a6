#include "config/syntax.h"

#include "base/error.h"

#include <string.h>

#define WORD_SEPARATORS "," BLANKS QUOTES
#define CURLY_QUOTES "‘’“”„"

enum {
	ZERO_WIDTH_NON_JOINER = 0x200C,
	ZERO_WIDTH_JOINER = 0x200D,
};

static bool is_in(char character, const char *set)
{
	return character && strchr(set, character);
}

/* A quote opens only where a word begins, so that O'Brien is a plain word. */
static char *skip_quoted(const char *start, const char *at)
{
	const bool opens = is_in(*at, QUOTES) && (at == start || is_in(at[-1], BLANKS ",."));
	char *close = opens ? strchr(at + 1, *at) : NULL;

	return close ? close : (char *)at;
}

GString *syntax_without_comment(const char *value)
{
	const char *end = value;

	while (*end && !(is_in(*end, "#;") && (end == value || is_in(end[-1], BLANKS))))
		end = skip_quoted(value, end) + 1;
	while (end > value && g_ascii_isspace(end[-1]))
		end--;
	return g_string_new_len(value, end - value);
}

static bool is_invisible(gunichar character)
{
	const GUnicodeType type = g_unichar_type(character);

	/* Some scripts, and emoji, are spelt with these. */
	if (character == ZERO_WIDTH_NON_JOINER || character == ZERO_WIDTH_JOINER)
		return false;
	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       g_unichar_isspace(character);
}

bool syntax_check_characters(const char *text, GError **error)
{
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		if (g_ascii_isprint(*at) || is_in(*at, "\t\n"))
			continue;

		const gunichar character = g_utf8_get_char(at);

		if (is_invisible(character))
			return fail(error, "the line has the invisible character U+%04X; retype it",
				    character);
		if (at == text && g_utf8_strchr(CURLY_QUOTES, -1, character))
			return fail(error, "use straight quotes (\") in place of curly ones");
	}
	return true;
}

char *syntax_unquote(char *value, GError **error)
{
	if (!is_in(*value, QUOTES))
		return value;

	char *close = strchr(value + 1, *value);

	if (!close || close[1])
		return fail_null(error, "%s",
				 close ? "only a comment may follow the closing quote"
				       : "a quote is not closed");
	*close = '\0';
	return value + 1;
}

char *syntax_next_item(char **rest, const char *separators)
{
	char *item = *rest, *end;

	while (is_in(*item, separators) || is_in(*item, BLANKS))
		item++;
	for (end = item; *end && !is_in(*end, separators);)
		end = skip_quoted(item, end) + 1;
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return *item ? g_strchomp(item) : NULL;
}

char *syntax_next_word(char **rest)
{
	char *word = *rest + strspn(*rest, WORD_SEPARATORS);
	char *end = word + strcspn(word, WORD_SEPARATORS);

	while (*end == '\'' && g_ascii_isalnum(end[1]))
		end += 1 + strcspn(end + 1, WORD_SEPARATORS);
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return *word ? word : NULL;
}

/* The length of the quoted string or escape that a shell would see here, else 1; 0 if unclosed. */
static size_t shell_span(const char *at)
{
	if (*at == '\\')
		return at[1] ? 2 : 1;
	if (!is_in(*at, QUOTES))
		return 1;
	for (size_t size = 1; at[size]; size++) {
		if (at[size] == *at)
			return size + 1;
		if (*at == '"' && at[size] == '\\' && at[size + 1])
			size++;
	}
	return 0;
}

bool syntax_append_command(GString *command, const char *line, const char **doubt, GError **error)
{
	bool word_begins = true;

	for (size_t size; *line; line += size) {
		if (word_begins && *line == '#' && !strchr(BLANKS "#", line[1]))
			return fail(error, "a word that starts with # is ambiguous in a command: "
					   "quote it, or put a space after the # of a comment");
		if (word_begins && *line == ';')
			*doubt = "the command ends at ' ;', which starts a comment; "
				 "quote it if it is an argument, or start the comment with ' # '";
		if (word_begins && is_in(*line, "#;"))
			break;
		if (is_in(*line, "|&<>$`"))
			*doubt = "no shell runs the command, so | & < > $ ` are passed on as they "
				 "are; "
				 "use sh -c '...', or quote them if that is meant";
		size = shell_span(line);
		if (size == 0)
			return fail(error, "a quote is not closed on this line");
		/* GLib would drop the rest of the line from a # that it takes for a comment. */
		if (*line == '#')
			g_string_append_c(command, '\\');
		g_string_append_len(command, line, (gssize)size);
		word_begins = is_in(*line, BLANKS);
	}
	g_string_append_c(command, '\n');
	return true;
}

static bool is_name(const char *text)
{
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		const gunichar character = g_utf8_get_char(at);
		const bool inner = is_in(*at, "-.") || g_unichar_ismark(character);

		if (!g_unichar_isalnum(character) && *at != '_' && (at == text || !inner))
			return false;
	}
	return *text;
}

char *syntax_name(const char *text, GError **error)
{
	if (strlen(text) > NAME_SIZE_MAX)
		return fail_null(error, "a name is longer than the limit of %d bytes",
				 NAME_SIZE_MAX);
	if (!is_name(text))
		return fail_null(
			error,
			"'%s' is not a name: use letters, digits and _, and after the first also - "
			"and .",
			text);
	return g_str_is_ascii(text) ? g_strdup(text) : g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
}
