/* The graph of jobs: each one's downstreams and depth, and any cycles. Nothing here recurses. */
#include "config/loader.h"

enum {
	CYCLE_NAMES_SHOWN = 8,
};

typedef struct {
	JobConfig *job;
	const Section *section;
	/* A watch that its syncs set off. Each watch of one connector leads on to the next. */
	const JobConfig *watcher;
	size_t next_edge; /* 0 until it has been visited */
	size_t position;  /* on the path, plus one; 0 while it is not on it */
} Node;

typedef struct {
	Loader *loader;
	Node *nodes; /* by the job's index */
	GPtrArray *path;
	GPtrArray *finished; /* downstreams before their upstreams */
} ChainWalk;

static JobList *downstreams_of(const JobConfig *job)
{
	return &((JobConfig *)job)->downstreams;
}

static void add_downstreams(const GPtrArray *jobs, bool required)
{
	FOR_EACH(const JobConfig, job, jobs) {
		const JobList *upstreams = &job->upstreams;
		const size_t end = required ? upstreams->required : upstreams->count;

		for (size_t i = required ? 0 : upstreams->required; i < end; i++) {
			JobList *list = downstreams_of(upstreams->items[i]);

			list->items[list->count++] = job;
			list->required += required;
		}
	}
}

static void list_downstreams(Storage *storage, const GPtrArray *jobs)
{
	size_t edges = 0;

	FOR_EACH(const JobConfig, job, jobs)
		for (size_t i = 0; i < job->upstreams.count; i++, edges++)
			downstreams_of(job->upstreams.items[i])->count++;

	const JobConfig **room = storage_alloc(storage, (edges + 1) * sizeof(void *));

	FOR_EACH(JobConfig, job, jobs) {
		job->downstreams.items = room;
		room += job->downstreams.count;
		job->downstreams.count = 0;
	}
	add_downstreams(jobs, true);
	add_downstreams(jobs, false);
}

guint job_target_hash(const void *job)
{
	return g_str_hash(((const JobConfig *)job)->target);
}

gboolean job_target_equal(const void *left, const void *right)
{
	const JobConfig *a = left, *b = right;

	return a->account == b->account && a->kind == b->kind && g_str_equal(a->target, b->target);
}

static void find_watchers(Node *nodes, const GPtrArray *jobs)
{
	g_autoptr(GHashTable) watches = g_hash_table_new(job_target_hash, job_target_equal);

	FOR_EACH(JobConfig, job, jobs) {
		if (job->target && job->action == ACTION_WATCH) {
			nodes[job->index].watcher = g_hash_table_lookup(watches, job);
			g_hash_table_add(watches, job);
		}
	}
	FOR_EACH(const JobConfig, job, jobs)
		if (job->target && job->action != ACTION_WATCH)
			nodes[job->index].watcher = g_hash_table_lookup(watches, job);
}

/* The cycle is the end of the path, from `first` on. */
static void report_cycle(ChainWalk *walk, const Node *first)
{
	Node *const *cycle = (Node **)walk->path->pdata + first->position - 1;
	const size_t length = walk->path->len - first->position + 1;
	const Node *blamed = first->job->upstreams.count ? first : cycle[length - 1];
	g_autoptr(GString) text = g_string_new(NULL);
	bool watched = false;

	for (size_t i = 0; i < MIN(length, CYCLE_NAMES_SHOWN); i++) {
		g_string_append_printf(text, "%s -> ", cycle[i]->job->name);
		watched = watched || cycle[i]->job->action == ACTION_WATCH;
	}
	if (length > CYCLE_NAMES_SHOWN)
		g_string_append_printf(text, "(%zu more) -> ", length - CYCLE_NAMES_SHOWN);
	loader_fault(walk->loader, blamed->section,
		     section_line(walk->loader, blamed->section, "after"),
		     "the jobs form a cycle: %s%s%s", text->str, first->job->name,
		     watched ? "; a watch is set off by every sync of its connector" : "");
}

/* The next of the jobs that this one's end sets off, or NULL. */
static const JobConfig *next_successor(Node *node)
{
	const JobList *downstreams = &node->job->downstreams;
	const size_t edge = node->next_edge++;

	if (edge < downstreams->count)
		return downstreams->items[edge];
	return edge == downstreams->count ? node->watcher : NULL;
}

static void enter(ChainWalk *walk, Node *node)
{
	g_ptr_array_add(walk->path, node);
	node->position = walk->path->len;
}

static void walk_from(ChainWalk *walk, Node *start)
{
	enter(walk, start);
	while (walk->path->len > 0) {
		Node *node = walk->path->pdata[walk->path->len - 1];
		const JobConfig *successor = next_successor(node);

		if (!successor) {
			node->position = 0;
			g_ptr_array_remove_index(walk->path, walk->path->len - 1);
			g_ptr_array_add(walk->finished, node->job);
		} else if (walk->nodes[successor->index].position) {
			report_cycle(walk, &walk->nodes[successor->index]);
		} else if (walk->nodes[successor->index].next_edge == 0) {
			enter(walk, &walk->nodes[successor->index]);
		}
	}
}

static void mark_for_deadlines(const ChainWalk *walk)
{
	FOR_EACH(JobConfig, job, walk->finished) {
		job->for_deadline = job->deadlines != NULL;
		for (size_t i = 0; i < job->downstreams.required; i++)
			job->for_deadline |= job->downstreams.items[i]->for_deadline;
	}
}

void loader_order_chains(Loader *loader)
{
	const GPtrArray *jobs = loader->config->jobs;
	g_autofree Node *nodes = g_new0(Node, jobs->len);
	Node *next = nodes;
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	g_autoptr(GPtrArray) finished = g_ptr_array_new();
	ChainWalk walk = { loader, nodes, path, finished };

	FOR_EACH_ELEMENT(const Section, section, loader->sections)
		if (section->type == SECTION_JOB)
			*next++ = (Node){ section->object, section };
	list_downstreams(loader->storage, jobs);
	find_watchers(nodes, jobs);
	for (size_t i = 0; i < jobs->len; i++)
		if (nodes[i].next_edge == 0)
			walk_from(&walk, &nodes[i]);
	mark_for_deadlines(&walk);
	for (size_t i = finished->len; i-- > 0;) {
		JobConfig *job = finished->pdata[i];

		for (size_t j = 0; j < job->upstreams.count; j++) {
			const JobConfig *upstream = job->upstreams.items[j];

			job->depth = MAX(job->depth, upstream->depth + 1);
			job->follows_optional |= !job->rules && (j >= job->upstreams.required ||
								 upstream->follows_optional);
		}
	}
}
