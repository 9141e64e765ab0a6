/* The stream of changes. */
#include "daemon/api/routes.h"

#include "base/clock.h"

static Writer event_open(const char *kind)
{
	Writer out = { .text = g_string_new(NULL) };

	write_open(&out, NULL, '{');
	write_text(&out, "event", kind);
	return out;
}

static GString *event_close(Writer *out)
{
	write_close(out, '}');
	return g_string_append_c(out->text, '\n');
}

static bool is_interested(const Call *call, const char *const *jobs)
{
	if (!call->jobs || !jobs)
		return true;
	for (; *jobs; jobs++)
		if (g_hash_table_contains(call->jobs, *jobs))
			return true;
	return false;
}

/* With NULL for `jobs`, it concerns everyone. */
static void publish(const Service *service, Writer *event, const char *const *jobs)
{
	g_autoptr(GString) line = event_close(event);

	for (const GList *link = service->streams.head; link; link = link->next) {
		const Call *call = link->data;

		if (is_interested(call, jobs))
			call->client->stream(call->client, line);
	}
}

void events_tell_run(Service *service, const RunRecord *run)
{
	if (!service->streams.head)
		return;

	Writer event = event_open("run");

	write_time(&event, "at", clock_now().wall);
	write_run(&event, "run", run);
	publish(service, &event, (const char *const[]){ run->job, NULL });
}

void events_tell_action(Service *service, const UserAction *action)
{
	Writer event = event_open("action");

	write_action_members(&event, action);
	publish(service, &event, action->jobs);
}

void events_tell_health(Service *service, const GArray *problems)
{
	Writer event = event_open("health");

	write_time(&event, "at", clock_now().wall);
	write_health_members(&event, problems);
	publish(service, &event, NULL);
}

static bool read_filter(Call *call, GError **error)
{
	const json_t *names = json_object_get(call->parameters, "job");
	JobView job;

	if (names)
		call->jobs = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));

		if (!engine_find_job(call->service->engine, name, &job, error))
			return false;
		g_hash_table_add(call->jobs, (char *)name);
	}
	return true;
}

bool get_events(Call *call, GError **error)
{
	if (!read_filter(call, error) || !call_keep(call, &call->service->streams, error))
		return false;

	Writer hello = event_open("hello");

	write_time(&hello, "at", clock_now().wall);
	write_text(&hello, "health", health_word(engine_summary(call->service->engine).problems));

	g_autoptr(GString) line = event_close(&hello);

	call->type = "application/x-ndjson";
	call_add_headers(call);
	call->client->add_header(call->client, "X-Accel-Buffering", "no"); /* for nginx */
	call->client->stream(call->client, line);
	return true;
}
