/* The changes of the clocks in a plan, and the days on which jobs are not due. */
#include "ctl/offline/plan.h"

#include "schedule/calendar.h"
#include "schedule/zone.h"

void plan_mark(Plan *plan, MarkKind kind, WallTime at, json_t *facts)
{
	g_array_append_vals(plan->marks, &(Mark){ kind, at, facts }, 1);
}

static void mark_clock_changes(Plan *plan, GTimeZone *zone)
{
	for (WallTime time = plan->from;;) {
		const ZonePeriod period = zone_period(zone, time);

		time = zone_period_end(&period, time, plan->until);
		if (time == TIME_NEVER)
			return;

		const json_int_t shift = (zone_period(zone, time).offset - period.offset) / SECOND;

		if (shift != 0)
			plan_mark(plan, MARK_CLOCK_CHANGE, time,
				  json_pack("{so ss sI}", "at", json_time(time), "timezone",
					    g_time_zone_get_identifier(zone), "seconds", shift));
	}
}

/* `groups` has the names of the jobs that share a calendar and a zone, and so their marks. */
static void mark_excepted_days(Plan *plan, const JobConfig *job, const Calendar *calendar,
			       json_t *groups)
{
	const char *zone = g_time_zone_get_identifier(job->zone);
	g_autofree char *key = g_strjoin(" ", calendar->name, zone, NULL);
	g_autoptr(GArray) alone = g_array_new(false, false, sizeof(void *));

	if (json_object_get(groups, key)) {
		json_array_append_new(json_object_get(groups, key), json_text(job->name));
		return;
	}
	json_object_set_new(groups, key, json_texts(&job->name, 1));
	g_array_append_val(alone, calendar);
	for (WallTime time = plan->from; time < plan->until; time = next_date(job->zone, time))
		if (calendars_cover(alone, job->zone, time))
			plan_mark(plan, MARK_EXCEPTED_DAY, time,
				  json_pack("{ss ss ss sO}", "date",
					    zoned_time_text(time, job->zone, "%F").s, "timezone",
					    zone, "calendar", calendar->name, "jobs",
					    json_object_get(groups, key)));
}

static int compare_marks(const void *left, const void *right)
{
	const Mark *a = left, *b = right;

	return a->at == b->at ? (int)a->kind - (int)b->kind : (a->at > b->at) - (a->at < b->at);
}

void plan_complete_marks(Plan *plan, const Config *config, const bool *shown)
{
	g_autoptr(GHashTable) zones = g_hash_table_new(NULL, NULL);
	g_autoptr(json_t) groups = json_object();

	FOR_EACH(const JobConfig, job, config->jobs) {
		if (shown[job->index] && g_hash_table_add(zones, job->zone))
			mark_clock_changes(plan, job->zone);
		if (shown[job->index] && job->except && (job->rules || job->upstreams.count))
			FOR_EACH_ELEMENT(const Calendar *const, calendar, job->except)
				mark_excepted_days(plan, job, *calendar, groups);
	}
	g_array_sort(plan->marks, compare_marks);
}
