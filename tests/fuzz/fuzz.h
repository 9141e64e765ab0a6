#pragma once

#include "base/time.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Three hours before a clock change in FUZZ_ZONE, which moves it by half an hour. */
#define FUZZ_ZONE "Australia/Lord_Howe"
#define FUZZ_TIME (INT64_C(1775304000) * SECOND)

/* Reads all of a string, so that the sanitizer sees whether it may be read. */
static inline void fuzz_touch(const char *text)
{
	g_assert_true(!text || strlen(text) < G_MAXINT);
}

static inline void fuzz_remove_folder(void);

/* For readers that take a path. Leave it empty, and it goes at the exit. */
static inline const char *fuzz_folder(void)
{
	static char *folder;

	if (!folder) {
		folder = g_dir_make_tmp("syncron-fuzz-XXXXXX", NULL);
		g_assert_cmpint(atexit(fuzz_remove_folder), ==, 0);
	}
	return folder;
}

static inline void fuzz_remove_folder(void)
{
	rmdir(fuzz_folder());
}

/* Returns the path of a new file in that folder. */
static inline char *fuzz_write(const char *name, const char *bytes, size_t size)
{
	char *path = g_build_filename(fuzz_folder(), name, NULL);

	g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
					       0600, NULL));
	return path;
}
