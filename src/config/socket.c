/* A client must reach the daemon while the file is broken, and without loading all its jobs. */
#include "config/file.h"
#include "config/keys.h"
#include "config/reader.h"
#include "config/syntax.h"
#include "config/variables.h"

typedef struct {
	Variables *variables;
	bool in_variables;
	bool in_daemon;
	bool in_socket;
	char *value;
} SocketSearch;

static bool take_line(const Line *line, void *data)
{
	SocketSearch *search = data;

	if (line->kind == LINE_HEADING) {
		const char *heading = line->text ? line->text : "";

		search->in_daemon = g_ascii_strcasecmp(heading, section_word(SECTION_DAEMON)) == 0;
		search->in_variables = g_ascii_strcasecmp(heading, VARIABLES_WORD) == 0;
	}
	if (search->in_variables && line->key)
		variables_define(search->variables, line->key, line->text, line->kind == LINE_MORE,
				 NULL);
	if (line->kind != LINE_MORE)
		search->in_socket = search->in_daemon && line->kind == LINE_KEY &&
				    g_ascii_strcasecmp(line->key, "socket") == 0;
	if (!search->in_socket)
		return true;

	g_autoptr(GString) value = syntax_without_comment(line->text);

	variables_expand(search->variables, value, true, NULL);
	search->value = value->len ? g_strdup(syntax_unquote(value->str, NULL)) : NULL;
	return !search->value;
}

char *config_read_socket(const char *path, GError **error)
{
	g_autoptr(GString) text = file_read(path, TOTAL_SIZE_MAX, error);
	g_auto(Variables) variables = variables_new(TOTAL_SIZE_MAX);
	SocketSearch search = { &variables };

	if (!text) {
		g_prefix_error(error, "%s: cannot read it: ", path);
		return NULL;
	}
	reader_run(text->str, text->len, take_line, &search);

	g_autofree char *value = search.value, *folder = file_folder(path);

	return value ? g_canonicalize_filename(value, folder) : g_strdup(CONFIG_DEFAULT_SOCKET);
}
