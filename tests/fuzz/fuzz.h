#pragma once

#include "base/time.h"

#include <glib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Three hours before a clock change in FUZZ_ZONE, which moves it by half an hour. */
#define FUZZ_ZONE "Australia/Lord_Howe"
#define FUZZ_TIME (INT64_C(1775304000) * SECOND)

/* Reads all of a string, so that the sanitizer sees whether it may be read. */
static inline void fuzz_touch(const char *text)
{
	g_assert_true(!text || strlen(text) < G_MAXINT);
}
