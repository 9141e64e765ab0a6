/* Checks that several of the unit tests make. */
#pragma once

#include "base/time.h"

#include <glib.h>
#include <string.h>

static inline WallTime time_of(const char *text)
{
	WallTime time = 0;

	g_assert_true(time_parse(text, &time));
	return time;
}

static inline void expect_error(const char *input, const GError *error, const char *part)
{
	if (!error || !strstr(error->message, part))
		g_error("for \"%s\", expected \"%s\" but got \"%s\"", input, part,
			error ? error->message : "no error");
}
