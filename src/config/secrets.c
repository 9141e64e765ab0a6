/*
 * An account's secret comes from the file that it names, else a systemd credential, else the
 * environment, else a file of a set name beside the configuration. That last is the file that the
 * unit loads as the credential, so the command line finds the daemon's key.
 */
#include "config/storage.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "config/address.h"
#include "config/file.h"
#include "config/loader.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CREDENTIALS "CREDENTIALS_DIRECTORY"

enum {
	SECRET_SIZE_MAX = 16 << 10,
	TOKEN_SIZE_MIN = 16,
};

/* All that is wrong is told at once, a line for each. */
typedef struct {
	Storage *storage;
	GString *faults;
} SecretReader;

static void add_fault(SecretReader *reader, const char *heading, const char *cause)
{
	g_string_append_printf(reader->faults, "%s%s: [%s] %s", reader->faults->len ? "\n" : "",
			       reader->storage->config.path, heading, cause);
}

/* Leaves the secret unset if the text is blank. */
static bool take_text(Storage *storage, Secret *secret, GString *text, GError **error)
{
	const size_t mark = text_mark_size(text->str, text->len);

	if (text->len > SECRET_SIZE_MAX)
		return fail(error, "it is larger than the limit of %d kB", SECRET_SIZE_MAX >> 10);
	if (!g_utf8_validate_len(text->str, text->len, NULL))
		return fail(error, "it is not UTF-8 text");

	const char *value = g_strstrip(text->str + mark);

	for (const char *at = value; *at; at++)
		if (g_ascii_iscntrl(*at))
			return fail(error, "it must be one line, with nothing but the secret");
	if (*value)
		secret->value = storage_copy(storage, value);
	return true;
}

static bool take_file(Storage *storage, Secret *secret, const char *path, GError **error)
{
	g_autoptr(GString) text = file_read(path, SECRET_SIZE_MAX, error);

	if (text && take_text(storage, secret, text, error))
		return true;
	g_prefix_error(error, "cannot use %s: ", path);
	return false;
}

static bool take_named_file(Storage *storage, Secret *secret, GError **error)
{
	return take_file(storage, secret, secret->file, error) &&
	       (secret->value || fail(error, "cannot use %s: it is empty", secret->file));
}

static bool take_variable(Storage *storage, Secret *secret, const char *name, GError **error)
{
	g_autoptr(GString) text = g_string_new(g_getenv(name));

	if (secret->value || take_text(storage, secret, text, error))
		return true;
	g_prefix_error(error, "cannot use %s: ", name);
	return false;
}

/* Such a file is installed empty and for root's eyes alone, so a refusal has a known remedy. */
static bool take_beside(Storage *storage, Secret *secret, const char *path, GError **error)
{
	struct stat status;

	if (secret->value || stat(path, &status) != 0 || status.st_size == 0)
		return true;
	if (access(path, R_OK) == 0)
		return take_file(storage, secret, path, error);
	return fail(error, "may not read %s; %s", path,
		    g_getenv(CREDENTIALS) ? "systemd hands it over at start, so restart syncrond"
					  : "run this with sudo");
}

/* NAME, for the key NAME_file. */
static char *secret_word(const Key *key)
{
	return g_strndup(key->name, strlen(key->name) - strlen("_file"));
}

static char *path_beside(const Config *config, const AccountConfig *account, const Key *key)
{
	g_autofree char *folder = file_folder(config->path), *word = secret_word(key);
	g_autofree char *stem = g_strdelimit(g_strdup(account->name), " ", '-');

	return g_strdup_printf("%s/%s.%s", folder, stem, word);
}

static bool take_account_secret(Storage *storage, const AccountConfig *account, const Key *key,
				GError **error)
{
	Secret *secret = (Secret *)((char *)account + key->offset);

	secret->value = NULL;
	if (secret->file)
		return take_named_file(storage, secret, error);

	const char *credentials = g_getenv(CREDENTIALS);
	g_autofree char *word = secret_word(key);
	g_autofree char *stem = g_strdelimit(g_strdup(account->name), " ", '-');
	g_autofree char *credential = g_strconcat(stem, "-", word, NULL);
	g_autofree char *handed =
		credentials ? g_build_filename(credentials, credential, NULL) : NULL;
	g_autofree char *capitals = g_ascii_strup(stem, -1);
	g_autofree char *variable = g_strconcat(capitals, "_", key->variable, NULL);
	g_autofree char *beside = path_beside(&storage->config, account, key);

	g_strcanon(variable, G_CSET_A_2_Z G_CSET_DIGITS, '_');
	if ((handed && g_file_test(handed, G_FILE_TEST_EXISTS) &&
	     !take_file(storage, secret, handed, error)) ||
	    !take_variable(storage, secret, variable, error) ||
	    !take_beside(storage, secret, beside, error))
		return false;
	return secret->value || secret->optional ||
	       fail(error,
		    "has no %s: put it in %s, or set '%s', the systemd credential "
		    "%s, or the variable %s",
		    word, beside, key->name, credential, variable);
}

static void read_account(SecretReader *reader, const AccountConfig *account)
{
	for (const Key *key = account->vendor->keys; key->name; key++) {
		g_autoptr(GError) error = NULL;

		if (key->variable && !take_account_secret(reader->storage, account, key, &error))
			add_fault(reader, account->name, error->message);
	}
}

static void read_optional(SecretReader *reader, const char *heading, Secret *secret, bool is_url)
{
	g_autoptr(GError) error = NULL;

	if (secret->file && (!take_named_file(reader->storage, secret, &error) ||
			     (is_url && !address_check_url(secret->value, &error))))
		add_fault(reader, heading, error->message);
}

static void read_notifier(SecretReader *reader, NotifyConfig *notifier)
{
	g_autofree char *heading = g_strconcat("notify ", notifier->name, NULL);
	g_autoptr(GError) error = NULL;

	read_optional(reader, heading, &notifier->url, true);
	read_optional(reader, heading, &notifier->key, false);
	if (notifier->url.value && !notifier_check_format(notifier, &error))
		add_fault(reader, heading, error->message);
}

/* A token is all that tells people apart, so each must have their own. */
static void read_users(SecretReader *reader)
{
	Config *config = &reader->storage->config;
	g_autoptr(GHashTable) tokens = g_hash_table_new(g_str_hash, g_str_equal);
	UserConfig *shared = storage_alloc(reader->storage, sizeof *shared);

	shared->token = config->http.secret;
	if (shared->token.value)
		g_hash_table_add(tokens, (char *)shared->token.value);
	FOR_EACH(UserConfig, user, config->users) {
		g_autofree char *heading = g_strconcat("user ", user->name, NULL);

		read_optional(reader, heading, &user->token, false);
		if (user->token.value && strlen(user->token.value) < TOKEN_SIZE_MIN)
			add_fault(reader, heading,
				  "has a token of fewer than 16 characters; make one with `openssl "
				  "rand -hex 24`");
		else if (user->token.value && !g_hash_table_add(tokens, (char *)user->token.value))
			add_fault(reader, heading, "has the token of [http] or of another user");
	}
	if (shared->token.value)
		g_ptr_array_add(config->users, shared);
}

char *config_read_secret_file(const char *path, GError **error)
{
	Storage *storage = storage_new(path);
	Secret secret = { .file = path };
	char *value = take_named_file(storage, &secret, error) ? g_strdup(secret.value) : NULL;

	config_unref(&storage->config);
	return value;
}

bool config_read_account_secrets(Config *config, const AccountConfig *account, GError **error)
{
	g_autoptr(GString) faults = g_string_new(NULL);

	read_account(&(SecretReader){ (Storage *)config, faults }, account);
	return faults->len == 0 || fail(error, "%s", faults->str);
}

bool config_read_secrets(Config *config, GError **error)
{
	g_autoptr(GString) faults = g_string_new(NULL);
	SecretReader reader = { (Storage *)config, faults };

	FOR_EACH(const AccountConfig, account, config->accounts)
		if (account->used)
			read_account(&reader, account);
	read_optional(&reader, "daemon", &config->heartbeat_url, true);
	read_optional(&reader, "http", &config->http.secret, false);
	read_optional(&reader, "smtp", &config->smtp.password, false);
	read_users(&reader);
	read_optional(&reader, "webhook", &config->webhook.secret, false);
	for (unsigned i = 0; i < config->notifiers->len; i++)
		read_notifier(&reader, config->notifiers->pdata[i]);
	return faults->len == 0 || fail(error, "%s", faults->str);
}

static void list_secret(GPtrArray *list, const Secret *secret, bool as_file)
{
	const char *text = as_file ? secret->file : secret->value;

	if (text)
		g_ptr_array_add(list, g_strdup(text));
}

/* Their values, or the files that may hold them. */
static GPtrArray *list_secrets(const Config *config, bool files)
{
	GPtrArray *list = g_ptr_array_new();

	FOR_EACH(const AccountConfig, account, config->accounts) {
		for (const Key *key = account->vendor->keys; key->name; key++) {
			if (key->variable)
				list_secret(list, key_field(key, (void *)account), files);
			if (key->variable && files)
				g_ptr_array_add(list, path_beside(config, account, key));
		}
	}
	FOR_EACH(const NotifyConfig, notifier, config->notifiers) {
		list_secret(list, &notifier->url, files);
		list_secret(list, &notifier->key, files);
	}
	FOR_EACH(const UserConfig, user, config->users)
		list_secret(list, &user->token, files);
	list_secret(list, &config->smtp.password, files);
	list_secret(list, &config->heartbeat_url, files);
	list_secret(list, &config->webhook.secret, files);
	return list;
}

GStrv config_list_secrets(const Config *config)
{
	GPtrArray *secrets = list_secrets(config, false);

	g_ptr_array_add(secrets, NULL);
	return (GStrv)g_ptr_array_free(secrets, false);
}

GStrv config_list_private_paths(const Config *config)
{
	GPtrArray *paths = list_secrets(config, true);

	g_ptr_array_add(paths, g_strdup(config->state_dir));
	if (g_getenv(CREDENTIALS))
		g_ptr_array_add(paths, g_strdup(g_getenv(CREDENTIALS)));
	g_ptr_array_add(paths, NULL);
	return (GStrv)g_ptr_array_free(paths, false);
}
