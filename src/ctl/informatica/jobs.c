/* The verbs on a task's job: where it stands, and each step of its life. */
#include "ctl/informatica/verbs.h"

#include "base/clock.h"
#include "base/error.h"
#include "ctl/informatica/watch.h"
#include "ctl/output.h"
#include "ctl/words.h"

#include <inttypes.h>

#define DEFAULT_TIMEOUT DAY

/* A deploy that fails can leave a job that shows as failed. */
const JobStep job_deploy = { "deploy", (ACTIVE | AT_REST) & ~IN(FAILED), NO_JOB | IN(FAILED),
			     (UP | AT_REST) & ~IN(FAILED) };
const JobStep job_start = { "start", UP, AT_REST, IN(COMPLETED), true };
const JobStep job_resume = { "resume", UP, BROKEN_OFF, IN(COMPLETED), true };
const JobStep job_stop = { "stop", NO_JOB | AT_REST, ACTIVE, NO_JOB | AT_REST };
const JobStep job_undeploy = { "undeploy", NO_JOB, AT_REST, NO_JOB };
static const JobStep job_settle = { NULL, .goal = IN(DEPLOYED) | IN(COMPLETED), .runs = true };

static bool parse_deadline(const Invocation *invocation, Tick *deadline, GError **error)
{
	Millis timeout = DEFAULT_TIMEOUT;

	if (!invocation_timeout(invocation, &timeout, error))
		return false;
	*deadline = clock_now().tick + timeout;
	return true;
}

/* status */

static void print_watches(const GArray *watches)
{
	g_autoptr(Table) table =
		table_new("ID", "NAME", "LOAD", "JOB", "STATUS", "ENDED", "NOTE", NULL);

	for (size_t i = 0; i < watches->len; i++) {
		const Watch *watch = &g_array_index(watches, Watch, i);
		const Look *look = watch->latest;
		g_autofree char *job = g_strdup_printf("%" PRId64, look->job_id);
		g_autofree char *note = look_particulars(look);

		table_printf(table, STYLE_PLAIN, "%" PRId64, watch->task.id);
		table_text(table, STYLE_STRONG, watch->task.name);
		table_text(table, STYLE_PLAIN, informatica_load_words[watch->task.load]);
		table_text(table, STYLE_PLAIN, look->job_id ? job : NULL);
		table_text(table, look_style(look), look_status_word(look));
		table_text(table, STYLE_PLAIN, local_time_text(look->ended_at).s);
		table_text(table, STYLE_PLAIN, note);
	}
	table_print_or(table, "No tasks.");
}

static char **list_task_ids(Organization *organization, GError **error)
{
	g_autoptr(Look) all = organization_look(organization, &(LookQuery){ LOOK_ALL_TASKS });
	const json_t *document;
	size_t i;

	if (!look_check(all, error))
		return NULL;

	char **ids = g_new0(char *, json_array_size(all->documents) + 1);

	json_array_foreach(all->documents, i, document)
		ids[i] = g_strdup_printf("%" PRId64, informatica_parse_task_id(document));
	return ids;
}

static GArray *watch_all(Organization *organization, char **subjects, GError **error)
{
	const size_t count = g_strv_length(subjects);
	g_autofree LookQuery *queries = g_new(LookQuery, count);

	for (size_t i = 0; i < count; i++)
		queries[i] = (LookQuery){ LOOK_JOB, subjects[i] };

	g_autoptr(GPtrArray) looks = organization_look_all(organization, queries, count);
	g_autoptr(GArray) watches = g_array_new(false, false, sizeof(Watch));

	g_array_set_clear_func(watches, watch_clear);
	for (size_t i = 0; i < count; i++) {
		if (!look_check(looks->pdata[i], error))
			return NULL;

		const Watch watch = watch_begin(looks->pdata[i]);

		g_array_append_val(watches, watch);
	}
	return g_steal_pointer(&watches);
}

static void print_status(const Invocation *invocation, const GArray *watches)
{
	if (!invocation->json) {
		print_watches(watches);
		return;
	}

	g_autoptr(json_t) listing = json_pack("{s[]}", "tasks");

	for (size_t i = 0; i < watches->len; i++)
		json_array_append_new(json_object_get(listing, "tasks"),
				      watch_json(&g_array_index(watches, Watch, i)));
	print_json(listing);
}

bool verb_informatica_status(const Invocation *invocation, GError **error)
{
	Tick deadline = 0;

	if (!parse_deadline(invocation, &deadline, error))
		return false;

	g_autoptr(Organization) organization = organization_open(invocation, error);

	if (!organization)
		return false;

	g_auto(GStrv) subjects = invocation->operand_count ? g_strdupv(invocation->operands)
							   : list_task_ids(organization, error);
	g_autoptr(GArray) watches = subjects ? watch_all(organization, subjects, error) : NULL;

	if (!watches)
		return false;

	const size_t awaited = invocation_flag(invocation, "wait") ? watches->len : 0;

	for (size_t i = 0; i < awaited; i++)
		if (!watch_follow(&g_array_index(watches, Watch, i), organization, &job_settle,
				  false, deadline, error))
			return false;
	print_status(invocation, watches);
	for (size_t i = 0; i < awaited; i++)
		if (!watch_arrived(&g_array_index(watches, Watch, i), &job_settle, error))
			return false;
	return true;
}

/* The steps */

static const char *suggest_instead(const Look *look)
{
	if (look_is_in(look, NO_JOB))
		return "`deploy` it first";
	if (look_is_in(look, IN(CHANGING)))
		return "wait for it with `status --wait`";
	if (look_is_in(look, ACTIVE))
		return "`stop` it first";
	return look_is_in(look, BROKEN_OFF) ? "`resume` it instead" : "`start` it instead";
}

static bool step_approve(const Invocation *invocation, const JobStep *step, const Look *look,
			 GError **error)
{
	const bool restarts = step == &job_start && ingestion_has_ended(look->state);
	const bool loses_place = restarts && look_is_in(look, BROKEN_OFF) &&
				 informatica_load_is_endless(look->task.load);

	if (!look_is_in(look, step->allowed_in) || loses_place)
		return fail_with(error, ERROR_CONFLICT,
				 "cannot %s '%s' while its status is '%s'; %s", step->action,
				 look->subject, look_status_word(look), suggest_instead(look));
	if (!restarts || invocation_flag(invocation, "yes"))
		return true;

	g_autofree char *question = g_strdup_printf(
		"'%s' has run before. Truncate its target tables and load them again?",
		look->subject);

	return confirm(question, error);
}

/* Returns the job's id through `job_id`, where a deploy names a new one. */
static bool step_send(Organization *organization, const JobStep *step, const Look *look,
		      int64_t *job_id, GError **error)
{
	const bool deploys = step == &job_deploy;
	g_autofree char *path =
		deploys ? g_strdup_printf(INFORMATICA_API "/task/deploy/%" PRId64, look->task.id)
			: g_strconcat(INFORMATICA_API "/job/", step->action, NULL);
	g_autoptr(json_t) body = deploys ? json_object() : informatica_job_body(look->job_id);
	g_autoptr(json_t) reply = organization_change(organization, path, body, error);

	*job_id = deploys ? informatica_parse_job_id(reply) : look->job_id;
	return reply != NULL;
}

static void print_step(const Invocation *invocation, const Watch *watch, bool sent, int64_t job_id)
{
	const JobStep *step = invocation->verb->data;
	const bool pending = sent && !invocation_flag(invocation, "wait");
	g_autoptr(json_t) object = watch_json(watch);

	json_object_set_new(object, "sent", json_boolean(sent));
	if (pending)
		json_object_update_new(object,
				       json_pack("{so? ss sn sn sn s[]}", "job_id",
						 job_id ? json_integer(job_id) : NULL, "state",
						 ingestion_state_words[INGESTION_CHANGING],
						 "status", "ended_at", "message", "failed_tables"));
	if (invocation->json)
		print_json(object);
	else if (pending)
		print_line(STYLE_PLAIN, "%s: Informatica accepted the %s", watch->first->subject,
			   step->action);
	else
		print_line(look_style(watch->latest), "%s: %s%s", watch->first->subject,
			   look_status_word(watch->latest),
			   sent ? "" : " (nothing had to be sent)");
}

bool verb_informatica_step(const Invocation *invocation, GError **error)
{
	const JobStep *step = invocation->verb->data;
	const bool waits = invocation_flag(invocation, "wait");
	int64_t job_id = 0;
	Tick deadline = 0;

	if (!parse_deadline(invocation, &deadline, error))
		return false;

	g_autoptr(Organization) organization = organization_open(invocation, error);

	if (!organization)
		return false;

	g_autoptr(Look) look =
		organization_look(organization, &(LookQuery){ LOOK_JOB, invocation->operands[0] });
	g_auto(Watch) watch = watch_begin(look);
	const bool sends = !look_is_in(look, step->needless_in);

	if (!look_check(look, error))
		return false;
	if (sends && (!step_approve(invocation, step, look, error) ||
		      !step_send(organization, step, look, &job_id, error)))
		return false;
	if (waits && !watch_follow(&watch, organization, step, sends, deadline, error))
		return false;
	print_step(invocation, &watch, sends, job_id);
	return !waits || watch_arrived(&watch, step, error);
}
