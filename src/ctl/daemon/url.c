#include "ctl/daemon/url.h"

#include "base/error.h"
#include "config/address.h"
#include "http/client.h"

#include <string.h>

bool is_url(const char *where)
{
	return where && strstr(where, "://");
}

static void set_from_environment(CURL *curl, CURLoption option, const char *variable)
{
	const char *value = g_getenv(variable);

	if (value && *value)
		curl_easy_setopt(curl, option, value);
}

static bool set_token(CURL *curl, GError **error)
{
	const char *given = g_getenv("SYNCRON_TOKEN");
	g_autofree char *token = g_strstrip(g_strdup(given ? given : ""));

	if (strpbrk(token, "\r\n"))
		return fail(error, "SYNCRON_TOKEN must be one line, with nothing but the token");
	curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
	curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, *token ? token : NULL);
	return true;
}

bool url_prepare(CURL *curl, const char *url, const char *path, GError **error)
{
	g_autoptr(GError) fault = NULL;
	g_autofree char *base = address_base_url(url, &fault), *host = NULL;

	if (!base)
		return fail_with(error, ERROR_USAGE, "-s: %s", fault->message);

	g_autofree char *whole = g_strconcat(base, path, NULL);

	g_uri_split(base, G_URI_FLAGS_ENCODED, NULL, NULL, &host, NULL, NULL, NULL, NULL, NULL);
	if (host && http_host_is_loopback(host))
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	else if (g_strcmp0(g_uri_peek_scheme(base), "https") != 0)
		return fail_with(error, ERROR_USAGE,
				 "-s: beyond this machine the URL must be https, or the token "
				 "would travel unencrypted");
	curl_easy_setopt(curl, CURLOPT_URL, whole);
	set_from_environment(curl, CURLOPT_CAINFO, "SSL_CERT_FILE");
	set_from_environment(curl, CURLOPT_CAPATH, "SSL_CERT_DIR");
	return set_token(curl, error);
}

bool url_fail(const char *url, CURLcode code, const char *doubt, GError **error)
{
	if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
		return fail(error,
			    "cannot verify the certificate of %s, so nothing was sent\n"
			    "For an authority of your own, name its certificate in SSL_CERT_FILE.",
			    url);
	if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
	    code == CURLE_SSL_CONNECT_ERROR)
		return fail_with(error, ERROR_NO_DAEMON, "cannot reach %s: %s", url,
				 curl_easy_strerror(code));
	return fail_with(error, ERROR_NO_DAEMON,
			 "the daemon at %s did not answer, or has stopped\n%s", url, doubt);
}
