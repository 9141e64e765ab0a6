/* syncronctl: from the command line to a verb, and from its outcome to the exit status. */
#include "base/text.h"
#include "ctl/catalog.h"
#include "ctl/output.h"

enum {
	EXIT_USAGE = 2,
	EXIT_NO_DAEMON = 3,
};

static const struct {
	const char *word;
	int status;
} failures[] = {
	[ERROR_FAILED] = { "failed", EXIT_FAILURE },
	[ERROR_USAGE] = { "usage", EXIT_USAGE },
	[ERROR_NOT_FOUND] = { "not_found", EXIT_FAILURE },
	[ERROR_CONFLICT] = { "conflict", EXIT_FAILURE },
	[ERROR_NO_DAEMON] = { "no_daemon", EXIT_NO_DAEMON },
	[ERROR_BUSY] = { "failed", EXIT_FAILURE },
};

typedef struct {
	char **rest;
	GString *words; /* of the verb, so far */
	const Verb *verb;
	GHashTable *options;
	GPtrArray *operands;
} CommandLine;

static void command_line_clear(CommandLine *line)
{
	g_string_free(line->words, true);
	g_hash_table_unref(line->options);
	g_ptr_array_unref(line->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandLine, command_line_clear)

static const char *given(const CommandLine *line, const char *option)
{
	return g_hash_table_lookup(line->options, option);
}

static const Option *find_among(const Option *options, const char *spelling, Nearest *name)
{
	for (const Option *option = options; option && option->name; option++) {
		if (g_str_equal(option->name, name->wanted) ||
		    (strlen(spelling) == 2 && spelling[1] == option->letter))
			return option;
		nearest_offer(name, option->name);
	}
	return NULL;
}

static const Option *find_option(const CommandLine *line, const char *spelling, GError **error)
{
	const bool is_long = spelling[1] == '-';
	Nearest name = { .wanted = spelling + 1 + is_long };
	const Option *option = find_among(line->verb ? line->verb->options : NULL, spelling, &name);

	if (!option)
		option = find_among(global_options, spelling, &name);
	if (option)
		return option;
	if (name.best)
		fail_with(error, ERROR_USAGE, "unknown option '%s'; did you mean '--%s'?", spelling,
			  name.best);
	else
		fail_with(error, ERROR_USAGE, "unknown option '%s'%s", spelling,
			  line->verb ? "" : "; a verb's own options come after it");
	return NULL;
}

static bool keep_option(CommandLine *line, const char *name, const char *value, GError **error)
{
	const char *earlier = given(line, name);

	g_hash_table_insert(line->options, (void *)name, (void *)value);
	return !earlier || g_str_equal(earlier, value) ||
	       fail_with(error, ERROR_USAGE, "--%s is given twice", name);
}

static bool read_option(CommandLine *line, const char *argument, GError **error)
{
	const char *equals = strchr(argument, '=');
	g_autofree char *spelling = g_strndup(argument, strcspn(argument, "="));
	const Option *option = find_option(line, spelling, error);

	if (!option)
		return false;
	if (!option->value && equals)
		return fail_with(error, ERROR_USAGE, "%s takes no value", spelling);
	if (!option->value)
		return keep_option(line, option->name, "", error);
	if (equals)
		return keep_option(line, option->name, equals + 1, error);
	/* A forgotten value must not swallow the next option, which could be --dry-run. */
	if (!*line->rest || g_str_has_prefix(*line->rest, "--"))
		return fail_with(error, ERROR_USAGE, "%s needs a value: %s %s", spelling, spelling,
				 option->value);
	return keep_option(line, option->name, *line->rest++, error);
}

static bool read_word(CommandLine *line, char *word, GError **error)
{
	const size_t known = line->words->len;

	if (line->verb) {
		g_ptr_array_add(line->operands, word);
		return true;
	}
	if (!known && g_str_equal(word, "help"))
		return keep_option(line, "help", "", error);
	g_string_append_printf(line->words, "%s%s", known ? " " : "", word);
	if (catalog_find(line->words->str, &line->verb, error))
		return true;
	g_string_truncate(line->words, known);
	return false;
}

static bool read_arguments(CommandLine *line, GError **error)
{
	bool options_ended = false;

	while (*line->rest) {
		char *argument = *line->rest++;
		const bool is_option = !options_ended && argument[0] == '-' && argument[1];

		if (is_option && g_str_equal(argument, "--"))
			options_ended = true;
		else if (!(is_option ? read_option(line, argument, error)
				     : read_word(line, argument, error)))
			return false;
	}
	return true;
}

static bool run_verb(CommandLine *line, GError **error)
{
	const char *socket_path = given(line, "socket");

	if (!socket_path && !given(line, "config"))
		socket_path = g_getenv("SYNCRON_SOCKET");
	g_ptr_array_add(line->operands, NULL);

	const Invocation invocation = {
		.verb = line->verb,
		.operands = (char **)line->operands->pdata,
		.operand_count = line->operands->len - 1,
		.json = given(line, "json") != NULL,
		.config_path = given(line, "config"),
		.socket_path = socket_path && *socket_path ? socket_path : NULL,
		.options = line->options,
	};

	return invocation_check(&invocation, error) && line->verb->run(&invocation, error);
}

static bool dispatch(CommandLine *line, GError **error)
{
	if (given(line, "version")) {
		print_line(STYLE_PLAIN, "syncronctl " PACKAGE_VERSION);
		return true;
	}
	if (line->verb && !given(line, "help"))
		return run_verb(line, error);
	if (given(line, "help") || !given(line, "json"))
		catalog_print_help(line->words->str, line->verb);
	return given(line, "help") || fail_with(error, ERROR_USAGE, "a verb is needed");
}

/* Editors jump to a line that starts with FILE:LINE:, so nothing may stand before that. */
static void print_error(const char *message)
{
	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
	const bool located = g_regex_match_simple("^[^:\n]+:[0-9]+:", message, G_REGEX_RAW, 0);

	for (char **line = lines; *line; line++)
		if (**line)
			print_note("%s%s", line == lines && !located ? "syncronctl: " : "", *line);
}

static int report(const CommandLine *line, const GError *error)
{
	const ErrorCode code = error->domain == SYNCRON_ERROR ? error->code : ERROR_FAILED;
	const bool json =
		given(line, "json") || g_strv_contains((const char *const *)line->rest, "--json");

	if (json && !output_begun())
		print_json_new(json_pack("{ss so}", "error", failures[code].word, "message",
					 json_text(error->message)));
	print_error(error->message);
	if (code == ERROR_USAGE && !output_begun())
		print_note("See `syncronctl %s%s--help`.", line->words->str,
			   line->words->len ? " " : "");
	return failures[code].status;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_auto(CommandLine) line = {
		.rest = argv + MIN(argc, 1),
		.words = g_string_new(NULL),
		.options = g_hash_table_new(g_str_hash, g_str_equal),
		.operands = g_ptr_array_new(),
	};
	const bool done =
		read_arguments(&line, &error) && dispatch(&line, &error) && output_flush(&error);

	progress_clear();
	if (done)
		return EXIT_SUCCESS;
	return error ? report(&line, error) : EXIT_FAILURE;
}
