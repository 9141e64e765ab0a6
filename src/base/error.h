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
} ErrorCode;

/* Both set the error and return false, for `return fail(error, ...)`. */
bool fail_with(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define fail(error, ...) fail_with(error, ERROR_FAILED, __VA_ARGS__)
