#pragma once

#include "config/config.h"

/* Appends a Remark for each thing that is allowed, but is likely to be a mistake. */
void lint_config(const Config *config, WallTime now, GArray *warnings);
