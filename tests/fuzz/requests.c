/*
 * Requests to a real service, from where HTTP has been parsed. An input is several, parted by NULs:
 * "LISTENER METHOD TARGET", header lines, an empty line and the body.
 */
#include "fuzz.h"

#include "daemon/api/api.h"
#include "daemon/service.h"
#include "vendor/fivetran/descriptor.h"

#include <event2/event.h>

#define SECRET "secret"
#define SIGN \
	"SIGN" /* as a header's value: the body's right signature, which no fuzzer would guess */

enum {
	REQUESTS_MAX = 6,
};

/* Without commands, so that nothing is run. */
static const char config_text[] =
	"[daemon]\nstate_dir = /nonexistent\n"
	"[fivetran]\nurl = http://127.0.0.1:1\n"
	"[http]\nlisten = 0\ntoken_file = t\n"
	"[webhook]\nlisten = 0\nsecret_file = s\n"
	"[user o]\ntoken_file = o\nmay = operate\njobs = a, b\n"
	"[user v]\ntoken_file = v\n"
	"[notify n]\nurl = http://127.0.0.1:1\n"
	"[pool p]\nlimit = 1\n"
	"[job a]\nconnector = a\nschedule = @yearly\nremote = yes\npool = p\n"
	"[job b]\nconnector = g/b\nafter = a\npool = p\n"
	"[job é]\ntransformation = t\nafter = a, b\nready_by = @yearly\n"
	"[job w]\nconnector = w\naction = watch\n";

/* These take the place of the daemon's own, which need a socket. */
struct Client {
	GStrv lines;
	char *signature;
	bool answered;
	GDestroyNotify released;
	void *keeper;
};

const char *client_header(Client *client, const char *name)
{
	const size_t size = strlen(name);

	for (char **line = client->lines + 1; *line; line++)
		if (strncmp(*line, name, size) == 0 && (*line)[size] == ':')
			return g_str_equal(*line + size + 1, SIGN) ? client->signature
								   : *line + size + 1;
	return NULL;
}

char *client_peer(G_GNUC_UNUSED Client *client)
{
	return g_strdup("peer");
}

void client_add_header(G_GNUC_UNUSED Client *client, const char *name, const char *value)
{
	g_assert_true(!strpbrk(name, "\r\n") && !strpbrk(value, "\r\n"));
}

static void client_leave(Client *client)
{
	const GDestroyNotify released = client->released;

	client->released = NULL;
	if (released)
		released(client->keeper);
}

/* As in the daemon, it is released only later. */
void client_drop(G_GNUC_UNUSED Client *client)
{
}

/* No input is the daemon's fault, and what looks like JSON is JSON. */
void client_reply(Client *client, HttpStatus status, GString *body)
{
	g_autoptr(json_t) parsed = json_loadb(body->str, body->len, 0, NULL);

	g_assert_false(client->answered);
	g_assert_cmpint(status, !=, STATUS_FAILED);
	g_assert_true(parsed || body->str[0] != '{');
	client->answered = true;
	g_string_free(body, true);
	client_leave(client);
}

bool client_keep(Client *client, GDestroyNotify released, void *data)
{
	client->released = released;
	client->keeper = data;
	return true;
}

void client_stream(G_GNUC_UNUSED Client *client, const GString *piece)
{
	g_assert_true(g_utf8_validate_len(piece->str, piece->len, NULL));
}

static void send_request(Service *service, Client *client, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "\n\n", 2);
	const size_t body_size = parts[0] && parts[1] ? strlen(parts[1]) : 0;
	/* Without its NUL, so that the sanitizer sees a read past its end. */
	g_autofree char *body = body_size ? g_memdup2(parts[1], body_size) : g_strdup("");

	client->lines = g_strsplit(parts[0] ? parts[0] : "", "\n", -1);
	client->signature = g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)SECRET,
						    strlen(SECRET), (guchar *)body, body_size);

	g_auto(GStrv) words = g_strsplit(client->lines[0] ? client->lines[0] : "", " ", 3);

	if (g_strv_length(words) < 3)
		return;
	api_receive(&(ClientRequest){ (unsigned char)*words[0] % LISTENER_COUNT, words[1], words[2],
				      body, body_size },
		    client, service);
	g_assert_true(client->answered || client->released);
	service_step(service);
}

/* A vendor that never answers. */
typedef struct {
	Transport transport;
	GHookList unanswered;
} Silence;

static void send_nowhere(Transport *transport, G_GNUC_UNUSED const HttpRequest *request,
			 G_GNUC_UNUSED HttpDone done, void *data, GDestroyNotify release)
{
	GHookList *unanswered = &((Silence *)transport)->unanswered;
	GHook *hook = g_hook_alloc(unanswered);

	hook->data = data;
	hook->destroy = release;
	g_hook_prepend(unanswered, hook);
}

static void ignore_step(G_GNUC_UNUSED void *data, G_GNUC_UNUSED Tick deadline)
{
}

static bool accept_reload(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *by,
			  G_GNUC_UNUSED GError **error)
{
	return true;
}

/* A user's token is their name. */
static Config *load_config(void)
{
	static UserConfig shared = { .token.value = SECRET };
	Config *config = config_parse(config_text, strlen(config_text), "/nonexistent/f", NULL);
	AccountConfig *account =
		(AccountConfig *)config_find_account(config, &fivetran_vendor, NULL, NULL);

	((FivetranAccount *)account)->key.value = account->secret.value = SECRET;
	config->http.secret.value = config->webhook.secret.value = SECRET;
	FOR_EACH(UserConfig, user, config->users)
		user->token.value = user->name;
	g_ptr_array_add(config->users, &shared);
	return config;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
	g_autoptr(Config) config = load_config();
	g_autoptr(Store) store = store_open_in_memory();
	Silence silence = { { send_nowhere } };
	const ServiceHost host = { event_base_new(), &silence.transport, store,
				   .stepped = ignore_step, .reload = accept_reload };
	Client clients[REQUESTS_MAX] = { 0 };

	g_hook_list_init(&silence.unanswered, sizeof(GHook));

	Service *service = service_new(&host, config, NULL);

	service_step(service);
	for (size_t i = 0, at = 0; i < REQUESTS_MAX && at < size;
	     i++, at += strlen(text->str + at) + 1)
		send_request(service, &clients[i], text->str + at);
	for (size_t i = 0; i < REQUESTS_MAX; i++) {
		client_leave(&clients[i]);
		g_strfreev(clients[i].lines);
		g_free(clients[i].signature);
	}
	g_hook_list_clear(&silence.unanswered);
	service_free(service);
	event_base_free(host.events);
	return 0;
}
