#include "fuzz.h"

#include "schedule/cron.h"
#include "schedule/zone.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static GTimeZone *zone;
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	WallTime time = FUZZ_TIME;
	CronRule rule;

	if (!zone)
		zone = zone_find(FUZZ_ZONE, NULL);
	if (!cron_parse(text, &rule, &error)) {
		g_assert_nonnull(error);
		return 0;
	}
	/* Firings rise, and are the same from wherever they are sought. */
	for (int i = 0; i < 4; i++) {
		const WallTime next = cron_next(&rule, zone, time);

		if (next == TIME_NEVER)
			break;
		g_assert_cmpint(next, >, time);
		g_assert_cmpint(cron_next(&rule, zone, next - 1), ==, next);
		g_assert_cmpint(cron_next(&rule, zone, time + (next - time) / 2), ==, next);
		time = next;
	}
	return 0;
}
