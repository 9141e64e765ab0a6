/* Loops that declare their item, as in `FOR_EACH(const Job, job, jobs)`. The body may append. */
#pragma once

#include <glib.h>

/* The inner loop runs once, only to declare the item. A `break` leaves the flag set. */
#define FOR_EACH_WHILE(Type, name, more, item)                                                 \
	for (size_t name##_index = 0, name##_open = 0; !name##_open && (more); name##_index++) \
		for (Type *name = (name##_open = 1, item); name##_open; name##_open = 0)

/* The pointers in a GPtrArray. */
#define FOR_EACH(Type, name, array) \
	FOR_EACH_WHILE(Type, name, name##_index < (array)->len, (array)->pdata[name##_index])

/* A pointer to each element of a GArray. */
#define FOR_EACH_ELEMENT(Type, name, array)                     \
	FOR_EACH_WHILE(Type, name, name##_index < (array)->len, \
		       &g_array_index(array, Type, name##_index))

static inline void *each_entry_of(GHashTable *table, GHashTableIter *each)
{
	g_hash_table_iter_init(each, table);
	return each;
}

/* The keys and values of a GHashTable, which the body must leave as it is. */
#define FOR_EACH_ENTRY(key, value, table)                                                   \
	for (void *key, *value, *key##_each = each_entry_of(table, &(GHashTableIter){ 0 }); \
	     g_hash_table_iter_next(key##_each, &key, &value);)
