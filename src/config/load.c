#include "config/loader.h"

#include "base/error.h"
#include "config/file.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define WILDCARDS "*?["

enum {
	SCRATCH_BLOCK_SIZE = 16 << 10,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static bool is_new(Loader *loader, const char *path)
{
	char *real = realpath(path, NULL);

	return !real || g_hash_table_add(loader->files, real);
}

static void read_text(Loader *loader, const char *path, const char *text, size_t size)
{
	g_autofree char *folder = file_folder(path);

	if (size > loader->variables.room) {
		loader_fault_at(loader, (Place){ path },
				"the configuration is larger than the limit of 64 MB");
		loader->abandoned = true;
		return;
	}
	loader->variables.room -= size;
	loader->folder = storage_copy(loader->storage, folder);
	entries_read(loader, storage_copy(loader->storage, path), text, size);
}

static void include_file(Loader *loader, const char *path, Place place)
{
	if (loader->abandoned || !is_new(loader, path))
		return;

	g_autoptr(GError) error = NULL;
	g_autoptr(GString) text = file_read(path, loader->variables.room, &error);

	if (text) {
		read_text(loader, path, text->str, text->len);
		return;
	}
	g_prefix_error(&error, "include: cannot read %s: ", path);
	loader_fault_at(loader, place, error->message);
}

/* A folder that is absent holds no files, but one that cannot be listed may hold jobs. */
static int stops_listing(const char *path G_GNUC_UNUSED, int cause)
{
	return cause != ENOENT && cause != ENOTDIR;
}

/* The name of the file's own folder is no pattern, whatever characters it has. */
static char *beside(const char *file, const char *name, bool as_pattern)
{
	const char *slash = g_path_is_absolute(name) ? NULL : strrchr(file, '/');
	GString *path = g_string_new(NULL);

	for (const char *at = file; slash && at <= slash; at++) {
		if (as_pattern && strchr(WILDCARDS "\\", *at))
			g_string_append_c(path, '\\');
		g_string_append_c(path, *at);
	}
	return g_string_free(g_string_append(path, name), false);
}

static void include_matches(Loader *loader, const char *pattern, Place place)
{
	const bool wild = strpbrk(pattern, WILDCARDS) != NULL;
	g_autofree char *path = beside(place.file, pattern, wild);
	g_auto(glob_t) matches = { 0 };

	if (!wild)
		include_file(loader, path, place);
	else if (glob(path, 0, stops_listing, &matches) == GLOB_ABORTED)
		loader_fault(loader, &(Section){ .place = place }, 0, "include: cannot list %s: %s",
			     path, g_strerror(errno));
	for (size_t i = 0; i < matches.gl_pathc; i++)
		include_file(loader, matches.gl_pathv[i], place);
}

/* Only [daemon] includes and there is only one, so includes do not nest. */
static void read_files(Loader *loader, const char *path, const char *text, size_t size)
{
	is_new(loader, path);
	read_text(loader, path, text, size);
	for (unsigned i = 0, count = loader->includes->len; i < count; i++) {
		const Reference include = g_array_index(loader->includes, Reference, i);

		include_matches(loader, include.name, (Place){ path, include.line });
	}
}

static int compare_remarks(const void *left, const void *right, void *main_file)
{
	const Remark *a = left, *b = right;

	if (g_str_equal(a->file, b->file))
		return (a->line > b->line) - (a->line < b->line);
	if (g_str_equal(a->file, main_file) || g_str_equal(b->file, main_file))
		return g_str_equal(a->file, main_file) ? -1 : 1;
	return strcmp(a->file, b->file);
}

static Config *examine_text(const char *text, size_t size, const char *path, GArray *faults)
{
	Storage *storage = storage_new(path);
	g_autoptr(Config) config = &storage->config;
	g_autoptr(GArray) sections = g_array_new(false, false, sizeof(Section));
	g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
	g_autoptr(GArray) references = g_array_new(false, false, sizeof(Reference));
	g_autoptr(GArray) includes = g_array_new(false, false, sizeof(Reference));
	g_autoptr(GHashTable) headings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GStringChunk) scratch = g_string_chunk_new(SCRATCH_BLOCK_SIZE);
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	Loader loader = { storage,    config,   faults,   sections, settings,
			  references, includes, headings, scratch,  variables_new(TOTAL_SIZE_MAX),
			  told,       files };

	read_files(&loader, path, text, size);
	variables_clear(&loader.variables);
	if (!loader.abandoned && faults->len < FAULTS_MAX) {
		loader_link(&loader);
		loader_validate(&loader);
		loader_order_chains(&loader);
	}
	g_array_sort_with_data(faults, compare_remarks, (char *)path);
	if (faults->len == FAULTS_MAX)
		remarks_add(faults, (Place){ path }, NULL,
			    "too many errors; any more are not shown");
	return faults->len == 0 ? g_steal_pointer(&config) : NULL;
}

Config *config_examine(const char *path, GArray *faults)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) text = file_read(path, TOTAL_SIZE_MAX, &error);

	if (text)
		return examine_text(text->str, text->len, path, faults);
	g_prefix_error(&error, "cannot read it: ");
	remarks_add(faults, (Place){ path }, NULL, error->message);
	return NULL;
}

static Config *or_error(Config *config, const GArray *faults, GError **error)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	for (unsigned i = 0; i < faults->len; i++) {
		g_autofree char *line = remark_text(&g_array_index(faults, Remark, i), "");

		g_string_append_printf(lines, "%s%s", i ? "\n" : "", line);
	}
	if (!config)
		fail(error, "%s", lines->str);
	return config;
}

Config *config_load(const char *path, GError **error)
{
	g_autoptr(GArray) faults = remarks_new();

	return or_error(config_examine(path, faults), faults, error);
}

Config *config_parse(const char *text, size_t size, const char *path, GError **error)
{
	g_autoptr(GArray) faults = remarks_new();

	return or_error(examine_text(text, size, path, faults), faults, error);
}
