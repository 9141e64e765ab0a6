/* The certificate authorities that libcurl trusts. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

/*
 * The system's, or those of SSL_CERT_FILE and SSL_CERT_DIR; `own_file`, unless NULL, replaces them.
 * Fails if that could be a pipe, on which libcurl waits.
 */
bool authorities_set(CURL *easy, const char *own_file);
