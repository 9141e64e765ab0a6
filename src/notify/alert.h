/* Who is told of an alert, and in what words. */
#pragma once

#include "engine/engine.h"

/* What one [notify] section asks for. */
typedef struct {
	unsigned events;
	GHashTable *jobs; /* names, borrowed from the configuration; empty for all */
} AlertFilter;

AlertFilter alert_filter_from(const NotifyConfig *config);
void alert_filter_clear(AlertFilter *filter);
bool alert_filter_passes(const AlertFilter *filter, const Alert *alert);

/* The JSON of docs/alerts.md, on one line. */
char *alert_payload(const Alert *alert);

/* The same for `notify test`, whose event is "test". */
char *alert_test_payload(WallTime at);
