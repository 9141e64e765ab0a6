/* The functions behind `syncronctl informatica`. */
#pragma once

#include "ctl/informatica/attributes.h"
#include "ctl/verb.h"

/* Offline */
bool verb_informatica_validate(const Invocation *invocation, GError **error);
bool verb_informatica_attributes(const Invocation *invocation, GError **error);

/* The type of --target; TARGET_ANY if it is absent and not `required`. */
bool invocation_target(const Invocation *invocation, bool required, TargetType *target,
		       GError **error);

/* Checks a definition and reports as `validate` does. Fails if it must not be sent. */
bool definition_approve(const Invocation *invocation, json_t *definition, GError **error);

/* Tasks */
bool verb_informatica_list(const Invocation *invocation, GError **error);
bool verb_informatica_show(const Invocation *invocation, GError **error);
bool verb_informatica_create(const Invocation *invocation, GError **error);

/* Their jobs */
bool verb_informatica_status(const Invocation *invocation, GError **error);

/* The verb's `data` is one of the steps below. */
bool verb_informatica_step(const Invocation *invocation, GError **error);

typedef struct JobStep JobStep;

extern const JobStep job_deploy, job_start, job_resume, job_stop, job_undeploy;
