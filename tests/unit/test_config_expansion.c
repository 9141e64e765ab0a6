/* Variables, for_each, patterns and calendars. */
#include "config/config.h"
#include "vendor/command/descriptor.h"

#include "expect.h"

#define ENV "[variables]\nenv = prod\n"
#define JOB "[job a]\nconnector = x\n"
#define SHARDS "[job s_{item}]\nfor_each = 01..03\nconnector = x{item}\n"
#define CLOSE "[calendar close]\ndays = last 3, first 2\n"

static Config *parse(const char *text)
{
	g_autoptr(GError) error = NULL;
	Config *config = config_parse(text, strlen(text), "/f", &error);

	g_assert_no_error(error);
	return config;
}

static const JobConfig *job(const Config *config, const char *name)
{
	const JobConfig *found = config_find_job(config, name, NULL);

	g_assert_nonnull(found);
	return found;
}

/* The optional ones are in brackets. */
static void expect_names(JobList list, const char *expected)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < list.count; i++)
		g_string_append_printf(names, i < list.required ? "%s " : "(%s) ",
				       list.items[i]->name);
	g_assert_cmpstr(g_strchomp(names->str), ==, expected);
}

static void expect_command(const JobConfig *job, const char *expected)
{
	g_autofree char *words = g_strjoinv("|", (char **)((CommandSettings *)job->settings)->argv);

	g_assert_cmpstr(words, ==, expected);
}

static void test_variables(void)
{
	g_autoptr(Config) config = parse(
		"[Variables]\nEnv = \"prod\" # note\ngroup = {env}_eu\nnone =\nodd = 'a #b \"c'\n"
		"all = x_prod\n  y\n[job x_{env}]\nconnector = {GROUP}/s{none}\n[job y]\n"
		"command = run {odd} --t={env} ${env} '{print}' {}\n[job z]\ncommand = z\nafter = "
		"{all}");

	g_assert_cmpstr(job(config, "x_prod")->target, ==, "prod_eu/s");
	expect_command(job(config, "y"), "run|a #b \"c|--t=prod|${env}|{print}|{}");
	expect_names(job(config, "z")->upstreams, "x_prod y");
}

static void test_braces_without_variables_are_text(void)
{
	g_autoptr(Config) config = parse("[job a]\ncommand = x {item}\ndirectory = /{env}/${x}");

	expect_command(job(config, "a"), "x|{item}");
	g_assert_cmpstr(((CommandSettings *)job(config, "a")->settings)->directory, ==,
			"/{env}/${x}");
}

static void test_for_each(void)
{
	g_autoptr(Config) config = parse(
		"[variables]\nlast = 10\n[pool p_{item}]\nfor_each = eu\nlimit = 2\n"
		"[job s_{item}]\ncommand = load\n  {item}\nfor_each = 08..{last}, 'x',\n  y # "
		"note\n"
		"For_Each = 9 .. 9\npool = p_eu\n[job t_{item}]\nfor_each = x y\nafter = s_{item}\n"
		"command = t {item}\n[job all]\ncommand = {item}\nafter = s_*");

	expect_names(job(config, "all")->upstreams, "s_08 s_09 s_10 s_x s_y s_9");
	expect_names(job(config, "t_y")->upstreams, "s_y");
	expect_command(job(config, "s_09"), "load|09");
	expect_command(job(config, "t_x"), "t|x");
	expect_command(job(config, "t_y"), "t|y");
	expect_command(job(config, "all"), "{item}");
	g_assert_cmpint(job(config, "s_x")->pool->limit, ==, 2);
}

static void test_a_hyphen_between_numbers_is_doubted(void)
{
	g_autoptr(Config) config = parse("[job s_{item}]\ncommand = x\nfor_each = 01-20\n"
					 "  '21-40', 2027-01, eu-1\n");

	g_assert_cmpuint(config->jobs->len, ==, 4);
	g_assert_cmpuint(config->warnings->len, ==, 1);

	g_autofree char *text = remark_text(&g_array_index(config->warnings, Remark, 0), "");

	g_assert_cmpstr(
		text, ==,
		"/f:3: for_each: '01-20' is one item; write 01..20 for a range, or quote it");
}

static void test_lists_as_people_type_them(void)
{
	g_autofree char *name = g_strnfill(100, 'v');
	g_autofree char *text = g_strdup_printf(
		"[variables]\n%s = 1.. 2\n  3  ..4\n[job s{item}]\nfor_each = {%s}\ncommand = x\n"
		"[job all]\ncommand = x\nafter = s*\n[notify]\nemail = 'o'brien@x.test', b@x.test\n"
		"[smtp]\nurl = smtp://localhost\nfrom = a@x.test",
		name, name);
	g_autoptr(Config) config = parse(text);
	static const char irish[] = "[job {item}]\nfor_each = o'brien\ncommand = x";
	g_autoptr(GError) error = NULL;

	expect_names(job(config, "all")->upstreams, "s1 s2 s3 s4");
	g_assert_cmpstrv((char **)((NotifyConfig *)config->notifiers->pdata[0])->emails->data,
			 ((const char *[]){ "o'brien@x.test", "b@x.test", NULL }));
	g_assert_null(config_parse(irish, strlen(irish), "f", &error));
	expect_error(irish, error, "'o'brien' is not a name");
}

static void test_patterns_and_optional_upstreams(void)
{
	g_autoptr(Config) config = parse(JOB SHARDS "[job s_all]\ncommand = x\n"
						    "after_optional = s_02, *\nafter = s_*, s_?1\n"
						    "[notify]\ncommand = x\njobs = *_0?");

	expect_names(job(config, "s_all")->upstreams, "s_01 s_03 (s_02) (a)");
	expect_names(job(config, "s_02")->downstreams, "(s_all)");
	expect_names(((NotifyConfig *)config->notifiers->pdata[0])->jobs, "s_01 s_02 s_03");
}

static void test_calendars(void)
{
	g_autoptr(Config) config =
		parse("[defaults]\ntimezone = Asia/Tokyo\nexcept = close\nblackout = sat, eve, "
		      "00:00-01:00\n"
		      "[pool p]\nblackout = close\n" JOB "schedule = 0 2 * * *\n" CLOSE
		      "[job b]\nconnector = y\nschedule = 0 2 * * *\nexcept = none\npool = p\n"
		      "[calendar eve]\ndays = 2027-02-03\n[job c]\nconnector = z\nblackout = none");
	const WallTime time = time_of("2027-01-29T00:00:00+09:00");

	g_assert_cmpint(job_next_fire(job(config, "a"), time), ==,
			time_of("2027-02-03T02:00:00+09:00"));
	g_assert_cmpint(job_next_fire(job(config, "b"), time), ==, time + 2 * HOUR);
	g_assert_cmpint(job_next_opening(job(config, "a"), time), ==, time + HOUR);
	g_assert_cmpint(job_next_opening(job(config, "b"), time), ==,
			time_of("2027-02-04T01:00:00+09:00"));
	g_assert_cmpint(job_next_opening(job(config, "c"), time + 5 * DAY), ==, time + 5 * DAY);
}

static void test_each_fault_is_told_once(void)
{
	static const char *const cases[][2] = {
		{ ENV "[job a]\nconnector = {evn}/x",
		  ":4: connector: no variable 'evn' is defined above; did you mean 'env'?" },
		{ ENV "[job {evn}]\nconnector = x", ":3: no variable 'evn'" },
		{ ENV "[job a]\nconnector = ${env}/x", "write {env}, without the $" },
		{ ENV "[job a]\nconnector = {item}", "{item} needs for_each" },
		{ ENV "ENV = dev", ":3: variable 'ENV' is defined twice" },
		{ ENV "item = 1", "is set by for_each" },
		{ ENV "a-b = 1", "cannot name a variable" },
		{ ENV "none =\n" JOB "timezone = {none}", ":6: timezone: the value is empty" },
		{ "[job a]\ncommand = x {env}\n" ENV, ":4: {env} is used before this line" },
		{ "[variables prod]", "takes no name" },
		{ "[variable]", "did you mean 'variables'?" },
		{ JOB "for_each = 1..2",
		  ":3: for_each: each job needs a name of its own, as in [job a_{item}]" },
		{ "[job a{item}]\nconnector = x", ":1: a name with {item} needs for_each" },
		{ "[job a{item}]\nfor_each =", ":1: its for_each is empty" },
		{ "[job a{item}]\nfor_each = 2..1", ":2: for_each: '2..1' ends before it begins" },
		{ "[job a{item}]\nfor_each = a..z", "not a range of whole numbers" },
		{ "[job a{item}]\nfor_each = 1..999999999999", "limit of 250000 items" },
		{ "[job a{item}]\nfor_each = x/y, z/w\ncommand = x", "(for the item x/y)" },
		{ SHARDS "for_each = 02", "[job s_02] is repeated" },
		{ SHARDS "retries = x\n" JOB "after = s_03",
		  ":4: retries: 'x' is not a whole number from 0 to 100 (for the item 01)" },
		{ SHARDS "after = t_{item}\n[job t_01]\ncommand = x",
		  "did you mean 't_01'? (for the item 02)" },
		{ SHARDS "pool = {itme}", "did you mean 'item'?" },
		{ JOB "after = a*", ":3: after: no other job matches 'a*'" },
		{ JOB "after = a[0-9]*", "is not a pattern" },
		{ JOB "pool = p*", "is not a name" },
		{ SHARDS JOB "after = s_01\nafter_optional = s_01",
		  ":7: after_optional: 's_01' is also in 'after'" },
		{ JOB "after_optional = b\n[job b]\ncommand = x\nafter = a", "cycle" },
		{ "[job a{item}]\nfor_each = 1..2000\ncommand = x\n[job b{item}]\nfor_each = "
		  "1..2000\ncommand = x\nafter = a*",
		  "more than the limit of 2000000 names" },
		{ "[calendar c]", "[calendar] needs 'days'" },
		{ "[calendar c]\ndays = dec 32", ":2: days: 'dec 32' is not a day" },
		{ "[calendar sun]\ndays = dec 1", "needs another name" },
		{ CLOSE JOB "except = colse",
		  ":5: except: unknown calendar 'colse'; did you mean 'close'?" },
		{ JOB "blackout = saturdy", "unknown day or calendar 'saturdy'" },
		{ JOB "blackout = mon-sun", "cover the whole week" },
		{ CLOSE JOB "except = close\nschedule = @monthly", "job 'a' is never due" },
		{ "[calendar all]\ndays = first 31\n" JOB "blackout = all", "could never start" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		g_assert_null(config_parse(cases[i][0], strlen(cases[i][0]), "f", &error));
		expect_error(cases[i][0], error, cases[i][1]);
		if (strchr(error->message, '\n'))
			g_test_fail_printf("more than one error:\n%s", error->message);
	}
}

static void test_growth_is_bounded(void)
{
	g_autoptr(GString) doubling = g_string_new("[variables]\nv0 = 0123456789\n");
	g_autofree char *wide =
		g_strdup_printf("[job a{item}]\nfor_each = 1..200000\ncommand = %01000d", 0);

	for (int i = 1; i < 60; i++)
		g_string_append_printf(doubling, "v%d = {v%d}{v%d}\n", i, i - 1, i - 1);
	for (const char **text = (const char *[]){ doubling->str, wide, NULL }; *text; text++) {
		g_autoptr(GError) error = NULL;

		g_assert_null(config_parse(*text, strlen(*text), "f", &error));
		expect_error(*text, error, "larger than the limit of 64 MB");
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/expansion/variables", test_variables);
	g_test_add_func("/expansion/braces-without-variables-are-text",
			test_braces_without_variables_are_text);
	g_test_add_func("/expansion/for-each", test_for_each);
	g_test_add_func("/expansion/a-hyphen-between-numbers-is-doubted",
			test_a_hyphen_between_numbers_is_doubted);
	g_test_add_func("/expansion/lists-as-people-type-them", test_lists_as_people_type_them);
	g_test_add_func("/expansion/patterns-and-optional-upstreams",
			test_patterns_and_optional_upstreams);
	g_test_add_func("/expansion/calendars", test_calendars);
	g_test_add_func("/expansion/each-fault-is-told-once", test_each_fault_is_told_once);
	g_test_add_func("/expansion/growth-is-bounded", test_growth_is_bounded);
	return g_test_run();
}
