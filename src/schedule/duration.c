#include "schedule/duration.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

static const struct {
	Millis size;
	const char *words[5];
} units[] = {
	{ 7 * DAY, { "w", "week", "weeks" } },
	{ DAY, { "d", "day", "days" } },
	{ HOUR, { "h", "hr", "hrs", "hour", "hours" } },
	{ MINUTE, { "m", "min", "mins", "minute", "minutes" } },
	{ SECOND, { "s", "sec", "secs", "second", "seconds" } },
	{ 1, { "ms" } },
};

/* Digits with an optional fraction; strtod() alone would also take signs, exponents and hex. */
static bool take_amount(const char **at, double *amount)
{
	size_t size = strspn(*at, G_CSET_DIGITS);

	if (size == 0)
		return false;
	if ((*at)[size] == '.' && g_ascii_isdigit((*at)[size + 1]))
		size += 1 + strspn(*at + size + 1, G_CSET_DIGITS);

	g_autofree char *number = g_strndup(*at, size);

	*amount = g_ascii_strtod(number, NULL);
	*at += size + strspn(*at + size, BLANKS);
	return true;
}

/* The unit's size, or 0. */
static Millis take_unit(const char **at)
{
	const size_t size = strspn(*at, G_CSET_a_2_z G_CSET_A_2_Z);
	g_autofree char *word = g_strndup(*at, size);

	*at += size + strspn(*at + size, BLANKS);
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (text_index(word, units[i].words, G_N_ELEMENTS(units[i].words)) >= 0)
			return units[i].size;
	return 0;
}

bool duration_parse(const char *text, Millis *length, GError **error)
{
	const char *at = text + strspn(text, BLANKS);
	Millis previous = INT64_MAX;
	double total = 0;

	do {
		double amount;

		if (!take_amount(&at, &amount))
			return fail(error, "'%s' is not a duration such as 90s, 15m, 1h30m or 2d",
				    text);
		if (!*at && amount == 0 && total == 0)
			break;

		const Millis unit = take_unit(&at);

		if (unit == 0)
			return fail(error, "each number in '%s' needs a unit: s, m, h, d or w",
				    text);
		if (unit >= previous)
			return fail(error, "the units in '%s' must go from large to small", text);
		previous = unit;
		total += amount * (double)unit;
	} while (*at);

	if (total > (double)DURATION_MAX)
		return fail(error, "'%s' is longer than the limit of %s", text,
			    duration_text(DURATION_MAX).s);
	*length = (Millis)(total + 0.5);
	return true;
}
