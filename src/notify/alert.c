#include "notify/alert.h"

#include "notify/disarm.h"

#define MAX_NAMED 10

static char *message_of(const Alert *alert, size_t count)
{
	GString *text = g_string_new(alert->text);

	for (size_t i = 0; i < MIN(count, MAX_NAMED); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "\nSkipped because of it: ",
				       (const char *)alert->skipped->pdata[i]);
	if (count > 0)
		g_string_append(text, count > MAX_NAMED ? " and more." : ".");
	return g_string_free(text, false);
}

static char *payload(const char *event, const Alert *alert)
{
	const bool recovery = alert->event == ALERT_RECOVERED;
	g_autofree char *id = g_uuid_string_random();
	const GPtrArray *names = alert->skipped ? alert->skipped : &(GPtrArray){ 0 };
	g_autofree char *message = message_of(alert, recovery ? 0 : names->len);
	g_autofree char *escaped = disarm_markup(message, MARKUP_SLACK, SIZE_MAX);
	json_t *skipped = json_texts(names->pdata, names->len);
	g_autoptr(json_t) object =
		json_pack("{so so ss ss? so so sO? so so ss so}", "text", json_text(escaped),
			  "message", json_text(message), "event", event, "recovered_from",
			  recovery ? alert_event_words[alert->recovered_from] : NULL, "job",
			  json_text(alert->job), "skipped", skipped, "run", alert->run, "at",
			  json_time(alert->at), "host", json_text(g_get_host_name()), "id", id,
			  "incident", json_text(alert->incident));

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
