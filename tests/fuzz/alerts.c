/* An alert's message in each format, and a stored alert that is damaged. */
#include "fuzz.h"

#include "base/json.h"
#include "notify/format.h"

static const char config_text[] = "[smtp]\nurl = smtp://127.0.0.1:1\nfrom = a@example.test\n"
				  "[notify]\nemail = b@example.test\n";

static void try_formats(const NotifyConfig *by_mail, const char *payload, bool intact)
{
	g_autofree char *mail = format_alert(by_mail, payload);

	g_assert_true(!intact || g_str_is_ascii(mail));
	for (NotifyFormat format = FORMAT_SLACK; format < FORMAT_COUNT; format++) {
		const NotifyConfig to = { .format = format, .key.value = "key" };
		g_autofree char *body = format_alert(&to, payload);
		g_autoptr(json_t) parsed = json_loads(body, 0, NULL);
		const char *text = json_get_text(parsed, "text");

		g_assert_true(!intact || parsed);
		g_assert_true(!intact || !text || (!strpbrk(text, "<>") && !strstr(text, "://")));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Config *config;
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(json_t) alert = json_pack("{ss ss ss ss so}", "event", "failed", "id", "1",
					    "host", "h", "job", "a.b", "message", json_text(text));
	g_autofree char *payload = json_compact(alert);

	if (!config)
		config = config_parse(config_text, strlen(config_text), "/nonexistent/f", NULL);
	try_formats(config->notifiers->pdata[0], payload, true);
	try_formats(config->notifiers->pdata[0], text, false);
	return 0;
}
