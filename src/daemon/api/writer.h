/* JSON written straight into text: for 10,000 jobs, a tree would cost ten times as much. */
#pragma once

#include "base/json.h"

typedef struct {
	GString *text;
	bool sparse; /* leaves out members that are null or false */
} Writer;

/* `key` needs no escaping, and is NULL outside an object. A bracket is one of "{}[]". */
void write_open(Writer *out, const char *key, char bracket);
void write_close(Writer *out, char bracket);

void write_null(Writer *out, const char *key);
void write_flag(Writer *out, const char *key, bool value);
void write_number(Writer *out, const char *key, int64_t value);
void write_count(Writer *out, const char *key, int64_t value);   /* null when negative */
void write_seconds(Writer *out, const char *key, Millis length); /* null for 0 */
void write_time(Writer *out, const char *key, WallTime time);    /* null for none and never */
void write_text(Writer *out, const char *key, const char *text); /* null for NULL */
void write_texts(Writer *out, const char *key, const char *const *texts);
void write_json(Writer *out, const char *key, const json_t *value);

/* Without printf, which would take most of the time. The second has three decimals. */
void append_integer(GString *text, int64_t value);
void append_seconds(GString *text, Millis length);
