#include "ctl/verb.h"

#include "base/clock.h"
#include "base/text.h"
#include "schedule/duration.h"
#include "schedule/zone.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

bool invocation_flag(const Invocation *invocation, const char *name)
{
	return g_hash_table_contains(invocation->options, name);
}

const char *invocation_value(const Invocation *invocation, const char *name)
{
	return g_hash_table_lookup(invocation->options, name);
}

void invocation_set_fields(const Invocation *invocation, json_t *body)
{
	for (const Option *option = invocation->verb->options; option && option->name; option++) {
		const char *text = invocation_value(invocation, option->name);

		if (text && option->field)
			json_object_set_new(body, option->field,
					    option->value ? json_text(text) : json_true());
	}
}

bool invocation_number(const Invocation *invocation, const char *name, int64_t min, int64_t max,
		       int64_t *value, GError **error)
{
	const char *text = invocation_value(invocation, name);
	gint64 number;

	if (!text)
		return true;
	if (!g_ascii_string_to_signed(text, 10, min, max, &number, NULL))
		return fail_with(error, ERROR_USAGE,
				 "--%s: '%s' is not a whole number from %" G_GINT64_FORMAT
				 " to %" G_GINT64_FORMAT,
				 name, text, min, max);
	*value = number;
	return true;
}

Millis invocation_duration(const Invocation *invocation, const char *name, Millis if_absent)
{
	const char *text = invocation_value(invocation, name);
	Millis length;

	return text && duration_parse(text, &length, NULL) ? length : if_absent;
}

static bool check_operands(const Invocation *invocation, GError **error)
{
	const Verb *verb = invocation->verb;
	g_auto(GStrv) words = g_strsplit(verb->operands, " ", -1);
	const size_t count = invocation->operand_count, named = g_strv_length(words);

	if (count < named && *words[count] != '[')
		return fail_with(error, ERROR_USAGE, "%s needs %s", verb->name, verb->operands);
	if (count <= named || strstr(verb->operands, "…"))
		return true;
	if (verb->surplus)
		return fail_with(error, ERROR_USAGE, "%s", verb->surplus);
	return fail_with(error, ERROR_USAGE, "unexpected operand '%s'",
			 invocation->operands[named]);
}

bool invocation_check(const Invocation *invocation, GError **error)
{
	if (!check_operands(invocation, error))
		return false;
	for (const Option *option = invocation->verb->options; option && option->name; option++) {
		const char *text = invocation_value(invocation, option->name);
		g_autoptr(GError) cause = NULL;

		if (text && option->needs && !invocation_flag(invocation, option->needs))
			return fail_with(error, ERROR_USAGE, "--%s needs --%s", option->name,
					 option->needs);
		if (text && g_strcmp0(option->value, "DURATION") == 0 &&
		    !duration_parse(text, &(Millis){ 0 }, &cause))
			return fail_with(error, ERROR_USAGE, "--%s: %s", option->name,
					 cause->message);
	}
	return true;
}

bool invocation_check_choice(const Invocation *invocation, GError **error)
{
	const int ways = (invocation->operand_count > 0) + invocation_flag(invocation, "group") +
			 invocation_flag(invocation, "all");

	return ways == 1 ||
	       fail_with(error, ERROR_USAGE, "%s needs exactly one of JOB…, --group and --all",
			 invocation->verb->name);
}

/* Completes what people leave out of ISO 8601. `day` stands in for a missing date. */
static GDateTime *parse_on_day(const char *text, GDateTime *day)
{
	g_autoptr(GRegex) shape = g_regex_new("^(\\d{4}-\\d\\d-\\d\\d)?[T ]?"
					      "(?:(\\d?\\d):(\\d\\d)(:\\d\\d(?:\\.\\d+)?)?)?"
					      " ?(Z|[-+]\\d\\d(?::?\\d\\d)?)?$",
					      G_REGEX_RAW, 0, NULL);
	g_autofree char *upper = g_ascii_strup(text, -1);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_ascii_isdigit(*text) || !g_regex_match(shape, upper, 0, &match))
		return NULL;

	g_autofree char *today = g_date_time_format(day, "%F");
	g_autofree char *spelt = g_match_info_expand_references(match, "\\1,\\2,\\3,\\4,\\5", NULL);
	g_auto(GStrv) part = g_strsplit(spelt, ",", -1);
	g_autofree char *complete = g_strdup_printf(
		"%sT%s%s:%s%s%s", *part[0] ? part[0] : today, &"00"[strlen(part[1])], part[1],
		*part[2] ? part[2] : "00", *part[3] ? part[3] : ":00", part[4]);

	return g_date_time_new_from_iso8601(complete, g_date_time_get_timezone(day));
}

static bool parse_moment(const char *text, GTimeZone *zone, int direction, WallTime now,
			 WallTime *value)
{
	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(now / SECOND);
	g_autoptr(GDateTime) today =
		zone ? g_date_time_to_timezone(utc, zone_rules(zone)) : g_date_time_to_local(utc);

	/* A time of day moves on to the first day on which it lies in the right direction. */
	for (int days = -1; days <= 2; days++) {
		g_autoptr(GDateTime) day = g_date_time_add_days(today, days * direction);
		g_autoptr(GDateTime) parsed = parse_on_day(text, day);

		if (!parsed)
			return false;
		*value = g_date_time_to_unix(parsed) * SECOND +
			 g_date_time_get_microsecond(parsed) / 1000;
		if ((*value - now) * direction > 0)
			break;
	}
	return true;
}

bool invocation_time(const Invocation *invocation, const char *name, GTimeZone *zone, int direction,
		     WallTime *value, GError **error)
{
	const char *text = invocation_value(invocation, name);
	const WallTime now = clock_now().wall;
	Millis length = 0;

	if (!text || parse_moment(text, zone, direction, now, value))
		return true;
	if (g_ascii_strcasecmp(text, "now") != 0 && !duration_parse(text, &length, NULL))
		return fail_with(error, ERROR_USAGE,
				 "--%s: '%s' is not a time; write it as 2027-03-14, "
				 "'2027-03-14 08:00', 08:00 or 2h",
				 name, text);
	*value = now + direction * length;
	return true;
}

Config *invocation_config(const Invocation *invocation, bool optional, GError **error)
{
	if (invocation->config_path)
		return config_load(invocation->config_path, error);
	if (optional && access(CONFIG_DEFAULT_PATH, F_OK) != 0 && errno == ENOENT)
		return config_parse("", 0, CONFIG_DEFAULT_PATH, error);
	return config_load(CONFIG_DEFAULT_PATH, error);
}

json_t *input_json(const char *path, GError **error)
{
	const bool piped = g_str_equal(path, "-");
	const char *name = piped ? "standard input" : path;
	FILE *file = piped ? stdin : fopen(path, "re");
	json_error_t fault;

	if (!file)
		return fail_null(error, "cannot read %s: %s", name, g_strerror(errno));

	const char *mark = BYTE_ORDER_MARK;
	int first = getc(file);

	for (; *mark && first == (unsigned char)*mark; mark++)
		first = getc(file);
	ungetc(first, file);

	json_t *value = json_loadf(file, JSON_REJECT_DUPLICATES, &fault);

	if (!value && ferror(file)) {
		fail(error, "cannot read %s: %s", name, g_strerror(errno));
	} else if (!value) {
		/* What jansson quotes after " near " could be a password. */
		char *quote = strstr(fault.text, " near '");

		if (quote)
			*quote = '\0';
		fail(error, "%s:%d:%d: not JSON: %s", name, fault.line, fault.column,
		     first >= 0xfe ? "it is saved as UTF-16; save it as UTF-8" : fault.text);
	}
	if (!piped)
		fclose(file);
	return value;
}
