/* The verbs on task definitions. */
#include "ctl/informatica/verbs.h"

#include "base/error.h"
#include "ctl/informatica/organization.h"
#include "ctl/output.h"
#include "ctl/words.h"

#include <inttypes.h>

/* What `list` and `show` pick from a definition. */
static const struct {
	const char *name;
	const char *section;
	const char *key;
} highlights[] = {
	{ "location", "general", "location" },
	{ "source", "source", "connection" },
	{ "target", "target", "connection" },
};

static Look *look_up(const Invocation *invocation, LookScope scope, GError **error)
{
	g_autoptr(Organization) organization = organization_open(invocation, error);

	if (!organization)
		return NULL;

	g_autoptr(Look) look =
		organization_look(organization, &(LookQuery){ scope, invocation->operands[0] });

	return look_check(look, error) ? g_steal_pointer(&look) : NULL;
}

static json_t *describe_task(const InformaticaTask *task)
{
	json_t *description = ingestion_task_json(task);

	for (size_t i = 0; i < G_N_ELEMENTS(highlights); i++) {
		const json_t *section = json_object_get(task->definition, highlights[i].section);

		json_object_set_new(description, highlights[i].name,
				    json_text(json_get_text(section, highlights[i].key)));
	}
	return description;
}

static void print_tasks(const json_t *tasks)
{
	g_autoptr(Table) table =
		table_new("ID", "NAME", "LOAD", "LOCATION", "SOURCE", "TARGET", NULL);
	const json_t *task;
	size_t i;

	json_array_foreach(tasks, i, task) {
		table_printf(table, STYLE_PLAIN, "%" PRId64, json_get_integer(task, "id"));
		table_text(table, STYLE_STRONG, json_get_text(task, "name"));
		table_text(table, STYLE_PLAIN, json_get_text(task, "load"));
		for (size_t k = 0; k < G_N_ELEMENTS(highlights); k++)
			table_text(table, STYLE_PLAIN, json_get_text(task, highlights[k].name));
	}
	table_print_or(table, "No tasks.");
}

bool verb_informatica_list(const Invocation *invocation, GError **error)
{
	g_autoptr(Look) look = look_up(invocation, LOOK_ALL_TASKS, error);
	g_autoptr(json_t) listing = json_pack("{s[]}", "tasks");
	json_t *tasks = json_object_get(listing, "tasks");
	const json_t *document;
	size_t i;

	if (!look)
		return false;
	json_array_foreach(look->documents, i, document) {
		const InformaticaTask task = informatica_parse_task(document);

		json_array_append_new(tasks, describe_task(&task));
	}
	if (invocation->json)
		print_json(listing);
	else
		print_tasks(tasks);
	return true;
}

bool verb_informatica_show(const Invocation *invocation, GError **error)
{
	g_autoptr(Look) look = look_up(invocation, LOOK_TASK, error);

	if (!look)
		return false;

	json_t *definition = look->task.definition ? look->task.definition : json_null();
	json_t *task = describe_task(&look->task);
	g_autoptr(json_t) tasks = json_pack("[o]", task);

	json_object_set(task, "definition", definition);
	if (invocation_flag(invocation, "definition")) {
		print_json(definition);
	} else if (invocation->json) {
		print_json(task);
	} else {
		print_tasks(tasks);
		print_blank();
		print_json(definition);
	}
	return true;
}

/* What Informatica does with a second task of one name is not known. */
static bool check_name_is_free(Organization *organization, const char *name, GError **error)
{
	if (!name)
		return true;

	g_autoptr(Look) look = organization_look(organization, &(LookQuery){ LOOK_TASK, name });
	const InformaticaTask twin = informatica_parse_task(json_array_get(look->documents, 0));

	if (look->result == LOOK_FAILED)
		return look_check(look, error);
	if (!twin.name || g_ascii_strcasecmp(twin.name, name) != 0)
		return true;
	return fail_with(error, ERROR_CONFLICT,
			 "task %" PRId64 " is already named '%s', and a task cannot be updated: "
			 "choose another $.general.name",
			 twin.id, twin.name);
}

bool verb_informatica_create(const Invocation *invocation, GError **error)
{
	g_autoptr(json_t) definition = input_json(invocation->operands[0], error);

	if (!definition || (!invocation_flag(invocation, "unchecked") &&
			    !definition_approve(invocation, definition, error)))
		return false;

	g_autoptr(json_t) document = json_pack("{sO}", "dbmiTask", definition);
	InformaticaTask task = informatica_parse_task(document);
	g_autoptr(Organization) organization = organization_open(invocation, error);

	if (!organization || !check_name_is_free(organization, task.name, error))
		return false;

	g_autoptr(json_t) reply = organization_change(organization, INFORMATICA_API "/task/create",
						      task.definition, error);

	if (!reply)
		return false;
	task.id = informatica_parse_task_id(reply);
	if (!task.id)
		return fail(error, "Informatica's reply names no task; see `syncronctl informatica "
				   "list` for whether it was created");

	g_autoptr(json_t) created = describe_task(&task);
	g_autofree char *deploy = command_text(organization->account,
					       "informatica deploy %" PRId64 " --wait", task.id);

	if (invocation->json)
		print_json(created);
	else
		print_line(STYLE_PLAIN, "Created task %" PRId64 ". Next: %s", task.id, deploy);
	return true;
}
