#include "schedule/zone.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_ZONE_FOLDER "/usr/share/zoneinfo"
#define IRISH_RULES "GMT0IST,M3.5.0/1,M10.5.0"
#define DISTANT_WINTER INT64_C(4102444800) /* 2100-01-01, past all that a zone's file lists */

static GHashTable *known_names; /* by their lower case */
static GHashTable *rules;       /* the present rules of each zone that has been found */

const char *zone_folder(void)
{
	const char *folder = g_getenv("TZDIR");

	return folder ? folder : DEFAULT_ZONE_FOLDER;
}

/* The database's index has a line "Z NAME ..." for each zone, and "L TARGET NAME" for an alias. */
static GHashTable *read_names(GError **error)
{
	g_autofree char *path = g_build_filename(zone_folder(), ZONE_INDEX, NULL);
	g_autofree char *index = NULL;
	char *rest;

	if (!g_file_get_contents(path, &index, NULL, NULL))
		return fail_null(error, "cannot read the list of time zones, %s; install tzdata",
				 path);

	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (char *line = strtok_r(index, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char name[64];

		if ((*line == 'Z' && sscanf(line, "Z %63s", name) == 1) ||
		    (*line == 'L' && sscanf(line, "L %*s %63s", name) == 1))
			g_hash_table_insert(names, g_ascii_strdown(name, -1), g_strdup(name));
	}
	return names;
}

static char *name_hint(GHashTable *names, const char *wanted)
{
	Nearest nearest = { .wanted = wanted };

	FOR_EACH_ENTRY(lower, name, names) {
		const char *city = strrchr(name, '/');

		if (city && g_ascii_strcasecmp(city + 1, wanted) == 0)
			return nearest_hint(&(Nearest){ .best = name });
		if (city)
			nearest_offer(&nearest, name);
	}
	return nearest.best ? nearest_hint(&nearest) : g_strdup("; use a name like Europe/Berlin");
}

/* GLib misreads a daylight time that lies behind standard time, as Ireland's winter does. */
static bool is_misread(GTimeZone *zone)
{
	const int index = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, DISTANT_WINTER);

	return g_str_equal(g_time_zone_get_abbreviation(zone, index), "GMT") &&
	       g_time_zone_get_offset(zone, index) != 0;
}

/* Takes `read`. */
static void set_rules(GTimeZone *zone, GTimeZone *read)
{
	if (is_misread(read)) {
		g_time_zone_unref(read);
		read = g_time_zone_new_identifier(IRISH_RULES);
	}
	g_hash_table_insert(rules, g_time_zone_ref(zone), read);
}

/* GLib alone would also take file paths, and POSIX strings in which UTC+2 lies west of UTC. */
GTimeZone *zone_find(const char *name, GError **error)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	if (g_str_equal(lower, "utc"))
		return g_time_zone_new_utc();
	if (!known_names)
		known_names = read_names(error);
	if (!known_names)
		return NULL;

	const char *exact = g_hash_table_lookup(known_names, lower);

	if (!exact) {
		g_autofree char *hint = error ? name_hint(known_names, name) : g_strdup("");

		return fail_null(error, "unknown time zone '%s'%s", name, hint);
	}

	GTimeZone *zone = g_time_zone_new_identifier(exact);

	if (!rules)
		rules = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_time_zone_unref,
					      (GDestroyNotify)g_time_zone_unref);
	if (!zone)
		fail(error, "the time zone '%s' is not installed on this system", exact);
	else if (!g_hash_table_contains(rules, zone))
		set_rules(zone, g_time_zone_ref(zone));
	return zone;
}

GTimeZone *zone_rules(GTimeZone *zone)
{
	GTimeZone *present = rules ? g_hash_table_lookup(rules, zone) : NULL;

	return present ? present : zone;
}

void zones_read_again(void)
{
	g_autoptr(GList) zones = rules ? g_hash_table_get_keys(rules) : NULL;

	g_clear_pointer(&known_names, g_hash_table_unref);
	for (const GList *item = zones; item; item = item->next) {
		/* GLib reads a file only under a name that is not in use, so two take turns. */
		const char *in_use = g_time_zone_get_identifier(zone_rules(item->data));
		g_autofree char *path = g_strconcat(g_str_has_prefix(in_use, "./") ? ":" : "./",
						    g_time_zone_get_identifier(item->data), NULL);
		GTimeZone *read = g_time_zone_new_identifier(path);

		if (read)
			set_rules(item->data, read);
	}
}

static int period_index(GTimeZone *zone, WallTime time)
{
	return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time / SECOND);
}

ZonePeriod zone_period(GTimeZone *zone, WallTime time)
{
	zone = zone_rules(zone);

	const int index = period_index(zone, time);

	return (ZonePeriod){ zone, index, g_time_zone_get_offset(zone, index) * SECOND };
}

/* GLib does not tell where a period ends, so bisect. */
WallTime zone_period_end(const ZonePeriod *period, WallTime from, WallTime until)
{
	int64_t inside = from / SECOND, outside = until / SECOND;

	if (period_index(period->zone, until) == period->index)
		return TIME_NEVER;
	while (outside - inside > 1) {
		const int64_t middle = inside + (outside - inside) / 2;

		if (period_index(period->zone, middle * SECOND) == period->index)
			inside = middle;
		else
			outside = middle;
	}
	return outside * SECOND;
}

bool zone_period_repeats(const ZonePeriod *period, WallTime time)
{
	if (period->index == 0)
		return false;

	const Millis put_back =
		g_time_zone_get_offset(period->zone, period->index - 1) * SECOND - period->offset;

	return put_back > 0 && period_index(period->zone, time - put_back) < period->index;
}

ShortText zoned_time_text(WallTime time, GTimeZone *zone, const char *format)
{
	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / SECOND);
	g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, zone_rules(zone)) : NULL;
	g_autofree char *formatted = local ? g_date_time_format(local, format) : NULL;
	ShortText text;

	g_strlcpy(text.s, formatted ? formatted : "-", sizeof text.s);
	return text;
}
