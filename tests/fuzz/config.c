/* The configuration, and the files that `env_file` names. */
#include "fuzz.h"

#include "ctl/offline/lint.h"
#include "process/environment.h"
#include "vendor/command/descriptor.h"

static void check_job(const JobConfig *job)
{
	const CommandSettings *command = job->settings;

	g_assert_true(job->kind && job->account->used && *job->target);
	g_assert_true((job->kind == &command_kind) == (command && command->argv));
	g_assert_true(!job->tables || (job->tables->len > 0 && job->action == ACTION_RESYNC));
	g_assert_true(job->action != ACTION_WATCH || (!job->rules && job->upstreams.count == 0));
	g_assert_cmpint(job_next_fire(job, FUZZ_TIME), >, FUZZ_TIME);
	g_assert_cmpint(job_next_opening(job, FUZZ_TIME), !=, TIME_NEVER);
	if (job->deadlines)
		g_assert_cmpint(job_next_deadline(job, FUZZ_TIME), >, FUZZ_TIME);
	for (size_t i = 0; i < job->upstreams.count; i++)
		g_assert_cmpuint(job->upstreams.items[i]->depth, <, job->depth);
}

static void try_config(const char *text, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = config_parse(text, size, "/nonexistent/f", &error);
	g_autoptr(GArray) warnings = remarks_new();

	if (!config) {
		g_assert_true(g_str_has_prefix(error->message, "/nonexistent/f:"));
		g_assert_true(g_utf8_validate(error->message, -1, NULL));
		return;
	}
	for (unsigned i = 0; i < config->jobs->len; i++)
		check_job(config->jobs->pdata[i]);
	lint_config(config, FUZZ_TIME, warnings, warnings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GHashTable) environment = environment_new();
	g_autoptr(Mask) mask = mask_new();

	/* A random pattern would read this machine's files. */
	if (!strcasestr(text, "include"))
		try_config((const char *)data, size);
	if (environment_parse(environment, (const char *)data, size, "f", NULL))
		environment_mask(environment, NULL, mask);
	return 0;
}
