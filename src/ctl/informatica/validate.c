/* Checks definitions, for `informatica validate` and before `informatica create`. */
#include "ctl/informatica/verbs.h"

#include "base/error.h"
#include "base/text.h"
#include "ctl/informatica/definition.h"
#include "ctl/output.h"
#include "ctl/words.h"

bool invocation_target(const Invocation *invocation, bool required, TargetType *target,
		       GError **error)
{
	const char *word = invocation_value(invocation, "target");
	const int index = text_index(word, target_type_words, TARGET_COUNT);

	*target = index < 0 ? TARGET_ANY : (TargetType)index;
	if (index >= 0 || (!word && !required))
		return true;

	g_autofree const char **all = attribute_targets(attribute_find("connection"));
	g_autofree char *listed = attribute_join(all);

	return fail_with(error, ERROR_USAGE, "--target must be one of %s", listed);
}

static json_t *report_new(void)
{
	return json_pack("{sb s[] s[]}", "valid", true, "errors", "warnings");
}

static void report_add(json_t *report, const Invocation *invocation, const char *file,
		       json_t *findings)
{
	json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding) {
		const char *severity = json_get_text(finding, "severity");
		const bool is_error = g_str_equal(severity, "error");

		json_object_set_new(finding, "file", json_text(file));
		json_array_append(json_object_get(report, is_error ? "errors" : "warnings"),
				  finding);
		if (is_error || invocation_flag(invocation, "strict"))
			json_object_set_new(report, "valid", json_false());
	}
}

static size_t report_count(const json_t *report, const char *key)
{
	return json_array_size(json_object_get(report, key));
}

static void report_print(const json_t *report)
{
	static const char *const keys[] = { "warnings", "errors" };
	const json_t *finding;
	size_t i;

	for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
		json_array_foreach(json_object_get(report, keys[k]), i, finding)
			print_note("%s: %s: %s: %s", json_get_text(finding, "file"),
				   json_get_text(finding, "severity"),
				   json_get_text(finding, "path"),
				   json_get_text(finding, "message"));
}

static char *report_summary(const json_t *report)
{
	const size_t errors = report_count(report, "errors");
	const size_t warnings = report_count(report, "warnings");

	return g_strdup_printf("%zu error%s, %zu warning%s", errors, plural(errors), warnings,
			       plural(warnings));
}

/* A file that cannot be read is one more finding, so that the others are still checked. */
static json_t *file_check(const char *file, TargetType target)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) definition = input_json(file, &cause);

	if (!definition)
		return json_pack("[{ss ss so}]", "severity", "error", "path", "$", "message",
				 json_text(cause->message));
	return definition_check(definition, target);
}

bool verb_informatica_validate(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) report = report_new();
	TargetType target;

	if (!invocation_target(invocation, true, &target, error))
		return false;
	for (char **file = invocation->operands; *file; file++) {
		g_autoptr(json_t) findings = file_check(*file, target);

		report_add(report, invocation, *file, findings);
	}

	const bool valid = json_get_flag(report, "valid");
	g_autofree char *summary = report_summary(report);

	if (invocation->json) {
		print_json(report);
	} else {
		report_print(report);
		print_line(valid ? STYLE_GOOD : STYLE_BAD, "%s for %s: %s",
			   valid ? "Valid" : "Not valid", target_type_words[target], summary);
	}
	return valid;
}

bool definition_approve(const Invocation *invocation, json_t *definition, GError **error)
{
	TargetType target;

	if (!invocation_target(invocation, false, &target, error))
		return false;

	g_autoptr(json_t) report = report_new();
	g_autoptr(json_t) findings = definition_check(definition, target);

	report_add(report, invocation, invocation->operands[0], findings);
	report_print(report);
	if (json_get_flag(report, "valid"))
		return true;

	g_autofree char *summary = report_summary(report);

	if (invocation->json)
		print_json(report);
	return fail(error, "nothing was created: %s", summary);
}
