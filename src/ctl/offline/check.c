#include "ctl/offline/verbs.h"

#include "base/clock.h"
#include "ctl/offline/lint.h"
#include "ctl/online.h"
#include "ctl/output.h"
#include "ctl/words.h"

/* Adds them to `findings` or, if that is NULL, prints them. */
static void report_remarks(json_t *findings, const GArray *remarks, const char *severity,
			   const char *label)
{
	FOR_EACH_ELEMENT(const Remark, remark, remarks) {
		g_autofree char *line = remark_text(remark, label);

		if (!findings)
			print_note("%s", line);
		else
			json_array_append_new(
				findings,
				json_pack("{ss ss so ss? ss}", "severity", severity, "file",
					  remark->file, "line",
					  remark->line ? json_integer(remark->line) : json_null(),
					  "job", remark->job, "message", remark->cause));
	}
}

static void append_count(GString *text, unsigned count, const char *noun)
{
	g_string_append_printf(text, "%s%u %s%s", text->len ? ", " : "", count, noun,
			       plural(count));
}

static void append_jobs(GString *text, const GPtrArray *jobs)
{
	unsigned sections = 0;

	for (unsigned i = 0; i < jobs->len; i++)
		sections += i == 0 || !jobs_are_siblings(jobs->pdata[i - 1], jobs->pdata[i]);
	append_count(text, jobs->len, "job");
	if (sections < jobs->len)
		g_string_append_printf(text, " from %u section%s", sections, plural(sections));
}

/* `config` is NULL if it has errors of its own. */
static char *describe_counts(const Config *config, unsigned errors, unsigned warnings)
{
	GString *counts = g_string_new(NULL);

	if (config)
		append_jobs(counts, config->jobs);
	if (errors)
		append_count(counts, errors, "error");
	if (warnings)
		append_count(counts, warnings, "warning");
	return g_string_free(counts, false);
}

bool verb_check(const Invocation *invocation, GError **error)
{
	if (invocation->operands[0] && invocation->config_path)
		return fail_with(error, ERROR_USAGE, "name the file once, with or without -c");

	const char *named =
		invocation->operands[0] ? invocation->operands[0] : invocation->config_path;
	const char *path = named ? named : CONFIG_DEFAULT_PATH;
	g_autoptr(GArray) errors = remarks_new();
	g_autoptr(Config) config = config_examine(path, errors);
	g_autoptr(GArray) warnings = config ? g_array_ref(config->warnings) : remarks_new();
	g_autoptr(GArray) notes = remarks_new();
	json_t *findings = invocation->json ? json_array() : NULL;

	if (config)
		lint_config(config, clock_now().wall, warnings, notes);
	if (config && invocation_flag(invocation, "online"))
		check_online(invocation, config, errors, warnings);

	const bool ok =
		errors->len == 0 && !(warnings->len && invocation_flag(invocation, "strict"));
	g_autofree char *counts = describe_counts(config, errors->len, warnings->len);

	report_remarks(findings, errors, "error", "");
	report_remarks(findings, warnings, "warning", "warning: ");
	report_remarks(findings, notes, "note", "note: ");
	if (findings) {
		print_json_new(json_pack("{sb so? so}", "ok", ok, "jobs",
					 config ? json_integer(config->jobs->len) : NULL,
					 "findings", findings));
	} else {
		print_part(ok ? STYLE_GOOD : STYLE_BAD, ok ? "OK" : "Failed");
		print_line(STYLE_PLAIN, ": %s in %s", counts, path);
	}
	return ok;
}
