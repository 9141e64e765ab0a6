#include "ctl/fivetran/own_schedule.h"

#include "fivetran/api.h"

OwnSchedule connection_schedule(const json_t *connection)
{
	const json_t *schedule = json_object_get(connection, "schedule"), *day;
	OwnSchedule own = {
		.cron = json_get_text(schedule, "cron"),
		.minutes = json_get_integer(schedule, "interval"),
		.time = json_get_text(schedule, "time_of_day"),
	};
	size_t index;

	if (!own.minutes && own.time) {
		own.minutes = FREQUENCY_DAILY;
	} else if (!own.minutes) {
		own.minutes = json_get_integer(connection, "sync_frequency");
		own.time = json_get_text(connection, "daily_sync_time");
	}
	if (own.minutes < 0 || own.minutes > FREQUENCY_DAILY)
		own.minutes = 0;
	if (own.minutes != FREQUENCY_DAILY)
		own.time = NULL;
	json_array_foreach(json_object_get(schedule, "days_of_week"), index, day) {
		g_autofree char *name =
			g_ascii_strdown(json_is_string(day) ? json_string_value(day) : "?", 3);

		g_strlcat(own.days, index ? "," : "", sizeof own.days);
		g_strlcat(own.days, name, sizeof own.days);
	}
	return own;
}

char *connection_schedule_text(const json_t *connection)
{
	const OwnSchedule own = connection_schedule(connection);
	const char *on = *own.days ? " on " : "";

	if (fivetran_connection_is_manual(connection))
		return g_strdup("manual");
	if (own.cron)
		return g_strconcat("cron ", own.cron, NULL);
	if (own.time)
		return g_strdup_printf("daily at %.5s UTC%s%s", own.time, on, own.days);
	if (own.minutes)
		return g_strconcat("every ", duration_text(own.minutes * MINUTE).s, on, own.days,
				   NULL);
	return g_strdup("automatic");
}
