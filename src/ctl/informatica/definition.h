/* Checks a task definition, without asking Informatica. */
#pragma once

#include "ctl/informatica/attributes.h"

/* Accepts any JSON. Returns an array of {"severity": "error" or "warning", "path", "message"}. */
json_t *definition_check(json_t *definition, TargetType target);
