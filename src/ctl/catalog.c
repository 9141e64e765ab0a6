#include "ctl/catalog.h"

#include "base/text.h"
#include "ctl/output.h"

const Option global_options[] = {
	{ "config", "FILE", "The configuration (default: " CONFIG_DEFAULT_PATH ")", .letter = 'c' },
	{ "socket", "SOCKET", "The daemon's socket or URL (also SYNCRON_SOCKET)", .letter = 's' },
	{ "json", NULL, "Print JSON, for scripts" },
	{ "help", NULL, "Explain a verb, or list the verbs", .letter = 'h' },
	{ "version", NULL, "Print the version" },
	{ NULL },
};

static const VerbGroup own_groups[] = {
	{ "Watch and steer the daemon", daemon_verbs },
	{ "Try out a configuration", offline_verbs },
};

/* Our own and then the vendors', and NULL past the last. */
static const VerbGroup *group_at(size_t index)
{
	if (index < G_N_ELEMENTS(own_groups))
		return &own_groups[index];
	index -= G_N_ELEMENTS(own_groups);
	for (const VendorCli *const *cli = vendor_clis; *cli; cli++)
		for (const VerbGroup *group = (*cli)->verb_groups; group && group->title; group++)
			if (index-- == 0)
				return group;
	return NULL;
}

static bool is_in_family(const Verb *verb, const char *family)
{
	return !*family ||
	       (g_str_has_prefix(verb->name, family) && verb->name[strlen(family)] == ' ');
}

bool catalog_find(const char *words, const Verb **verb, GError **error)
{
	g_autoptr(GStringChunk) names = g_string_chunk_new(256);
	Nearest nearest = { .wanted = words };

	*verb = NULL;
	for (size_t i = 0; group_at(i); i++) {
		for (const Verb *each = group_at(i)->verbs; each->name; each++) {
			const gssize first_word = (gssize)strcspn(each->name, " ");

			if (g_str_equal(each->name, words))
				*verb = each;
			if (*verb || (*words && is_in_family(each, words)))
				return true;
			nearest_offer(&nearest, each->name);
			nearest_offer(&nearest,
				      g_string_chunk_insert_len(names, each->name, first_word));
		}
	}

	g_autofree char *hint = nearest_hint(&nearest);

	return fail_with(error, ERROR_USAGE, "unknown verb '%s'%s", words, hint);
}

static void print_options(const char *title, const Option *options)
{
	g_autoptr(Table) table = table_new("", "", NULL);

	for (const Option *option = options; option->name; option++) {
		const char short_form[] = { '-', option->letter, ',', ' ', '\0' };

		table_printf(table, STYLE_PLAIN, "%s--%s%s%s", option->letter ? short_form : "",
			     option->name, option->value ? " " : "",
			     option->value ? option->value : "");
		table_text(table, STYLE_PLAIN, option->help);
	}
	table_print_section(table, title);
}

static void print_verb_help(const Verb *verb)
{
	g_auto(GStrv) details = g_strsplit(verb->details ? verb->details : "", "\n", -1);

	print_line(STYLE_PLAIN, "Usage: syncronctl %s [OPTION…]%s%s", verb->name,
		   *verb->operands ? " " : "", verb->operands);
	print_blank();
	print_wrapped(STYLE_PLAIN, 0, "%s", verb->summary);
	if (*details)
		print_blank();
	for (char **line = details; *line && (**line || line[1]); line++)
		print_wrapped(STYLE_PLAIN, 0, "%s", *line);
	if (verb->options)
		print_options("Options", verb->options);
}

static void print_group(const VerbGroup *group, const char *family)
{
	g_autoptr(Table) table = table_new("", "", NULL);

	for (const Verb *verb = group->verbs; verb->name; verb++) {
		if (!is_in_family(verb, family))
			continue;
		table_text(table, STYLE_PLAIN, verb->name);
		table_text(table, STYLE_PLAIN, verb->summary);
	}
	table_print_section(table, group->title);
}

void catalog_print_help(const char *words, const Verb *verb)
{
	if (verb) {
		print_verb_help(verb);
	} else {
		print_line(STYLE_PLAIN, "Usage: syncronctl %s%sVERB [OPTION…] [OPERAND…]", words,
			   *words ? " " : "");
		for (size_t i = 0; group_at(i); i++)
			print_group(group_at(i), words);
	}
	print_options("Options of every verb", global_options);
}
