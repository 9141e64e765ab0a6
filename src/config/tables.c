#include "config/tables.h"

#include "base/error.h"
#include "config/syntax.h"

#include <string.h>

/* Takes a name, quoted or up to a dot. NULL if it is empty or its quote is not closed. */
static const char *take_name(const char **at, GStringChunk *strings)
{
	const bool quoted = **at && strchr(QUOTES, **at);
	const char *start = *at + quoted;
	const char *end = quoted ? strchr(start, **at) : start + strcspn(start, "." BLANKS);

	if (!end || end == start)
		return NULL;
	*at = end + quoted;
	return g_string_chunk_insert_len(strings, start, end - start);
}

static bool add_table(const char *text, GArray *tables, GStringChunk *strings, GError **error)
{
	const char *at = text;
	TableName name = { .schema = take_name(&at, strings) };

	if (name.schema && *at == '.') {
		at++;
		name.table = take_name(&at, strings);
	}
	if (!name.table || *at)
		return fail(
			error,
			"'%s' is not schema.table; put commas between tables, and quotes around "
			"a name with a dot, comma or space, as in sales.\"eu.orders\"",
			text);
	g_array_append_val(tables, name);
	return true;
}

/* Quotes around a whole item name no table, so they hold a list. Two kinds of quote bound the
 * depth. */
bool tables_parse(const char *text, GArray *tables, GStringChunk *strings, GError **error)
{
	g_autofree char *list = g_strdup(text);
	char *rest = list;

	for (char *item; (item = syntax_next_item(&rest, ","));) {
		const char *inner = syntax_unquote(item, NULL);

		if (inner && inner != item ? !tables_parse(inner, tables, strings, error)
					   : !add_table(item, tables, strings, error))
			return false;
	}
	return tables->len > 0 || fail(error, "no table is named");
}
