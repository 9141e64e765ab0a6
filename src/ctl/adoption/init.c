#include "ctl/adoption/init.h"

#include "base/text.h"
#include "ctl/adoption/cadence.h"
#include "ctl/fivetran/inventory.h"
#include "ctl/fivetran/own_schedule.h"
#include "ctl/output.h"
#include "ctl/words.h"

#include <inttypes.h>

#define ID_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

enum {
	NAME_BYTES = 48,
	COMMENT_CHARACTERS = 180,
	LEAST_REQUESTS_PER_SYNC = 2,
};

static const char introduction[] =
	"# One job for each connector, as often as Fivetran syncs it now, with the starts "
	"spread out.\n"
	"# To chain jobs, replace a schedule with: after = OTHER-JOB\n"
	"#\n"
	"#   syncronctl check              is this file sound?\n"
	"#   syncronctl plan               what would run, and when?\n"
	"#   syncronctl adopt --all --yes  take the connectors over from Fivetran's scheduler\n"
	"#\n"
	"# syncron.conf(5) describes every key.\n";

typedef struct {
	const Caller *caller;
	GString *text;
	GHashTable *names; /* of the jobs so far */
	size_t jobs;
	size_t left_out;
	double syncs_per_hour;
} Draft;

static void draft_clear(Draft *draft)
{
	g_string_free(draft->text, true);
	g_hash_table_unref(draft->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/* Whatever the vendor's text holds, it stays on its line. */
G_GNUC_PRINTF(2, 3) static void add_comment(Draft *draft, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *line = text_printable(text, COMMENT_CHARACTERS);

	g_string_append_printf(draft->text, "# %s\n", line);
}

static void add_path(Draft *draft, const char *key, const char *path)
{
	g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;
	const char *quote = absolute && strpbrk(absolute, "#;") ? "\"" : "";

	if (absolute)
		g_string_append_printf(draft->text, "%s = %s%s%s\n", key, quote, absolute, quote);
}

/* The account as it was just reached, so that the new file reaches it too. */
static void add_account(Draft *draft)
{
	const AccountConfig *account = draft->caller->account;

	g_string_append_printf(draft->text, "\n[%s]\nurl = %s\n", account->name, account->url);
	add_path(draft, "ca_file", account->ca_file);
	add_path(draft, "key_file", account->key.file);
	add_path(draft, "secret_file", account->secret.file);
	if (!account->key.file)
		add_comment(draft, "The daemon does not see your shell's variables: "
				   "syncron.conf(5) says where it finds the key.");
}

static void add_daemon(Draft *draft)
{
	g_string_append(draft->text, "\n[daemon]\n");
	add_path(draft, "socket", draft->caller->config->socket);
	add_path(draft, "state_dir", draft->caller->config->state_dir);
}

static char *plain_name(const char *text)
{
	g_autofree char *ascii = g_str_to_ascii(text, "C");
	g_autofree char *name = g_strcanon(g_ascii_strdown(ascii, NAME_BYTES), ID_CHARACTERS, '-');

	return g_strconcat(g_ascii_isalnum(*name) ? "" : "job", name, NULL);
}

/* The connector's own name; failing that, with its group; failing that, numbered. */
static const char *choose_name(Draft *draft, const json_t *connection, const char *full_name)
{
	char *name = plain_name(member_text(connection, "schema"));

	if (g_hash_table_contains(draft->names, name)) {
		g_free(name);
		name = plain_name(full_name);
	}

	g_autofree char *stem = g_strdup(name);

	for (unsigned number = g_hash_table_size(draft->names);
	     g_hash_table_contains(draft->names, name); number++) {
		g_free(name);
		name = g_strdup_printf("%s-%u", stem, number);
	}
	g_hash_table_add(draft->names, name);
	return name;
}

/* A job for such a connector would only raise alerts, or once adopted never sync it. */
static const char *reason_to_leave_out(const json_t *connection, const char *rule)
{
	const char *id = json_get_text(connection, "id");

	if (id[strspn(id, ID_CHARACTERS)])
		return "its id cannot be written here";
	if (g_str_equal(connection_status(connection, "setup_state"), "incomplete"))
		return "its setup is incomplete";
	if (json_get_flag(connection, "paused"))
		return "it is paused";
	if (!rule && !fivetran_connection_is_manual(connection))
		return "no cron rule says the same; write one";
	return NULL;
}

static void add_job(Draft *draft, const json_t *connection)
{
	const char *account = strchr(draft->caller->account->name, ' ');
	const char *service = json_get_text(connection, "service");
	g_autofree char *full_name = connection_name(draft->caller, connection);
	g_autofree char *schedule = connection_schedule_text(connection);
	g_autofree char *rule = cadence_rule(connection, draft->jobs);
	g_autofree char *id = text_printable(json_get_text(connection, "id"), COMMENT_CHARACTERS);
	const char *reason = reason_to_leave_out(connection, rule);
	const bool manual = fivetran_connection_is_manual(connection);
	const OwnSchedule own = connection_schedule(connection);
	const char *off = reason ? "#" : "";

	g_string_append_c(draft->text, '\n');
	add_comment(draft, "%s (%s): %s", full_name, service ? service : "?", schedule);
	if (reason)
		add_comment(draft, "Left out: %s.", reason);
	else if (manual)
		add_comment(draft,
			    "Something else may start it, so this job runs only on request.");
	g_string_append_printf(draft->text, "%s[job %s]\n%sconnector = %s\n", off,
			       choose_name(draft, connection, full_name), off, id);
	if (account)
		g_string_append_printf(draft->text, "%saccount =%s\n", off, account);
	if (rule)
		g_string_append_printf(draft->text, "%sschedule = %s\n", manual ? "#" : off, rule);
	if (rule && (own.time || own.cron || *own.days))
		g_string_append_printf(draft->text, "%stimezone = UTC\n", manual ? "#" : off);
	if (reason)
		draft->left_out++;
	else
		draft->jobs++;
	if (!reason && !manual && own.minutes)
		draft->syncs_per_hour += (double)HOUR / (double)(own.minutes * MINUTE);
}

static int compare_names(const void *a, const void *b, void *caller)
{
	const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
	const int order = strcmp(group_name_of(caller, first), group_name_of(caller, second));

	return order ? order
		     : g_strcmp0(json_get_text(first, "schema"), json_get_text(second, "schema"));
}

static GPtrArray *sorted_connections(const Inventory *inventory, const char *group)
{
	GPtrArray *chosen = g_ptr_array_new();
	json_t *connection;
	size_t index;

	json_array_foreach(inventory->connections, index, connection)
		if (!group || g_strcmp0(json_get_text(connection, "group_id"), group) == 0)
			g_ptr_array_add(chosen, connection);
	g_ptr_array_sort_with_data(chosen, compare_names, inventory->caller);
	return chosen;
}

static void print_draft(const Draft *draft, bool json)
{
	const int64_t quota = draft->caller->quota;
	g_autoptr(json_t) reply = json_pack("{sI sI so}", "jobs", (json_int_t)draft->jobs,
					    "left_out", (json_int_t)draft->left_out,
					    "configuration", json_text(draft->text->str));

	if (json)
		print_json(reply);
	else
		print_lines(draft->text->str);
	print_note("Jobs: %zu. Connectors left out, with the reason in a comment: %zu.",
		   draft->jobs, draft->left_out);
	if (quota > 0 && draft->syncs_per_hour * LEAST_REQUESTS_PER_SYNC > (double)quota)
		print_note("These rules ask for %.0f syncs an hour, too many for the account's "
			   "%" PRId64 " requests an hour. Slow some down, or adopt only some.",
			   draft->syncs_per_hour, quota);
}

bool verb_init(const Invocation *invocation, GError **error)
{
	const char *group_name = invocation_value(invocation, "group");
	g_autoptr(Caller) caller = caller_open(invocation, error);
	const char *group = caller && group_name ? group_resolve(caller, group_name, error) : NULL;

	if (!caller || (group_name && !group))
		return false;

	g_autoptr(Inventory) inventory = inventory_read(caller, error);

	if (!inventory)
		return false;

	g_autoptr(GPtrArray) connections = sorted_connections(inventory, group);
	g_auto(Draft) draft = {
		.caller = caller,
		.text = g_string_new(introduction),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};

	if (!invocation_flag(invocation, "jobs-only")) {
		if (invocation->config_path)
			add_daemon(&draft);
		add_account(&draft);
	}
	for (size_t i = 0; i < connections->len; i++)
		add_job(&draft, connections->pdata[i]);
	print_draft(&draft, invocation->json);
	return true;
}
