#include "ctl/adoption/check_online.h"

#include "ctl/fivetran/inventory.h"
#include "ctl/fivetran/schema.h"
#include "ctl/output.h"
#include "ctl/words.h"

typedef struct {
	GArray *errors;
	GArray *warnings;
	Inventory *inventory;
	const JobConfig *job;
} Check;

G_GNUC_PRINTF(3, 4)
static void find(const Check *check, GArray *remarks, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	remarks_add(remarks, check->job->place, check->job->name, cause);
}

static void check_state(const Check *check, const json_t *connection)
{
	const JobConfig *job = check->job;
	const char *id = json_get_text(connection, "id");
	const char *setup = connection_status(connection, "setup_state");
	g_autofree char *test = command_text(job->account, "connector test %s", id);
	g_autofree char *unpause = command_text(job->account, "connector unpause %s", id);

	if (job->action != ACTION_WATCH && !fivetran_connection_is_manual(connection))
		find(check, check->errors,
		     "'%s' is on Fivetran's own schedule, so its runs are skipped; take it over "
		     "with `syncronctl adopt %s --yes`",
		     job->target, job->name);
	if (g_str_equal(setup, "incomplete") || g_str_equal(setup, "broken"))
		find(check, g_str_equal(setup, "broken") ? check->warnings : check->errors,
		     "the setup of '%s' is %s; %s shows why", job->target, setup, test);
	if (json_get_flag(connection, "paused"))
		find(check, check->warnings, "'%s' is paused; %s lets it sync", job->target,
		     unpause);
}

static void check_tables(const Check *check, const char *id)
{
	const GArray *tables = check->job->tables;
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) root = schema_read(check->inventory->caller, id, &cause);

	if (!root)
		find(check, cause->code == ERROR_NOT_FOUND ? check->warnings : check->errors,
		     "its tables were not checked: %s", cause->message);
	for (size_t i = 0; root && i < tables->len; i++) {
		const TableName *name = &g_array_index(tables, TableName, i);
		g_autoptr(GError) absence = NULL;
		const json_t *table = schema_table(root, name->schema, name->table, &absence);

		if (!table)
			find(check, check->errors, "%s.%s: %s", name->schema, name->table,
			     absence->message);
		else if (!json_get_flag(table, "enabled") ||
			 !json_get_flag(schema_child(root, LEVEL_SCHEMA, name->schema, NULL),
					"enabled"))
			find(check, check->warnings,
			     "%s.%s is disabled, so a resync loads nothing of it", name->schema,
			     name->table);
	}
}

static void check_connector(const Check *check)
{
	g_autoptr(GError) cause = NULL;
	const json_t *connection = inventory_find(check->inventory, check->job->target, &cause);

	if (!connection) {
		find(check, check->errors, "%s", cause->message);
		return;
	}
	check_state(check, connection);
	if (check->job->tables)
		check_tables(check, json_get_text(connection, "id"));
}

static void check_transformation(const Check *check)
{
	const FivetranCall call = { &fivetran_get_transformation, { check->job->target } };
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) transformation = caller_fetch(check->inventory->caller, &call, &cause);

	if (g_error_matches(cause, SYNCRON_ERROR, ERROR_NOT_FOUND))
		find(check, check->errors, "no transformation '%s'", check->job->target);
	else if (cause)
		find(check, check->errors, "%s", cause->message);
	if (json_get_flag(transformation, "paused"))
		find(check, check->warnings,
		     "'%s' is paused, so its runs are skipped; resume it in Fivetran",
		     check->job->target);
	if (member_is(json_object_get(transformation, "schedule"), "schedule_type", "INTEGRATED"))
		find(check, check->warnings,
		     "Fivetran already runs '%s' after its connectors, so it runs twice",
		     check->job->target);
}

static void check_jobs(Check *check, const GPtrArray *jobs)
{
	for (size_t i = 0; i < jobs->len; i++) {
		const int64_t sent = check->inventory->caller->sent;

		check->job = jobs->pdata[i];
		if (check->job->account != check->inventory->caller->account)
			continue;
		if (check->job->kind == KIND_CONNECTOR)
			check_connector(check);
		else
			check_transformation(check);
		if (check->inventory->caller->sent > sent && progress_is_live())
			progress_show("Checked %zu of %u jobs", i + 1, jobs->len);
	}
}

static void check_account(const Invocation *invocation, Config *config,
			  const AccountConfig *account, Check check)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(Caller) caller = NULL;
	g_autoptr(Inventory) inventory = NULL;

	if (account->vendor == VENDOR_FIVETRAN)
		caller = caller_open_bulk(invocation, config, account, &cause);
	else
		config_read_account_secrets(config, account, &cause);
	if (caller)
		inventory = inventory_read(caller, &cause);
	check.inventory = inventory;
	if (cause)
		remarks_add(check.errors, (Place){ config->path }, NULL, cause->message);
	if (inventory)
		check_jobs(&check, config->jobs);
}

void check_online(const Invocation *invocation, Config *config, GArray *errors, GArray *warnings)
{
	for (size_t i = 0; i < config->accounts->len; i++) {
		const AccountConfig *account = config->accounts->pdata[i];

		if (account->used && account->vendor != VENDOR_LOCAL)
			check_account(invocation, config, account, (Check){ errors, warnings });
	}
}
