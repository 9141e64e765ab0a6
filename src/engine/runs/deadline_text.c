#include "engine/runs/deadline_text.h"

#include "engine/runs/forecast.h"
#include "engine/runs/job.h"
#include "schedule/zone.h"

#include <inttypes.h>

#define NEAR (12 * HOUR) /* the time of day alone is clear */

static Millis precision(const Job *job)
{
	const Period period = job->deadline.coming;

	return period.until - period.from < 10 * MINUTE ? SECOND : MINUTE;
}

static ShortText clock_text(const Job *job, WallTime time)
{
	const Millis distance = ABS(time - job_now(job).wall);
	g_autofree char *format = g_strconcat(distance < NEAR      ? ""
					      : distance < 6 * DAY ? "%a "
								   : "%F ",
					      precision(job) == SECOND ? "%T" : "%R", NULL);

	return zoned_time_text(time, job->config->zone, format);
}

char *running_text(const Job *job, Millis age)
{
	const Millis usual = duration_model_usual(&job->durations);
	const Millis unit = usual < 2 * MINUTE && age < 10 * MINUTE ? SECOND : MINUTE;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "has run for %" PRId64 " %s", (age + unit / 2) / unit,
			unit == MINUTE ? "min" : "s");
	if (usual)
		g_string_append_printf(text, " and usually takes %" PRId64,
				       MAX((usual + unit / 2) / unit, 1));
	return g_string_free(text, false);
}

static char *cause_text(const Job *owner, const Expectation *run)
{
	const Job *job = run->job;
	const bool starts = run->starts_at != TIME_NEVER;
	const ShortText start = starts ? clock_text(owner, run->starts_at) : (ShortText){ "" };

	switch (run->reason) {
	case REASON_HELD:
		return g_strdup_printf("is held by %s%s%s", job->hold->by, starts ? " until " : "",
				       start.s);
	case REASON_BLACKOUT:
		return g_strdup_printf("is in a blackout until %s", start.s);
	case REASON_RETRY:
		return g_strdup_printf("has failed and is tried again at %s", start.s);
	case REASON_RESCHEDULED:
		return g_strdup_printf("was put off until %s", start.s);
	default:
		break;
	}
	if (run->executing)
		return running_text(job, job_now(job).wall - run->starts_at);
	if (job_has_failed(job) && !job_has_runs(job))
		return g_strdup_printf("did not succeed (%s)", run_state_words[job->last->state]);
	if (job->config->action == ACTION_WATCH)
		return g_strdup("has not been seen to succeed");
	if (!starts)
		return g_strdup("is not due to run");
	if (run->starts_at > job_now(job).wall)
		return g_strdup_printf("starts at %s", start.s);
	return g_strdup("has yet to start");
}

char *deadline_met_text(const Job *job, WallTime at, WallTime met_at)
{
	return g_strdup_printf("%s was ready at %s, %s %s its deadline of %s.", job->name,
			       clock_text(job, met_at).s,
			       duration_text(MAX(ABS(at - met_at), SECOND) / SECOND * SECOND).s,
			       met_at > at ? "after" : "before", clock_text(job, at).s);
}

char *deadline_text(const Job *job, DeadlineState state)
{
	const WallTime expected_at = deadline_expected_at(job);
	const WallTime at = deadline_owed(job).until;
	const Expectation *awaited = deadline_awaited_run(job);

	if (!awaited)
		return deadline_met_text(job, at, expected_at);

	const Job *blamed = awaited->origin->job;
	const bool late = state == DEADLINE_LATE;
	/* A narrow miss must not read as being on time. */
	const WallTime shown_at =
		expected_at > at ? MAX(expected_at, at + precision(job)) : expected_at;
	g_autofree char *cause = cause_text(job, awaited->origin);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s %s due at %s and ", job->name, late ? "was" : "is",
			clock_text(job, at).s);
	if (expected_at == TIME_NEVER)
		g_string_append(text, "will not be ready without help");
	else
		g_string_append_printf(text, "%sexpected at %s", late ? "is " : "",
				       clock_text(job, shown_at).s);
	g_string_append_printf(text, "%s %s %s.", state == DEADLINE_ON_TRACK ? ";" : ", because",
			       blamed == job ? "it" : blamed->name, cause);
	return g_string_free(text, false);
}
