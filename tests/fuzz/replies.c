/* Each vendor's replies, and Informatica's task definitions. Every parser is given every input. */
#include "fuzz.h"

#include "schedule/cron.h"
#include "vendor/dbt/api.h"
#include "vendor/fivetran/api.h"
#include "vendor/fivetran/connector/reply.h"
#include "vendor/fivetran/probe/transcript.h"
#include "vendor/fivetran/schedule.h"
#include "vendor/informatica/ctl/verbs.h"
#include "vendor/informatica/reply.h"

static void touch_page(const ConnectionPage *page)
{
	fuzz_touch(page->cursor);
	for (unsigned i = 0; i < page->items->len; i++) {
		const Observation *item = &g_array_index(page->items, Observation, i);
		const char *const texts[] = { item->id,         item->names[0], item->names[1],
					      item->group,      item->remedy,   item->detail,
					      item->external_id };

		g_assert_nonnull(item->id);
		for (size_t j = 0; j < G_N_ELEMENTS(texts); j++)
			fuzz_touch(texts[j]);
	}
}

/* What `init` writes must pass `check`. A rule of Fivetran's own may be anything. */
static void try_schedule(const json_t *connection, size_t turn)
{
	g_autofree char *rule = cadence_rule(connection, connection_last_end(connection), turn);

	g_assert_true(!rule || connection_schedule(connection).cron ||
		      cron_parse(rule, &(CronRule){ 0 }, NULL));
	g_free(connection_schedule_text(connection));
	cadence_needs_utc(connection);
}

/* No text that Fivetran is not known to send may reach the file of `probe --save`. */
static void try_transcript(const HttpReply *reply)
{
	const RestCall call = { &(RestEndpoint){ .method = "GET", .path = "/" } };
	Transcript transcript = transcript_new("a");

	transcript_add(&transcript, &call, reply, FUZZ_TIME, FUZZ_TIME);

	g_autofree char *saved = json_compact(transcript.exchanges);

	g_assert_null(strstr(saved, "PRIVATE"));
	transcript_clear(&transcript);
}

static void try_connectors(const HttpReply *reply)
{
	g_autoptr(json_t) data = fivetran_reply_data(reply), groups = json_object();
	g_autoptr(GArray) syncs = connector_parse_history(json_object_get(data, "items"));
	g_auto(ConnectionPage) one = { true, groups }, list = { true, groups };
	FivetranPaging paging = { 0 };

	FOR_EACH_ELEMENT(const Execution, sync, syncs)
		fuzz_touch(sync->detail);
	fivetran_take_page(&paging, data, groups);
	g_free(paging.cursor);
	g_free(fivetran_canonical_name(groups, "Prod/shop"));
	connector_parse_one(reply->body, &one);
	connector_parse_list(reply->body, &list);
	touch_page(&one);
	touch_page(&list);
	try_schedule(data, reply->body->len);
	try_transcript(reply);
	connector_parse_refusal(reply);
	connector_dialect.parse_start(reply, &(StartResult){ START_ACCEPTED }, NULL);
}

static void try_steps(const HttpReply *reply)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(STRING_BLOCK_BYTES);
	StartResult started = { START_ACCEPTED };
	g_auto(RestClient) client = { 0 };
	Observation seen[3] = { 0 };

	dbt_dialect.parse_read(reply, NULL, &seen[0], strings);
	dbt_dialect.parse_read(reply, "1-1-1", &seen[1], strings);
	dbt_dialect.parse_start(reply, &started, strings);
	transformation_dialect.parse_read(reply, NULL, &seen[2], strings);
	transformation_dialect.parse_start(reply, &started, strings);
	fuzz_touch(started.handle);
	for (size_t i = 0; i < G_N_ELEMENTS(seen); i++) {
		fuzz_touch(seen[i].detail);
		fuzz_touch(seen[i].external_id);
	}
	dbt_configure(&client, &(DbtAccount){ .base.url = "http://127.0.0.1" }.base);
	g_free(rest_problem(&client, reply));
}

static void try_informatica(const GString *body)
{
	g_autoptr(json_t) reply = json_load_tolerant(body->str, body->len, JSON_DECODE_ANY);
	g_autoptr(json_t) failed = json_array();
	g_autoptr(json_t) report = json_pack("{s[] s[]}", "errors", "warnings");
	json_t *document;
	size_t index;

	informatica_parse_id(body->str);
	g_free(informatica_ingestion_url(body->str, NULL));
	g_free(informatica_parse_error(reply));
	fuzz_touch(informatica_parse_token(reply));
	fuzz_touch(informatica_parse_status(reply).message);
	informatica_parse_job_id(reply);
	if (reply)
		definition_check(reply, body->len % (TARGET_ANY + 1), "-", report);
	informatica_parse_tables(reply, &(InformaticaTables){ .failed = failed });
	json_array_foreach(informatica_parse_documents(reply), index, document)
		fuzz_touch(informatica_parse_task(document).name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(HttpReply) reply = http_reply_new();

	g_string_append_len(reply->body, (const char *)data, (gssize)size);
	reply->delivery = HTTP_ANSWERED;
	reply->status = size % 4 ? 200 : 404;
	try_connectors(reply);
	try_steps(reply);
	try_informatica(reply->body);
	return 0;
}
