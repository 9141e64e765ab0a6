/* Completes what was read: each job's kind, what names refer to, and the defaults. */
#include "config/loader.h"

#include "base/text.h"

#include <string.h>

#define DEFAULT_EVENTS (((1U << ALERT_COUNT) - 1) & ~(1U << ALERT_SUCCEEDED | 1U << ALERT_SLOW))

enum {
	/* Each suggestion reads every name, so thousands of them would take minutes. */
	COMPARISONS_MAX = 500000,
};

SectionType account_section(const JobKind *kind)
{
	SectionType type = SECTION_ACCOUNT;

	while (section_vendor(type) != kind->vendor)
		type++;
	return type;
}

void loader_report_unknown(Loader *loader, const Section *section, const Reference *reference,
			   SectionType type)
{
	Nearest nearest = { .wanted = reference->name };

	if (loader->comparisons < COMPARISONS_MAX) {
		loader->comparisons += loader->sections->len;
		FOR_EACH_ELEMENT(const Section, other, loader->sections)
			if (other->type == type && other->name && other != section)
				nearest_offer(&nearest, other->name);
	}

	g_autofree char *hint = nearest_hint(&nearest);

	loader_fault(loader, section, reference->line, "%s: unknown %s%s '%s'%s",
		     reference->key->name, reference->key->type == &blackout_value ? "day or " : "",
		     section_vendor(type) ? reference->key->name : section_word(type),
		     reference->name, hint);
}

/* The struct of the section that it names; NULL after a fault. */
static void *find_named(Loader *loader, const Section *section, const Reference *reference,
			SectionType type)
{
	const Section *named = loader_find_section(loader, type, reference->name);

	if (!named)
		loader_report_unknown(loader, section, reference, type);
	return named ? named->object : NULL;
}

static void link_calendar(Loader *loader, const Section *section, const Reference *reference)
{
	const void *calendar = find_named(loader, section, reference, SECTION_CALENDAR);
	void *field = key_field(reference->key, section->object);
	const Value list = { loader, .field = reference->key->type == &blackout_value
						      ? &((Blackouts *)field)->calendars
						      : field };

	if (calendar)
		g_array_append_val(value_array(&list, sizeof(void *)), calendar);
}

static void link_references(Loader *loader, const Section *section)
{
	loader_link_jobs(loader, section);
	FOR_EACH_REFERENCE(reference, loader, section) {
		const ValueType *type = reference->key->type;
		JobConfig *job = section->object;

		if (type == &calendars_value || type == &blackout_value)
			link_calendar(loader, section, reference);
		else if (type == &pool_value)
			job->pool = find_named(loader, section, reference, SECTION_POOL);
		else if (type == &account_value && job->kind && key_applies(reference->key, job))
			job->account =
				find_named(loader, section, reference, account_section(job->kind));
	}
}

static void find_kind(Loader *loader, const Section *section, JobConfig *job)
{
	FOR_EACH_SETTING(setting, loader, section) {
		const JobKind *kind = setting->key->kind;

		if (!key_names_kind(setting->key))
			continue;
		if (job->kind)
			loader_fault(loader, section, setting->line,
				     "a job runs one thing, but this has both '%s' and '%s'",
				     job->kind->name, kind->name);
		else
			job->kind = kind;
	}
}

static void inherit_defaults(Loader *loader, const Section *defaults, const Section *section,
			     JobConfig *job)
{
	FOR_EACH_SETTING(setting, loader, defaults) {
		const Key *key = setting->key;

		if (key_applies(key, job) && !section_line(loader, section, key->name))
			memcpy(key_field(key, key->in_settings ? job->settings : job),
			       key_field(key, setting->object), key->size);
	}
	/* A reload at an hour that nobody chose must be asked for by the job itself. */
	if (job->action == ACTION_RESYNC && !section_line(loader, section, "catch_up"))
		job->catch_up = false;
	/* A source has new data whatever the jobs before it did. */
	if (job->kind->can_resync && !section_line(loader, section, "skip_unchanged_for"))
		job->skip_unchanged_for = 0;
}

void loader_locate_program(Loader *loader, const char *const *argv, const char *folder)
{
	if (!argv || !strchr(argv[0], '/') || g_path_is_absolute(argv[0]))
		return;

	g_autofree char *path = g_canonicalize_filename(argv[0], folder);

	*(const char **)argv = storage_copy(loader->storage, path);
}

static void link_unnamed_account(Loader *loader, const Section *section, JobConfig *job)
{
	const char *kind = job->kind->name, *vendor = job->kind->vendor->name;
	const Section *unnamed = loader_find_section(loader, account_section(job->kind), NULL);

	if (unnamed)
		job->account = unnamed->object;
	else
		loader_fault(loader, section, section_line(loader, section, kind),
			     "%s needs a section [%s], or `account = NAME` for [%s NAME]", kind,
			     vendor, vendor);
}

static void link_job(Loader *loader, const Section *defaults, const Section *section)
{
	JobConfig *job = section->object;

	find_kind(loader, section, job);
	link_references(loader, section);
	if (!job->kind)
		return;
	job->settings = section_kind_settings(loader, section, job->kind);
	inherit_defaults(loader, defaults, section, job);
	if (job->kind->vendor->naming != NAME_REQUIRED && !section_line(loader, section, "account"))
		link_unnamed_account(loader, section, job);
	if (job->account)
		((AccountConfig *)job->account)->used = true;
}

static void link_notifier(Loader *loader, const Section *section)
{
	NotifyConfig *notifier = section->object;

	link_references(loader, section);
	loader_locate_program(loader, notifier->argv, section->folder);
	if (!notifier->events)
		notifier->events = DEFAULT_EVENTS;
}

void loader_link(Loader *loader)
{
	g_autofree Claim *claims = g_new0(Claim, loader->config->jobs->len);

	loader->claims = claims;
	loader_add_implied_accounts(loader);

	const Section *defaults = loader_find_section(loader, SECTION_DEFAULTS, NULL);

	if (defaults)
		link_references(loader, defaults);
	FOR_EACH_ELEMENT(const Section, section, loader->sections) {

		if (section->type == SECTION_JOB)
			link_job(loader, defaults ? defaults : &(Section){ 0 }, section);
		else if (section->type == SECTION_NOTIFY)
			link_notifier(loader, section);
		else if (section->type == SECTION_POOL || section->type == SECTION_USER)
			link_references(loader, section);
	}
}
