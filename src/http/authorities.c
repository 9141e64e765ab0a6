#include "http/authorities.h"

#include "base/time.h"

#include <glib.h>
#include <glob.h>

#define AUTHORITIES_KEPT (10 * MINUTE)

/* Whether it has the links by which OpenSSL finds a certificate. */
static bool is_hashed(const char *folder)
{
	g_autofree char *pattern = g_build_filename(folder, "*.0", NULL);
	glob_t found;
	const bool hashed = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;

	globfree(&found);
	return hashed;
}

static void use_systems(CURL *easy)
{
	static int hashed = -1; /* a look at the folder is too slow for each request */
	const char *named_file = g_getenv("SSL_CERT_FILE"),
		   *named_folder = g_getenv("SSL_CERT_DIR");
	const char *bundle = NULL, *usual = NULL, *file = NULL;

	curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
	curl_easy_getinfo(easy, CURLINFO_CAPATH, &usual);
	if (hashed < 0)
		hashed = usual && is_hashed(usual);

	/* The system's folder yields just the one that is needed; its bundle, megabytes. */
	const char *folder = named_folder && *named_folder ? named_folder : hashed ? usual : NULL;

	if (named_file && *named_file && g_strcmp0(named_file, bundle) != 0)
		file = named_file;
	else if (!folder || (g_strcmp0(folder, usual) != 0 && bundle &&
			     g_file_test(bundle, G_FILE_TEST_EXISTS)))
		file = bundle;
	curl_easy_setopt(easy, CURLOPT_CAINFO, file);
	curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

bool authorities_set(CURL *easy, const char *own_file)
{
	curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, (long)(AUTHORITIES_KEPT / SECOND));
	if (!own_file) {
		use_systems(easy);
		return true;
	}
	curl_easy_setopt(easy, CURLOPT_CAINFO, own_file);
	curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	return g_file_test(own_file, G_FILE_TEST_IS_REGULAR) ||
	       !g_file_test(own_file, G_FILE_TEST_EXISTS);
}
