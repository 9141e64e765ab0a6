#include "engine/odds.h"

#include <glib.h>
#include <math.h>

#define UNKNOWN_USUAL_SECONDS 90.0
#define SURPRISE_SHARE 0.05 /* of executions, that are nothing like the earlier ones */
#define FIRST_SPREAD 0.3
#define LEAST_SPREAD 0.05
#define MEMORY 10 /* executions, roughly */
#define SURPRISE_SPREADS 3.0
#define LOGISTIC_SCALE 1.7 /* fits a logistic curve to a normal one */

static double seconds(Millis length)
{
	return (double)length / SECOND;
}

void habit_learn(Habit *habit, Millis duration)
{
	const double sample = log(seconds(MAX(duration, SECOND)));
	const double error = sample - habit->log_usual;

	if (habit->samples == 0) {
		*habit = (Habit){ .samples = 1, .log_usual = sample, .spread = FIRST_SPREAD };
		return;
	}
	/* A surprise may be the new normal, so it makes the past count for less. */
	if (fabs(error) > SURPRISE_SPREADS * habit->spread)
		habit->samples = 1;
	habit->samples = MIN(habit->samples + 1, MEMORY);

	const double weight = 1.0 / (double)habit->samples;
	const double variance = habit->spread * habit->spread;

	habit->log_usual += weight * error;
	habit->spread = sqrt((1 - weight) * (variance + weight * error * error));
	habit->spread = MAX(habit->spread, LEAST_SPREAD);
}

Millis habit_usual(const Habit *habit)
{
	return habit->samples ? llround(exp(habit->log_usual) * SECOND) : 0;
}

/* The share of executions that outlast `age`: a bell around the usual, and a long tail. */
static double survival(const Habit *habit, double age)
{
	if (habit->samples == 0)
		return 1 / (1 + age / UNKNOWN_USUAL_SECONDS);

	const double excess = log(MAX(age, 0.001)) - habit->log_usual;
	const double usual = 1 / (1 + exp(MIN(LOGISTIC_SCALE * excess / habit->spread, 100)));

	return (1 - SURPRISE_SHARE) * usual + SURPRISE_SHARE / (1 + exp(excess));
}

Millis habit_patience(const Habit *habit, Millis age, double delay, Millis limit)
{
	const double from = seconds(age), running = survival(habit, from);
	const double detail = habit->samples ? habit->spread / 3 : 1;
	double waited = 0, accrued = 0;

	while (waited < seconds(limit)) {
		const double step = 0.25 + MIN(waited / 4, (from + waited) * detail);
		const double ended = 1 - survival(habit, from + waited + step / 2) / running;

		if (accrued + ended * step >= delay)
			return MIN(llround((waited + (delay - accrued) / ended) * SECOND), limit);
		accrued += ended * step;
		waited += step;
	}
	return limit;
}
