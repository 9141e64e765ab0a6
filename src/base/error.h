#pragma once

#include <glib.h>
#include <stdbool.h>

#define SYNCRON_ERROR (g_quark_from_static_string("syncron"))

/* Only what callers tell apart: each maps to an exit status or an HTTP status. */
typedef enum {
	ERROR_FAILED,
	ERROR_USAGE,     /* the request itself is wrong */
	ERROR_NOT_FOUND, /* it names something that does not exist */
	ERROR_CONFLICT,  /* it does not fit the present state */
	ERROR_NO_DAEMON,
	ERROR_BUSY, /* it may work if tried again */
} ErrorCode;

static inline bool error_result(void)
{
	return false;
}

/* Both set the error and are false, where an analyser can see it: `return fail(error, ...)`. */
#define fail_with(error, ...) (g_set_error(error, SYNCRON_ERROR, __VA_ARGS__), error_result())
#define fail(error, ...) fail_with(error, ERROR_FAILED, __VA_ARGS__)

/* For a function that returns a pointer. */
#define fail_null(error, ...) (g_set_error(error, SYNCRON_ERROR, ERROR_FAILED, __VA_ARGS__), NULL)
