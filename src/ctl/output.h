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

/* Part of a line, and a line or its end, on standard output. */
void print_part(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
void print_line(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
void print_json(const json_t *value);

/* A line on standard error. */
void print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A line on standard error that the next one replaces; off a terminal, one every few seconds. */
void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);
void progress_clear(void);

/* Aligned columns. Cells fill the rows from left to right. */
typedef struct Table Table;

Table *table_new(const char *heading, ...) G_GNUC_NULL_TERMINATED;
void table_text(Table *table, Style style, const char *text); /* NULL shows as "-" */
void table_printf(Table *table, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void table_print(const Table *table);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* In the user's zone, to the second; "-" for TIME_NONE and TIME_NEVER. */
ShortText local_time_text(WallTime time);

/* Asks on a terminal. Elsewhere it fails with ERROR_USAGE, naming --yes. */
bool confirm(const char *question, GError **error);
