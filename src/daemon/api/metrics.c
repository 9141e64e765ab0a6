/* Prometheus's text format. */
#include "daemon/api/routes.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

#define NO_SAMPLE INT64_C(-1)

static const Millis handover_bounds[] = { 50,          100,        250,        500,
					  SECOND,      2 * SECOND, 5 * SECOND, 10 * SECOND,
					  30 * SECOND, MINUTE,     5 * MINUTE };

struct Metrics {
	int64_t handovers_within[G_N_ELEMENTS(handover_bounds)];
	int64_t handovers;
	Millis handover_total;
	json_t *requests; /* each count by its labels */
	int64_t deliveries[DELIVERY_COUNT];
};

typedef struct {
	const char *name; /* without the prefix; a counter's ends in _total */
	const char *help;
	bool in_seconds; /* its values are given in milliseconds */
} Family;

Metrics *metrics_new(void)
{
	Metrics *metrics = g_new0(Metrics, 1);

	metrics->requests = json_object();
	return metrics;
}

void metrics_free(Metrics *metrics)
{
	json_decref(metrics->requests);
	g_free(metrics);
}

/* Writing */

static GString *add_label(GString *labels, const char *name, const char *value)
{
	if (labels->len > 0)
		g_string_append_c(labels, ',');
	g_string_append(g_string_append(labels, name), "=\"");
	for (; *value; value++) {
		if (*value == '"' || *value == '\\' || *value == '\n')
			g_string_append_c(labels, '\\');
		g_string_append_c(labels, *value == '\n' ? 'n' : *value);
	}
	return g_string_append_c(labels, '"');
}

static const char *only_label(GString *labels, const char *name, const char *value)
{
	return add_label(g_string_truncate(labels, 0), name, value)->str;
}

static void write_heading_as(GString *text, const Family *family, const char *type)
{
	g_string_append_printf(text, "# HELP syncron_%s %s\n# TYPE syncron_%s %s\n", family->name,
			       family->help, family->name, type);
}

static void write_heading(GString *text, const Family *family)
{
	write_heading_as(text, family,
			 g_str_has_suffix(family->name, "_total") ? "counter" : "gauge");
}

static void write_sample(GString *text, const Family *family, const char *labels, int64_t value)
{
	char number[32];

	if (value < 0)
		return;
	g_string_append(g_string_append(text, "syncron_"), family->name);
	if (labels)
		g_string_append_c(g_string_append(g_string_append_c(text, '{'), labels), '}');
	if (family->in_seconds)
		snprintf(number, sizeof number, " %" PRId64 ".%03d\n", value / SECOND,
			 (int)(value % SECOND));
	else
		snprintf(number, sizeof number, " %" PRId64 "\n", value);
	g_string_append(text, number);
}

static void write_single(GString *text, Family family, const char *labels, int64_t value)
{
	write_heading(text, &family);
	write_sample(text, &family, labels, value);
}

/* Counting */

void metrics_count_change(Metrics *metrics, const Change *change)
{
	if (change->handover < 0)
		return;
	metrics->handovers++;
	metrics->handover_total += change->handover;
	for (size_t i = 0; i < G_N_ELEMENTS(handover_bounds); i++)
		metrics->handovers_within[i] += change->handover <= handover_bounds[i];
}

void metrics_count_exchange(Metrics *metrics, const char *account, const Exchange *exchange)
{
	g_autoptr(GString) labels = add_label(g_string_new(NULL), "account", account);

	g_string_append_printf(labels, ",status=\"%d\"", exchange->status);
	json_object_set_new(metrics->requests, labels->str,
			    json_integer(json_get_integer(metrics->requests, labels->str) + 1));
}

void metrics_count_delivery(Metrics *metrics, DeliveryResult result)
{
	metrics->deliveries[result]++;
}

/* Jobs */

static int64_t known_time(WallTime time)
{
	return time == TIME_NONE || time == TIME_NEVER ? NO_SAMPLE : time;
}

static const Family job_gauges[] = {
	{ "job_last_success_timestamp_seconds", "When it last succeeded.", .in_seconds = true },
	{ "job_last_duration_seconds", "How long its last run took.", .in_seconds = true },
	{ "job_last_run_succeeded", "Whether its last run succeeded." },
	{ "job_usual_duration_seconds", "How long it usually takes.", .in_seconds = true },
	{ "job_start_timestamp_seconds", "When its unfinished run started.", .in_seconds = true },
	{ "job_next_timestamp_seconds", "When it is next due.", .in_seconds = true },
	{ "job_stale", "Whether its last success is too old." },
	{ "job_held", "Whether it is held." },
	{ "job_expected_timestamp_seconds", "When its next success is expected.",
	  .in_seconds = true },
	{ "deadline_timestamp_seconds", "When its deadline falls due.", .in_seconds = true },
	{ "deadline_expected_timestamp_seconds", "When that is expected to be met.",
	  .in_seconds = true },
	{ "deadline_at_risk", "Whether a miss is likelier than not." },
	{ "deadline_late", "Whether it has passed, and the data is not there." },
};

static void write_gauges(GString **texts, const JobView *job, const char *labels)
{
	const RunRecord *last = job->last_run;
	const bool has_deadline = job->deadline.at != TIME_NEVER;
	const int64_t values[G_N_ELEMENTS(job_gauges)] = {
		known_time(job->last_success),
		last && last->started_at ? last->ended_at - last->started_at : NO_SAMPLE,
		last ? record_passed(last) : NO_SAMPLE,
		job->usual_duration ? job->usual_duration : NO_SAMPLE,
		job->unfinished[0] ? known_time(job->unfinished[0]->started_at) : NO_SAMPLE,
		known_time(job->next_at),
		job->stale,
		job->hold != NULL,
		known_time(job->expected_at),
		known_time(job->deadline.at),
		known_time(job->deadline.expected_at),
		has_deadline ? job->deadline.state == DEADLINE_AT_RISK : NO_SAMPLE,
		has_deadline ? job->deadline.state == DEADLINE_LATE : NO_SAMPLE,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		write_sample(texts[i], &job_gauges[i], labels, values[i]);
}

static const Family job_runs = { "job_runs_total", "Runs that have ended, by state." };

static void write_outcomes(GString *text, const JobView *job, GString *labels)
{
	const size_t shared = labels->len;

	for (RunState state = RUN_SUCCEEDED; state < RUN_STATE_COUNT; state++) {
		add_label(g_string_truncate(labels, shared), "state", run_state_words[state]);
		write_sample(text, &job_runs, labels->str, job->outcomes[state]);
	}
}

/* A family's samples must stand together, but one pass over the jobs is kinder to the cache. */
static void write_jobs(GString *text, Engine *engine, GString *labels)
{
	GString *gauges[G_N_ELEMENTS(job_gauges)];

	engine_update_forecast(engine, clock_now());
	write_heading(text, &job_runs);
	for (size_t gauge = 0; gauge < G_N_ELEMENTS(gauges); gauge++)
		write_heading(gauges[gauge] = g_string_new(NULL), &job_gauges[gauge]);

	for (size_t i = 0; i < engine_job_count(engine); i++) {
		const JobView job = engine_job_at(engine, i);

		/* Not `job`, which Prometheus keeps for itself. */
		write_gauges(gauges, &job, only_label(labels, "job_name", job.name));
		write_outcomes(text, &job, labels);
	}
	for (size_t gauge = 0; gauge < G_N_ELEMENTS(gauges); gauge++) {
		g_string_append_len(text, gauges[gauge]->str, (gssize)gauges[gauge]->len);
		g_string_free(gauges[gauge], true);
	}
}

/* The rest */

static void write_accounts(GString *text, const Engine *engine, GString *labels)
{
	static const Family families[] = {
		{ "account_up", "Whether its API works." },
		{ "account_quota_requests", "Requests an hour that its API allows." },
		{ "account_quota_remaining_requests", "What is left of that, as last reported." },
		{ "account_last_hour_requests", "Requests that Syncron made in the last hour." },
		{ "account_hooked", "Whether webhooks announce the ends of its syncs." },
	};
	g_autoptr(GArray) accounts = engine_accounts(engine, clock_now());

	for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
		write_heading(text, &families[family]);
		FOR_EACH_ELEMENT(const AccountView, account, accounts) {
			const int64_t values[G_N_ELEMENTS(families)] = {
				!account->problem, account->quota, account->remaining,
				account->requests_last_hour, account->hooked
			};

			write_sample(text, &families[family],
				     only_label(labels, "account", account->name), values[family]);
		}
	}
}

static void write_notifiers(GString *text, const Engine *engine, GString *labels)
{
	static const Family up = { "notifier_up", "Whether its alerts are delivered." };

	write_heading(text, &up);
	FOR_EACH(const NotifyConfig, section, engine_config(engine)->notifiers)
		write_sample(text, &up, only_label(labels, "notifier", section->name),
			     !engine_notifier_problem(engine, section->name));
}

static void write_traffic(GString *text, const Metrics *metrics, GString *labels)
{
	static const Family requests = { "api_requests_total",
					 "Requests to vendors, by HTTP status; 0 for no answer." };
	static const Family deliveries = { "webhook_deliveries_total", "Webhooks received." };
	static const char *const results[DELIVERY_COUNT] = { [DELIVERY_USED] = "cued",
							     [DELIVERY_IGNORED] = "ignored",
							     [DELIVERY_REFUSED] = "refused" };

	write_heading(text, &requests);
	JSON_FOR_EACH_MEMBER(key, count, metrics->requests)
		write_sample(text, &requests, key, json_integer_value(count));
	write_heading(text, &deliveries);
	for (size_t i = 0; i < DELIVERY_COUNT; i++)
		write_sample(text, &deliveries, only_label(labels, "result", results[i]),
			     metrics->deliveries[i]);
}

static void write_handovers(GString *text, const Metrics *metrics, GString *labels)
{
	static const Family bucket = { "handover_seconds_bucket" };

	write_heading_as(text,
			 &(Family){ "handover_seconds",
				    "From the end of an upstream to the start that it released." },
			 "histogram");
	for (size_t i = 0; i < G_N_ELEMENTS(handover_bounds); i++) {
		g_string_printf(labels, "le=\"%g\"", (double)handover_bounds[i] / SECOND);
		write_sample(text, &bucket, labels->str, metrics->handovers_within[i]);
	}
	write_sample(text, &bucket, "le=\"+Inf\"", metrics->handovers);
	write_sample(text, &(Family){ "handover_seconds_sum", .in_seconds = true }, NULL,
		     metrics->handover_total);
	write_sample(text, &(Family){ "handover_seconds_count" }, NULL, metrics->handovers);
}

static void write_summary(GString *text, const Service *service)
{
	const Summary summary = engine_summary(service->engine);

	write_single(text, (Family){ "build_info", "Always 1." }, "version=\"" PACKAGE_VERSION "\"",
		     1);
	write_single(text,
		     (Family){ "start_timestamp_seconds", "When the daemon started.",
			       .in_seconds = true },
		     NULL, service->started_at);
	write_single(text, (Family){ "problems", "Health is degraded while there is any." }, NULL,
		     (int64_t)summary.problems);
	write_single(text, (Family){ "scheduling", "Whether runs can be recorded and started." },
		     NULL, summary.scheduling);
	write_single(text, (Family){ "unfinished_runs", "Runs that wait, and that are under way." },
		     "phase=\"waiting\"", (int64_t)summary.waiting);
	write_sample(text, &(Family){ "unfinished_runs" }, "phase=\"running\"",
		     (int64_t)summary.running);
}

bool get_metrics(ApiCall *call, G_GNUC_UNUSED GError **error)
{
	const Service *service = call->service;
	g_autoptr(GString) labels = g_string_new(NULL);
	GString *text = call->body;

	call->type = "text/plain; version=0.0.4; charset=utf-8";
	write_summary(text, service);
	write_accounts(text, service->engine, labels);
	write_notifiers(text, service->engine, labels);
	write_traffic(text, service->metrics, labels);
	write_handovers(text, service->metrics, labels);
	write_jobs(text, service->engine, labels);
	return true;
}
