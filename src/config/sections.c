#include "config/loader.h"

#include "base/error.h"
#include "base/text.h"
#include "config/syntax.h"

#include <string.h>

typedef enum {
	NAME_REFUSED,
	NAME_OPTIONAL,
	NAME_REQUIRED,
} Naming;

static void report(Loader *loader, GArray *remarks, const Section *section, unsigned line,
		   const char *cause)
{
	const Place place = { section->place.file, line ? line : section->place.line };

	if (loader->abandoned || remarks->len >= FAULTS_MAX)
		return;
	remarks_add(remarks, place, section->type == SECTION_JOB ? section->name : NULL, cause);
}

void loader_fault_at(Loader *loader, Place place, const char *cause)
{
	report(loader, loader->faults, &(Section){ .place = place }, 0, cause);
}

void loader_fault(Loader *loader, const Section *section, unsigned line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	report(loader, loader->faults, section, line, cause);
}

void loader_warn(Loader *loader, const Section *section, unsigned line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	report(loader, loader->config->warnings, section, line, cause);
}

static char *heading_text(SectionType type, const char *name)
{
	return g_strjoin(" ", section_words[type], name, NULL);
}

static void *open_account(Loader *loader, const Section *section)
{
	AccountConfig *account = storage_alloc(loader->storage, sizeof *account);
	g_autofree char *heading = heading_text(section->type, section->name);

	account->vendor = (Vendor)section->type;
	account->name = storage_copy(loader->storage, heading);
	account->poll_max = DEFAULT_POLL_MAX;
	g_ptr_array_add(loader->config->accounts, account);
	return account;
}

static void *open_daemon(Loader *loader, const Section *section G_GNUC_UNUSED)
{
	return loader->config;
}

static void *open_defaults(Loader *loader, const Section *section G_GNUC_UNUSED)
{
	return storage_alloc(loader->storage, sizeof(JobConfig));
}

static void *open_job(Loader *loader, const Section *section)
{
	JobConfig *job = storage_alloc(loader->storage, sizeof *job);

	*job = (JobConfig){
		.name = section->name,
		.place = section->place,
		.index = loader->config->jobs->len,
		.kind = KIND_COUNT,
		.directory = loader->folder,
		.zone = loader->storage->zones->pdata[0],
		.catch_up = true,
		.retry_delay = MINUTE,
		.start_timeout = 10 * MINUTE,
		.max_wait = DAY,
	};
	g_ptr_array_add(loader->config->jobs, job);
	g_hash_table_insert(loader->storage->jobs_by_name, (char *)job->name, job);
	return job;
}

static void *open_pool(Loader *loader, const Section *section)
{
	PoolConfig *pool = storage_alloc(loader->storage, sizeof *pool);

	pool->name = section->name;
	pool->limit = INT64_MAX;
	g_ptr_array_add(loader->config->pools, pool);
	return pool;
}

static void *open_notify(Loader *loader, const Section *section)
{
	NotifyConfig *notifier = storage_alloc(loader->storage, sizeof *notifier);

	notifier->name = section->name;
	g_ptr_array_add(loader->config->notifiers, notifier);
	return notifier;
}

static void *open_listener(Loader *loader, const Section *section)
{
	return section->type == SECTION_HTTP ? &loader->config->http : &loader->config->webhook;
}

static const struct {
	Naming naming;
	void *(*open)(Loader *loader, const Section *section);
	const char *default_name;
} types[SECTION_COUNT] = {
	[SECTION_FIVETRAN] = { NAME_OPTIONAL, open_account },
	[SECTION_DBT] = { NAME_OPTIONAL, open_account },
	[SECTION_INFORMATICA] = { NAME_OPTIONAL, open_account },
	[SECTION_DAEMON] = { NAME_REFUSED, open_daemon },
	[SECTION_DEFAULTS] = { NAME_REFUSED, open_defaults },
	[SECTION_JOB] = { NAME_REQUIRED, open_job },
	[SECTION_POOL] = { NAME_REQUIRED, open_pool },
	[SECTION_NOTIFY] = { NAME_OPTIONAL, open_notify, "default" },
	[SECTION_HTTP] = { NAME_REFUSED, open_listener },
	[SECTION_WEBHOOK] = { NAME_REFUSED, open_listener },
};

static bool parse_type(const char *word, Section *section, GError **error)
{
	const int type = text_index(word, section_words, SECTION_COUNT);
	Nearest nearest = { .wanted = word };

	if (type >= 0) {
		section->type = type;
		return true;
	}
	for (size_t i = 0; i < SECTION_COUNT; i++)
		nearest_offer(&nearest, section_words[i]);

	g_autofree char *hint = nearest_hint(&nearest);

	return fail(error, "unknown section '%s'%s", word,
		    *hint ? hint : "; a job's heading is [job NAME]");
}

static bool parse_heading(Loader *loader, const char *heading, Section *section, GError **error)
{
	const size_t size = strcspn(heading, BLANKS);
	g_autofree char *word = g_strndup(heading, size);
	g_autofree char *rest = g_strdup(heading + size + strspn(heading + size, BLANKS));

	if (!syntax_check_characters(heading, error) || !parse_type(word, section, error))
		return false;

	const Naming naming = types[section->type].naming;

	section->name = types[section->type].default_name;
	if (!*rest)
		return naming != NAME_REQUIRED || fail(error, "write [%s NAME]", word);
	if (naming == NAME_REFUSED)
		return fail(error, "[%s] takes no name", word);

	const char *written = syntax_unquote(rest, error);
	g_autofree char *name = written ? syntax_name(written, error) : NULL;

	if (name)
		section->name = storage_copy(loader->storage, name);
	return name != NULL;
}

static bool check_room(Loader *loader, SectionType type, GError **error)
{
	const unsigned jobs = loader->config->jobs->len;

	if (type == SECTION_JOB)
		return jobs < JOBS_MAX || fail(error, "more than the limit of %d jobs", JOBS_MAX);
	return loader->sections->len - jobs < OTHER_SECTIONS_MAX ||
	       fail(error, "more than the limit of %d sections besides jobs", OTHER_SECTIONS_MAX);
}

Section *loader_add_section(Loader *loader, const char *heading, Place place)
{
	g_autoptr(GError) error = NULL;
	Section section = {
		.place = place,
		.first_setting = loader->settings->len,
		.first_reference = loader->references->len,
	};

	if (!parse_heading(loader, heading, &section, &error)) {
		loader_fault_at(loader, place, error->message);
		return NULL;
	}
	if (!check_room(loader, section.type, &error)) {
		loader_fault_at(loader, place, error->message);
		loader->abandoned = true;
		return NULL;
	}

	char *text = heading_text(section.type, section.name);
	const unsigned first = GPOINTER_TO_UINT(g_hash_table_lookup(loader->headings, text));

	if (first) {
		const Place *there = &loader_section(loader, first - 1)->place;

		loader_fault(loader, &section, 0, "[%s] is repeated; it is first at %s:%u", text,
			     there->file, there->line);
	}
	section.object = types[section.type].open(loader, &section);
	g_array_append_val(loader->sections, section);
	g_hash_table_insert(loader->headings, text,
			    GUINT_TO_POINTER(first ? first : loader->sections->len));
	return loader_section(loader, loader->sections->len - 1);
}

Section *loader_find_section(const Loader *loader, SectionType type, const char *name)
{
	g_autofree char *text = heading_text(type, name);
	const unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(loader->headings, text));

	return position ? loader_section(loader, position - 1) : NULL;
}

unsigned section_line(const Loader *loader, const Section *section, const char *key)
{
	for (unsigned i = 0; i < section->setting_count; i++)
		if (g_str_equal(section_setting(loader, section, i)->key->name, key))
			return section_setting(loader, section, i)->line;
	return 0;
}
