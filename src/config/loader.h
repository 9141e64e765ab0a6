/*
 * Loading, for this folder and the vendors' descriptors. load.c, expand.c and entries.c read the
 * files, values.c parses each value into its field, link.c and lists.c resolve names and defaults,
 * and validate.c and chains.c judge the whole.
 */
#pragma once

#include "config/keys.h"
#include "config/reader.h"
#include "config/storage.h"
#include "config/variables.h"

enum {
	JOBS_MAX = 250000,
	OTHER_SECTIONS_MAX = 10000,
	REFERENCES_MAX = 2000000,
	COMMAND_SIZE_MAX = 128 << 10,
	INCLUDES_MAX = 10000,
	RECIPIENTS_MAX = 100,
	RULES_MAX = 100,
	RULE_SIZE_MAX = 1000,
	FAULTS_MAX = 10000,
};

struct Section {
	SectionType type;
	const char *name; /* may be NULL */
	const char *item; /* of for_each, or NULL */
	Place place;
	const char *folder;     /* of its file; absolute */
	void *object;           /* the struct that its keys fill */
	unsigned first_setting; /* its part of Loader.settings */
	unsigned setting_count;
	unsigned first_reference; /* and of Loader.references */
	unsigned reference_count;
	bool damaged; /* a line was not understood, so what seems to be missing may be there */
};

/* Where a section first gives a key. */
typedef struct {
	const Key *key;
	unsigned line;
	void *object; /* the struct that it fills */
} Setting;

/* A name that is looked up once all has been read. */
typedef struct {
	const Key *key;
	const char *name;
	unsigned line;
} Reference;

/* The list that a job has last been put in. */
typedef struct {
	const Section *section;
	const Key *key;
	bool listed; /* else it is yet to be */
} Claim;

struct Loader {
	Storage *storage;
	Config *config;
	GArray *faults;       /* of Remark */
	GArray *sections;     /* of Section */
	GArray *settings;     /* of Setting */
	GArray *references;   /* of Reference */
	GArray *includes;     /* of Reference */
	GHashTable *headings; /* to the section's position, plus one */
	GStringChunk *scratch;
	Variables variables;
	GHashTable *told;  /* the remarks on repeated sections, by place and kind */
	GHashTable *files; /* the real paths of those that have been read */
	Claim *claims;     /* by the job's index */
	size_t pattern_tries, pattern_matches;
	const char *folder; /* of the file being read; absolute */
	size_t comparisons; /* spent on suggestions */
	bool abandoned;     /* past a limit */
};

/* One line's value for a key, without its comment. */
struct Value {
	Loader *loader;
	Section *section;
	const Key *key;
	unsigned line;
	char *text;
	void *field;
};

static inline Section *loader_section(const Loader *loader, unsigned index)
{
	return &g_array_index(loader->sections, Section, index);
}

#define FOR_EACH_SETTING(name, loader, section)                                      \
	FOR_EACH_WHILE(const Setting, name, name##_index < (section)->setting_count, \
		       &g_array_index((loader)->settings, Setting,                   \
				      (section)->first_setting + name##_index))

#define FOR_EACH_REFERENCE(name, loader, section)                                        \
	FOR_EACH_WHILE(const Reference, name, name##_index < (section)->reference_count, \
		       &g_array_index((loader)->references, Reference,                   \
				      (section)->first_reference + name##_index))

/* sections.c. A `line` of 0 stands for the section's heading. */
void loader_remark(Loader *loader, GArray *remarks, const Section *section, unsigned line,
		   const char *format, ...) G_GNUC_PRINTF(5, 6);
#define loader_fault(loader, ...) loader_remark(loader, (loader)->faults, __VA_ARGS__)
#define loader_warn(loader, ...) loader_remark(loader, (loader)->config->warnings, __VA_ARGS__)
void loader_fault_at(Loader *loader, Place place, const char *cause);

/* Valid until the next is added. NULL, with a fault, for a heading that is not understood. */
Section *loader_add_section(Loader *loader, const char *heading, Place place);
void loader_add_implied_accounts(Loader *loader);
SectionType account_section(const JobKind *kind);
Section *loader_find_section(const Loader *loader, SectionType type, const char *name);

/* The section's JobConfig.settings for a kind: those that its keys have filled, else empty ones. */
void *section_kind_settings(Loader *loader, const Section *section, const JobKind *kind);

/* Makes argv[0] absolute. A bare name is left for the search path. */
void loader_locate_program(Loader *loader, const char *const *argv, const char *folder);

/* The line on which the section gives the key, or 0. */
unsigned section_line(const Loader *loader, const Section *section, const char *key);

/* values.c */
char *words_joined(const char *const *words, size_t count); /* "a, b or c" */
bool names_calendar(const char *text);                      /* where it stands in a blackout */
int find_word(const char *word, const char *const *words, size_t count, GError **error); /* or -1 */
bool value_parse(Value *value, GError **error);

/* The array in its field, which is made at the first call. A zeroed element ends it. */
GArray *value_array(const Value *value, unsigned element_size);

/* Stores a copy of the text. False for NULL, which is how the parsers of text fail. */
bool store_text(const Value *value, const char *text);

/* expand.c: as reader_run(), but with no [variables], and with a section for each item. */
void expand_file(Loader *loader, const char *file, const char *text, size_t size,
		 LineHandler handler, void *data);

/* link.c and lists.c */
void loader_report_unknown(Loader *loader, const Section *section, const Reference *reference,
			   SectionType type);
void loader_link_jobs(Loader *loader, const Section *section);

/* notifiers.c */
SectionCheck validate_notifier, validate_smtp;
bool notifier_check_format(const NotifyConfig *notifier, GError **error);

/* entries.c: adds the sections of one file. */
void entries_read(Loader *loader, const char *file, const char *text, size_t size);

/* Each of these steps runs whatever faults the earlier ones found. */
void loader_link(Loader *loader);
void loader_validate(Loader *loader);
void loader_order_chains(Loader *loader);
