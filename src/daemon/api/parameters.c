/* From a query and a JSON body to one object of parameters, each of its proper type. */
#include "daemon/api/call.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
	MAX_TEXT_BYTES = 1000,
	MAX_PATTERNS = 100, /* each may be tried on every job */
};

#define MAX_BODY_VALUES 500000

static const char *const expectations[] = {
	[PARAMETER_FLAG] = "true or false",
	[PARAMETER_NUMBER] = "a whole number, not negative",
	[PARAMETER_TIME] = "a time since 1970, such as 2027-03-14T07:00:00Z",
	[PARAMETER_TEXT] = "text of at most 1000 bytes",
	[PARAMETER_LIST] = "a list of names",
	[PARAMETER_JOBS] = "a list of names",
};

static const Parameter *find(const Parameter *known, const char *name, GError **error)
{
	Nearest nearest = { .wanted = name };

	for (; known && known->name; known++) {
		if (g_str_equal(known->name, name))
			return known;
		nearest_offer(&nearest, known->name);
	}

	g_autofree char *hint = nearest_hint(&nearest);

	fail_with(error, ERROR_USAGE, "there is no parameter '%.100s' here%s", name, hint);
	return NULL;
}

static bool is_text(const json_t *value)
{
	return json_is_string(value) && json_string_length(value) <= MAX_TEXT_BYTES;
}

static bool takes_list(ParameterType type)
{
	return type == PARAMETER_LIST || type == PARAMETER_JOBS;
}

static bool is_list(const json_t *value)
{
	JSON_FOR_EACH(item, value)
		if (!is_text(item))
			return false;
	return json_is_array(value);
}

/* A new reference, or NULL for a value of another type. */
static json_t *convert(ParameterType type, json_t *value)
{
	WallTime time;

	if (type == PARAMETER_TIME)
		return time_parse(json_string_value(value), &time) && time >= 0 ? json_integer(time)
										: NULL;

	const bool fits = (type == PARAMETER_FLAG && json_is_boolean(value)) ||
			  (type == PARAMETER_NUMBER && json_is_integer(value) &&
			   json_integer_value(value) >= 0) ||
			  (type == PARAMETER_TEXT && is_text(value)) ||
			  (takes_list(type) && is_list(value));

	return fits ? json_incref(value) : NULL;
}

static bool add(ApiCall *call, const Parameter *parameter, json_t *given, GError **error)
{
	g_autoptr(json_t) value = convert(parameter->type, given);
	json_t *earlier = json_object_get(call->parameters, parameter->name);

	if (!value)
		return fail_with(error, ERROR_USAGE, "'%s' must be %s", parameter->name,
				 expectations[parameter->type]);
	if (!earlier)
		json_object_set(call->parameters, parameter->name, value);
	else if (takes_list(parameter->type))
		json_array_extend(earlier, value);
	else
		return fail_with(error, ERROR_USAGE, "'%s' is given twice", parameter->name);
	return true;
}

static json_t *value_from_query(ParameterType type, const char *text)
{
	if (type == PARAMETER_FLAG || type == PARAMETER_NUMBER)
		return json_loads(text, JSON_DECODE_ANY, NULL);
	return takes_list(type) ? json_pack("[s]", text) : json_string(text);
}

static bool read_query(ApiCall *call, const Parameter *known, const char *query, GError **error)
{
	g_autoptr(GError) malformed = NULL;
	GUriParamsIter pairs;

	g_uri_params_iter_init(&pairs, query, -1, "&", G_URI_PARAMS_NONE);
	for (;;) {
		g_autofree char *name = NULL, *text = NULL;

		if (!g_uri_params_iter_next(&pairs, &name, &text, &malformed))
			return !malformed ||
			       fail_with(error, ERROR_USAGE, "the query is malformed: %s",
					 malformed->message);

		const Parameter *parameter = find(known, name, error);
		g_autoptr(json_t) value =
			parameter ? value_from_query(parameter->type, text) : NULL;

		if (!parameter || !add(call, parameter, value, error))
			return false;
	}
}

static bool read_body(ApiCall *call, const Parameter *known, GError **error)
{
	if (json_count_values(call->request->body, call->request->body_size) > MAX_BODY_VALUES)
		return call_refuse(call, STATUS_TOO_LARGE, error,
				   "the body holds more than %d values", MAX_BODY_VALUES);

	json_error_t syntax;
	g_autoptr(json_t) body = json_loadb(call->request->body, call->request->body_size,
					    JSON_REJECT_DUPLICATES, &syntax);

	if (!body)
		return fail_with(error, ERROR_USAGE, "the body is not JSON: line %d, column %d: %s",
				 syntax.line, syntax.column, syntax.text);
	if (!json_is_object(body))
		return fail_with(error, ERROR_USAGE, "the body must be a JSON object");
	JSON_FOR_EACH_MEMBER(name, value, body) {
		const Parameter *parameter = find(known, name, error);

		if (!parameter || (!json_is_null(value) && !add(call, parameter, value, error)))
			return false;
	}
	return true;
}

json_t *call_match_jobs(const ApiCall *call, const json_t *names, GError **error)
{
	const Config *config = engine_config(call->service->engine);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(json_t) matches = json_array();
	int patterns = 0;

	JSON_FOR_EACH(item, names) {
		const char *name = json_string_value(item);
		g_autoptr(GPtrArray) jobs = g_ptr_array_new();

		if (!job_name_is_pattern(name)) {
			if (g_hash_table_add(seen, (char *)name))
				json_array_append_new(matches, json_string(name));
			continue;
		}
		if (++patterns > MAX_PATTERNS) {
			fail_with(error, ERROR_USAGE, "give at most %d patterns", MAX_PATTERNS);
			return NULL;
		}
		if (!config_match_jobs(config, name, jobs, error))
			return NULL;
		FOR_EACH(const JobConfig, job, jobs)
			if (g_hash_table_add(seen, (char *)job->name))
				json_array_append_new(matches, json_string(job->name));
	}
	return g_steal_pointer(&matches);
}

static bool replace_patterns(ApiCall *call, const Parameter *known, GError **error)
{
	for (; known && known->name; known++) {
		const json_t *names = json_object_get(call->parameters, known->name);

		if (known->type == PARAMETER_JOBS && names &&
		    json_object_set_new(call->parameters, known->name,
					call_match_jobs(call, names, error)) != 0)
			return false;
	}
	return true;
}

bool call_read_parameters(ApiCall *call, const Parameter *known, const char *query, GError **error)
{
	return (!query || read_query(call, known, query, error)) &&
	       (!call->request->body_size || read_body(call, known, error)) &&
	       replace_patterns(call, known, error);
}

int64_t call_number(const ApiCall *call, const char *name, int64_t fallback)
{
	const json_t *value = json_object_get(call->parameters, name);

	return value ? json_integer_value(value) : fallback;
}

bool call_limit(const ApiCall *call, int64_t most, int64_t *limit, GError **error)
{
	*limit = call_number(call, "limit", *limit);
	return (*limit >= 1 && *limit <= most) ||
	       fail_with(error, ERROR_USAGE, "'limit' must be from 1 to %" PRId64, most);
}
