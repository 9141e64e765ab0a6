/* The invariant that every deadline is met, on fresh data, or else told. */
#include "model.h"

#define NOON "2027-01-04T12:00:00Z"
#define RULE "ready_by = 15,30,50 12 4 1 *\n"

static const int minutes[] = { 15, 30, 50 };

static WallTime past_noon(int minute)
{
	WallTime noon;

	time_parse(NOON, &noon);
	return noon + minute * MINUTE;
}

void deadlines_invent(Simulation *simulation)
{
	const bool any = chance(simulation, 35);

	for (int i = 0; any && i < simulation->job_count; i++) {
		simulation->jobs[i].has_deadline = chance(simulation, 40);
		simulation->jobs[i].stands_alone = chance(simulation, 30);
	}
}

void write_deadline(const ModelJob *job, GString *text)
{
	g_string_append(text, job->has_deadline ? RULE : "");
}

/* A job with no success of its own has at best the latest of its connector. */
static Lineage lineage_of(const Simulation *simulation, const ModelJob *job)
{
	Lineage lineage = job->lineage;

	if (!job->last_success)
		lineage.read_at[job - simulation->jobs] = MAX(job->connector->succeeded_at, 1);
	return lineage;
}

/* What is read after the clock was set back is no older than what was read before. */
static WallTime latest_time(const Simulation *simulation)
{
	return MAX(simulation->latest_time, world_now(simulation->world).wall);
}

static Lineage lineage_now(const Simulation *simulation, const ModelJob *job)
{
	Lineage lineage = { 0 };

	if (!job->upstreams)
		lineage.read_at[job - simulation->jobs] = latest_time(simulation);
	for (int i = 0; i < simulation->job_count; i++) {
		const Lineage upstream = lineage_of(simulation, &simulation->jobs[i]);

		for (int source = 0; (job->upstreams >> i & 1) && source < MAX_JOBS; source++)
			if (upstream.read_at[source] &&
			    (!lineage.read_at[source] ||
			     upstream.read_at[source] < lineage.read_at[source]))
				lineage.read_at[source] = upstream.read_at[source];
	}
	return lineage;
}

static bool is_due_between(const ModelJob *source, WallTime from, WallTime until)
{
	for (int minute = 0; source->every && !source->excepted && minute < 60;
	     minute += source->every)
		if (past_noon(minute) >= from && past_noon(minute) < until)
			return true;
	return !source->every;
}

static bool is_fresh(const Simulation *simulation, const Lineage *lineage, size_t deadline)
{
	const WallTime from = deadline ? past_noon(minutes[deadline - 1]) : TIME_NONE;

	for (int i = 0; i < simulation->job_count; i++)
		if (lineage->read_at[i] && lineage->read_at[i] < from &&
		    is_due_between(&simulation->jobs[i], from, past_noon(minutes[deadline])))
			return false;
	return true;
}

void note_lineage(const Simulation *simulation, ModelRun *run)
{
	ModelJob *job = run->job;

	/* An edit has made a source of it since it began. */
	job->lineage_unknown |= run->has_lineage && !job->upstreams &&
				!run->lineage.read_at[job - simulation->jobs];
	run->lineage = lineage_now(simulation, job);
	run->has_lineage = true;
}

/* Upstreams first, since one commit may hold a success and the start that it released. */
void note_lineages(Simulation *simulation, const GPtrArray *changed)
{
	for (ModelJob *job = simulation->jobs; job < simulation->jobs + simulation->job_count;
	     job++)
		FOR_EACH(const StoredRun, stored, changed) {
			ModelRun *run = model_run(simulation, stored);
			const RunRecord *record = &stored->record;

			if (run->job != job)
				continue;
			if ((record->state == RUN_STARTING && run->state != RUN_STARTING) ||
			    (record_passed(record) && !run->has_lineage))
				note_lineage(simulation, run);
			if (!record_passed(record))
				continue;
			job->lineage = run->lineage;
			job->lineage_unknown |=
				simulation->world->commits == simulation->blind_commit &&
				simulation->reloaded_at >= simulation->disk_filled_at;
			for (size_t i = 0; i < G_N_ELEMENTS(minutes); i++)
				if (record->ended_at <= past_noon(minutes[i]) &&
				    is_fresh(simulation, &run->lineage, i))
					job->deadlines_met |= 1U << i;
		}
}

/* By an alert since then, or by an earlier one whose recovery had not come. */
static bool was_told(const Simulation *simulation, const ModelJob *job, WallTime deadline)
{
	const World *world = simulation->world;
	const Tick due = world->time->now - (world_now(world).wall - deadline);
	const char *standing = NULL;

	FOR_EACH(const StoredAlert, alert, world->alerts) {
		if (alert->event == ALERT_LATE && g_str_equal(alert->job, job->name))
			standing = alert->incident;
		else if (alert->event == ALERT_RECOVERED && alert->at < due &&
			 g_strcmp0(alert->incident, standing) == 0)
			standing = NULL;
	}
	return standing != NULL;
}

/* A source with no run yet has the success of its connector, whoever synced that. */
static bool is_met_by_connector(const ModelJob *job, size_t deadline)
{
	const WallTime from = deadline ? past_noon(minutes[deadline - 1]) : TIME_NONE;

	return job->was_source &&
	       (!job->first_success || job->first_success > past_noon(minutes[deadline]) ||
		(job->action == ACTION_WATCH && deadline == 0)) &&
	       job->connector->succeeded_at > from;
}

bool needs_excepted_job(const Simulation *simulation, int index)
{
	uint32_t needed = UINT32_C(1) << index;

	for (int i = index; i >= 0; i--) {
		const ModelJob *job = &simulation->jobs[i];

		if ((needed >> i & 1) && job->excepted && job->action != ACTION_WATCH)
			return true;
		needed |= needed >> i & 1 ? job->upstreams : 0;
	}
	return false;
}

void check_deadlines(Simulation *simulation)
{
	World *world = simulation->world;

	simulation->latest_time = latest_time(simulation);
	/* A leap of the clock changes what was due, as an edit does. */
	if (!world->scheduler || world->unsaved || simulation->clock_leapt)
		return;
	for (; simulation->deadlines_checked < G_N_ELEMENTS(minutes);
	     simulation->deadlines_checked++) {
		const size_t which = simulation->deadlines_checked;
		const WallTime deadline = past_noon(minutes[which]);

		if (world_now(world).wall <= deadline)
			return;
		for (int i = 0; i < simulation->job_count; i++) {
			const ModelJob *job = &simulation->jobs[i];

			if (!job->has_deadline || job->ever_absent ||
			    needs_excepted_job(simulation, i))
				continue;
			if (was_told(simulation, job, deadline))
				simulation->tally->deadlines_told++;
			else if ((job->deadlines_met >> which & 1) ||
				 is_met_by_connector(job, which))
				simulation->tally->deadlines_met++;
			else if (job->lineage_unknown)
				limit_met(simulation, LIMIT_UNSEEN_EDIT);
			else
				violated(simulation, "deadlines",
					 "%s misses %s, and nobody is told", job->name,
					 time_text(deadline).s);
		}
	}
}
