#include "ctl/verb.h"

const Verb daemon_verbs[] = { { NULL } };
