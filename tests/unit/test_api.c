#include "daemon/api/routes.h"

#include <string.h>

static char *read_manual(void)
{
	char *text = NULL;

	g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "docs", "api.md", NULL),
					  &text, NULL, NULL));
	return text;
}

static void expect_in_manual(const char *manual, const char *method, const char *word)
{
	g_autofree char *quoted =
		method ? g_strdup_printf("`%s %s`", method, word) : g_strdup_printf("`%s`", word);

	if (!strstr(manual, quoted))
		g_test_fail_printf("docs/api.md does not mention %s", quoted);
}

static void test_every_endpoint_and_parameter_is_documented(void)
{
	g_autofree char *manual = read_manual();

	for (const Route *route = api_routes; route->path; route++) {
		expect_in_manual(manual, route->method, route->path);
		for (const Parameter *each = route->parameters; each && each->name; each++)
			expect_in_manual(manual, NULL, each->name);
	}
}

static void test_every_documented_endpoint_exists(void)
{
	g_autofree char *manual = read_manual();
	g_autoptr(GRegex) endpoint = g_regex_new("`(GET|POST) (/[^`]+)`", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_assert_true(g_regex_match(endpoint, manual, 0, &match));
	do {
		g_autofree char *method = g_match_info_fetch(match, 1);
		g_autofree char *path = g_match_info_fetch(match, 2);
		const Route *route = api_routes;

		while (route->path && !g_str_equal(route->path, path))
			route++;
		g_assert_cmpstr(route->path, ==, path);
		g_assert_cmpstr(route->method, ==, method);
	} while (g_match_info_next(match, NULL));
}

static void expect_written(Writer *out, const json_t *expected)
{
	g_autoptr(GString) text = out->text;
	g_autoptr(json_t) parsed = json_loadb(text->str, text->len, JSON_DECODE_ANY, NULL);

	if (!json_equal(parsed, expected))
		g_error("wrote %s, not %s", text->str, json_compact(expected));
}

static void test_any_bytes_become_the_json_that_jansson_makes(void)
{
	for (int round = 0; round < 5000; round++) {
		Writer out = { .text = g_string_new(NULL) };
		char text[8] = "";

		for (int i = g_test_rand_int_range(0, sizeof text); i > 0; i--)
			text[i - 1] = (char)g_test_rand_int_range(1, round % 2 ? 128 : 256);

		const int64_t number = round ? (int64_t)g_test_rand_int() * round : INT64_MIN;
		g_autoptr(json_t) expected =
			json_pack("[o, I, o]", json_text(text), number, json_text(text));

		write_open(&out, NULL, '[');
		write_text(&out, NULL, text);
		write_number(&out, NULL, number);
		write_text(&out, NULL, text);
		write_close(&out, ']');
		expect_written(&out, expected);
	}
}

static void test_seconds_keep_their_leading_zeros(void)
{
	g_autoptr(GString) text = g_string_new(NULL);

	append_seconds(text, 61007);
	g_assert_cmpstr(text->str, ==, "61.007");
}

static void test_a_run_is_the_same_in_replies_and_in_alerts(void)
{
	char word[] = "a \"word\"", other[] = "other", user[] = "root", sync[] = "5e2f";
	const RunRecord runs[] = {
		{ .id = 1, .job = word, .attempt = 1, .due_at = DAY },
		{ .id = 2,
		  .job = other,
		  .state = RUN_FAILED,
		  .reason = REASON_TIMEOUT,
		  .message = word,
		  .cause = CAUSE_WATCH,
		  .attempt = 3,
		  .due_at = DAY,
		  .started_at = DAY + 1,
		  .ended_at = 2 * DAY,
		  .blocker = word,
		  .requested_by = user,
		  .external_id = sync },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
		g_autoptr(json_t) expected = run_record_json(&runs[i]);
		Writer out = { .text = g_string_new(NULL) };

		write_run(&out, NULL, &runs[i]);
		expect_written(&out, expected);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/api/documented", test_every_endpoint_and_parameter_is_documented);
	g_test_add_func("/api/exists", test_every_documented_endpoint_exists);
	g_test_add_func("/api/writer/text", test_any_bytes_become_the_json_that_jansson_makes);
	g_test_add_func("/api/writer/seconds", test_seconds_keep_their_leading_zeros);
	g_test_add_func("/api/writer/run", test_a_run_is_the_same_in_replies_and_in_alerts);
	return g_test_run();
}
