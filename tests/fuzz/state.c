/* The JSON files of the state directory. Every reader is given every input. */
#include "fuzz.h"

#include "daemon/api/sessions.h"
#include "vendor/fivetran/adoptions.h"
#include "vendor/fivetran/schedule.h"

static void try_sessions(const char *bytes, size_t size)
{
	UserConfig user = { .name = "u", .token.value = "token" };
	g_autoptr(GPtrArray) users = g_ptr_array_new();
	const Config config = { .users = users };
	g_autofree char *path = fuzz_write("sessions.json", bytes, size);
	Sessions *sessions = sessions_new(fuzz_folder());

	g_ptr_array_add(users, &user);
	sessions_find(sessions, &config, "", FUZZ_TIME);

	/* Whatever the file held, one can sign in and out. */
	g_autofree char *key = sessions_open(sessions, &user, FUZZ_TIME);

	g_assert_true(sessions_find(sessions, &config, key, FUZZ_TIME) == &user);
	sessions_close(sessions, key);
	g_assert_null(sessions_find(sessions, &config, key, FUZZ_TIME));
	sessions_free(sessions);
	unlink(path);
}

static void try_adoptions(const char *bytes, size_t size)
{
	g_autofree char *path = fuzz_write(ADOPTIONS_FILE, bytes, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) entries = adoptions_of(fuzz_folder(), "fivetran", &error);

	g_assert_true(!entries != !error);
	JSON_FOR_EACH_MEMBER(id, entry, entries)
		g_free(connection_schedule_text(json_object_get(entry, "previous")));
	unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_sessions((const char *)data, size);
	try_adoptions((const char *)data, size);
	return 0;
}
