/* How likely an execution is to have ended, given how long its job's earlier ones took. */
#pragma once

#include "base/time.h"

/* A zeroed one knows nothing. */
typedef struct {
	int64_t samples;
	double log_usual; /* of seconds */
	double spread;    /* the standard deviation of that logarithm */
} Habit;

void habit_learn(Habit *habit, Millis duration);

/* 0 until learnt. */
Millis habit_usual(const Habit *habit);

/*
 * How long an execution that was still running at `age` can be left unread before its end is
 * expected to have gone unnoticed for `delay` seconds. At most `limit`.
 */
Millis habit_patience(const Habit *habit, Millis age, double delay, Millis limit);
