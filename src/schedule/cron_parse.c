#include "schedule/cron.h"

#include "base/error.h"
#include "base/text.h"
#include "schedule/duration.h"

#include <string.h>

#define EVERY "@every"

typedef enum {
	FIELD_MINUTE,
	FIELD_HOUR,
	FIELD_DAY,
	FIELD_MONTH,
	FIELD_WEEKDAY,
	FIELD_COUNT,
} FieldIndex;

typedef struct {
	const char *name;
	int min;
	int max;
	int max_step;
	const char *const *names; /* from `min` on; as many as `max_step` */
} CronField;

static const char *const month_names[] = { "jan", "feb", "mar", "apr", "may", "jun",
					   "jul", "aug", "sep", "oct", "nov", "dec" };
static const char *const weekday_names[] = { "sun", "mon", "tue", "wed", "thu", "fri", "sat" };

static const CronField fields[FIELD_COUNT] = {
	[FIELD_MINUTE] = { "minute", 0, 59, 60 },
	[FIELD_HOUR] = { "hour", 0, 23, 24 },
	[FIELD_DAY] = { "day", 1, 31, 31 },
	[FIELD_MONTH] = { "month", 1, 12, 12, month_names },
	[FIELD_WEEKDAY] = { "weekday", 0, 7, 7, weekday_names },
};

static const struct {
	const char *name;
	const char *rule;
} aliases[] = {
	{ "@yearly", "0 0 1 1 *" }, { "@annually", "0 0 1 1 *" }, { "@monthly", "0 0 1 * *" },
	{ "@weekly", "0 0 * * 0" }, { "@daily", "0 0 * * *" },    { "@midnight", "0 0 * * *" },
	{ "@hourly", "0 * * * *" },
};

/* -1 unless it is all digits and within the bounds. */
static int parse_number(const char *text, int min, int max)
{
	guint64 number;

	return g_ascii_string_to_unsigned(text, 10, min, max, &number, NULL) ? (int)number : -1;
}

static bool parse_value(const CronField *field, const char *text, int *value, GError **error)
{
	const int named = field->names ? text_index(text, field->names, field->max_step) : -1;

	*value = named >= 0 ? field->min + named : parse_number(text, field->min, field->max);
	if (*value >= 0)
		return true;
	if (!*text)
		return fail(error, "a value is missing");
	if (text[0] == 'H' || strchr(text, '~'))
		return fail(error, "H and ~ are not supported; spread jobs out with `jitter`");
	if (field->names)
		return fail(error, "'%s' is not from %d to %d, or %s to %s", text, field->min,
			    field->max, field->names[0], field->names[field->max_step - 1]);
	return fail(error, "'%s' is not from %d to %d", text, field->min, field->max);
}

static bool parse_bounds(const CronField *field, char *text, bool stepped, int *first, int *last,
			 GError **error)
{
	if (g_str_equal(text, "*")) {
		*first = field->min;
		*last = field->max;
		return true;
	}

	char *end = text;

	if (!parse_value(field, strsep(&end, "-"), first, error))
		return false;
	*last = stepped ? field->max : *first;
	if (end && !parse_value(field, end, last, error))
		return false;
	if (field == &fields[FIELD_WEEKDAY] && *first > 0 && *last == 0)
		*last = WEEK_DAYS;
	if (*first > *last)
		return fail(error, "the range runs backwards; write it as two, such as %d-%d,%d-%d",
			    *first, field->max, field->min, *last);
	return true;
}

static bool parse_range(const CronField *field, char *text, uint64_t *set, GError **error)
{
	char *step_text = text, *bounds = strsep(&step_text, "/");
	const int step = step_text ? parse_number(step_text, 1, field->max_step) : 1;
	int first, last;

	if (step < 0)
		return fail(error,
			    "a step must be from 1 to %d; for other intervals there is " EVERY,
			    field->max_step);
	if (!parse_bounds(field, bounds, step_text != NULL, &first, &last, error))
		return false;
	for (int value = first; value <= last; value += step)
		*set |= UINT64_C(1) << value;
	return true;
}

static bool parse_day(char *text, CronRule *rule, uint64_t *set, GError **error)
{
	if (g_ascii_strcasecmp(text, "L") == 0)
		rule->last_day = true;
	else if (g_ascii_strcasecmp(text, "LW") == 0)
		rule->last_workday = true;
	else if (strpbrk(text, "LlWw"))
		return fail(error, "L and LW stand alone, and there is no other use of W");
	else
		return parse_range(&fields[FIELD_DAY], text, set, error);
	return true;
}

static bool parse_weekday(char *item, CronRule *rule, uint64_t *set, GError **error)
{
	char *ordinal = item, *text = strsep(&ordinal, "#");
	int week = CRON_LAST_WEEK, weekday;

	if (ordinal) {
		week = parse_number(ordinal, 1, CRON_LAST_WEEK) - 1;
		if (week < 0)
			return fail(error, "the number after # must be from 1 to 5");
	} else if (!strpbrk(text, "Ll")) {
		return parse_range(&fields[FIELD_WEEKDAY], text, set, error);
	} else if (g_ascii_isdigit(text[0]) && g_ascii_strcasecmp(text + 1, "L") == 0) {
		text[1] = '\0';
	} else {
		return fail(error, "L follows one digit, as in 5L for the last Friday");
	}
	if (!parse_value(&fields[FIELD_WEEKDAY], text, &weekday, error))
		return false;
	rule->weeks[week] |= 1U << weekday % WEEK_DAYS;
	return true;
}

static bool parse_field(FieldIndex index, const char *text, CronRule *rule, uint64_t *set,
			GError **error)
{
	g_autofree char *list = g_strdup(text);

	for (char *rest = list, *item; (item = strsep(&rest, ","));) {
		bool parsed;

		if (index == FIELD_DAY)
			parsed = parse_day(item, rule, set, error);
		else if (index == FIELD_WEEKDAY)
			parsed = parse_weekday(item, rule, set, error);
		else
			parsed = parse_range(&fields[index], item, set, error);
		if (!parsed) {
			g_prefix_error(error, "in the %s field '%s': ", fields[index].name, text);
			return false;
		}
	}
	return true;
}

static bool has_possible_day(const CronRule *rule)
{
	const GDateYear leap_year = 2000;

	for (GDateMonth month = G_DATE_JANUARY; month <= G_DATE_DECEMBER; month++) {
		const uint64_t days =
			(UINT64_C(2) << g_date_get_days_in_month(month, leap_year)) - 1;

		if (rule->months & 1U << month && rule->days & days)
			return true;
	}
	return rule->last_day || rule->last_workday;
}

static bool check_fires(const CronRule *rule, GError **error)
{
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();

	if (!has_possible_day(rule))
		return fail(error, "none of the listed months has such a day");
	if (cron_next(rule, utc, 0) == TIME_NEVER)
		return fail(error, "the rule never fires: no date has both that day and weekday");
	return true;
}

static bool parse_fields(const char *text, CronRule *rule, GError **error)
{
	g_autofree char *copy = g_strdup(text);
	char *words[FIELD_COUNT], *rest;
	uint64_t sets[FIELD_COUNT] = { 0 };
	size_t count = 0;

	for (char *word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
		if (count++ < FIELD_COUNT)
			words[count - 1] = word;
	if (count != FIELD_COUNT)
		return fail(error, "a rule has 5 fields (minute hour day month weekday), not %zu%s",
			    count,
			    count > FIELD_COUNT ? "; there is none for seconds or years" : "");
	for (FieldIndex i = 0; i < FIELD_COUNT; i++)
		if (!parse_field(i, words[i], rule, &sets[i], error))
			return false;

	const uint64_t weekdays = sets[FIELD_WEEKDAY] | sets[FIELD_WEEKDAY] >> WEEK_DAYS;

	rule->minutes = sets[FIELD_MINUTE];
	rule->hours = (uint32_t)sets[FIELD_HOUR];
	rule->days = (uint32_t)sets[FIELD_DAY];
	rule->months = (uint16_t)sets[FIELD_MONTH];
	for (size_t week = 0; week < CRON_LAST_WEEK; week++)
		rule->weeks[week] |= weekdays & ((1U << WEEK_DAYS) - 1);
	rule->day_and_weekday = *words[FIELD_DAY] == '*' || *words[FIELD_WEEKDAY] == '*';
	rule->wildcard = *words[FIELD_MINUTE] == '*' || *words[FIELD_HOUR] == '*';
	return check_fires(rule, error);
}

static bool parse_every(const char *text, CronRule *rule, GError **error)
{
	if (!duration_parse(text, &rule->every, error))
		return false;
	return rule->every >= SECOND || fail(error, EVERY " needs at least 1s");
}

static bool parse_named(const char *text, CronRule *rule, GError **error)
{
	const size_t size = strcspn(text, BLANKS);
	const char *rest = text + size + strspn(text + size, BLANKS);
	g_autofree char *name = g_ascii_strdown(text, (gssize)size);
	Nearest nearest = { .wanted = name };

	if (g_str_equal(name, EVERY))
		return parse_every(rest, rule, error);
	if (g_str_equal(name, "@reboot"))
		return fail(error, "@reboot is not supported: restarts never start a job");
	nearest_offer(&nearest, EVERY);
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
		if (g_str_equal(name, aliases[i].name))
			return *rest ? fail(error, "nothing may follow %s", name)
				     : parse_fields(aliases[i].rule, rule, error);
		nearest_offer(&nearest, aliases[i].name);
	}

	g_autofree char *hint = nearest_hint(&nearest);

	return fail(error, "unknown rule '%s'%s", name, hint);
}

bool cron_parse(const char *text, CronRule *rule, GError **error)
{
	text += strspn(text, BLANKS);
	*rule = (CronRule){ 0 };
	if (g_str_has_prefix(text, "CRON_TZ=") || g_str_has_prefix(text, "TZ="))
		return fail(error, "a rule takes no zone; give that as `timezone`");
	if (strchr(text, '?'))
		return fail(error,
			    "write * in place of ?, five fields, and weekdays by name, as mon-fri: "
			    "Sunday is 1 in EventBridge and Quartz, but here 1 is Monday");
	return *text == '@' ? parse_named(text, rule, error) : parse_fields(text, rule, error);
}
