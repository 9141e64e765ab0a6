#include "engine/runs/identity.h"

#include "engine/runs/holds.h"
#include "engine/runs/incidents.h"
#include "engine/runs/job.h"
#include "engine/runs/run.h"
#include "engine/runs/target_use.h"

#include <string.h>

/* The jobs that have stopped running something, and those that have begun to. */
typedef struct {
	int64_t identity;
	GPtrArray *formers;    /* of Job */
	GPtrArray *successors; /* of JobConfig */
} Transfer;

/* FNV-1a, with the terminator, so that words cannot run into each other. */
static void digest(uint64_t *hash, const char *word)
{
	do
		*hash = (*hash ^ (unsigned char)*word) * UINT64_C(0x100000001b3);
	while (*word++);
}

static int64_t identity_of(const JobConfig *config, Likeness likeness)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);
	const GArray *tables = likeness == SAME_WORK ? config->tables : NULL;
	g_autofree char *exactly = config->kind->identify ? config->kind->identify(config) : NULL;

	digest(&hash, config->account->name);
	digest(&hash, config->kind->name);
	digest(&hash, likeness == SAME_WORK ? action_words[config->action] : "");
	digest(&hash, exactly ? exactly : config->target);
	for (size_t i = 0; tables && i < tables->len; i++) {
		digest(&hash, g_array_index(tables, TableName, i).schema);
		digest(&hash, g_array_index(tables, TableName, i).table);
	}
	return (int64_t)(hash >> 1 | 1);
}

/* Call it when the job is bound to its section. */
void identity_refresh(Job *job)
{
	const int64_t identity = identity_of(job->config, SAME_WORK);

	if (job->identities[SAME_WORK] == identity && job->removed_at == TIME_NONE)
		return;
	job->identities[SAME_WORK] = identity;
	job->identities[SAME_TARGET] = identity_of(job->config, SAME_TARGET);
	job->removed_at = TIME_NONE;
	job_mark_unsaved(job);
}

static int64_t format_1_definition(const JobConfig *config)
{
	const char *const parts[] = { config->account->name, config->kind->name, config->target,
				      action_words[config->action] };
	uint32_t hash = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		hash = hash * 31 + g_str_hash(parts[i]);
	return (int64_t)hash + 1;
}

/* Format 1 saved none for a run that had not started. */
bool job_is_defined_as(const Job *job, int64_t definition)
{
	return definition == job->identities[SAME_WORK] || definition == 0 ||
	       definition == format_1_definition(job->config);
}

bool run_is_redefined(const Run *run)
{
	return !run->job->config || !job_is_defined_as(run->job, run->definition);
}

void rename_clear(void *data)
{
	Rename *rename = data;

	g_free(rename->from);
	g_free(rename->to);
}

static void add_rename(GArray *renames, const Job *from, const JobConfig *to, bool certain)
{
	const Rename rename = { g_strdup(from->name), g_strdup(to->name), certain };

	g_array_append_val(renames, rename);
}

static void rename_job(Job *job, const JobConfig *config)
{
	Runs *runs = job->runs;
	Incident *incident = incident_find(runs, INCIDENT_JOB, job->name);
	Incident *lateness = incident_find(runs, INCIDENT_DEADLINE, job->name);

	add_rename(runs->renames, job, config, true);
	add_rename(runs->unsaved_renames, job, config, true);
	job_mark_dropped(job);
	g_hash_table_steal(runs->job_by_name, job->name);
	text_set(&job->name, config->name);
	g_hash_table_insert(runs->job_by_name, job->name, job);
	job_mark_unsaved(job);

	const TargetUse *use = job->target ? use_find(runs, target_resolved(job->target)) : NULL;

	if (use && use->abandoned)
		text_set(&use->abandoned->job, job->name);
	if (incident)
		incident_rename(incident, job->name);
	if (lateness)
		incident_rename(lateness, job->name);
	if (runs->storage_failure)
		FOR_EACH(Run, run, runs->unsaved_runs)
			if (run->job == job)
				text_set(&run->record.job, job->name);
	if (job->last)
		text_set(&job->last->job, job->name);
	FOR_EACH_RUN(run, job) {
		text_set(&run->record.job, job->name);
		run_mark_unsaved(run);
	}
}

/* Nothing else of `from` can safely be taken for the job's own. */
static void keep_hold(const Job *from, Job *job)
{
	for (HoldScope scope = 0; scope < HOLD_SCOPE_COUNT; scope++) {
		if (!from->holds[scope] ||
		    (job->holds[scope] && job->holds[scope]->until >= from->holds[scope]->until))
			continue;

		Hold hold = *from->holds[scope];
		g_autofree char *reason = g_strdup_printf(
			"%s%skept from %s, which it may have been", hold.reason ? hold.reason : "",
			hold.reason ? "; " : "", from->name);

		hold.reason = reason;
		holds_set(job, &hold);
	}
}

static WallTime left_at(const Job *job)
{
	return job->removed_at == TIME_NONE ? TIME_NEVER : job->removed_at;
}

static int compare_holds(const void *left, const void *right)
{
	const Job *a = *(Job *const *)left, *b = *(Job *const *)right;
	const WallTime a_until = a->hold ? a->hold->until : 0,
		       b_until = b->hold ? b->hold->until : 0;

	return a_until == b_until ? strcmp(a->name, b->name) : a_until > b_until ? -1 : 1;
}

/* Those that left last, and any that is held. The longest hold comes first. */
static void narrow_down(GPtrArray *formers)
{
	WallTime latest = 0;

	for (size_t i = 0; i < formers->len; i++)
		latest = MAX(latest, left_at(formers->pdata[i]));
	for (size_t i = formers->len; i > 0; i--) {
		const Job *job = formers->pdata[i - 1];

		if (!job->hold && left_at(job) < latest)
			g_ptr_array_remove_index_fast(formers, i - 1);
	}
	g_ptr_array_sort(formers, compare_holds);
}

/* Adds each successor that it has dealt with to `settled`. */
static void carry_out(Runs *runs, const Transfer *transfer, Likeness likeness, GHashTable *settled)
{
	narrow_down(transfer->formers);

	Job *former = transfer->formers->pdata[0];
	const bool gone = !config_find_job(runs->config, former->name, NULL);
	const bool certain = likeness == SAME_WORK && gone && transfer->formers->len == 1 &&
			     transfer->successors->len == 1;

	FOR_EACH(const JobConfig, config, transfer->successors) {
		const Job *known = g_hash_table_lookup(runs->job_by_name, config->name);

		/* It ran this while the other was already gone, and has only come back. */
		if (known && known->identities[likeness] == transfer->identity &&
		    known->removed_at > left_at(former))
			continue;
		g_hash_table_add(settled, (void *)config);
		if (certain && !known) {
			rename_job(former, config);
		} else {
			add_rename(runs->renames, former, config, false);
			keep_hold(former, job_get(runs, config->name));
		}
	}
}

static void transfer_free(void *data)
{
	Transfer *transfer = data;

	g_ptr_array_unref(transfer->formers);
	g_ptr_array_unref(transfer->successors);
	g_free(transfer);
}

static GHashTable *find_successors(const Runs *runs, Likeness likeness, GHashTable *settled)
{
	GHashTable *transfers =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, transfer_free);

	FOR_EACH(JobConfig, config, runs->config->jobs) {
		const Job *job = g_hash_table_lookup(runs->job_by_name, config->name);
		const int64_t identity = identity_of(config, likeness);
		Transfer *transfer = g_hash_table_lookup(transfers, &identity);

		if (g_hash_table_contains(settled, config) ||
		    (job && job->identities[likeness] == identity && job->removed_at == TIME_NONE))
			continue;
		if (!transfer) {
			transfer = g_new(Transfer, 1);
			*transfer = (Transfer){ identity, g_ptr_array_new(), g_ptr_array_new() };
			g_hash_table_insert(transfers, &transfer->identity, transfer);
		}
		g_ptr_array_add(transfer->successors, config);
	}
	return transfers;
}

static void match(Runs *runs, Likeness likeness, GHashTable *settled)
{
	g_autoptr(GHashTable) transfers = find_successors(runs, likeness, settled);
	GHashTableIter each;

	g_hash_table_iter_init(&each, runs->job_by_name);
	for (Job *job; g_hash_table_iter_next(&each, NULL, (void **)&job);) {
		Transfer *transfer = g_hash_table_lookup(transfers, &job->identities[likeness]);
		const JobConfig *config = config_find_job(runs->config, job->name, NULL);

		if (transfer && (!config || identity_of(config, likeness) != transfer->identity))
			g_ptr_array_add(transfer->formers, job);
	}

	g_hash_table_iter_init(&each, transfers);
	for (Transfer *transfer; g_hash_table_iter_next(&each, NULL, (void **)&transfer);)
		if (transfer->formers->len > 0)
			carry_out(runs, transfer, likeness, settled);
}

static bool take_new_name(char **name, GHashTable *new_names)
{
	const char *new_name = *name ? g_hash_table_lookup(new_names, *name) : NULL;

	if (new_name)
		text_set(name, new_name);
	return new_name != NULL;
}

static void rename_mentions(Job *job, GHashTable *new_names)
{
	const Run *requested = job->slots[SLOT_REQUESTED];
	g_autoptr(GList) heeded = requested && requested->request.upstreams
					  ? g_hash_table_get_keys(requested->request.upstreams)
					  : NULL;

	for (const GList *item = heeded; item; item = item->next)
		if (g_hash_table_contains(new_names, item->data)) {
			run_await_upstream(job->slots[SLOT_REQUESTED],
					   g_hash_table_lookup(new_names, item->data));
			run_mark_unsaved(job->slots[SLOT_REQUESTED]);
		}
	if (take_new_name(&job->skipped_for, new_names))
		job_mark_unsaved(job);
	if (job->last && take_new_name(&job->last->blocker, new_names))
		job_mark_last_unsaved(job);
}

/* Before the jobs are bound to the new configuration. */
void identity_follow_renames(Runs *runs)
{
	g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) new_names = g_hash_table_new(g_str_hash, g_str_equal);

	g_array_set_size(runs->renames, 0);
	if (g_hash_table_size(runs->job_by_name) == 0)
		return;
	match(runs, SAME_WORK, settled);
	match(runs, SAME_TARGET, settled);

	FOR_EACH_ELEMENT(const Rename, rename, runs->renames) {
		Job *former = g_hash_table_lookup(runs->job_by_name, rename->from);

		if (rename->certain) {
			g_hash_table_insert(new_names, rename->from, rename->to);
		} else if (former) {
			/* It has handed on its hold, and must not do so again. */
			memset(former->identities, 0, sizeof former->identities);
			job_mark_unsaved(former);
		}
	}
	for (size_t i = 0; g_hash_table_size(new_names) > 0 && i < runs->jobs->len; i++)
		rename_mentions(runs->jobs->pdata[i], new_names);
}

char *job_rerun_text(const Job *job)
{
	if (job->config && job->config->one_off)
		return g_strdup("run this command again");
	return g_strdup_printf("`syncronctl run %s`", job->name);
}
