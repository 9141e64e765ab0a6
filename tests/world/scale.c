/* Times one wave through each shape of graph, to show that none is quadratic. */
#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define AT_NOON "schedule = 0 12 4 1 *\n"
#define NAMES_PER_LINE 100

typedef struct {
	const char *name;
	void (*write_keys)(GString *text, int job, int jobs);
	bool one_connector;
	bool first_fails;
} Shape;

static void wide(GString *text, int job G_GNUC_UNUSED, int jobs G_GNUC_UNUSED)
{
	g_string_append(text, AT_NOON);
}

static void pooled(GString *text, int job G_GNUC_UNUSED, int jobs G_GNUC_UNUSED)
{
	g_string_append(text, AT_NOON "pool = p\n");
}

static void deep(GString *text, int job, int jobs G_GNUC_UNUSED)
{
	if (job == 0)
		g_string_append(text, AT_NOON);
	else
		g_string_append_printf(text, "after = j%d\n", job - 1);
}

static void fan_out(GString *text, int job, int jobs G_GNUC_UNUSED)
{
	g_string_append(text, job == 0 ? AT_NOON : "after = j0\n");
}

static void fan_in(GString *text, int job, int jobs)
{
	g_string_append(text, job < jobs - 1 ? AT_NOON "pool = p" : "after =");
	for (int i = 0; job == jobs - 1 && i < job; i++)
		g_string_append_printf(text, " j%d,%s", i, (i + 1) % NAMES_PER_LINE ? "" : "\n ");
	g_string_append_c(text, '\n');
}

static const Shape shapes[] = {
	{ "wide", wide },
	{ "deep", deep },
	{ "deep-failing", deep, .first_fails = true },
	{ "fan-out", fan_out },
	{ "fan-in", fan_in },
	{ "one-pool", pooled },
	{ "one-connector", wide, .one_connector = true },
};

static Plan plan_sync(void *data, const Connector *connector)
{
	const Shape *shape = data;

	return (Plan){ .duration = SECOND / 2 + (Millis)connector->index % 7 * SECOND / 4,
		       .ending = shape->first_fails ? ENDS_BADLY : ENDS_WELL };
}

static void time_shape(const Shape *shape, int jobs)
{
	g_autoptr(World) world = world_new(WORLD_START);
	g_autoptr(GString) text =
		g_string_new("[defaults]\nmax_wait = 100d\n[pool p]\nlimit = 4\n");
	const clock_t began = clock();
	int succeeded = 0;

	for (int job = 0; job < jobs; job++) {
		g_string_append_printf(text, "[job j%d]\nconnector = c%d\n", job,
				       shape->one_connector ? 0 : job);
		shape->write_keys(text, job, jobs);
	}
	world->fivetran->quota = 100 * (int64_t)jobs;
	world->fivetran->hooks = (AccountHooks){ (void *)shape, plan_sync };
	world_boot(world, text->str);
	world_run(world, 100 * DAY);
	for (size_t i = 0; i < world->runs->len; i++)
		succeeded += ((StoredRun *)world->runs->pdata[i])->record.state == RUN_SUCCEEDED;
	g_assert_cmpint(succeeded, ==, shape->first_fails ? 0 : jobs);

	const double seconds = (double)(clock() - began) / CLOCKS_PER_SEC;

	printf("%-14s %7d jobs %8.2f s of CPU %6.0f µs and %5.2f requests a job\n", shape->name,
	       jobs, seconds, seconds * 1e6 / jobs, (double)world->network->calls->len / jobs);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fputs("usage: scale SHAPE|all JOBS...\n", stderr);
		return 2;
	}
	for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++)
		for (int i = 2; i < argc; i++)
			if (g_str_equal(argv[1], "all") || g_str_equal(argv[1], shapes[shape].name))
				time_shape(&shapes[shape], (int)strtol(argv[i], NULL, 10));
	return 0;
}
