/* Pings `heartbeat_url` while scheduling works, so that someone else notices when it does not. */
#pragma once

#include "engine/engine.h"
#include "notify/courier.h"

typedef struct Heartbeat Heartbeat;

Heartbeat *heartbeat_new(struct event_base *events, Courier *courier, const Engine *engine);

/* Free the transport first. */
void heartbeat_free(Heartbeat *heartbeat);

void heartbeat_configure(Heartbeat *heartbeat, const Config *config);
