/* Prunes history in slices between other work. History grows only with work, so it has no timer. */
#pragma once

#include "store/store.h"

struct event_base;

typedef struct Janitor Janitor;

Janitor *janitor_new(struct event_base *events, Store *store, const Engine *engine);
void janitor_free(Janitor *janitor);

/* Begins a pass, unless one was made lately. */
void janitor_prompt(Janitor *janitor, Millis keep_history, Now now);
