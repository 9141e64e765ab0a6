/* Following a request. It is all read from the store, so it carries on across a restart. */
#include "daemon/api/routes.h"

static bool read_progress(const Call *call, RequestId *id, RequestProgress *progress,
			  GError **error)
{
	return call_subject_id(call, id, error) &&
	       history_request(call->service->host.store, *id, progress, error);
}

static bool is_news(const Call *call, const RequestProgress *progress)
{
	return progress->ended || progress->cursor > call_number(call, "after", 0);
}

static bool write_progress(Call *call, RequestId id, const RequestProgress *progress,
			   GError **error)
{
	Writer *out = &call->out;

	write_open(out, NULL, '{');
	write_number(out, "request", id);
	write_flag(out, "ended", progress->ended);
	write_flag(out, "succeeded", progress->succeeded);
	write_number(out, "cursor", progress->cursor);
	write_open(out, "runs", '[');
	if (!history_request_runs(call->service->host.store, id, call_number(call, "after", 0),
				  write_run_element, out, error))
		return false;
	write_close(out, ']');
	write_close(out, '}');
	return true;
}

bool get_request(Call *call, GError **error)
{
	RequestProgress progress;
	RequestId id;

	if (!read_progress(call, &id, &progress, error))
		return false;
	if (json_get_flag(call->parameters, "wait") && !is_news(call, &progress))
		return call_keep(call, &call->service->waiters, error);
	return write_progress(call, id, &progress, error);
}

static void answer_if_progressed(Call *call)
{
	g_autoptr(GError) error = NULL;
	RequestProgress progress;
	RequestId id;

	if (read_progress(call, &id, &progress, &error)) {
		if (!is_news(call, &progress))
			return;
		write_progress(call, id, &progress, &error);
	}
	call_answer(call, error);
}

void requests_answer_waiters(Service *service)
{
	for (const GList *link = service->waiters.head, *next; link; link = next) {
		next = link->next;
		answer_if_progressed(link->data);
	}
}
