/* init: a first configuration, from what the account has. */
#pragma once

#include "ctl/verb.h"

bool init_run(const Invocation *invocation, GError **error);
