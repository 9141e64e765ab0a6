#include "ctl/adoption/cadence.h"

#include "ctl/fivetran/own_schedule.h"
#include "schedule/cron.h"

enum {
	HOUR_MINUTES = 60,
	DAY_HOURS = 24,
	/* Near the golden section of an hour, and prime to it: any number of steps spread evenly.
	 */
	STAGGER_STEP = 37,
	CHOSEN_HOUR_SPREAD = 15, /* someone chose that hour, so stay near its start */
};

/* The minute and hour fields. */
static char *time_fields(const OwnSchedule *own, size_t turn)
{
	const int minute = (int)(turn * STAGGER_STEP % HOUR_MINUTES);
	const int hour = (int)((turn + turn / HOUR_MINUTES) % DAY_HOURS);
	const int minutes = (int)own->minutes, hours = minutes / HOUR_MINUTES;

	if (own->time)
		return g_strdup_printf("%d %d", minute % CHOSEN_HOUR_SPREAD,
				       (int)g_ascii_strtoll(own->time, NULL, 10));
	if (minutes == FREQUENCY_DAILY)
		return g_strdup_printf("%d %d", minute, hour);
	if (minutes == HOUR_MINUTES)
		return g_strdup_printf("%d *", minute);
	if (minutes == 1)
		return g_strdup("* *");
	if (minutes > 0 && HOUR_MINUTES % minutes == 0)
		return g_strdup_printf("%d-59/%d *", minute % minutes, minutes);
	if (hours > 0 && minutes % HOUR_MINUTES == 0 && DAY_HOURS % hours == 0)
		return g_strdup_printf("%d %d-23/%d", minute, hour % hours, hours);
	return NULL;
}

char *cadence_rule(const json_t *connection, size_t turn)
{
	const OwnSchedule own = connection_schedule(connection);
	g_autofree char *times = own.cron ? NULL : time_fields(&own, turn);
	g_autofree char *rule =
		times ? g_strconcat(times, " * * ", *own.days ? own.days : "*", NULL)
		      : g_strdup(own.cron);
	CronRule parsed;

	if (!rule || strpbrk(rule, "\r\n") || !cron_parse(rule, &parsed, NULL))
		return NULL;
	return g_steal_pointer(&rule);
}
