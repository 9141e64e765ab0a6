#include "ctl/offline/verbs.h"

#include "base/text.h"
#include "config/json.h"
#include "ctl/output.h"
#include "schedule/calendar.h"

#include <string.h>

enum {
	/* A deeper chain goes on as a tree of its own, which also bounds the recursion. */
	TREE_DEPTH_MAX = 16,
	OTHER_UPSTREAMS_SHOWN = 3,
};

typedef struct {
	GPtrArray *jobs;    /* those to draw, in the order written */
	const bool *chosen; /* the same, by index */
	bool *drawn;        /* by index: it has been in a tree */
	GPtrArray *roots;   /* of the trees */
} Graph;

/* Adds all that can be reached from the named jobs in one direction. */
static void choose_reachable(const Config *config, const bool *named, bool upward, bool *chosen)
{
	g_autofree bool *seen = g_memdup2(named, config->jobs->len);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	FOR_EACH(JobConfig, job, config->jobs)
		if (named[job->index])
			g_ptr_array_add(queue, job);
	FOR_EACH(const JobConfig, job, queue) {
		const JobList *next = upward ? &job->upstreams : &job->downstreams;

		chosen[job->index] = true;
		for (size_t j = 0; j < next->count; j++) {
			if (!seen[next->items[j]->index])
				g_ptr_array_add(queue, (JobConfig *)next->items[j]);
			seen[next->items[j]->index] = true;
		}
	}
}

static char *describe_work(const JobConfig *job)
{
	const JobKind *kind = job->kind;
	g_autofree char *word = kind->describe ? kind->describe(job) : NULL;
	const bool plain = !kind->can_watch && job->action == ACTION_SYNC;

	return g_strjoin(" ", plain ? kind->name : action_words[job->action],
			 word ? word : job->target, NULL);
}

/* NULL for a job that only follows others, or a watch. */
static char *describe_start(const JobConfig *job)
{
	if (job->schedule)
		return g_strdup_printf("%s (%s)", job->schedule,
				       g_time_zone_get_identifier(job->zone));
	if (job->upstreams.count || job->action == ACTION_WATCH)
		return NULL;
	return g_strdup(job->for_deadline ? "for a deadline" : "on request");
}

static void print_other_upstreams(const JobConfig *job, const JobConfig *parent)
{
	const JobList *upstreams = &job->upstreams;
	size_t others = 0, more = 0;

	for (size_t i = 0; i < upstreams->count; i++) {
		const JobConfig *first = upstreams->items[i];
		const size_t end = i < upstreams->required ? upstreams->required : upstreams->count;

		while (i + 1 < end &&
		       upstreams->items[i + 1]->index == upstreams->items[i]->index + 1 &&
		       jobs_are_siblings(first, upstreams->items[i + 1]))
			i++;

		const JobConfig *last = upstreams->items[i];

		if (last == parent && i >= upstreams->required)
			print_part(STYLE_FAINT, "  (optionally)");
		if (first == last && last == parent)
			continue;
		if (others++ >= OTHER_UPSTREAMS_SHOWN) {
			more += last->index - first->index + 1;
			continue;
		}
		print_part(STYLE_FAINT, "%s%s%s%s%s",
			   others > 1       ? ", "
			   : last == parent ? "  after "
					    : "  also after ",
			   first->name, first == last ? "" : " to ",
			   first == last ? "" : last->name,
			   i < upstreams->required ? "" : " (optional)");
	}
	if (more)
		print_part(STYLE_FAINT, " and %zu more", more);
}

/* Of the jobs of one for_each that lead to the same jobs, only the last has those below it. */
static bool shares_branches(const Graph *graph, const JobConfig *job, const JobConfig *next)
{
	const JobList *own = &job->downstreams;

	return next && graph->chosen[next->index] && !graph->drawn[next->index] &&
	       jobs_are_siblings(job, next) && own->count == next->downstreams.count &&
	       memcmp(own->items, next->downstreams.items, own->count * sizeof(void *)) == 0;
}

static void print_details(const JobConfig *job, const JobConfig *parent)
{
	g_autofree char *work = describe_work(job), *start = describe_start(job);

	print_part(STYLE_PLAIN, "  %s", work);
	if (start)
		print_part(STYLE_BUSY, "  %s", start);
	for (unsigned i = 0; job->except && i < job->except->len; i++)
		print_part(STYLE_BUSY, "%s%s", i ? ", " : "  except ",
			   g_array_index(job->except, Calendar *, i)->name);
	if (job->skip_unchanged_for && job->upstreams.count)
		print_part(STYLE_BUSY, "  if changed");
	if (job->pool)
		print_part(STYLE_FAINT, "  pool %s", job->pool->name);
	print_other_upstreams(job, parent);
}

static void print_branches(const Graph *graph, const JobConfig *parent, const char *margin,
			   int depth)
{
	const JobList *children = &parent->downstreams;
	size_t end = children->count;

	while (end > 0 && !graph->chosen[children->items[end - 1]->index])
		end--;
	for (size_t i = 0; i < end; i++) {
		const JobConfig *job = children->items[i];

		if (!graph->chosen[job->index])
			continue;

		g_autofree char *deeper = print_branch(margin, i + 1 == end);

		print_part(STYLE_STRONG, "%s", job->name);
		if (graph->drawn[job->index]) {
			print_line(STYLE_FAINT, "  (see above)");
			continue;
		}
		graph->drawn[job->index] = true;
		print_details(job, parent);
		if (depth == TREE_DEPTH_MAX && job->downstreams.count) {
			print_line(STYLE_FAINT, "  (continued below)");
			g_ptr_array_add(graph->roots, (JobConfig *)job);
			continue;
		}
		print_blank();
		if (!shares_branches(graph, job, i + 1 < end ? children->items[i + 1] : NULL))
			print_branches(graph, job, deeper, depth + 1);
	}
}

static bool is_root(const Graph *graph, const JobConfig *job)
{
	for (size_t i = 0; i < job->upstreams.count; i++)
		if (graph->chosen[job->upstreams.items[i]->index])
			return false;
	return true;
}

static void print_tree(const Graph *graph)
{
	FOR_EACH(JobConfig, job, graph->jobs)
		if (is_root(graph, job))
			g_ptr_array_add(graph->roots, job);
	FOR_EACH(const JobConfig, job, graph->roots) {
		print_part(STYLE_STRONG, "%s", job->name);
		if (graph->drawn[job->index])
			print_part(STYLE_FAINT, "  (continued)");
		else
			print_details(job, NULL);
		print_blank();
		if (!shares_branches(graph, job,
				     job_index + 1 < graph->roots->len
					     ? graph->roots->pdata[job_index + 1]
					     : NULL))
			print_branches(graph, job, "", 1);
	}
}

/* A language for drawing tools. Nodes go by number, so that no job's name can be a keyword. */
typedef struct {
	const char *opening;
	const char *label_opening;
	const char *label_break;
	const char *arrow;
	const char *scheduled_arrow; /* to a job that starts from its own schedule */
	const char *scheduled_style;
	const char *optional_label; /* after the arrow */
	const char *optional_style;
	const char *closing;
	void (*append_character)(GString *label, char character);
} Language;

static void append_for_dot(GString *label, char character)
{
	if (character == '"' || character == '\\')
		g_string_append_c(label, '\\');
	g_string_append_c(label, character);
	if (character == '&')
		g_string_append(label, "amp;");
}

/* Mermaid reads HTML and Markdown in a label. */
static void append_for_mermaid(GString *label, char character)
{
	if (g_ascii_ispunct(character) && !strchr("-_.,:/()@", character))
		g_string_append_printf(label, "#%d;", character);
	else
		g_string_append_c(label, character);
}

static const Language dot = {
	.opening = "digraph syncron {\n  rankdir=LR\n  node [shape=box, style=rounded]\n",
	.label_opening = " [label=\"",
	.label_break = "\\n",
	.arrow = "->",
	.scheduled_arrow = "->",
	.scheduled_style = " [style=dashed]",
	.optional_label = "",
	.optional_style = " [label=optional]",
	.closing = "}\n",
	.append_character = append_for_dot,
};

static const Language mermaid = {
	.opening = "flowchart LR\n",
	.label_opening = "[\"",
	.label_break = "<br>",
	.arrow = "-->",
	.scheduled_arrow = "-.->",
	.scheduled_style = "",
	.optional_label = "|optional|",
	.optional_style = "",
	.closing = "",
	.append_character = append_for_mermaid,
};

static void print_node(const Language *language, const JobConfig *job)
{
	g_autofree char *work = describe_work(job), *start = describe_start(job);
	const char *const lines[] = { job->name, work, start, NULL };
	g_autoptr(GString) label = g_string_new(NULL);

	for (const char *const *line = lines; *line; line++) {
		if (line != lines)
			g_string_append(label, language->label_break);
		for (const char *at = *line; *at; at++)
			language->append_character(label, *at);
	}
	print_line(STYLE_PLAIN, "  j%zu%s%s\"]", job->index, language->label_opening, label->str);
}

static void print_edge(const Language *language, const JobConfig *job, size_t upstream)
{
	const bool optional = upstream >= job->upstreams.required;

	print_line(STYLE_PLAIN, "  j%zu %s%s j%zu%s%s", job->upstreams.items[upstream]->index,
		   job->rules ? language->scheduled_arrow : language->arrow,
		   optional ? language->optional_label : "", job->index,
		   job->rules ? language->scheduled_style : "",
		   optional ? language->optional_style : "");
}

static void print_in(const Language *language, const Graph *graph)
{
	print_lines(language->opening);
	FOR_EACH(const JobConfig, job, graph->jobs)
		print_node(language, job);
	FOR_EACH(const JobConfig, job, graph->jobs)
		for (size_t j = 0; j < job->upstreams.count; j++)
			if (graph->chosen[job->upstreams.items[j]->index])
				print_edge(language, job, j);
	print_lines(language->closing);
}

static json_t *job_json(const JobConfig *job)
{
	json_t *object = json_pack(
		"{ss ss ss? ss ss? ss ss?}", "name", job->name, "kind", job->kind->name, "target",
		job->kind->vendor->local ? NULL : job->target, "action", action_words[job->action],
		"schedule", job->schedule, "timezone", g_time_zone_get_identifier(job->zone),
		"pool", job->pool ? job->pool->name : NULL);

	return job_add_conditions(object, job);
}

static void print_graph_json(const Graph *graph)
{
	json_t *jobs = json_array();

	FOR_EACH(const JobConfig, job, graph->jobs)
		json_array_append_new(jobs, job_json(job));
	print_json_new(json_pack("{so}", "jobs", jobs));
}

bool verb_graph(const Invocation *invocation, GError **error)
{
	static const char *const formats[] = { "tree", "dot", "mermaid" };
	static const Language *const languages[] = { NULL, &dot, &mermaid };
	const char *asked = invocation_value(invocation, "format");
	const int format = asked ? text_index(asked, formats, G_N_ELEMENTS(formats)) : 0;

	if (format < 0)
		return fail_with(error, ERROR_USAGE, "--format: '%s' is not tree, dot or mermaid",
				 asked);

	g_autoptr(Config) config = invocation_config(invocation, false, error);
	g_autofree bool *named = config ? invocation_jobs(invocation, config, error) : NULL;

	if (!named)
		return false;

	g_autofree bool *chosen = g_new0(bool, config->jobs->len);
	g_autofree bool *drawn = g_new0(bool, config->jobs->len);
	g_autoptr(GPtrArray) jobs = g_ptr_array_new();
	g_autoptr(GPtrArray) roots = g_ptr_array_new();
	const Graph graph = { jobs, chosen, drawn, roots };

	choose_reachable(config, named, true, chosen);
	choose_reachable(config, named, false, chosen);
	FOR_EACH(JobConfig, job, config->jobs)
		if (chosen[job->index])
			g_ptr_array_add(jobs, job);
	if (invocation->json)
		print_graph_json(&graph);
	else if (languages[format])
		print_in(languages[format], &graph);
	else
		print_tree(&graph);
	return true;
}
