/* What syncronctl prints. All text is made printable here, so callers pass it as it came. */
#pragma once

#include "base/json.h"

/* Shown only on a terminal, and not under NO_COLOR. */
typedef enum {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_BUSY,
	STYLE_WARNING,
	STYLE_BAD,
} Style;

enum {
	INDENT = 2, /* of what belongs to the line above */
};

/* Part of a line, and a line or its end, on standard output. */
void print_part(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
void print_line(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
void print_blank(void);

/* Text of several lines, keeping its line breaks and tabs. */
void print_lines(const char *text);

/* A line that breaks between words on a terminal; each piece starts at column `indent`. */
void print_wrapped(Style style, size_t indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Starts a tree's line after its parent's margin. Returns the margin of its own children. */
char *print_branch(const char *margin, bool last);

void print_json(const json_t *value);
void print_json_new(json_t *value); /* takes the reference, like jansson's *_new() */

/* JSON that is already text, on one line. */
void print_json_text(const char *text);

/* Whether anything has gone to standard output. */
bool output_begun(void);

/* Fails if any write to standard output has. */
bool output_flush(GError **error);

/* The columns that printable text takes on a terminal, whatever the locale. */
size_t display_width(const char *text);

/* For tables: text from column `start`. The last of a row wraps, and ends the line. */
void print_cell(Style style, size_t start, bool last, const char *printable);

/* A line on standard error. */
void print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A line on standard error that the next one replaces; off a terminal, one every few seconds. */
void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);
void progress_clear(void);
bool progress_is_live(void); /* standard error is a terminal */

/* Aligned columns. Cells fill the rows from left to right. Empty headings print no row. */
typedef struct Table Table;

Table *table_new(const char *heading, ...) G_GNUC_NULL_TERMINATED;
void table_text(Table *table, Style style, const char *text); /* NULL shows as "-" */
void table_printf(Table *table, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A row of a table with two columns, unless the text is NULL or empty. */
void table_fact(Table *table, const char *label, Style style, const char *text);
void table_print(const Table *table);
void table_print_at(const Table *table, size_t indent);
void table_print_or(const Table *table, const char *if_empty);
/* After a blank line and the title, which may be NULL. Without rows, it prints nothing. */
void table_print_section(const Table *table, const char *title);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Asks on a terminal. Elsewhere it fails with ERROR_USAGE, naming --yes. */
bool confirm(const char *question, GError **error);
