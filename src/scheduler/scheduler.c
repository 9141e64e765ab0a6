#include "scheduler/scheduler.h"

#include "base/log.h"
#include "base/text.h"
#include "store/history.h"

typedef struct {
	RunId run;
	GBytes *bytes;
} Output;

struct Scheduler {
	ProviderHost base; /* first, so that its callbacks can find the rest */
	SchedulerHost host;
	GPtrArray *providers;
	GArray *outputs; /* that have yet to be recorded */
	char *storage_failure;
};

static void host_exchanged(ProviderHost *base, const char *account, const Exchange *exchange)
{
	const SchedulerHost *host = &((Scheduler *)base)->host;

	if (host->exchanged)
		host->exchanged(host->data, account, exchange);
}

static void host_keep_output(ProviderHost *base, RunId run, GBytes *bytes)
{
	const Output output = { run, g_bytes_ref(bytes) };

	g_array_append_val(((Scheduler *)base)->outputs, output);
	base->wake(base->data);
}

static void output_clear(void *output)
{
	g_bytes_unref(((Output *)output)->bytes);
}

static void provider_free(void *data)
{
	Provider *provider = data;

	if (provider->class->finalize)
		provider->class->finalize(provider);
	g_free(provider->account);
	g_free(provider);
}

static Provider *find_provider(const Scheduler *scheduler, const char *account, const JobKind *kind)
{
	FOR_EACH(Provider, provider, scheduler->providers)
		if (provider->class == kind->provider && g_str_equal(provider->account, account))
			return provider;
	return NULL;
}

/* A provider outlives its account's jobs, since a removed job's run is followed to its end. */
static void configure_provider(Scheduler *scheduler, const AccountConfig *account,
			       const JobKind *kind)
{
	Provider *provider = find_provider(scheduler, account->name, kind);

	if (!provider) {
		provider = g_malloc0(kind->provider->size);
		*provider = (Provider){ kind->provider, &scheduler->base, g_strdup(account->name) };
		g_ptr_array_add(scheduler->providers, provider);
	}
	if (provider->class->configure)
		provider->class->configure(provider, account);
}

void scheduler_configure(Scheduler *scheduler, Config *config)
{
	FOR_EACH(const AccountConfig, account, config->accounts)
		for (const JobKind *const *kind = account->vendor->kinds; account->used && *kind;
		     kind++)
			configure_provider(scheduler, account, *kind);
	engine_configure(scheduler->base.engine, config, scheduler->host.now(scheduler->host.data));
}

Scheduler *scheduler_new(const SchedulerHost *host, Config *config, GError **error)
{
	g_autoptr(Scheduler) scheduler = g_new(Scheduler, 1);

	*scheduler = (Scheduler){
		.base = {
			.engine = engine_new(host->now(host->data)),
			.transport = host->transport,
			.events = host->events,
			.state_dir = host->state_dir,
			.data = host->data,
.now = host->now,
.wake = host->wake,
			.exchanged = host_exchanged,
			.keep_output = host_keep_output,
		},
		.host = *host,
		.providers = g_ptr_array_new_with_free_func(provider_free),
		.outputs = g_array_new(false, false, sizeof(Output)),
	};
	g_array_set_clear_func(scheduler->outputs, output_clear);

	if (!store_restore(host->store, scheduler->base.engine, error))
		return NULL;
	scheduler_configure(scheduler, config);
	return g_steal_pointer(&scheduler);
}

Engine *scheduler_engine(Scheduler *scheduler)
{
	return scheduler->base.engine;
}

bool scheduler_find_group(Scheduler *scheduler, const char *account, GroupSearch *search)
{
	FOR_EACH(Provider, provider, scheduler->providers) {
		if (provider->class->find_group && g_str_equal(provider->account, account)) {
			provider->class->find_group(provider, search);
			return true;
		}
	}
	return false;
}

static bool write_saves(const SchedulerHost *host, const Saves *saves, GError **error)
{
	if (!store_save(host->store, saves, error))
		return false;
	for (size_t i = 0; host->queue_alert && i < saves->alerts->len; i++)
		if (!host->queue_alert(host->data, saves->alerts->pdata[i], error))
			return false;
	return true;
}

static bool write_outputs(Store *store, const GArray *outputs, GError **error)
{
	FOR_EACH_ELEMENT(const Output, output, outputs)
		if (!store_save_output(store, output->run, output->bytes, error) ||
		    !history_shorten_outputs(store, output->run, error))
			return false;
	return true;
}

/* Records the saves, which may be NULL, and the outputs in one transaction. */
static bool record(Scheduler *scheduler, const Saves *saves, GError **error)
{
	Store *store = scheduler->host.store;
	const bool has_saves =
		saves && saves->runs->len + saves->entries->len + saves->alerts->len > 0;

	if (!has_saves && scheduler->outputs->len == 0)
		return store_check(store, error);
	if (scheduler->outputs->len == 0 && saves_are_minor(saves))
		return store_save_minor(store, saves, error);

	const bool written = store_begin(store, error) &&
			     (!has_saves || write_saves(&scheduler->host, saves, error)) &&
			     write_outputs(store, scheduler->outputs, error);

	if (!store_finish(store, written, error))
		return false;
	g_array_set_size(scheduler->outputs, 0);
	return true;
}

void scheduler_free(Scheduler *scheduler)
{
	g_autoptr(GError) error = NULL;

	/* Commands that are cut off here hand over what they have printed. */
	g_ptr_array_unref(scheduler->providers);
	if (!record(scheduler, NULL, &error))
		log_line(LOG_WARNING, "The output of the last commands is lost: %s",
			 error->message);

	engine_free(scheduler->base.engine);
	g_array_unref(scheduler->outputs);
	g_free(scheduler->storage_failure);
	g_free(scheduler);
}

static void carry_out(Scheduler *scheduler, const Effects *effects)
{
	const SchedulerHost *host = &scheduler->host;

	/* First, because a provider that answers at once changes the records that these borrow. */
	for (size_t i = 0; host->changed && i < effects->changes->len; i++)
		host->changed(host->data, &g_array_index(effects->changes, Change, i));

	FOR_EACH_ELEMENT(const Stop, stop, effects->stops) {
		Provider *provider = find_provider(scheduler, stop->account, stop->kind);

		provider->class->stop(provider, stop);
	}
	FOR_EACH_ELEMENT(const Start, start, effects->starts) {
		Provider *provider = find_provider(scheduler, start->account, start->kind);

		provider->class->start(provider, start);
	}
	FOR_EACH_ELEMENT(const Read, read, effects->reads) {
		Provider *provider = find_provider(scheduler, read->account, read->kind);

		provider->class->read(provider, read);
	}
}

Tick scheduler_step(Scheduler *scheduler)
{
	Engine *engine = scheduler->base.engine;
	g_autoptr(GError) error = NULL;

	/* A crash after this leaves runs to reconcile, not runs to start twice. */
	const bool recorded =
		record(scheduler, engine_advance(engine, scheduler->host.now(scheduler->host.data)),
		       &error);

	text_set(&scheduler->storage_failure, recorded ? NULL : error->message);

	const Effects *effects = engine_recorded(engine, scheduler->storage_failure);

	carry_out(scheduler, effects);
	return effects->deadline;
}

const char *scheduler_storage_failure(const Scheduler *scheduler)
{
	return scheduler->storage_failure;
}

GBytes *scheduler_output(Scheduler *scheduler, RunId run)
{
	GBytes *output = NULL;

	for (size_t i = 0; !output && i < scheduler->providers->len; i++) {
		Provider *provider = scheduler->providers->pdata[i];

		if (provider->class->output)
			output = provider->class->output(provider, run);
	}
	return output;
}
