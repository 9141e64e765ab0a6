#include "ctl/output.h"

#include "base/text.h"

enum {
	COLUMN_GAP = 2,
};

typedef struct {
	Style style;
	char *text;
} Cell;

struct Table {
	size_t columns;
	bool headed;
	GArray *cells; /* row by row, the headings first */
};

Table *table_new(const char *heading, ...)
{
	Table *table = g_new0(Table, 1);
	va_list headings;

	table->cells = g_array_new(false, false, sizeof(Cell));
	va_start(headings, heading);
	do {
		table_text(table, STYLE_STRONG, heading);
		table->headed |= *heading != '\0';
		table->columns++;
	} while ((heading = va_arg(headings, const char *)));
	va_end(headings);
	return table;
}

void table_text(Table *table, Style style, const char *text)
{
	const Cell cell = { text ? style : STYLE_FAINT,
			    text_printable(text ? text : "-", SIZE_MAX) };

	g_array_append_val(table->cells, cell);
}

void table_printf(Table *table, Style style, const char *format, ...)
{
	FORMAT_AS(text, format);
	table_text(table, style, text);
}

void table_fact(Table *table, const char *label, Style style, const char *text)
{
	if (!text || !*text)
		return;
	table_text(table, STYLE_FAINT, label);
	table_text(table, style, text);
}

void table_print_at(const Table *table, size_t indent)
{
	const Cell *cells = &g_array_index(table->cells, Cell, 0);
	const size_t count = table->cells->len, columns = table->columns;
	g_autofree size_t *widths = g_new0(size_t, columns);
	size_t start = indent;

	for (size_t i = 0; i < count; i++) {
		const size_t width = display_width(cells[i].text);

		widths[i % columns] = MAX(widths[i % columns], width);
	}
	for (size_t i = table->headed ? 0 : columns; i < count; i++) {
		const bool last = (i + 1) % columns == 0 || i + 1 == count;

		print_cell(cells[i].style, start, last, cells[i].text);
		start = last ? indent : start + widths[i % columns] + COLUMN_GAP;
	}
}

void table_print(const Table *table)
{
	table_print_at(table, 0);
}

void table_print_or(const Table *table, const char *if_empty)
{
	if (table->cells->len > table->columns)
		table_print(table);
	else
		print_line(STYLE_PLAIN, "%s", if_empty);
}

void table_print_section(const Table *table, const char *title)
{
	if (table->cells->len == table->columns)
		return;
	print_blank();
	if (title)
		print_line(STYLE_STRONG, "%s:", title);
	table_print_at(table, title ? INDENT : 0);
}

void table_free(Table *table)
{
	for (size_t i = 0; i < table->cells->len; i++)
		g_free(g_array_index(table->cells, Cell, i).text);
	g_array_unref(table->cells);
	g_free(table);
}
