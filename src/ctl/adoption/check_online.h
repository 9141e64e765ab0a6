/* What `check --online` adds: the jobs, compared with the accounts they run on. It only reads. */
#pragma once

#include "ctl/verb.h"

/* Adds to two arrays of Remark. */
void check_online(const Invocation *invocation, Config *config, GArray *errors, GArray *warnings);
