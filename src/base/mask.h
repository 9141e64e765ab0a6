/* A set of secrets, to be struck out of text that others wrote before it is shown or kept. */
#pragma once

#include <glib.h>

#define SECRET_MASK "******"

enum {
	SHORTEST_SECRET = 4, /* striking out less would garble the text and hide nothing */
};

typedef struct Mask Mask;

Mask *mask_new(void);
void mask_free(Mask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mask, mask_free)

/*
 * Adds the secret as it is and as programs print it: escaped, quoted, percent-encoded, in base64,
 * or line by line. NULL and the empty string are ignored.
 */
void mask_add(Mask *mask, const char *secret);

/* A copy without the secrets. Mask before cutting or tidying, which could disguise one. */
char *mask_text(const Mask *mask, const char *text);

/* The same, as text_printable() then makes it. NULL for NULL. */
char *mask_quote(const Mask *mask, const char *text, size_t max_characters);

/* Masks bytes that arrive in pieces, wherever they were cut. */
typedef struct MaskStream MaskStream;

/* The mask must outlive the stream. */
MaskStream *mask_stream_new(const Mask *mask);

/* Appends to `masked` all but an ending that may turn out to begin a secret. */
void mask_stream_write(MaskStream *stream, const char *bytes, size_t size, GString *masked);

/* Appends what was held back, and frees the stream. */
void mask_stream_end(MaskStream *stream, GString *masked);
