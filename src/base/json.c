#include "base/json.h"

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

int64_t json_get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

bool json_get_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

WallTime json_get_time(const json_t *object, const char *key)
{
	WallTime time;

	return time_parse(json_get_text(object, key), &time) ? time : TIME_NONE;
}

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();

	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_string_nocheck(valid);
}

json_t *json_time(WallTime time)
{
	if (time == TIME_NONE || time == TIME_NEVER)
		return json_null();
	return json_string_nocheck(time_text(time).s);
}

static int append_piece(const char *piece, size_t size, void *text)
{
	g_string_append_len(text, piece, (gssize)size);
	return 0;
}

void json_append(GString *text, const json_t *value)
{
	json_dump_callback(value, append_piece, text, JSON_COMPACT | JSON_ENCODE_ANY);
}

char *json_compact(const json_t *value)
{
	GString *text = g_string_new(NULL);

	json_append(text, value);
	return g_string_free(text, false);
}
