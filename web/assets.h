/* The status page's files, built into the daemon. */
#pragma once

#include <stddef.h>

typedef struct {
	const char *path;
	const char *type; /* for Content-Type */
	const char *data;
	size_t size;
} WebAsset;

/* "/" is the page itself. NULL where there is no such file. */
const WebAsset *web_asset_find(const char *path);
