#include "daemon/api/writer.h"

void append_integer(GString *text, int64_t value)
{
	char digits[sizeof "-9223372036854775808"];
	char *const end = digits + sizeof digits, *first = end;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--first = '-';
	g_string_append_len(text, first, end - first);
}

void append_seconds(GString *text, Millis length)
{
	length = MAX(length, 0);
	append_integer(text, length / SECOND);
	g_string_append_c(text, '.');
	for (Millis place = SECOND / 10; place > 0; place /= 10)
		g_string_append_c(text, (char)('0' + length / place % 10));
}

static GString *begin_value(Writer *out, const char *key)
{
	GString *text = out->text;

	if (text->len > 0 && text->str[text->len - 1] != '{' && text->str[text->len - 1] != '[')
		g_string_append_c(text, ',');
	if (key) {
		g_string_append_c(text, '"');
		g_string_append(text, key);
		g_string_append_c(text, '"');
		g_string_append_c(text, ':');
	}
	return text;
}

void write_open(Writer *out, const char *key, char bracket)
{
	g_string_append_c(begin_value(out, key), bracket);
}

void write_close(Writer *out, char bracket)
{
	g_string_append_c(out->text, bracket);
}

void write_null(Writer *out, const char *key)
{
	if (!out->sparse)
		g_string_append(begin_value(out, key), "null");
}

void write_flag(Writer *out, const char *key, bool value)
{
	if (value || !out->sparse)
		g_string_append(begin_value(out, key), value ? "true" : "false");
}

void write_number(Writer *out, const char *key, int64_t value)
{
	append_integer(begin_value(out, key), value);
}

void write_count(Writer *out, const char *key, int64_t value)
{
	if (value < 0)
		write_null(out, key);
	else
		write_number(out, key, value);
}

void write_seconds(Writer *out, const char *key, Millis length)
{
	if (length)
		append_seconds(begin_value(out, key), length);
	else
		write_null(out, key);
}

void write_time(Writer *out, const char *key, WallTime time)
{
	write_text(out, key, time == TIME_NONE || time == TIME_NEVER ? NULL : time_text(time).s);
}

void write_json(Writer *out, const char *key, const json_t *value)
{
	json_append(begin_value(out, key), value);
}

void write_text(Writer *out, const char *key, const char *text)
{
	const char *end = text;

	if (!text) {
		write_null(out, key);
		return;
	}
	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	if (*end) {
		g_autoptr(json_t) escaped = json_text(text);

		write_json(out, key, escaped);
		return;
	}
	g_string_append_c(begin_value(out, key), '"');
	g_string_append_len(out->text, text, end - text);
	g_string_append_c(out->text, '"');
}

void write_texts(Writer *out, const char *key, const char *const *texts)
{
	write_open(out, key, '[');
	for (; *texts; texts++)
		write_text(out, NULL, *texts);
	write_close(out, ']');
}
