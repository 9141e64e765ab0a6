#include "ctl/informatica/watch.h"

#include "base/clock.h"

#include <inttypes.h>

#define FIRST_PAUSE (SECOND / 10)
#define LONGEST_PAUSE (10 * SECOND)
#define PATIENCE (10 * MINUTE) /* for a step to show, and for an outage to pass */

const char *const ingestion_state_words[] = {
	[INGESTION_UNDEPLOYED] = "undeployed",
	[INGESTION_DEPLOY_FAILED] = "deploy_failed",
	[INGESTION_DEPLOYED] = "deployed",
	[INGESTION_CHANGING] = "changing",
	[INGESTION_ON_HOLD] = "on_hold",
	[INGESTION_RUNNING] = "running",
	[INGESTION_WARNING] = "running_with_warning",
	[INGESTION_PARTIAL] = "partly_failed",
	[INGESTION_STOPPED] = "stopped",
	[INGESTION_FAILED] = "failed",
	[INGESTION_COMPLETED] = "completed",
};

void watch_clear(void *data)
{
	Watch *watch = data;

	g_clear_pointer(&watch->first, look_unref);
	g_clear_pointer(&watch->latest, look_unref);
}

Watch watch_begin(Look *look)
{
	return (Watch){ look->task, look_ref(look), look_ref(look) };
}

bool look_is_in(const Look *look, unsigned states)
{
	return states & 1u << look->state;
}

const char *look_status_word(const Look *look)
{
	return look->status ? look->status : ingestion_state_words[look->state];
}

json_t *watch_json(const Watch *watch)
{
	const Look *look = watch->latest;
	json_t *object = ingestion_task_json(&watch->task);
	json_t *tables = json_array();

	for (size_t i = 0; i < look->failed_tables->len; i++)
		json_array_append_new(tables, json_text(look->failed_tables->pdata[i]));
	json_object_update_new(object,
			       json_pack("{so? ss ss? so ss? so}", "job_id",
					 look->job_id ? json_integer(look->job_id) : NULL, "state",
					 ingestion_state_words[look->state], "status", look->status,
					 "ended_at", json_time(look->ended_at), "message",
					 look->message, "failed_tables", tables));
	return object;
}

Style look_style(const Look *look)
{
	if (look_is_in(look, IN(DEPLOY_FAILED) | IN(PARTIAL) | IN(FAILED)))
		return STYLE_BAD;
	if (look_is_in(look, IN(WARNING) | IN(ON_HOLD) | IN(STOPPED)))
		return STYLE_WARNING;
	if (look_is_in(look, ACTIVE))
		return STYLE_BUSY;
	return look_is_in(look, IN(COMPLETED)) ? STYLE_GOOD : STYLE_PLAIN;
}

static unsigned step_goal(const JobStep *step, const Watch *watch)
{
	return step->goal | (step->runs && informatica_load_is_endless(watch->task.load) ? UP : 0);
}

/* Right after a step, Informatica still shows what it showed before. */
static bool has_moved(const Look *before, const Look *look)
{
	return (look->job_id && look->job_id != before->job_id) || look->state != before->state ||
	       look->ended_at != before->ended_at;
}

static bool watch_poll(Watch *watch, Organization *organization, Millis *pause, Tick *answered_at,
		       GError **error)
{
	g_autofree char *id = g_strdup_printf("%" PRId64, watch->task.id);

	g_usleep(*pause * G_TIME_SPAN_MILLISECOND);

	g_autoptr(Look) look = organization_look(
		organization, &(LookQuery){ LOOK_JOB, id, watch->task.id, watch->task.load });

	*pause = MAX(MIN(*pause * 3 / 2, LONGEST_PAUSE), MIN(look->retry_after, PATIENCE));
	if (look->result == LOOK_FOUND) {
		look_unref(watch->latest);
		watch->latest = look_ref(look);
		*answered_at = clock_now().tick;
	} else if (look->result != LOOK_FAILED || look->denied ||
		   clock_now().tick - *answered_at > PATIENCE) {
		return look_check(look, error);
	}
	if (look->problem || look_is_in(look, ACTIVE))
		progress_show("%s: %s", watch->first->subject,
			      look->problem ? look->problem : look_status_word(look));
	return true;
}

bool watch_follow(Watch *watch, Organization *organization, const JobStep *step, bool sent,
		  Tick deadline, GError **error)
{
	const Tick begun = clock_now().tick;
	Tick answered_at = begun;
	Millis pause = FIRST_PAUSE;
	bool moved = !sent;

	while (!moved || look_is_in(watch->latest, ACTIVE & ~step_goal(step, watch))) {
		const Tick now = clock_now().tick;

		if (now >= deadline)
			return fail(error, "gave up waiting; '%s' still has the status '%s'",
				    watch->first->subject, look_status_word(watch->latest));
		if (!moved && !look_is_in(watch->latest, ACTIVE) && now - begun > PATIENCE)
			return fail(error, "the %s was accepted, but nothing has shown for %s",
				    step->action, duration_text(PATIENCE).s);
		pause = MIN(pause, deadline - now);
		if (!watch_poll(watch, organization, &pause, &answered_at, error))
			return false;
		moved = moved || has_moved(watch->first, watch->latest);
	}
	progress_clear();
	return true;
}

bool watch_arrived(const Watch *watch, const JobStep *step, GError **error)
{
	g_autofree char *trouble = look_trouble(watch->latest);

	return look_is_in(watch->latest, step_goal(step, watch)) ||
	       fail(error, "%s: %s", watch->first->subject,
		    trouble ? trouble : look_status_word(watch->latest));
}
