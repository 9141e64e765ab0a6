/* What lies behind a Config. Private to this folder. */
#pragma once

#include "config/config.h"

typedef struct {
	Config config;
	GHashTable *jobs_by_name;
	/* All that the configuration points to. */
	GStringChunk *strings;
	GPtrArray *blocks;
	GPtrArray *arrays;
	GPtrArray *zones;
} Storage;

extern const char *const vendor_words[VENDOR_LOCAL + 1];

/* With the daemon's defaults, and no sections. */
Storage *storage_new(const char *path);

/* Each result lasts as long as the configuration. */
const char *storage_copy(Storage *storage, const char *text);
void *storage_alloc(Storage *storage, size_t size); /* zeroed */
GArray *storage_take_array(Storage *storage, GArray *array);
