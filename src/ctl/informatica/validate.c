/* The verbs that need no organization. */
#include "ctl/informatica/verbs.h"

#include "base/error.h"
#include "base/text.h"
#include "ctl/informatica/definition.h"
#include "ctl/output.h"

#include <inttypes.h>

static const char *const section_words[] = {
	[ATTRIBUTE_TARGET] = "target",
	[ATTRIBUTE_ADVANCED] = "advanced",
	[ATTRIBUTE_CUSTOM] = "custom",
};

static const struct {
	const char *type;
	const char *shape; /* for people */
} forms[FORM_COUNT] = {
	[FORM_TEXT] = { "string", "text" },
	[FORM_WORD] = { "string", "text without spaces" },
	[FORM_CHOICE] = { "string", "one of " },
	[FORM_OPEN_CHOICE] = { "string", "text, such as " },
	[FORM_PATTERN] = { "string", "a path with placeholders" },
	[FORM_PAIRS] = { "string", "key=value pairs, with commas between" },
	[FORM_BOOLEAN] = { "boolean", "true or false" },
	[FORM_INTEGER] = { "integer", "a whole number" },
	[FORM_RULES] = { "list", "a list of {\"source\", \"target\"}" },
};

static bool parse_target(const Invocation *invocation, bool required, TargetType *target,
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

/* validate */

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

	return g_strdup_printf("%zu error%s, %zu warning%s", errors, errors == 1 ? "" : "s",
			       warnings, warnings == 1 ? "" : "s");
}

bool verb_informatica_validate(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) report = report_new();
	TargetType target;

	if (!parse_target(invocation, true, &target, error))
		return false;
	for (char **file = invocation->operands; *file; file++) {
		g_autoptr(json_t) definition = input_json(*file, error);

		if (!definition)
			return false;

		g_autoptr(json_t) findings = definition_check(definition, target);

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

	if (!parse_target(invocation, false, &target, error))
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

/* attributes */

static json_t *json_words(const char *const *words)
{
	json_t *array = json_array();

	for (; *words; words++)
		json_array_append_new(array, json_string(*words));
	return array;
}

static const char *attribute_place(const Attribute *attribute)
{
	return attribute->section == ATTRIBUTE_TARGET ? "target" : "target.customProperties";
}

static json_t *attribute_json(const Attribute *attribute)
{
	g_autofree const char **targets = attribute_targets(attribute);
	g_autofree const char **loads = attribute_loads(attribute);
	json_t *needs = json_array();

	for (size_t i = 0; i < MAX_CONDITIONS && attribute->needs[i].name; i++)
		json_array_append_new(needs, json_pack("{ss ss}", "name", attribute->needs[i].name,
						       "value", attribute->needs[i].value));
	return json_pack(
		"{ss ss ss ss so sb so? so? ss? so so so sb ss}", "name", attribute->name,
		"section", section_words[attribute->section], "place", attribute_place(attribute),
		"type", forms[attribute->form].type, "values", json_words(attribute->values),
		"closed", attribute->form == FORM_CHOICE, "min",
		attribute->form == FORM_INTEGER ? json_integer(attribute->min) : NULL, "max",
		attribute->max ? json_integer(attribute->max) : NULL, "default", attribute->preset,
		"targets", json_words(targets), "loads", json_words(loads), "needs", needs,
		"required", attribute->required, "summary", attribute->summary);
}

static void attribute_print(const Attribute *attribute, TargetType target)
{
	enum {
		INDENT = 4
	};
	g_autofree const char **targets = attribute_targets(attribute);
	g_autofree const char **loads = attribute_loads(attribute);
	g_autofree char *target_list = attribute_join(targets);
	g_autofree char *load_list = attribute_join(loads);
	g_autofree char *values = attribute_join(attribute->values);
	g_autofree char *needs = attribute_needs_text(attribute);

	print_part(STYLE_STRONG, "  %s", attribute->name);
	print_part(STYLE_PLAIN, ": %s%s", forms[attribute->form].shape, values);
	if (attribute->form == FORM_INTEGER)
		print_part(STYLE_PLAIN, " from %" PRId64, attribute->min);
	if (attribute->max)
		print_part(STYLE_PLAIN, " to %" PRId64, attribute->max);
	if (attribute->preset)
		print_part(STYLE_PLAIN, "; default %s", attribute->preset);
	print_blank();
	print_wrapped(STYLE_PLAIN, INDENT, "%s.", attribute->summary);
	if (*needs)
		print_wrapped(STYLE_FAINT, INDENT, "%s with %s",
			      attribute->required ? "Required" : "Only", needs);
	if (attribute->loads)
		print_wrapped(STYLE_FAINT, INDENT, "Loads: %s", load_list);
	if (target == TARGET_ANY)
		print_wrapped(STYLE_FAINT, INDENT, "Targets: %s",
			      targets[TARGET_COUNT - 1] ? "all" : target_list);
}

static void attributes_print(TargetType target)
{
	g_autofree char *placeholders = attribute_join(pattern_placeholders);
	const char *place = "";
	bool has_pattern = false;

	for (const Attribute *attribute = target_attributes; attribute->name; attribute++) {
		if (!attribute_suits(attribute, target))
			continue;
		if (!g_str_equal(place, attribute_place(attribute))) {
			if (*place)
				print_blank();
			place = attribute_place(attribute);
			print_line(STYLE_STRONG, "In %s", place);
		}
		attribute_print(attribute, target);
		has_pattern |= attribute->form == FORM_PATTERN;
	}
	if (has_pattern) {
		print_blank();
		print_wrapped(STYLE_PLAIN, 0, "Placeholders, in any letter case: %s", placeholders);
	}
}

bool verb_informatica_attributes(const Invocation *invocation, GError **error)
{
	TargetType target;

	if (!parse_target(invocation, false, &target, error))
		return false;
	if (!invocation->json) {
		attributes_print(target);
		return true;
	}

	g_autoptr(json_t) listing = json_pack("{s[] so}", "attributes", "placeholders",
					      json_words(pattern_placeholders));

	for (const Attribute *attribute = target_attributes; attribute->name; attribute++)
		if (attribute_suits(attribute, target))
			json_array_append_new(json_object_get(listing, "attributes"),
					      attribute_json(attribute));
	print_json(listing);
	return true;
}
