#include "ctl/offline/dry_run.h"

#include "vendor/vendor.h"

enum {
	PAGE_ITEMS = 1000,
	ITEM_BYTES = 1300,
};

/* The targets of one kind on one account. */
typedef struct {
	const JobKind *kind;
	const Traits *traits;
	Traffic *traffic;
	GArray *targets;       /* of Observation, kept up to date so that a page is a slice of it */
	GHashTable *positions; /* by id, plus one */
} FakeTargets;

typedef struct {
	Tick at;
	FakeTargets *fakes;
	const char *target;
} FakeEnd;

struct DryRun {
	Engine *engine;
	const Millis *durations;
	Tick began;
	GHashTable *fakes_by_key; /* by kind and account */
	GPtrArray *traffic;
	GSequence *endings;
};

static void fakes_free(void *data)
{
	FakeTargets *fakes = data;

	g_array_unref(fakes->targets);
	g_hash_table_unref(fakes->positions);
	g_free(fakes);
}

static Traffic *find_traffic(DryRun *dry_run, const char *account)
{
	FOR_EACH(Traffic, known, dry_run->traffic)
		if (g_str_equal(known->account, account))
			return known;

	Traffic *traffic = g_new0(Traffic, 1);

	*traffic = (Traffic){ g_intern_string(account), .quota = -1 };
	g_ptr_array_add(dry_run->traffic, traffic);
	return traffic;
}

static FakeTargets *find_fakes(DryRun *dry_run, const char *account, const JobKind *kind)
{
	g_autofree char *key = g_strconcat(kind->name, " ", account, NULL);
	FakeTargets *fakes = g_hash_table_lookup(dry_run->fakes_by_key, key);

	if (fakes)
		return fakes;
	fakes = g_new(FakeTargets, 1);
	*fakes = (FakeTargets){ kind, kind->traits, find_traffic(dry_run, account),
				g_array_new(false, false, sizeof(Observation)),
				g_hash_table_new(g_str_hash, g_str_equal) };
	if (fakes->traffic->quota < 0 && kind->vendor->usual_quota) {
		fakes->traffic->quota = kind->vendor->usual_quota;
		fakes->traffic->quota_assumed = true;
	}
	g_hash_table_insert(dry_run->fakes_by_key, g_steal_pointer(&key), fakes);
	return fakes;
}

/* Whatever it is asked about exists, and has that name for its id. */
static Observation *find_target(FakeTargets *fakes, const char *name)
{
	unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(fakes->positions, name));

	if (!position) {
		const char *id = g_intern_string(name);
		const Observation target = { .id = id, .names = { id } };

		position = g_array_append_val(fakes->targets, target)->len;
		g_hash_table_insert(fakes->positions, (char *)id, GUINT_TO_POINTER(position));
	}
	return &g_array_index(fakes->targets, Observation, position - 1);
}

static int compare_endings(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
	const FakeEnd *a = left, *b = right;

	return (a->at > b->at) - (a->at < b->at);
}

static void begin(DryRun *dry_run, FakeTargets *fakes, const char *name, Tick end)
{
	Observation *target = find_target(fakes, name);
	const FakeEnd ending = { end, fakes, target->id };

	target->activity = ACTIVITY_BUSY;
	target->outcome = OUTCOME_NONE;
	g_sequence_insert_sorted(dry_run->endings, g_memdup2(&ending, sizeof ending),
				 compare_endings, NULL);
}

/* A run under way knows its target by the id, though its job may give a name. */
static void name_target(DryRun *dry_run, const JobConfig *job)
{
	const JobView view = engine_job_at(dry_run->engine, job->index);
	FakeTargets *fakes = find_fakes(dry_run, job->account->name, job->kind);

	if (!view.active_target || g_hash_table_contains(fakes->positions, job->target))
		return;

	Observation *target = find_target(fakes, view.active_target);

	target->names[0] = job->target;
	g_hash_table_insert(fakes->positions, (char *)job->target,
			    g_hash_table_lookup(fakes->positions, target->id));
}

/* What is under way goes on for its usual time or, if it is past that, for as long again. */
static void add_job(DryRun *dry_run, const JobConfig *job, Now now)
{
	const JobView view = engine_job_at(dry_run->engine, job->index);
	const RunRecord *run = view.unfinished[0];
	FakeTargets *fakes = find_fakes(dry_run, job->account->name, job->kind);

	fakes->traits = job_kind_traits(job->kind, job->account);
	find_target(fakes, job->target);
	if (!run || (run->state != RUN_STARTING && run->state != RUN_RUNNING))
		return;

	const Millis usual = dry_run->durations[job->index];
	const Millis elapsed = run->started_at ? now.wall - run->started_at : 0;

	begin(dry_run, fakes, view.active_target,
	      now.tick + (elapsed < usual ? usual - elapsed : elapsed));
}

DryRun *dry_run_new(Engine *engine, const Millis *durations, Now now)
{
	DryRun *dry_run = g_new(DryRun, 1);
	g_autoptr(GArray) accounts = engine_accounts(engine, now);

	*dry_run = (DryRun){
		.engine = engine,
		.durations = durations,
		.began = now.tick,
		.fakes_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fakes_free),
		.traffic = g_ptr_array_new_with_free_func(g_free),
		.endings = g_sequence_new(g_free),
	};
	FOR_EACH_ELEMENT(const AccountView, account, accounts)
		find_traffic(dry_run, account->name)->quota = account->quota;
	FOR_EACH(const JobConfig, job, engine_config(engine)->jobs)
		name_target(dry_run, job);
	FOR_EACH(const JobConfig, job, engine_config(engine)->jobs)
		add_job(dry_run, job, now);
	return dry_run;
}

void dry_run_free(DryRun *dry_run)
{
	g_hash_table_unref(dry_run->fakes_by_key);
	g_ptr_array_unref(dry_run->traffic);
	g_sequence_free(dry_run->endings);
	g_free(dry_run);
}

static Tick next_ending(const DryRun *dry_run)
{
	if (g_sequence_is_empty(dry_run->endings))
		return TIME_NEVER;
	return ((FakeEnd *)g_sequence_get(g_sequence_get_begin_iter(dry_run->endings)))->at;
}

void dry_run_catch_up(DryRun *dry_run, Now now)
{
	while (next_ending(dry_run) <= now.tick) {
		GSequenceIter *first = g_sequence_get_begin_iter(dry_run->endings);
		const FakeEnd *ending = g_sequence_get(first);
		const FakeTargets *fakes = ending->fakes;
		Observation *target = find_target(ending->fakes, ending->target);

		target->activity = ACTIVITY_IDLE;
		target->outcome = OUTCOME_SUCCEEDED;
		target->stamps.succeeded = now.wall * NANOS_PER_MILLI;
		if (fakes->traits->announces)
			engine_hint_end(dry_run->engine, fakes->traffic->account, fakes->kind,
					target->id, now);
		g_sequence_remove(first);
	}
}

static void exchange(DryRun *dry_run, const FakeTargets *fakes, int64_t *count, size_t items,
		     Now now)
{
	Traffic *traffic = fakes->traffic;
	const int64_t hour = (now.tick - dry_run->began) / HOUR;

	if (fakes->kind->vendor->local)
		return;
	(*count)++;
	traffic->in_hour = hour == traffic->hour ? traffic->in_hour + 1 : 1;
	traffic->hour = hour;
	traffic->busiest_hour = MAX(traffic->busiest_hour, traffic->in_hour);
	engine_exchanged(dry_run->engine, traffic->account,
			 &(Exchange){ .status = 200,
				      .bytes = items * ITEM_BYTES,
				      .quota = traffic->quota,
				      .remaining = -1,
				      .retry_after = -1 },
			 now);
}

static void answer_read(DryRun *dry_run, const Read *read, Now now)
{
	FakeTargets *fakes = find_fakes(dry_run, read->account, read->kind);
	const bool list = read->scope == READ_ALL || read->scope == READ_GROUP;
	const Observation *items =
		list ? (Observation *)fakes->targets->data : find_target(fakes, read->subject);
	size_t left = list ? fakes->targets->len : 1;

	/* With no volume to show, each sync counts as a change. */
	if (read->scope == READ_HISTORY) {
		exchange(dry_run, fakes, &fakes->traffic->reads, 1, now);
		engine_read_ended(dry_run->engine, read->id, true, now);
		return;
	}
	do {
		const size_t count = MIN(left, PAGE_ITEMS);

		exchange(dry_run, fakes, &fakes->traffic->reads, count, now);
		engine_observed(dry_run->engine, read->id, &(Page){ items, count, count }, now);
		items += count;
		left -= count;
	} while (left > 0 && engine_grant_request(dry_run->engine, read->account, now));
	engine_read_ended(dry_run->engine, read->id, left == 0, now);
}

static void answer_start(DryRun *dry_run, const Start *start, Now now)
{
	FakeTargets *fakes = find_fakes(dry_run, start->account, start->kind);
	const bool by_handle = fakes->traits->by_handle;
	const JobConfig *job =
		config_find_job(engine_config(dry_run->engine), start->job->name, NULL);

	exchange(dry_run, fakes, &fakes->traffic->starts, 0, now);
	begin(dry_run, fakes, start->target,
	      now.tick + (job ? dry_run->durations[job->index] : SECOND));
	engine_start_ended(dry_run->engine, start->run,
			   &(StartResult){ START_ACCEPTED, by_handle ? start->target : NULL }, now);
}

Tick dry_run_answer(DryRun *dry_run, const Effects *effects, Now now)
{
	FOR_EACH_ELEMENT(const Start, start, effects->starts)
		answer_start(dry_run, start, now);
	FOR_EACH_ELEMENT(const Read, read, effects->reads)
		answer_read(dry_run, read, now);
	if (effects->starts->len > 0 || effects->reads->len > 0)
		return now.tick;
	return MIN(effects->deadline, next_ending(dry_run));
}

const GPtrArray *dry_run_traffic(const DryRun *dry_run)
{
	return dry_run->traffic;
}
