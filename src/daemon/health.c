/* Notices problems as they come and go, and logs them. */
#include "daemon/service.h"

#include "base/clock.h"
#include "base/log.h"
#include "daemon/api/api.h"
#include "daemon/api/objects.h"

/* Thousands of jobs may turn stale one after another, and each review lists them all. */
#define REVIEW_DELAY (SECOND / 5)

static const char *const problem_names[] = {
	[PROBLEM_STORAGE] = "the state could not be written",
	[PROBLEM_ACCOUNT] = "an API did not work",
	[PROBLEM_STALE] = "a job was stale",
	[PROBLEM_ORPHAN] = "an adopted connector had no job",
	[PROBLEM_NOTIFIER] = "alerts could not be delivered",
};

void health_review(G_GNUC_UNUSED evutil_socket_t unused, G_GNUC_UNUSED short what, void *data)
{
	Service *service = data;
	Health *health = &service->health;
	g_autoptr(GArray) problems = engine_problems(service->engine);
	g_autoptr(GHashTable) earlier = health->known;
	const size_t before = g_hash_table_size(earlier);

	health->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH_ELEMENT(const Problem, problem, problems) {
		char *name = g_strjoin(": ", problem_names[problem->kind], problem->subject, NULL);

		if (!g_hash_table_remove(earlier, name))
			log_run(problem->kind <= PROBLEM_ACCOUNT ? LOG_ERR : LOG_WARNING,
				problem->kind == PROBLEM_STALE ? problem->subject : NULL, 0, "%s",
				problem->message);
		g_hash_table_add(health->known, name);
	}
	FOR_EACH_ENTRY(ended, same, earlier)
		log_line(LOG_NOTICE, "no longer a problem: %s", (const char *)ended);
	if (problems->len != before || g_hash_table_size(earlier) > 0)
		events_publish(service, "health", health_json(service->engine), NULL);
}

void health_check(Service *service)
{
	Health *health = &service->health;
	const int64_t revision = engine_summary(service->engine).health_revision;

	if (revision != health->revision && !evtimer_pending(health->review, NULL))
		timer_start(health->review, REVIEW_DELAY);
	health->revision = revision;
}
