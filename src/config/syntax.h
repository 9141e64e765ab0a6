/* What all values share: comments, quotes, lists and names. Text that is not const is edited. */
#pragma once

#include "base/text.h"

#include <glib.h>
#include <stdbool.h>

#define QUOTES "\"'"

enum {
	NAME_SIZE_MAX = 200,
};

/* A copy of the value, up to any trailing comment and blanks. */
GString *syntax_without_comment(const char *value);

/* Refuses characters that cannot be seen, and the curly quotes of word processors. */
bool syntax_check_characters(const char *text, GError **error);

/* The value without the quotes around it; NULL if one is not closed. */
char *syntax_unquote(char *value, GError **error);

/* Takes the next item of a list, with its quotes still on. NULL at the end. */
char *syntax_next_item(char **rest, const char *separators);

/* The same for words, which commas, blanks and quotes divide. O'Brien is one word. */
char *syntax_next_word(char **rest);

/*
 * Appends one line of a command, without its comment, in a form that g_shell_parse_argv() reads
 * whole. Sets `*doubt` where it seems to have been written for a shell.
 */
bool syntax_append_command(GString *command, const char *line, const char **doubt, GError **error);

/* The name of a job or another section, with its accents composed; NULL if it is unfit. */
char *syntax_name(const char *text, GError **error);
