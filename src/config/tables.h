/* Lists of tables: public.orders, "sales.eu"."a, b" */
#pragma once

#include "config/config.h"

/* Appends a TableName for each, whose strings are kept in `strings`. */
bool tables_parse(const char *text, GArray *tables, GStringChunk *strings, GError **error);
