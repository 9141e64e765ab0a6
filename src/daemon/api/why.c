/* Follows a job's trouble to its root, one job a step. */
#include "daemon/api/routes.h"

#include <string.h>

enum {
	/* Of a longer chain, so many steps are shown at each end. */
	STEPS_AT_EACH_END = 10,
};

typedef struct {
	const Service *service;
	GHashTable *visited; /* the names of jobs */
	GPtrArray *steps;    /* each as JSON */
	GPtrArray *commands; /* those of the latest step that had any to give */
	char *next_job;      /* NULL at the root */
	RunId next_run;      /* 0 for that job's present run */
} Inquiry;

static const char *const state_phrases[RUN_STATE_COUNT] = {
	[RUN_WAITING] = "is waiting to run; it was due at",
	[RUN_STARTING] = "has not shown itself yet; it was triggered at",
	[RUN_RUNNING] = "has been running since",
	[RUN_RESCHEDULED] = "was put off; it was triggered at",
	[RUN_SUCCEEDED] = "succeeded at",
	[RUN_FAILED] = "failed at",
	[RUN_SKIPPED] = "was skipped at",
	[RUN_CANCELLED] = "was cancelled at",
	[RUN_TIMED_OUT] = "timed out at",
	[RUN_UNKNOWN] = "may or may not have run; that was found at",
};

/* What to do before running it again. */
static const struct {
	const char *verb;
	enum {
		OF_NOTHING,
		OF_JOB,
		OF_CONNECTOR
	} operand;
} remedies[REASON_COUNT] = {
	[REASON_API] = { "health" },
	[REASON_STORAGE] = { "health" },
	[REASON_NOT_FOUND] = { "check --online" },
	[REASON_FORBIDDEN] = { "check --online" },
	[REASON_NOT_MANUAL] = { "adopt --yes", OF_JOB },
	[REASON_PAUSED] = { "connector unpause", OF_CONNECTOR },
	[REASON_INCOMPLETE] = { "connector test", OF_CONNECTOR },
};

static void append_word(GString *command, const char *word)
{
	const bool plain = !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./")];
	g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);

	g_string_append_printf(command, " %s", quoted);
}

static void suggest(Inquiry *inquiry, const char *verb, const char *operand, const char *account)
{
	g_autofree char *option = account_option(account);
	GString *command = g_string_append(g_string_new("syncronctl "), verb);

	if (operand)
		append_word(command, operand);
	g_string_append(command, option);
	g_ptr_array_add(inquiry->commands, g_string_free(command, false));
}

static void suggest_remedy(Inquiry *inquiry, const JobConfig *job, Reason reason)
{
	const char *verb = remedies[reason].verb;

	if (!verb)
		return;
	if (remedies[reason].operand != OF_CONNECTOR)
		suggest(inquiry, verb, remedies[reason].operand == OF_JOB ? job->name : NULL, NULL);
	else if (job->kind == KIND_CONNECTOR)
		suggest(inquiry, verb, job->target, job->account->name);
}

static bool went_wrong(const RunRecord *run)
{
	return run_state_ended(run->state) && run->state != RUN_SUCCEEDED;
}

static void suggest_commands(Inquiry *inquiry, const JobView *job, const RunRecord *run)
{
	const bool needs_run = !run || went_wrong(run) ||
			       (run->state == RUN_SUCCEEDED && (job->stale || inquiry->steps->len));

	g_ptr_array_set_size(inquiry->commands, 0);
	if (!job->config)
		return;
	if (run && !(run->reason == REASON_NOT_MANUAL && job->newly_adopted))
		suggest_remedy(inquiry, job->config, run->reason);
	if (run && went_wrong(run) && run->started_at && job->config->kind == KIND_COMMAND)
		suggest(inquiry, "logs", job->name, NULL);
	if (job->hold)
		suggest(inquiry, "resume", job->name, NULL);
	if (needs_run && !job->unfinished[0] && job->config->action != ACTION_WATCH)
		suggest(inquiry, "run", job->name, NULL);
}

static void add_step(Inquiry *inquiry, const char *job, const char *text, const RunRecord *run)
{
	Writer out = { .text = g_string_new(NULL) };

	write_open(&out, NULL, '{');
	write_text(&out, "job", job);
	write_text(&out, "text", text);
	write_run(&out, "run", run);
	write_close(&out, '}');
	g_ptr_array_add(inquiry->steps, g_string_free(out.text, false));
}

/* Where the next step tells the rest, the run's own message would only point there. */
static const char *const upstream_faults[REASON_COUNT] = {
	[REASON_UPSTREAM_FAILED] = "did not succeed",
	[REASON_UPSTREAM_NEVER_RAN] = "had never run",
};

static void describe_run(GString *text, const RunRecord *run)
{
	WallTime time = run->ended_at ? run->ended_at : run->started_at;

	if (run->state == RUN_WAITING || !time)
		time = run->due_at;
	g_string_append_printf(text, " %s %s", state_phrases[run->state],
			       time_text_rounded(time).s);
	if (run->blocker && upstream_faults[run->reason])
		g_string_append_printf(text, ", because %s %s.", run->blocker,
				       upstream_faults[run->reason]);
	else if (run->message && (run->reason || run->state == RUN_WAITING))
		g_string_append_printf(text, ". %s", run->message);
	if (!strchr(".!?", text->str[text->len - 1]) && !g_str_has_suffix(text->str, "…"))
		g_string_append_c(text, '.');
}

static void describe_standing(GString *text, const JobView *job, const RunRecord *run)
{
	if (run && run->state == RUN_RUNNING && job->usual_duration)
		g_string_append_printf(text, " It usually takes %s.",
				       duration_text(job->usual_duration).s);
	if (run && run->ended_at && job->unfinished[0])
		g_string_append_printf(text, " A later run of it is %s.", job_state_word(job));
	if (job->hold && (!run || run->reason != REASON_HELD)) {
		g_string_append_printf(text, " It is held by %s", job->hold->by);
		if (job->hold->reason)
			g_string_append_printf(text, " (\"%s\")", job->hold->reason);
		g_string_append_c(text, '.');
	}
	if (job->stale)
		g_string_append_printf(text, " It has been stale since %s.",
				       time_text_rounded(job->stale_at).s);
}

static void describe_outlook(GString *text, const JobView *job)
{
	if (job->next_at != TIME_NEVER)
		g_string_append_printf(text, " It is next due at %s.",
				       time_text_rounded(job->next_at).s);
	else if (job->config->action == ACTION_WATCH)
		g_string_append(text, " It starts nothing, and only watches its connector.");
	else if (!job->config->upstreams.count)
		g_string_append(text, " It runs only on request.");
}

/* A job whose run has the slot or the target that this run waits for, or NULL. */
static const char *find_occupant(const Engine *engine, const JobConfig *job, const RunRecord *run)
{
	if (!job || !run || run->state != RUN_WAITING ||
	    (run->reason != REASON_POOL && run->reason != REASON_CONNECTOR))
		return NULL;
	for (size_t i = 0; i < engine_job_count(engine); i++) {
		const JobView other = engine_job_at(engine, i);

		if (other.config && other.config != job && run_is_executing(other.unfinished[0]) &&
		    (run->reason == REASON_POOL ? other.config->pool == job->pool
						: job_target_equal(other.config, job)))
			return other.name;
	}
	return NULL;
}

/* A RunVisitor. With a NULL `run`, the job has had none. */
static void explain(const RunRecord *run, void *data)
{
	Inquiry *inquiry = data;
	g_autofree char *name = g_steal_pointer(&inquiry->next_job);
	g_autoptr(GString) text = g_string_new(name);
	JobView job;
	const bool exists = engine_find_job(inquiry->service->engine, name, &job, NULL);
	const bool outdated = exists && run && run->ended_at && job.last_success > run->ended_at;

	if (run)
		describe_run(text, run);
	else
		g_string_append(text, " has never run.");
	if (outdated) {
		/* So what remains to do is what the step before suggested. */
		g_string_append_printf(text, " It has succeeded since, at %s.",
				       time_text_rounded(job.last_success).s);
	} else if (exists) {
		describe_standing(text, &job, run);
		if (job.config && !job.unfinished[0] && (!run || !run->blocker))
			describe_outlook(text, &job);
		suggest_commands(inquiry, &job, run);
	}
	add_step(inquiry, name, text->str, run);
	inquiry->next_job = run && !outdated ? g_strdup(run->blocker) : NULL;
	inquiry->next_run = run ? run->blocker_run : 0;
	if (exists && !inquiry->next_job)
		inquiry->next_job =
			g_strdup(find_occupant(inquiry->service->engine, job.config, run));
}

/* The nearest job above this one that has an unfinished run, or NULL. */
static const char *find_busy_ancestor(const Engine *engine, const JobConfig *start)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	JobView view;

	g_ptr_array_add(queue, (void *)start);
	for (size_t at = 0; at < queue->len; at++) {
		const JobConfig *job = queue->pdata[at];

		if (engine_find_job(engine, job->name, &view, NULL) && view.unfinished[0])
			return job->name;
		for (size_t i = 0; i < job->upstreams.count; i++)
			if (g_hash_table_add(seen, (void *)job->upstreams.items[i]))
				g_ptr_array_add(queue, (void *)job->upstreams.items[i]);
	}
	return NULL;
}

static void explain_present(Inquiry *inquiry, const JobView *job)
{
	const bool is_blocker = inquiry->steps->len > 0 && job->config && !job->unfinished[0];
	const char *ancestor =
		is_blocker ? find_busy_ancestor(inquiry->service->engine, job->config) : NULL;

	if (!ancestor) {
		explain(job->unfinished[0] ? job->unfinished[0] : job->last_run, inquiry);
		return;
	}

	g_autofree char *text =
		g_strdup_printf("%s is still to come, after %s.", job->name, ancestor);

	add_step(inquiry, job->name, text, NULL);
	g_free(inquiry->next_job);
	inquiry->next_job = g_strdup(ancestor);
}

static void investigate(Inquiry *inquiry)
{
	const Service *service = inquiry->service;
	JobView job;

	while (inquiry->next_job &&
	       g_hash_table_add(inquiry->visited, g_strdup(inquiry->next_job))) {
		const RunId run = inquiry->next_run;

		/* That run may have been pruned, and then the job's present must do. */
		inquiry->next_run = 0;
		if (run && history_run(service->host.store, run, explain, inquiry, NULL))
			continue;
		if (inquiry->next_job &&
		    engine_find_job(service->engine, inquiry->next_job, &job, NULL))
			explain_present(inquiry, &job);
	}
	g_clear_pointer(&inquiry->next_job, g_free);
}

bool get_why(Call *call, GError **error)
{
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
	Writer *out = &call->out;
	JobView job;

	if (!engine_find_job(call->service->engine, call->subject, &job, error))
		return false;
	investigate(&(Inquiry){ call->service, visited, steps, commands, g_strdup(job.name) });

	const unsigned omitted = steps->len - MIN(steps->len, 2 * STEPS_AT_EACH_END);

	if (omitted)
		g_ptr_array_remove_range(steps, STEPS_AT_EACH_END, omitted);
	g_ptr_array_add(commands, NULL);
	write_open(out, NULL, '{');
	write_text(out, "job", job.name);
	write_text(out, "state", job_state_word(&job));
	write_number(out, "omitted", omitted);
	write_open(out, "steps", '[');
	for (size_t i = 0; i < steps->len; i++)
		g_string_append_printf(out->text, "%s%s", i ? "," : "", (char *)steps->pdata[i]);
	write_close(out, ']');
	write_texts(out, "commands", (const char *const *)commands->pdata);
	write_close(out, '}');
	return true;
}
