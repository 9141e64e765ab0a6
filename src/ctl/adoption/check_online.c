#include "ctl/adoption/check_online.h"

#include "ctl/fivetran/inventory.h"
#include "ctl/fivetran/schema.h"
#include "ctl/output.h"

#define ERROR "error"
#define WARNING "warning"

typedef struct {
	json_t *findings;
	Inventory *inventory;
	const JobConfig *job; /* NULL for the account itself */
} Check;

G_GNUC_PRINTF(3, 4)
static void find(const Check *check, const char *severity, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	json_array_append_new(check->findings,
			      json_pack("{s:s?, s:s, s:o}", "job",
					check->job ? check->job->name : NULL, "severity", severity,
					"message", json_text(message)));
}

static void check_state(const Check *check, const json_t *connection)
{
	const JobConfig *job = check->job;
	const char *id = json_get_text(connection, "id");
	const char *setup = connection_status(connection, "setup_state");

	if (job->action != ACTION_WATCH && !fivetran_connection_is_manual(connection))
		find(check, ERROR,
		     "%s is on Fivetran's own schedule, so its runs are skipped; run: syncronctl "
		     "adopt %s",
		     job->target, job->name);
	if (g_str_equal(setup, "incomplete") || g_str_equal(setup, "broken"))
		find(check, g_str_equal(setup, "broken") ? WARNING : ERROR,
		     "the setup of %s is %s; run: syncronctl connector test %s", job->target, setup,
		     id);
	if (json_get_flag(connection, "paused"))
		find(check, WARNING,
		     "%s is paused; to sync it, run: syncronctl connector unpause %s", job->target,
		     id);
}

static void check_tables(const Check *check, const char *id)
{
	const GArray *tables = check->job->tables;
	g_autoptr(GError) cause = NULL;
	g_autoptr(json_t) root = schema_read(check->inventory->caller, id, &cause);

	if (!root)
		find(check, cause->code == ERROR_NOT_FOUND ? WARNING : ERROR,
		     "its tables were not checked: %s", cause->message);
	for (size_t i = 0; root && i < tables->len; i++) {
		const TableName *name = &g_array_index(tables, TableName, i);
		g_autoptr(GError) absence = NULL;
		const json_t *table = schema_table(root, name->schema, name->table, &absence);

		if (!table)
			find(check, ERROR, "%s.%s: %s", name->schema, name->table,
			     absence->message);
		else if (!json_get_flag(table, "enabled") ||
			 !json_get_flag(schema_child(root, LEVEL_SCHEMA, name->schema, NULL),
					"enabled"))
			find(check, WARNING, "%s.%s is disabled, so a resync loads nothing of it",
			     name->schema, name->table);
	}
}

static void check_connector(const Check *check)
{
	g_autoptr(GError) cause = NULL;
	const json_t *connection = inventory_find(check->inventory, check->job->target, &cause);

	if (!connection) {
		find(check, ERROR, "%s", cause->message);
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
	const char *schedule =
		json_get_text(json_object_get(transformation, "schedule"), "schedule_type");

	if (!transformation)
		find(check, ERROR, "%s", cause->message);
	else if (json_get_flag(transformation, "paused"))
		find(check, WARNING, "%s is paused", check->job->target);
	else if (g_strcmp0(schedule, "INTEGRATED") == 0)
		find(check, WARNING,
		     "Fivetran already runs %s after its connectors, so it runs twice",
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
			  const AccountConfig *account, json_t *findings)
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

	Check check = { findings, inventory };

	if (cause)
		find(&check, ERROR, "%s", cause->message);
	if (inventory)
		check_jobs(&check, config->jobs);
}

bool check_online(const Invocation *invocation, Config *config, json_t *findings,
		  G_GNUC_UNUSED GError **error)
{
	for (size_t i = 0; i < config->accounts->len; i++) {
		const AccountConfig *account = config->accounts->pdata[i];

		if (account->used && account->vendor != VENDOR_LOCAL)
			check_account(invocation, config, account, findings);
	}
	return true;
}
