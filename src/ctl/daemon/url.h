/* A daemon on another machine, reached through its [http] listener. */
#pragma once

#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

/* Of what -s was given, which may be NULL. */
bool is_url(const char *where);

/* Aims the handle at a path under the URL, with SYNCRON_TOKEN. Fails if that would expose it. */
bool url_prepare(CURL *curl, const char *url, const char *path, GError **error);

/* Says why no answer came. `doubt` is a sentence, or empty. */
bool url_fail(const char *url, CURLcode code, const char *doubt, GError **error);
