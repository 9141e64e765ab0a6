/*
 * Keeps files and folders from a command that has the daemon's user. From then on, neither this
 * process nor its descendants can open, truncate or remove them, gain privileges, or look into the
 * memory or environment of any other process.
 */
#pragma once

#include "process/process.h"

/* All of these paths, which colons separate, or it fails. */
bool hide_named(const char *paths, GError **error);

/* Those that can be hidden without harm to the command, if Landlock works. */
void hide_harmlessly(char **paths, const ProcessSpec *spec);
