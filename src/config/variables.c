#include "config/variables.h"

#include "base/each.h"
#include "base/error.h"
#include "config/syntax.h"

#include <string.h>

enum {
	VARIABLES_MAX = 1000,
};

static guint name_hash(const void *name)
{
	guint hash = 0;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (guchar)g_ascii_tolower(*at);
	return hash;
}

static gboolean name_equal(const void *left, const void *right)
{
	return g_ascii_strcasecmp(left, right) == 0;
}

static void value_free(void *value)
{
	g_string_free(value, true);
}

Variables variables_new(size_t room)
{
	return (Variables){
		.values = g_hash_table_new_full(name_hash, name_equal, g_free, value_free),
		.undefined = g_hash_table_new_full(name_hash, name_equal, g_free, NULL),
		.room = room,
	};
}

void variables_clear(Variables *variables)
{
	g_hash_table_unref(variables->values);
	g_hash_table_unref(variables->undefined);
}

bool variables_take_room(Variables *variables, size_t size, GError **error)
{
	if (size > variables->room) {
		variables->room = 0;
		return fail(error, "expanded, the configuration is larger than the limit of 64 MB");
	}
	variables->room -= size;
	return true;
}

static const char *look_up(const Variables *variables, const char *name)
{
	const GString *value = g_hash_table_lookup(variables->values, name);

	return value ? value->str : name_equal(name, ITEM) ? variables->item : NULL;
}

static bool refuse_unknown(const Variables *variables, const char *name, GError **error)
{
	Nearest nearest = { .wanted = name };

	if (name_equal(name, ITEM))
		return fail(error, "{item} needs for_each, and {item} in the section's name");
	if (variables->item)
		nearest_offer(&nearest, ITEM);
	FOR_EACH_ENTRY(known, value, variables->values)
		nearest_offer(&nearest, known);

	g_autofree char *hint = nearest_hint(&nearest);

	return fail(error, "no variable '%s' is defined above%s", name, hint);
}

bool variables_expand(Variables *variables, GString *text, bool own_braces, GError **error)
{
	if (!strchr(text->str, '{'))
		return true;

	const bool strict =
		!own_braces && (variables->item || g_hash_table_size(variables->values) > 0);
	g_autofree char *written = g_strdup(text->str);
	const char *rest = written;

	g_string_truncate(text, 0);
	for (char *open = written; (open = strchr(open, '{')); open++) {
		const size_t size = text_name_size(open + 1);
		const bool for_shell = open > written && open[-1] == '$';

		if (size == 0 || open[size + 1] != '}' || (for_shell && !strict))
			continue;

		g_autofree char *name = g_strndup(open + 1, size);
		const char *value = look_up(variables, name);

		if (for_shell)
			return fail(error, "write {%s}, without the $", name);
		if (!value && strict)
			return refuse_unknown(variables, name, error);
		if (!value) {
			g_hash_table_add(variables->undefined, g_steal_pointer(&name));
			continue;
		}
		if (!variables_take_room(variables, strlen(value), error))
			return false;
		g_string_append(g_string_append_len(text, rest, open - rest), value);
		rest = open + size + 2;
	}
	g_string_append(text, rest);
	return true;
}

bool variables_check_clash(const Variables *variables, const char *text, const char *const *names,
			   GError **error)
{
	for (; names && *names; names++) {
		g_autofree char *braced = g_strconcat("{", *names, "}", NULL);

		if (look_up(variables, *names) && strstr(text, braced))
			return fail(error,
				    "%s is both a variable and a placeholder; rename the variable",
				    braced);
	}
	return true;
}

static bool check_new_name(const Variables *variables, const char *name, GError **error)
{
	if (name[text_name_size(name)] || strlen(name) > NAME_SIZE_MAX)
		return fail(error, "'%s' cannot name a variable: use a-z, _ and then also digits",
			    name);
	if (name_equal(name, ITEM))
		return fail(error, "'" ITEM "' is set by for_each; choose another name");
	if (g_hash_table_contains(variables->values, name))
		return fail(error, "variable '%s' is defined twice", name);
	if (g_hash_table_contains(variables->undefined, name))
		return fail(error, "{%s} is used before this line; put [variables] first", name);
	return g_hash_table_size(variables->values) < VARIABLES_MAX ||
	       fail(error, "more than the limit of %d variables", VARIABLES_MAX);
}

bool variables_define(Variables *variables, const char *name, const char *text, bool more,
		      GError **error)
{
	g_autoptr(GString) line = syntax_without_comment(text);

	if (!more && !check_new_name(variables, name, error))
		return false;

	/* Quotes that do not enclose all of it are those of a list's items. */
	const char *unquoted = syntax_unquote(line->str, NULL);
	g_autoptr(GString) part = g_string_new(unquoted ? unquoted : line->str);
	const bool sound = syntax_check_characters(part->str, error) &&
			   variables_expand(variables, part, false, error);
	GString *value = g_hash_table_lookup(variables->values, name);

	/* Even a faulty value defines its name, or each use would be an error too. */
	if (!more)
		g_hash_table_insert(variables->values, g_strdup(name), g_steal_pointer(&part));
	else if (value && part->len > 0)
		g_string_append_printf(value, "%s%s",
				       value->len == 0                     ? ""
				       : value->str[value->len - 1] == ',' ? " "
									   : ", ",
				       part->str);
	return sound;
}
