#include "config/loader.h"

#include "base/error.h"
#include "base/text.h"
#include "config/syntax.h"
#include "schedule/blackout.h"
#include "schedule/calendar.h"

#include <string.h>

#define DEFAULT_POLL_MAX (5 * MINUTE)

void loader_remark(Loader *loader, GArray *remarks, const Section *section, unsigned line,
		   const char *format, ...)
{
	const Place place = { section->place.file, line ? line : section->place.line };

	if (loader->abandoned || remarks->len >= FAULTS_MAX)
		return;
	/* What is wrong for one item is most often wrong for all. */
	if (section->item && !g_hash_table_add(loader->told, g_strdup_printf("%s:%u %s", place.file,
									     place.line, format)))
		return;
	FORMAT_AS(text, format);

	g_autofree char *cause =
		section->item ? g_strdup_printf("%s (for the item %s)", text, section->item) : NULL;

	remarks_add(remarks, place, section->type == SECTION_JOB ? section->name : NULL,
		    cause ? cause : text);
}

void loader_fault_at(Loader *loader, Place place, const char *cause)
{
	loader_fault(loader, &((Section){ .item = loader->variables.item, .place = place }), 0,
		     "%s", cause);
}

static char *heading_text(SectionType type, const char *name)
{
	return g_strjoin(" ", section_word(type), name, NULL);
}

static const Naming namings[SECTION_ACCOUNT] = {
	[SECTION_JOB] = NAME_REQUIRED,      [SECTION_POOL] = NAME_REQUIRED,
	[SECTION_CALENDAR] = NAME_REQUIRED, [SECTION_NOTIFY] = NAME_OPTIONAL,
	[SECTION_USER] = NAME_REQUIRED,
};

static void *add_object(Loader *loader, GPtrArray *list, size_t size)
{
	g_ptr_array_add(list, storage_alloc(loader->storage, size));
	return list->pdata[list->len - 1];
}

static AccountConfig *add_account(Loader *loader, const Vendor *vendor, const char *heading)
{
	AccountConfig *account = add_object(loader, loader->config->accounts, vendor->account_size);

	account->vendor = vendor;
	account->name = storage_copy(loader->storage, heading);
	account->poll_max = DEFAULT_POLL_MAX;
	return account;
}

/* The struct that the section's keys fill, with its defaults. */
static void *open_section(Loader *loader, const Section *section, const char *heading)
{
	Config *config = loader->config;
	UserConfig *user;
	NotifyConfig *notifier;
	PoolConfig *pool;
	Calendar *calendar;

	switch (section->type) {
	case SECTION_DAEMON:
		return config;
	case SECTION_DEFAULTS:
		return storage_alloc(loader->storage, sizeof(JobConfig));
	case SECTION_JOB:
		return storage_add_job(loader->storage, section->name, section->place);
	case SECTION_POOL:
		pool = add_object(loader, config->pools, sizeof *pool);
		*pool = (PoolConfig){ section->name, .limit = INT64_MAX };
		return pool;
	case SECTION_CALENDAR:
		calendar = add_object(loader, config->calendars, sizeof *calendar);
		calendar->name = section->name;
		calendar->dates = storage_take_array(loader->storage, blackouts_new());
		return calendar;
	case SECTION_NOTIFY:
		notifier = add_object(loader, config->notifiers, sizeof *notifier);
		notifier->name = section->name;
		notifier->smtp = &config->smtp;
		return notifier;
	case SECTION_SMTP:
		return &config->smtp;
	case SECTION_USER:
		user = add_object(loader, config->users, sizeof *user);
		user->name = section->name;
		return user;
	case SECTION_HTTP:
		return &config->http;
	case SECTION_WEBHOOK:
		return &config->webhook;
	default:
		return add_account(loader, section_vendor(section->type), heading);
	}
}

static bool parse_type(const char *word, Section *section, GError **error)
{
	Nearest nearest = { .wanted = word };

	if (g_ascii_strcasecmp(word, VARIABLES_WORD) == 0)
		return fail(error, "[%s] takes no name", word);
	nearest_offer(&nearest, VARIABLES_WORD);

	for (SectionType type = 0; section_word(type); type++) {
		if (section_vendor(type) && section_vendor(type)->local)
			continue;
		section->type = type;
		if (g_ascii_strcasecmp(word, section_word(type)) == 0)
			return true;
		nearest_offer(&nearest, section_word(type));
	}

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

	const Naming naming = section->type < SECTION_ACCOUNT
				      ? namings[section->type]
				      : section_vendor(section->type)->naming;

	section->name = section->type == SECTION_NOTIFY ? "default" : NULL;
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

static Section *add_section(Loader *loader, Section section)
{
	char *text = heading_text(section.type, section.name);
	const unsigned first = GPOINTER_TO_UINT(g_hash_table_lookup(loader->headings, text));

	if (first) {
		const Place *there = &loader_section(loader, first - 1)->place;

		loader_fault(loader, &section, 0, "[%s] is repeated; it is first at %s:%u", text,
			     there->file, there->line);
	}
	section.folder = loader->folder;
	section.first_setting = loader->settings->len;
	section.first_reference = loader->references->len;
	section.object = open_section(loader, &section, text);
	g_array_append_val(loader->sections, section);
	g_hash_table_insert(loader->headings, text,
			    GUINT_TO_POINTER(first ? first : loader->sections->len));
	return loader_section(loader, loader->sections->len - 1);
}

Section *loader_add_section(Loader *loader, const char *heading, Place place)
{
	g_autoptr(GError) error = NULL;
	const char *item = loader->variables.item;
	Section section = { .item = item ? g_string_chunk_insert(loader->scratch, item) : NULL,
			    .place = place };
	const bool understood = parse_heading(loader, heading, &section, &error);

	if (understood && check_room(loader, section.type, &error))
		return add_section(loader, section);
	loader_fault_at(loader, place, error->message);
	loader->abandoned |= understood;
	return NULL;
}

void loader_add_implied_accounts(Loader *loader)
{
	for (SectionType type = SECTION_ACCOUNT; section_vendor(type); type++)
		if (section_vendor(type)->implied && !loader_find_section(loader, type, NULL))
			add_section(loader, (Section){ type, .place = { loader->config->path } });
}

Section *loader_find_section(const Loader *loader, SectionType type, const char *name)
{
	g_autofree char *text = heading_text(type, name);
	const unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(loader->headings, text));

	return position ? loader_section(loader, position - 1) : NULL;
}

void *section_kind_settings(Loader *loader, const Section *section, const JobKind *kind)
{
	FOR_EACH_SETTING(setting, loader, section)
		if (setting->key->in_settings && setting->key->kind == kind)
			return setting->object;
	return kind->settings_size ? storage_alloc(loader->storage, kind->settings_size) : NULL;
}

unsigned section_line(const Loader *loader, const Section *section, const char *key)
{
	FOR_EACH_SETTING(setting, loader, section)
		if (g_str_equal(setting->key->name, key))
			return setting->line;
	return 0;
}
