#include "notify/alert.h"

#define BIT(event) (1U << (event))

AlertFilter alert_filter_from(const NotifyConfig *config)
{
	GHashTable *jobs = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < config->jobs.count; i++)
		g_hash_table_add(jobs, (char *)config->jobs.items[i]->name);
	return (AlertFilter){ .events = config->events, .jobs = jobs };
}

void alert_filter_clear(AlertFilter *filter)
{
	g_clear_pointer(&filter->jobs, g_hash_table_unref);
}

static size_t skipped_count(const Alert *alert)
{
	return alert->skipped ? alert->skipped->len : 0;
}

/* Trouble that is no job's, such as a refused key, is every job's. */
static bool passes_jobs(const AlertFilter *filter, const Alert *alert)
{
	if (!alert->job || g_hash_table_size(filter->jobs) == 0)
		return true;
	for (size_t i = 0; i < skipped_count(alert); i++)
		if (g_hash_table_contains(filter->jobs, alert->skipped->pdata[i]))
			return true;
	return g_hash_table_contains(filter->jobs, alert->job);
}

static bool passes_events(const AlertFilter *filter, const Alert *alert)
{
	const unsigned skips = skipped_count(alert) > 0 ? BIT(ALERT_SKIPPED) : 0;
	const unsigned troubles = filter->events & ~(BIT(ALERT_RECOVERED) | BIT(ALERT_SUCCEEDED));

	if (alert->event != ALERT_RECOVERED)
		return filter->events & (BIT(alert->event) | skips);

	const unsigned ended =
		BIT(alert->recovered_from) | skips | (alert->was_stale ? BIT(ALERT_STALE) : 0);

	return (filter->events & BIT(ALERT_RECOVERED)) && (!troubles || (troubles & ended));
}

bool alert_filter_passes(const AlertFilter *filter, const Alert *alert)
{
	return passes_events(filter, alert) && passes_jobs(filter, alert);
}

/* Slack reads <...> as a link or a mention, and knows only these three entities. */
static json_t *slack_text(const char *text)
{
	g_autoptr(GString) escaped = g_string_new(NULL);

	for (const char *at = text; *at; at++)
		if (*at == '&')
			g_string_append(escaped, "&amp;");
		else if (*at == '<' || *at == '>')
			g_string_append(escaped, *at == '<' ? "&lt;" : "&gt;");
		else
			g_string_append_c(escaped, *at);
	return json_text(escaped->str);
}

static char *payload(const char *event, const Alert *alert)
{
	const bool recovery = alert->event == ALERT_RECOVERED;
	g_autofree char *id = g_uuid_string_random();
	json_t *skipped = json_array();

	for (size_t i = 0; i < skipped_count(alert); i++)
		json_array_append_new(skipped, json_text(alert->skipped->pdata[i]));

	g_autoptr(json_t) object =
		json_pack("{so so ss ss? so so sO? so so ss}", "text", slack_text(alert->text),
			  "message", json_text(alert->text), "event", event, "recovered_from",
			  recovery ? alert_event_words[alert->recovered_from] : NULL, "job",
			  json_text(alert->job), "skipped", skipped, "run", alert->run, "at",
			  json_time(alert->at), "host", json_text(g_get_host_name()), "id", id);

	return json_compact(object);
}

char *alert_payload(const Alert *alert)
{
	return payload(alert_event_words[alert->event], alert);
}

char *alert_test_payload(WallTime at)
{
	g_autofree char *text =
		g_strdup_printf("This is a test from Syncron on %s. Its alerts will arrive here.",
				g_get_host_name());

	return payload("test", &(Alert){ .at = at, .text = text });
}
