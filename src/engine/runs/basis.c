#include "engine/runs/basis.h"

#include "engine/runs/job.h"
#include "engine/runs/run.h"

#define LONG_AGO 1
#define UNKNOWN_BASIS ((Basis){ { { LONG_AGO, LONG_AGO } } })

bool job_is_source(const Job *job)
{
	return job_required_count(job) == 0;
}

static Basis basis_from(const Job *job, WallTime due)
{
	const bool scheduled = job->config && job->config->rules;

	return (Basis){ { { due, scheduled ? job_next_fire(job->config, due) : due } } };
}

void basis_note_due(Run *run)
{
	if (job_is_source(run->job))
		run->basis = basis_from(run->job, run_now(run).wall);
}

void basis_note_success(Run *run)
{
	if (!run_has_started(run) || run->basis.sources[0].from == TIME_NONE)
		basis_settle(run);
	run->job->basis = run->basis;
}

void basis_inherit(Job *job)
{
	job->basis = job_is_source(job) ? basis_from(job, job->last_success) : UNKNOWN_BASIS;
}

/* A person has found its latest result wrong, so that meets no deadline. */
void basis_disown(Job *job)
{
	job->basis = UNKNOWN_BASIS;
	job->deadline.met_at = TIME_NONE;
}

static Basis basis_of(const Job *job)
{
	if (job->basis.sources[0].from != TIME_NONE)
		return job->basis;
	/* A success from before bases were kept. */
	return job->last_success != TIME_NONE ? basis_from(job, job->last_success) : UNKNOWN_BASIS;
}

/* It misses every deadline that the other misses. */
static bool is_as_old(Period source, Period other)
{
	return source.from <= other.from && source.until <= other.until;
}

static void add(Basis *basis, Period source)
{
	Basis kept = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < BASIS_SIZE && basis->sources[i].from != TIME_NONE; i++) {
		if (is_as_old(basis->sources[i], source))
			return;
		if (!is_as_old(source, basis->sources[i]))
			kept.sources[count++] = basis->sources[i];
	}
	if (count == BASIS_SIZE) {
		const Period last = kept.sources[--count];

		source = (Period){ MIN(source.from, last.from), MIN(source.until, last.until) };
	}
	kept.sources[count] = source;
	*basis = kept;
}

void basis_settle(Run *run)
{
	const Job *job = run->job;

	if (job_is_source(job)) {
		/* The due time of a run for a deadline is that deadline. */
		if (run->basis.sources[0].from == TIME_NONE)
			run->basis = basis_from(job, MIN(run->record.due_at, run_now(run).wall));
		return;
	}
	run->basis = (Basis){ 0 };
	for (size_t i = 0; i < job_required_count(job); i++) {
		const Basis upstream = basis_of(job_upstream_at(job, i));

		for (size_t j = 0; j < BASIS_SIZE && upstream.sources[j].from != TIME_NONE; j++)
			add(&run->basis, upstream.sources[j]);
	}
}

bool basis_meets(const Basis *basis, Period period)
{
	for (size_t i = 0; i < BASIS_SIZE && basis->sources[i].from != TIME_NONE; i++)
		if (basis->sources[i].from < period.from && basis->sources[i].until < period.until)
			return false;
	return true;
}

bool job_meets(const Job *job, Period period)
{
	const Basis basis = basis_of(job);

	return job->last_success != TIME_NONE && basis_meets(&basis, period);
}
