/* Follows a triggered run until the evidence ends it, or shows that its start had no effect. */
#pragma once

#include "engine/runs/model.h"

void follow_note_sighting(Run *run);
void follow_consider(Run *run);
