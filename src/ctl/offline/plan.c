#include "ctl/offline/plan.h"

#include "base/clock.h"
#include "ctl/offline/verbs.h"
#include "ctl/output.h"
#include "scheduler/provider.h"
#include "store/store.h"

#define DEFAULT_SPAN DAY
#define SPAN_MAX (366 * DAY)
#define ASSUMED_DURATION (5 * MINUTE)
#define LATEST_START (200 * 365 * DAY) /* vendors' times are kept in nanoseconds, up to 2262 */
#define PROGRESS_INTERVAL (SECOND / 4)

enum {
	RUNS_MAX = 500000,
};

typedef struct {
	Plan plan;
	Config *config;
	bool *shown;       /* for each job */
	Millis *durations; /* likewise */
	Millis assumed;    /* for a job without history */
	Engine *engine;
	DryRun *dry_run;
	GHashTable *unfinished; /* PlannedRun by its id */
	size_t run_count;       /* shown or not */
} Planning;

static void planned_run_free(void *data)
{
	PlannedRun *run = data;

	g_clear_pointer(&run->waits, g_array_unref);
	g_free(run);
}

static void planning_clear(Planning *planning)
{
	g_clear_pointer(&planning->dry_run, dry_run_free);
	g_clear_pointer(&planning->engine, engine_free);
	g_clear_pointer(&planning->config, config_unref);
	g_clear_pointer(&planning->plan.zone, g_time_zone_unref);
	g_ptr_array_unref(planning->plan.runs);
	FOR_EACH_ELEMENT(Mark, mark, planning->plan.marks)
		json_decref(mark->facts);
	g_array_unref(planning->plan.marks);
	g_ptr_array_unref(planning->plan.assumptions);
	g_hash_table_unref(planning->unfinished);
	g_free(planning->shown);
	g_free(planning->durations);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planning, planning_clear)

#define assume(planning, ...) \
	g_ptr_array_add((planning)->plan.assumptions, g_strdup_printf(__VA_ARGS__))

/* The clock of a plan never steps, so one number serves as both. */
static Now moment(WallTime time)
{
	return (Now){ .tick = time, .wall = time };
}

static Engine *restored_engine(Planning *planning, Now now)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Store) store = store_open_read_only(planning->config->state_dir, &error);
	g_autoptr(Engine) engine = engine_new(now);

	if (!store || !store_restore(store, engine, &error)) {
		assume(planning, "There is no history to go by (%s).", error->message);
		return NULL;
	}
	engine_configure(engine, planning->config, now);
	return g_steal_pointer(&engine);
}

static void choose_durations(Planning *planning, const Engine *restored)
{
	const unsigned count = planning->config->jobs->len;
	unsigned learnt = 0;

	planning->durations = g_new(Millis, count);
	for (unsigned i = 0; i < count; i++) {
		const Millis usual = restored ? engine_job_at(restored, i).usual_duration : 0;

		planning->durations[i] = usual ? usual : planning->assumed;
		learnt += usual != 0;
	}
	if (learnt > 0)
		assume(planning, "Durations are learnt from history for %u of %u jobs.", learnt,
		       count);
	if (learnt < count)
		assume(planning, "%s takes %s; --assume changes that.",
		       learnt ? "A run of any other job" : "Each run",
		       duration_text(planning->assumed).s);
}

/* From any other time than now, what the daemon is doing or has missed would only mislead. */
static void prepare_engine(Planning *planning, bool from_now)
{
	const Now start = moment(planning->plan.from);
	g_autoptr(Engine) restored = restored_engine(planning, moment(clock_now().wall));

	choose_durations(planning, restored);
	if (restored && from_now) {
		planning->engine = g_steal_pointer(&restored);
		if (engine_summary(planning->engine).running > 0)
			assume(planning,
			       "A run that is past its usual duration takes as long again.");
	} else {
		planning->engine = engine_new(start);
		engine_configure(planning->engine, planning->config, start);
		if (restored)
			engine_copy_durations(planning->engine, restored);
		assume(planning, "No job has run before, and none is held.");
	}
	engine_mute_warnings(planning->engine);
	assume(planning, "Every run succeeds, no webhook arrives, and nobody else starts a sync.");
	FOR_EACH(const JobConfig, job, planning->config->jobs)
		if (job->skip_unchanged_for && job->upstreams.count) {
			assume(planning, "Every sync and command changes something.");
			break;
		}
	planning->dry_run = dry_run_new(planning->engine, planning->durations, start);
	planning->plan.traffic = dry_run_traffic(planning->dry_run);
}

static void end_wait(PlannedRun *run, WallTime now)
{
	const Wait wait = { run->record.reason, run->record.blocker, now - run->changed_at };

	if (run->record.state != RUN_WAITING || wait.reason == REASON_NONE ||
	    wait.reason == REASON_PLANNED || wait.length < SECOND)
		return;
	if (!run->waits)
		run->waits = g_array_new(false, false, sizeof wait);
	g_array_append_val(run->waits, wait);
}

static void note_change(Planning *planning, const RunRecord *record, WallTime now)
{
	const JobConfig *job = config_find_job(planning->config, record->job, NULL);
	PlannedRun *run = g_hash_table_lookup(planning->unfinished, &record->id);

	planning->run_count += run_state_ended(record->state);
	if (!job || !planning->shown[job->index])
		return;
	if (!run) {
		run = g_new0(PlannedRun, 1);
		run->record.id = record->id;
		g_hash_table_insert(planning->unfinished, &run->record.id, run);
		g_ptr_array_add(planning->plan.runs, run);
	}
	end_wait(run, now);
	run->changed_at = now;
	run->record = *record;
	run->record.job = (char *)job->name;
	run->record.blocker = (char *)g_intern_string(record->blocker);
	run->record.message =
		run_state_ended(record->state) ? (char *)g_intern_string(record->message) : NULL;
	run->record.requested_by = run->record.external_id = run->record.url = NULL;
	if (run_state_ended(record->state))
		g_hash_table_remove(planning->unfinished, &record->id);
}

/* The engine reports only changes, and these may see none for hours. */
static void note_unfinished(Planning *planning)
{
	for (size_t i = 0; i < engine_job_count(planning->engine); i++) {
		const JobView job = engine_job_at(planning->engine, i);

		for (size_t k = 0; k < G_N_ELEMENTS(job.unfinished) && job.unfinished[k]; k++)
			note_change(planning, job.unfinished[k], planning->plan.from);
	}
}

static void note_deadlines(Planning *planning, const GArray *timings)
{
	FOR_EACH_ELEMENT(const Timing, timing, timings) {
		const JobConfig *job = config_find_job(planning->config, timing->job, NULL);

		/* A missed one is recorded again once its data is there. */
		if (job && planning->shown[job->index] && timing->waited_for == REASON_NONE &&
		    timing->value <= timing->at && timing->at >= planning->plan.from)
			plan_mark(&planning->plan, MARK_DEADLINE, timing->at,
				  json_pack("{ss so so}", "job", job->name, "at",
					    json_time(timing->at), "met_at",
					    json_time(timing->value)));
	}
}

static WallTime step(Planning *planning, Now now)
{
	dry_run_catch_up(planning->dry_run, now);
	note_deadlines(planning, engine_advance(planning->engine, now)->timings);

	const Effects *effects = engine_recorded(planning->engine, NULL);

	FOR_EACH_ELEMENT(const Change, change, effects->changes)
		note_change(planning, &change->record, now.wall);

	const Tick next = dry_run_answer(planning->dry_run, effects, now);

	return MAX(next, now.tick);
}

static bool run_forward(Planning *planning, GError **error)
{
	const Plan *plan = &planning->plan;
	Tick progress_due = clock_now().tick + PROGRESS_INTERVAL;

	for (WallTime time = plan->from; time < plan->until; time = step(planning, moment(time))) {
		if (planning->run_count > RUNS_MAX)
			return fail(error,
				    "a plan is limited to %d runs, and this has them by %s; "
				    "give a shorter --for",
				    RUNS_MAX, time_text_rounded(time).s);
		if (clock_now().tick < progress_due)
			continue;
		progress_due = clock_now().tick + PROGRESS_INTERVAL;
		progress_show("Planned %s of %s, %zu runs", duration_text(time - plan->from).s,
			      duration_text(plan->until - plan->from).s, planning->run_count);
	}
	progress_clear();
	return true;
}

static int compare_runs(const void *left, const void *right)
{
	const WallTime a = planned_run_time(*(PlannedRun *const *)left);
	const WallTime b = planned_run_time(*(PlannedRun *const *)right);

	return (a > b) - (a < b);
}

static void complete_plan(Planning *planning)
{
	Plan *plan = &planning->plan;

	FOR_EACH(PlannedRun, run, plan->runs)
		end_wait(run, plan->until);
	g_ptr_array_sort(plan->runs, compare_runs);
	plan_complete_marks(plan, planning->config, planning->shown);
}

/* The zone that the schedules share, in which their author thinks; else the user's. */
static GTimeZone *natural_zone(const Config *config)
{
	GTimeZone *shared = NULL;

	FOR_EACH(const JobConfig, job, config->jobs) {
		const bool timed = job->rules || job->deadlines;

		if (timed && shared && job->zone != shared)
			return g_time_zone_new_local();
		shared = timed ? job->zone : shared;
	}
	return shared ? g_time_zone_ref(shared) : g_time_zone_new_local();
}

static bool read_options(const Invocation *invocation, Planning *planning, GError **error)
{
	Plan *plan = &planning->plan;
	const Millis span = invocation_duration(invocation, "for", DEFAULT_SPAN);

	plan->zone = invocation_zone(invocation, natural_zone(planning->config), error);
	plan->from = clock_now().wall;
	if (!plan->zone || !invocation_time(invocation, "from", plan->zone, 1, &plan->from, error))
		return false;
	if (span < SECOND || span > SPAN_MAX)
		return fail_with(error, ERROR_USAGE, "--for must be from 1s to %s",
				 duration_text(SPAN_MAX).s);
	if (planning->assumed < SECOND)
		return fail_with(error, ERROR_USAGE, "--assume must be at least 1s");
	if (plan->from < DAY || plan->from > LATEST_START)
		return fail_with(error, ERROR_USAGE, "--from is too far from the present");
	plan->until = plan->from + span;
	planning->shown = invocation_jobs(invocation, planning->config, error);
	return planning->shown != NULL;
}

bool verb_plan(const Invocation *invocation, GError **error)
{
	g_auto(Planning) planning = {
		.plan.runs = g_ptr_array_new_with_free_func(planned_run_free),
		.plan.marks = g_array_new(false, false, sizeof(Mark)),
		.plan.assumptions = g_ptr_array_new_with_free_func(g_free),
		.config = invocation_config(invocation, false, error),
		.assumed = invocation_duration(invocation, "assume", ASSUMED_DURATION),
		.unfinished = g_hash_table_new(g_int64_hash, g_int64_equal),
	};

	if (!planning.config || !read_options(invocation, &planning, error))
		return false;
	prepare_engine(&planning, !invocation_value(invocation, "from"));
	note_unfinished(&planning);
	if (!run_forward(&planning, error))
		return false;
	complete_plan(&planning);
	(invocation->json ? plan_print_json : plan_print)(&planning.plan);
	return true;
}
