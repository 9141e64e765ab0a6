/* The rules between the keys of a section. */
#include "config/loader.h"

#include "schedule/blackout.h"
#include "schedule/calendar.h"

#include <string.h>
#include <sys/un.h>

static void validate_required(Loader *loader, const Section *section)
{
	const JobKind *kind =
		section->type == SECTION_JOB ? ((const JobConfig *)section->object)->kind : NULL;

	for (const Key *const *key = section_keys(section->type); *key && !section->damaged; key++)
		if ((*key)->required && (*key)->kind == kind &&
		    !section_line(loader, section, (*key)->name))
			loader_fault(loader, section, 0, "[%s] needs '%s'",
				     section_word(section->type), (*key)->name);
}

static bool kind_allows(const JobKind *kind, Action action)
{
	return action == ACTION_SYNC ||
	       (action == ACTION_WATCH ? kind->can_watch : kind->can_resync);
}

/* "a connector or an export": the kinds that allow the action. */
static char *kinds_text(Action action)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const JobKind *kind;

	for (size_t i = 0; (kind = job_kind_at(i)); i++)
		if (kind_allows(kind, action))
			g_ptr_array_add(names,
					g_strconcat(strchr("aeiou", *kind->name) ? "an " : "a ",
						    kind->name, NULL));
	return words_joined((const char *const *)names->pdata, names->len);
}

/* A policy that has nothing to act on is harmless. Any other such key shows a misunderstanding. */
static void validate_job_keys(Loader *loader, const Section *section, const JobConfig *job)
{
	FOR_EACH_SETTING(setting, loader, section) {
		const Key *key = setting->key;

		if (key_applies(key, job) || key_names_kind(key))
			continue;
		if (!job_is_watch(job))
			loader_fault(loader, section, setting->line, "'%s' does not go with '%s'",
				     key->name, job->kind->name);
		else if (key->sections & IN(DEFAULTS))
			loader_warn(loader, section, setting->line,
				    "'%s' has no effect on a watch, which starts nothing",
				    key->name);
		else
			loader_fault(loader, section, setting->line,
				     "'%s' does not go with `action = watch`, which starts nothing",
				     key->name);
	}
}

static void validate_action(Loader *loader, const Section *section, const JobConfig *job)
{
	const unsigned tables = section_line(loader, section, "tables");

	if (!kind_allows(job->kind, job->action)) {
		g_autofree char *kinds = kinds_text(job->action);

		loader_fault(loader, section, section_line(loader, section, "action"),
			     "only %s can be %sed", kinds, action_words[job->action]);
	}
	if (job->action == ACTION_SYNC && job->kind->can_resync && tables && !section->damaged)
		loader_fault(loader, section, tables,
			     "'tables' needs `action = resync`; a sync always covers every table");
}

/* Each search that fails is a long one, so none follows a fault. */
static void validate_times(Loader *loader, const Section *section, const JobConfig *job)
{
	const Blackouts *own = &job->blackouts;
	const Blackouts *shared = job->pool ? &job->pool->blackouts : &(Blackouts){ 0 };

	if (own->windows && shared->windows && !section->damaged &&
	    blackouts_cover_week(own->windows, shared->windows))
		loader_fault(
			loader, section, section_line(loader, section, "blackout"),
			"the blackouts of job '%s' and of pool '%s' together cover the whole week",
			job->name, job->pool->name);
	if (loader->faults->len == 0 && (own->calendars || shared->calendars) &&
	    job_next_opening(job, CALENDAR_END) == TIME_NEVER)
		loader_fault(loader, section, section_line(loader, section, "blackout"),
			     "job '%s' could never start, since its blackouts leave no time",
			     job->name);
	if (loader->faults->len == 0 && job->except && job->rules &&
	    job_next_fire(job, CALENDAR_END) == TIME_NEVER)
		loader_fault(
			loader, section, section_line(loader, section, "except"),
			"job '%s' is never due, since 'except' covers each day of its schedule",
			job->name);
}

static void validate_job(Loader *loader, const Section *section)
{
	const JobConfig *job = section->object;

	if (!job->kind) {
		g_autofree char *kinds = kinds_text(ACTION_SYNC);

		if (!section->damaged)
			loader_fault(loader, section, 0, "job '%s' has nothing to run; give it %s",
				     job->name, kinds);
		return;
	}
	validate_job_keys(loader, section, job);
	if (job->kind->check)
		job->kind->check(loader, section);
	validate_action(loader, section, job);
	validate_times(loader, section, job);
}

static void validate_pool(Loader *loader, const Section *section)
{
	if (section->setting_count == 0 && !section->damaged)
		loader_fault(loader, section, 0, "pool '%s' needs a 'limit' or a 'blackout'",
			     section->name);
}

static void validate_calendar(Loader *loader, const Section *section)
{
	if (!names_calendar(section->name) || g_ascii_strcasecmp(section->name, "none") == 0)
		loader_fault(loader, section, 0,
			     "'%s' has a meaning in 'blackout', so a calendar needs another name",
			     section->name);
}

static void validate_daemon(Loader *loader, const Section *section)
{
	const size_t limit = G_SIZEOF_MEMBER(struct sockaddr_un, sun_path) - 1;

	if (section_line(loader, section, "heartbeat_url") &&
	    section_line(loader, section, "heartbeat_url_file"))
		loader_fault(loader, section, 0,
			     "give only one of 'heartbeat_url' and 'heartbeat_url_file'");
	if (strlen(loader->config->socket) > limit)
		loader_fault(loader, section, section_line(loader, section, "socket"),
			     "socket: %s is longer than the %zu bytes that Linux allows",
			     loader->config->socket, limit);
}

static void validate_http(Loader *loader, const Section *section)
{
	const ListenerConfig *http = section->object;

	if (http->host && !http->loopback && !http->secret.file &&
	    loader->config->users->len == 0 && !section->damaged)
		loader_fault(loader, section, section_line(loader, section, "listen"),
			     "to listen beyond loopback, [http] needs 'token_file' or a [user]");
}

static void validate_user(Loader *loader, const Section *section)
{
	const UserConfig *user = section->object;
	const unsigned jobs = section_line(loader, section, "jobs");

	if (!loader_find_section(loader, SECTION_HTTP, NULL))
		loader_warn(loader, section, 0, "without [http], %s has nowhere to sign in",
			    user->name);
	if (jobs && user->may == MAY_VIEW && !section->damaged)
		loader_warn(
			loader, section, jobs,
			"'jobs' limits only logs and actions; with `may = view`, %s sees every job",
			user->name);
}

static void validate_webhook(Loader *loader, const Section *section)
{
	const ListenerConfig *http = &loader->config->http, *webhook = section->object;

	if (http->host && g_strcmp0(http->host, webhook->host) == 0 && http->port != 0 &&
	    http->port == webhook->port)
		loader_fault(loader, section, section_line(loader, section, "listen"),
			     "[webhook] needs a port other than that of [http]");
}

static SectionCheck *const validators[SECTION_ACCOUNT] = {
	[SECTION_DAEMON] = validate_daemon,   [SECTION_JOB] = validate_job,
	[SECTION_POOL] = validate_pool,       [SECTION_NOTIFY] = validate_notifier,
	[SECTION_SMTP] = validate_smtp,       [SECTION_HTTP] = validate_http,
	[SECTION_WEBHOOK] = validate_webhook, [SECTION_CALENDAR] = validate_calendar,
	[SECTION_USER] = validate_user,
};

void loader_validate(Loader *loader)
{
	FOR_EACH_ELEMENT(const Section, section, loader->sections) {
		SectionCheck *validate = section->type < SECTION_ACCOUNT
						 ? validators[section->type]
						 : section_vendor(section->type)->check;

		validate_required(loader, section);
		if (validate)
			validate(loader, section);
	}
}
