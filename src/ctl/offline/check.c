#include "ctl/offline/verbs.h"

#include "base/clock.h"
#include "ctl/offline/lint.h"
#include "ctl/online.h"
#include "ctl/output.h"
#include "ctl/words.h"

typedef struct {
	const char *path;
	const Config *config; /* NULL if it has errors of its own */
	GArray *errors;       /* of Remark */
	GArray *warnings;
	GArray *notes;
} Report;

static void append_findings(json_t *findings, const GArray *remarks, const char *severity)
{
	FOR_EACH_ELEMENT(const Remark, remark, remarks)
		json_array_append_new(
			findings,
			json_pack("{ss ss so ss? ss}", "severity", severity, "file", remark->file,
				  "line", remark->line ? json_integer(remark->line) : json_null(),
				  "job", remark->job, "message", remark->cause));
}

static void print_report_json(const Report *report, bool ok)
{
	json_t *findings = json_array();
	json_t *jobs = report->config ? json_integer(report->config->jobs->len) : json_null();

	append_findings(findings, report->errors, "error");
	append_findings(findings, report->warnings, "warning");
	append_findings(findings, report->notes, "note");
	print_json_new(json_pack("{sb so so}", "ok", ok, "jobs", jobs, "findings", findings));
}

static void print_remarks(const GArray *remarks, const char *label)
{
	for (unsigned i = 0; i < remarks->len; i++) {
		g_autofree char *line = remark_text(&g_array_index(remarks, Remark, i), label);

		print_note("%s", line);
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

static void print_report(const Report *report, bool ok)
{
	g_autoptr(GString) counts = g_string_new(NULL);

	print_remarks(report->errors, "");
	print_remarks(report->warnings, "warning: ");
	print_remarks(report->notes, "note: ");
	if (report->config)
		append_jobs(counts, report->config->jobs);
	if (report->errors->len)
		append_count(counts, report->errors->len, "error");
	if (report->warnings->len)
		append_count(counts, report->warnings->len, "warning");
	print_part(ok ? STYLE_GOOD : STYLE_BAD, ok ? "OK" : "Failed");
	print_line(STYLE_PLAIN, ": %s in %s", counts->str, report->path);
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
	const Report report = { path, config, errors, warnings, notes };

	if (config)
		lint_config(config, clock_now().wall, warnings, notes);
	if (config && invocation_flag(invocation, "online"))
		check_online(invocation, config, errors, warnings);

	const bool ok =
		errors->len == 0 && !(warnings->len && invocation_flag(invocation, "strict"));

	(invocation->json ? print_report_json : print_report)(&report, ok);
	return ok;
}
