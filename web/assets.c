#include "assets.h"

#include <glib.h>
#include <string.h>

#define HTML "text/html; charset=utf-8"

/* Each file is also listed in local.am, so that a change to it rebuilds this one. */
#define ASSETS(X) X(index_html, "/", "index.html", HTML)

#define EMBED(symbol, path, file, type)                     \
	__asm__(".pushsection .rodata\n" #symbol ":\n"      \
		".incbin \"" WEB_SOURCE_DIR "/" file "\"\n" \
		".byte 0\n"                                 \
		".popsection");                             \
	extern const char symbol[] __attribute__((visibility("hidden")));
ASSETS(EMBED)

const WebAsset *web_asset_find(const char *path)
{
#define DESCRIBE(symbol, path, file, type) { path, type, symbol },
	static WebAsset assets[] = { ASSETS(DESCRIBE) };

	for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
		if (g_str_equal(path, assets[i].path)) {
			assets[i].size = strlen(assets[i].data);
			return &assets[i];
		}
	}
	return NULL;
}
