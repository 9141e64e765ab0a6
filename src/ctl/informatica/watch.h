/* Follows a task's job from one look to the next, until it is where a step should take it. */
#pragma once

#include "ctl/informatica/organization.h"
#include "ctl/informatica/verbs.h"
#include "ctl/output.h"

/* Sets of states. */
#define IN(state) (1u << INGESTION_##state)
#define NO_JOB (IN(UNDEPLOYED) | IN(DEPLOY_FAILED))
#define UP (IN(RUNNING) | IN(WARNING))
#define ACTIVE (UP | IN(ON_HOLD) | IN(CHANGING))
#define BROKEN_OFF (IN(PARTIAL) | IN(STOPPED) | IN(FAILED))
#define AT_REST (IN(DEPLOYED) | BROKEN_OFF | IN(COMPLETED))

/* The numbers are sets of states. */
struct JobStep {
	const char *action;
	unsigned needless_in;
	unsigned allowed_in;
	unsigned goal;
	bool runs; /* a task that never ends has got there once it is up */
};

/* A task, and the latest look at its job. */
typedef struct {
	InformaticaTask task; /* borrowed from `first` */
	Look *first;
	Look *latest;
} Watch;

extern const char *const ingestion_state_words[];

bool look_is_in(const Look *look, unsigned states);
const char *look_status_word(const Look *look);
Style look_style(const Look *look);

Watch watch_begin(Look *look);
void watch_clear(void *data);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

json_t *watch_json(const Watch *watch);

/* Returns once the job is at the step's goal, or at rest elsewhere. */
bool watch_follow(Watch *watch, Organization *organization, const JobStep *step, bool sent,
		  Tick deadline, GError **error);

/* Fails unless it is at the goal. */
bool watch_arrived(const Watch *watch, const JobStep *step, GError **error);
