/* Stands in for every vendor: each answers at once, and all that is started succeeds on time. */
#pragma once

#include "engine/engine.h"

typedef struct Pretence Pretence;

/* The requests that one account was sent. */
typedef struct {
	const char *account;
	int64_t quota; /* an hour; -1 where there is none */
	bool quota_assumed;
	int64_t starts;
	int64_t reads;
	int64_t busiest_hour;
	int64_t hour; /* since the beginning, and its requests so far */
	int64_t in_hour;
} Traffic;

/* `durations` has one for each job. It, the engine and its configuration must outlast this. */
Pretence *pretence_new(Engine *engine, const Millis *durations, Now now);
void pretence_free(Pretence *pretence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pretence, pretence_free)

/* Ends the executions that are due. Call it before the engine advances. */
void pretence_catch_up(Pretence *pretence, Now now);

/* Carries out the effects, and returns when the engine should next advance. */
Tick pretence_answer(Pretence *pretence, const Effects *effects, Now now);

const GPtrArray *pretence_traffic(const Pretence *pretence); /* of Traffic */
