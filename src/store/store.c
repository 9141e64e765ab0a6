/* Opening and closing. */
#include "store/database.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
	STATE_DIR_MODE = 0750,
	/* Readers never block the daemon. A foreign writer must not hold up its loop for long. */
	BUSY_MILLIS = 100,
	LOCK_TRIES = 100,
	LOCK_PAUSE_MICROS = 10000,
};

static const char durable_settings[] = "PRAGMA journal_mode = WAL;"
				       "PRAGMA synchronous = FULL;"
				       "PRAGMA journal_size_limit = 8388608;"
				       "PRAGMA cache_size = -1024;"
				       "PRAGMA temp_store = MEMORY;";

static void statement_free(void *statement)
{
	sqlite3_finalize(statement);
}

static Store *store_new(char *path)
{
	Store *store = g_new0(Store, 1);

	store->path = path;
	store->lock = -1;
	store->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
	return store;
}

static bool store_connect(Store *store, int flags, const char *options, GError **error)
{
	g_autofree char *escaped = g_uri_escape_string(store->path, NULL, false);
	g_autofree char *uri = g_strconcat("file:", escaped, "?", options, NULL);

	if (sqlite3_open_v2(uri, &store->connection, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK)
		return database_fail(store, error);
	sqlite3_busy_timeout(store->connection, BUSY_MILLIS);
	return true;
}

/* If a daemon is killed as it starts a runner, that child has the lock for a moment longer. */
static bool take_lock(int file)
{
	for (int tries = 1; flock(file, LOCK_EX | LOCK_NB) != 0; tries++) {
		if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
			return false;
		g_usleep(LOCK_PAUSE_MICROS);
	}
	return true;
}

static bool store_lock(Store *store, const char *state_dir, GError **error)
{
	if (g_mkdir_with_parents(state_dir, STATE_DIR_MODE) != 0)
		return fail(error, "cannot create %s: %s", state_dir, g_strerror(errno));

	g_autofree char *path = g_build_filename(state_dir, LOCK_FILE, NULL);

	store->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (store->lock >= 0 && take_lock(store->lock))
		return true;
	if (errno == EWOULDBLOCK)
		return fail_with(error, ERROR_CONFLICT,
				 "another syncrond is already using %s; stop it, or choose another "
				 "state_dir",
				 state_dir);
	return fail(error, "cannot lock %s: %s", path, g_strerror(errno));
}

/* Closing folds the log into the file, which must not happen to a file that we refuse. */
static void store_write_on_close(Store *store, bool write)
{
	sqlite3_db_config(store->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !write, NULL);
}

Store *store_open(const char *state_dir, GError **error)
{
	g_autoptr(Store) store = store_new(g_build_filename(state_dir, STATE_FILE, NULL));
	int64_t version = 0;

	if (!store_lock(store, state_dir, error) || !files_check_unopened(store, error) ||
	    !store_connect(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "", error))
		return NULL;
	if (sqlite3_db_readonly(store->connection, "main"))
		return fail_null(error,
				 "%s cannot be written; check its owner, its mode and its disk",
				 store->path);
	store_write_on_close(store, false);
	if (!schema_version(store, &version, error) ||
	    !database_script(store, durable_settings, error) ||
	    !schema_upgrade(store, version, error) ||
	    !database_script(store, "PRAGMA user_version", error) || !files_mark_used(store, error))
		return NULL;
	store_write_on_close(store, true);
	fingerprint_take(store);
	return g_steal_pointer(&store);
}

Store *store_open_read_only(const char *state_dir, GError **error)
{
	g_autoptr(Store) store = store_new(g_build_filename(state_dir, STATE_FILE, NULL));
	g_autofree char *log = g_strconcat(store->path, "-wal", NULL);
	/* A stopped daemon leaves no log, and SQLite would create one even to read. */
	const char *options = access(log, F_OK) == 0 ? "" : "immutable=1";
	int64_t version = 0;

	if (!store_connect(store, SQLITE_OPEN_READONLY, options, error) ||
	    !schema_version(store, &version, error))
		return NULL;
	if (version != SCHEMA_VERSION)
		return fail_null(error,
				 "%s has an older format; syncrond upgrades it when it starts",
				 store->path);
	return g_steal_pointer(&store);
}

Store *store_open_in_memory(void)
{
	Store *store = store_new(g_strdup(":memory:"));
	g_autoptr(GError) error = NULL;

	if (!store_connect(store, SQLITE_OPEN_READWRITE, "", &error) ||
	    !schema_upgrade(store, 0, &error))
		g_error("%s", error->message);
	return store;
}

void store_close(Store *store)
{
	if (!store)
		return;
	fingerprint_renew(store);
	g_free(store->fingerprint);
	g_hash_table_unref(store->statements);
	sqlite3_close(store->connection);
	if (store->lock >= 0)
		close(store->lock);
	g_free(store->path);
	g_free(store);
}
