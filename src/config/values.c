#include "config/loader.h"

#include "base/error.h"
#include "base/text.h"
#include "config/address.h"
#include "config/syntax.h"
#include "config/tables.h"
#include "schedule/blackout.h"
#include "schedule/calendar.h"
#include "schedule/cron.h"
#include "schedule/duration.h"
#include "schedule/zone.h"

#include <inttypes.h>
#include <string.h>

enum {
	ZONE_SUGGESTIONS_MAX = 100, /* each is a search of all zones */
};

bool store_text(const Value *value, const char *text)
{
	if (text)
		*(const char **)value->field = storage_copy(value->loader->storage, text);
	return text != NULL;
}

static bool parse_text(Value *value, GError **error G_GNUC_UNUSED)
{
	return store_text(value, value->text);
}

static bool parse_path(Value *value, GError **error)
{
	g_autofree char *path = g_canonicalize_filename(value->text, value->loader->folder);

	if (strchr("~$", *value->text))
		return fail(error, "~ and variables are not expanded; write the path in full");
	return store_text(value, path);
}

static bool parse_url(Value *value, GError **error)
{
	return address_check_url(value->text, error) && store_text(value, value->text);
}

static bool parse_base_url(Value *value, GError **error)
{
	g_autofree char *url = address_base_url(value->text, error);

	return store_text(value, url);
}

static bool parse_listen(Value *value, GError **error)
{
	g_autofree char *host = address_parse_listen(value->text, value->section->object, error);

	return store_text(value, host);
}

static bool parse_number(Value *value, GError **error)
{
	const int64_t min = value->key->min, max = value->key->max ? value->key->max : INT64_MAX;

	return g_ascii_string_to_signed(value->text, 10, min, max, value->field, NULL) ||
	       fail(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, value->text,
		    min, max);
}

static bool parse_duration(Value *value, GError **error)
{
	Millis *length = value->field;

	if (!duration_parse(value->text, length, error))
		return false;
	if (*length >= value->key->min)
		return true;
	if (*length == 0)
		return fail(error, "it must be longer than 0");
	return fail(error, "it must be at least %gs", (double)value->key->min / SECOND);
}

char *words_joined(const char *const *words, size_t count)
{
	GString *list = g_string_new(words[0]);

	for (size_t i = 1; i < count; i++)
		g_string_append_printf(list, "%s%s", i + 1 < count ? ", " : " or ", words[i]);
	return g_string_free(list, false);
}

int find_word(const char *word, const char *const *words, size_t count, GError **error)
{
	const int index = text_index(word, words, count);

	if (index >= 0)
		return index;

	g_autofree char *list = words_joined(words, count);
	g_autofree char *hint = text_hint(word, words, count);

	fail(error, "'%s' is not %s%s", word, list, hint);
	return -1;
}

static bool parse_flag(Value *value, GError **error)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };
	const int index = text_index(value->text, words, G_N_ELEMENTS(words));

	*(bool *)value->field = index % 2 == 1;
	return index >= 0 || fail(error, "'%s' is not yes or no", value->text);
}

static bool parse_choice(Value *value, GError **error)
{
	const int index = find_word(value->text, value->key->words, 2, error);

	*(bool *)value->field = index == 1;
	return index >= 0;
}

static bool parse_enum(Value *value, GError **error)
{
	const ValueType *type = value->key->type;
	const int index = find_word(value->text, type->choices, type->choice_count, error);

	*(unsigned *)value->field = MAX(index, 0);
	return index >= 0;
}

static bool parse_zone(Value *value, GError **error)
{
	const bool suggest = value->loader->faults->len < ZONE_SUGGESTIONS_MAX;
	GTimeZone *zone = zone_find(value->text, suggest ? error : NULL);

	if (!zone)
		return suggest ? false : fail(error, "unknown time zone '%s'", value->text);
	g_ptr_array_add(value->loader->storage->zones, zone);
	*(GTimeZone **)value->field = zone;
	return true;
}

static void add_reference(const Value *value, GArray *references, const char *name)
{
	const Reference reference = { value->key,
				      g_string_chunk_insert(value->loader->scratch, name),
				      value->line };

	g_array_append_val(references, reference);
}

/* A pattern is a name, but for its wildcards. */
static char *parse_name(const Value *value, GError **error)
{
	if (value->key->type != &jobs_value || !job_name_is_pattern(value->text))
		return syntax_name(value->text, error);

	g_autofree char *letters = g_strdelimit(g_strdup(value->text), "*?", '_');
	g_autofree char *name = syntax_name(letters, NULL);

	if (!name)
		return fail_null(error, "'%s' is not a pattern: that is a name with * or ? in it",
				 value->text);
	return g_utf8_normalize(value->text, -1, G_NORMALIZE_NFC);
}

static bool parse_reference(Value *value, GError **error)
{
	g_autofree char *name = parse_name(value, error);

	if (!name)
		return false;
	if (value->loader->references->len == REFERENCES_MAX)
		return fail(error, "more than the limit of %d names of jobs, pools and accounts",
			    REFERENCES_MAX);
	add_reference(value, value->loader->references, name);
	value->section->reference_count++;
	return true;
}

/* Quotes around a whole command are a quoted value's, unless they hold a program's path. */
static char **split_command(const char *text, const char *folder, GError **error)
{
	char **words = NULL;

	if (!g_shell_parse_argv(text, NULL, &words, NULL))
		return fail_null(error, "it names no program");

	g_autofree char *path = g_canonicalize_filename(words[0], folder);

	if (words[1] || !strpbrk(words[0], BLANKS) || g_file_test(path, G_FILE_TEST_EXISTS))
		return words;

	g_auto(GStrv) quoted = g_steal_pointer(&words);
	g_autoptr(GString) inner = g_string_new(NULL);
	const char *doubt = NULL;

	if (!syntax_append_command(inner, quoted[0], &doubt, NULL) || doubt ||
	    strchr(quoted[0], '#') || !g_shell_parse_argv(inner->str, NULL, &words, NULL))
		fail(error, "take away the quotes around the whole command");
	return words;
}

static bool parse_command(Value *value, GError **error)
{
	Storage *storage = value->loader->storage;
	g_auto(GStrv) words = split_command(value->text, value->loader->folder, error);

	if (!words)
		return false;

	const char **argv = storage_alloc(storage, (g_strv_length(words) + 1) * sizeof *argv);

	g_autoptr(GString) word = g_string_new(NULL);
	size_t size = 0;

	for (size_t i = 0; words[i]; i++) {
		if (!variables_expand(&value->loader->variables, g_string_assign(word, words[i]),
				      true, error))
			return false;
		argv[i] = storage_copy(storage, word->str);
		size += word->len;
	}
	if (size > COMMAND_SIZE_MAX)
		return fail(error, "it is longer than the limit of %d kB", COMMAND_SIZE_MAX >> 10);
	if (!*argv[0])
		return fail(error, "it names no program");
	*(const char ***)value->field = argv;
	return true;
}

static bool parse_each_word(Value *value, GError **error)
{
	Value word = *value;
	char *rest = value->text;

	word.text = syntax_next_word(&rest);
	if (!word.text)
		return fail(error, "the list is empty");
	for (; word.text; word.text = syntax_next_word(&rest))
		if (!value->key->type->parse(&word, error))
			return false;
	return true;
}

static bool parse_event(Value *value, GError **error)
{
	const int event = find_word(value->text, alert_event_words, ALERT_COUNT, error);

	if (event >= 0)
		*(unsigned *)value->field |= 1U << event;
	return event >= 0;
}

GArray *value_array(const Value *value, unsigned element_size)
{
	GArray **array = value->field;

	if (!*array)
		*array = storage_take_array(value->loader->storage,
					    g_array_new(true, false, element_size));
	return *array;
}

static bool parse_tables(Value *value, GError **error)
{
	return tables_parse(value->text, value_array(value, sizeof(TableName)),
			    value->loader->storage->strings, error);
}

static bool parse_schedule(Value *value, GError **error)
{
	JobConfig *job = value->section->object;
	const char **written = value->field == &job->rules ? &job->schedule : &job->ready_by;
	CronRule rule;

	if (strlen(value->text) > RULE_SIZE_MAX)
		return fail(error, "the rule is longer than the limit of %d bytes", RULE_SIZE_MAX);
	if (!cron_parse(value->text, &rule, error))
		return false;
	if (value_array(value, sizeof rule)->len == RULES_MAX)
		return fail(error, "more than the limit of %d rules for one job", RULES_MAX);
	g_array_append_val(value_array(value, sizeof rule), rule);

	g_autofree char *joined = *written ? g_strconcat(*written, "; ", value->text, NULL) : NULL;

	*written = storage_copy(value->loader->storage, joined ? joined : value->text);
	return true;
}

bool names_calendar(const char *text)
{
	g_autofree char *name = syntax_name(text, NULL);
	g_autoptr(GArray) windows = blackouts_new();

	/* Days that fill the week are refused, but they are days all the same. */
	return name && !blackouts_parse(text, windows, NULL) &&
	       !blackouts_cover_week(windows, NULL);
}

/* The windows between the calendars are parsed together, since commas also lie within them. */
static bool parse_blackout(Value *value, GError **error)
{
	GArray *windows = value_array(value, sizeof(Blackout));
	g_auto(GStrv) items = g_strsplit(g_strdelimit(value->text, QUOTES, ' '), ",", -1);
	g_autoptr(GString) text = g_string_new(NULL);
	Value item = *value;

	for (size_t i = 0; items[i]; i++) {
		item.text = g_strstrip(items[i]);
		if (!names_calendar(item.text)) {
			g_string_append_printf(text, "%s%s", item.text, items[i + 1] ? "," : "");
			continue;
		}
		if ((text->len > 0 && !blackouts_parse(text->str, windows, error)) ||
		    !parse_reference(&item, error))
			return false;
		if (!items[i + 1])
			return true;
		g_string_truncate(text, 0);
	}
	return blackouts_parse(text->str, windows, error);
}

static bool parse_days(Value *value, GError **error)
{
	return calendar_parse(g_strdelimit(value->text, QUOTES, ' '), value->section->object,
			      error);
}

static bool parse_calendar(Value *value, GError **error)
{
	value_array(value, sizeof(Calendar *));
	return parse_reference(value, error);
}

/* Where it belongs, expand.c has taken it out. */
static bool refuse_for_each(Value *value, GError **error)
{
	return fail(error, "each job needs a name of its own, as in [job %s_{item}]",
		    value->section->name);
}

static bool parse_include(Value *value, GError **error)
{
	char *rest = value->text;

	for (char *item; (item = syntax_next_item(&rest, ","));) {
		const char *pattern = syntax_unquote(item, error);

		if (!pattern)
			return false;
		if (value->loader->includes->len == INCLUDES_MAX)
			return fail(error, "more than the limit of %d names and patterns",
				    INCLUDES_MAX);
		add_reference(value, value->loader->includes, pattern);
	}
	return true;
}

const ValueType text_value = { parse_text };
const ValueType path_value = { parse_path };
const ValueType url_value = { parse_url };
const ValueType base_url_value = { parse_base_url };
const ValueType listen_value = { parse_listen };
const ValueType number_value = { parse_number };
const ValueType duration_value = { parse_duration };
const ValueType flag_value = { parse_flag };
const ValueType choice_value = { parse_choice };
const ValueType action_value = { parse_enum, action_words, G_N_ELEMENTS(action_words) };
const ValueType right_value = { parse_enum, right_words, G_N_ELEMENTS(right_words) };
const ValueType zone_value = { parse_zone };
const ValueType account_value = { parse_reference };
const ValueType pool_value = { parse_reference };
const ValueType command_value = { parse_command, .reads_quotes = true };
const ValueType schedule_value = { parse_schedule, .list = true };
const ValueType jobs_value = { parse_reference, .reads_quotes = true, .list = true, .words = true };
const ValueType events_value = { parse_event, .reads_quotes = true, .list = true, .words = true };
const ValueType tables_value = { parse_tables, .reads_quotes = true, .list = true };
const ValueType blackout_value = { parse_blackout, .reads_quotes = true, .list = true };
const ValueType days_value = { parse_days, .reads_quotes = true, .list = true };
const ValueType calendars_value = { parse_calendar, .reads_quotes = true, .list = true,
				    .words = true };
const ValueType for_each_value = { refuse_for_each, .reads_quotes = true, .list = true };
const ValueType include_value = { parse_include, .reads_quotes = true, .list = true };

static bool means_no_value(const Value *value)
{
	const char *word = value->key->words[0];
	const size_t quotes = strspn(value->text, QUOTES);

	return word && value->key->type != &choice_value &&
	       strlen(value->text) == strlen(word) + 2 * quotes &&
	       g_ascii_strncasecmp(value->text + quotes, word, strlen(word)) == 0;
}

/* The word for no value leaves its list unset, and can neither follow nor precede other lines. */
static bool stands_alone(const Value *value, bool means_none)
{
	const Section *section = value->section;

	if (!value->key->type->list || !value->key->words[0] || section->damaged ||
	    section_line(value->loader, section, value->key->name) == value->line)
		return true;
	return !means_none && *(GArray **)value->field;
}

bool value_parse(Value *value, GError **error)
{
	const ValueType *type = value->key->type;
	const bool none = means_no_value(value);

	if (!stands_alone(value, none))
		return fail(error, "'%s' must stand alone", value->key->words[0]);
	if (none)
		return true;
	if (!type->reads_quotes)
		value->text = syntax_unquote(value->text, error);
	if (!value->text)
		return false;
	if (!*value->text)
		return fail(error, "the value is empty");
	return (type->words ? parse_each_word : type->parse)(value, error);
}
