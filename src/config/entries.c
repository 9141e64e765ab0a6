#include "config/loader.h"

#include "base/error.h"

#include "config/syntax.h"

#include <string.h>

/* An entry is a key with its value, which may go on over several lines. */
typedef struct {
	Loader *loader;
	const char *file;
	Section *section; /* NULL before the first heading, and under one that was refused */
	bool headed;
	const Key *key; /* NULL while a refused entry is passed over */
	void *object;   /* the struct that the key fills */
	unsigned key_line;
	bool has_value;
	GString *pending; /* what has yet to be parsed */
	unsigned pending_line;
} Entries;

static void refuse_entry(Entries *entries, unsigned line, const char *cause)
{
	loader_fault(entries->loader, entries->section, line, "%s: %s", entries->key->name, cause);
	entries->loader->abandoned |= entries->loader->variables.room == 0;
	entries->section->damaged = true;
	g_string_truncate(entries->pending, 0);
	entries->has_value = true;
}

static void parse_pending(Entries *entries)
{
	const bool written = entries->pending->len > 0;
	const ValueType *type = entries->key->type;
	Variables *variables = &entries->loader->variables;
	g_autoptr(GError) error = NULL;

	/* A command's words are expanded once it is split, so that each stays one argument. */
	if (type != &command_value &&
	    !(variables_check_clash(variables, entries->pending->str, type->own_names, &error) &&
	      variables_expand(variables, entries->pending, type->own_braces, &error)))
		refuse_entry(entries, entries->pending_line, error->message);

	Value value = { entries->loader,       entries->section,
			entries->key,          entries->pending_line,
			entries->pending->str, key_field(entries->key, entries->object) };

	if (!written || error)
		return;
	if (value.key->type->list && g_str_has_suffix(value.text, ","))
		value.text[entries->pending->len - 1] = '\0';
	if (!value_parse(&value, &error))
		refuse_entry(entries, value.line, error->message);
	g_string_truncate(entries->pending, 0);
}

static void end_entry(Entries *entries)
{
	if (!entries->key)
		return;
	parse_pending(entries);
	if (!entries->has_value)
		refuse_entry(entries, entries->key_line, "the value is missing");
	entries->key = NULL;
}

static bool add_command_line(Entries *entries, const Line *line, GError **error)
{
	const size_t start = entries->pending->len;
	const char *doubt = NULL;

	if (!syntax_append_command(entries->pending, line->text, &doubt, error) ||
	    !syntax_check_characters(entries->pending->str + start, error))
		return false;
	if (entries->pending->len > COMMAND_SIZE_MAX)
		return fail(error, "it is longer than the limit of %d kB", COMMAND_SIZE_MAX >> 10);
	if (doubt)
		loader_warn(entries->loader, entries->section, line->number, "%s", doubt);
	return true;
}

static bool add_plain_line(Entries *entries, const Line *line, GError **error)
{
	g_autoptr(GString) text = syntax_without_comment(line->text);

	if (text->len == 0)
		return true;
	if (!syntax_check_characters(text->str, error))
		return false;
	if (entries->has_value && !entries->key->type->list)
		return fail(error, "it takes one value, but this indented line continues it");
	g_string_append(entries->pending, text->str);
	return true;
}

/* The first line that a setting's value is on stands for the setting. */
static void note_setting(Entries *entries, unsigned line)
{
	const Setting setting = { entries->key, line, entries->object };

	if (section_line(entries->loader, entries->section, entries->key->name))
		return;
	g_array_append_val(entries->loader->settings, setting);
	entries->section->setting_count++;
}

static void add_line(Entries *entries, const Line *line)
{
	g_autoptr(GError) error = NULL;
	const ValueType *type = entries->key->type;

	if (entries->pending->len == 0)
		entries->pending_line = line->number;
	if (!(type == &command_value ? add_command_line : add_plain_line)(entries, line, &error)) {
		refuse_entry(entries, line->number, error->message);
		entries->key = NULL;
		return;
	}
	if (entries->pending->len == 0)
		return;
	entries->has_value = true;
	note_setting(entries, entries->pending_line);

	/* In a blackout, days and their times may lie on either side of the line's end. */
	const bool goes_on =
		type == &blackout_value && entries->pending->str[entries->pending->len - 1] == ',';

	if (type != &command_value && !goes_on)
		parse_pending(entries);
}

static const Key *find_key(const Entries *entries, const char *name, GError **error)
{
	const Key *key = syntax_check_characters(name, error)
				 ? key_find(entries->section->type, name, error)
				 : NULL;
	const unsigned first = key ? section_line(entries->loader, entries->section, key->name) : 0;

	if (first && !key->type->list)
		return fail_null(error, "'%s' is repeated; it is first on line %u", key->name,
				 first);
	return key;
}

static void begin_entry(Entries *entries, const Line *line)
{
	g_autoptr(GError) error = NULL;

	if (!entries->headed)
		loader_fault_at(entries->loader, (Place){ entries->file, line->number },
				"a key needs a heading above it, such as [job NAME]");
	if (!entries->section)
		return;
	entries->key = find_key(entries, line->key, &error);
	entries->key_line = line->number;
	entries->has_value = false;
	if (!entries->key) {
		loader_fault(entries->loader, entries->section, line->number, "%s", error->message);
		entries->section->damaged = true;
	} else if (entries->key->in_settings) {
		entries->object = section_kind_settings(entries->loader, entries->section,
							entries->key->kind);
	} else {
		entries->object = entries->section->object;
	}
}

static bool take_line(const Line *line, void *data)
{
	Entries *entries = data;
	const Place place = { entries->file, line->number };

	if (line->kind != LINE_MORE)
		end_entry(entries);
	if (line->kind == LINE_HEADING) {
		entries->headed = true;
		entries->section =
			line->text ? loader_add_section(entries->loader, line->text, place) : NULL;
	} else if (line->kind == LINE_FAULT) {
		loader_fault_at(entries->loader, place, line->text);
		if (entries->section)
			entries->section->damaged = true;
	} else if (line->kind == LINE_KEY) {
		begin_entry(entries, line);
	}
	if (entries->key)
		add_line(entries, line);
	return !entries->loader->abandoned && entries->loader->faults->len < FAULTS_MAX;
}

void entries_read(Loader *loader, const char *file, const char *text, size_t size)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	Entries entries = { .loader = loader, .file = file, .pending = pending };

	expand_file(loader, file, text, size, take_line, &entries);
	end_entry(&entries);
}
