#include "ctl/offline/verbs.h"

#include "base/clock.h"
#include "ctl/output.h"
#include "ctl/words.h"
#include "schedule/cron.h"

enum {
	DEFAULT_COUNT = 5,
	COUNT_MAX = 100000,
};

bool verb_next(const Invocation *invocation, GError **error)
{

	g_autoptr(GTimeZone) zone = invocation_zone(invocation, g_time_zone_new_utc(), error);
	g_autoptr(json_t) times = json_array();
	WallTime time = clock_now().wall;
	int64_t count = DEFAULT_COUNT;
	CronRule rule;

	if (!zone || !invocation_time(invocation, "from", zone, 1, &time, error) ||
	    !invocation_number(invocation, "count", 1, COUNT_MAX, &count, error) ||
	    !cron_parse(invocation->operands[0], &rule, error))
		return false;
	if (cron_next(&rule, zone, time) == TIME_NEVER)
		return fail(error, "the rule never fires in %s", g_time_zone_get_identifier(zone));
	while (count-- > 0 && (time = cron_next(&rule, zone, time)) != TIME_NEVER) {
		if (invocation->json) {
			json_array_append_new(times, json_time(time));
			continue;
		}
		print_part(STYLE_PLAIN, "%s", zoned_time_text(time, zone, "%a %F %T %Z").s);
		print_line(STYLE_FAINT, "  %s", time_text(time).s);
	}
	if (invocation->json)
		print_json_new(json_pack("{sO}", "times", times));
	return true;
}
