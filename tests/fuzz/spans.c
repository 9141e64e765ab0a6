/* Durations and blackouts. */
#include "fuzz.h"

#include "schedule/blackout.h"
#include "schedule/duration.h"
#include "schedule/zone.h"

static void try_duration(const char *text)
{
	g_autoptr(GError) error = NULL;
	Millis length;

	if (duration_parse(text, &length, &error))
		g_assert_true(length >= 0 && length <= DURATION_MAX);
	else
		g_assert_nonnull(error);
}

static void try_blackout(const char *text, GTimeZone *zone)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) set = blackouts_new();
	Millis previous_end = -1;

	if (!blackouts_parse(text, set, &error)) {
		g_assert_nonnull(error);
		return;
	}
	for (unsigned i = 0; i < set->len; i++) {
		const Blackout window = g_array_index(set, Blackout, i);

		g_assert_true(previous_end < window.start && window.start < window.end);
		previous_end = window.end;
	}
	g_assert_true(previous_end > 0 && previous_end <= 7 * DAY);

	const WallTime opening = blackouts_next_opening(set, NULL, zone, FUZZ_TIME);

	g_assert_true(opening >= FUZZ_TIME && opening < FUZZ_TIME + 15 * DAY);
	g_assert_cmpint(blackouts_next_opening(set, NULL, zone, opening), ==, opening);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static GTimeZone *zone;
	g_autofree char *text = g_strndup((const char *)data, size);

	if (!zone)
		zone = zone_find(FUZZ_ZONE, NULL);
	try_duration(text);
	try_blackout(text, zone);
	return 0;
}
