/* Puts the lines of one file into the loader's sections. */
#pragma once

#include "config/loader.h"

/* `file` must last as long as the configuration. */
void entries_read(Loader *loader, const char *file, const char *text, size_t size);
