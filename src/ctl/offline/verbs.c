#include "ctl/verb.h"

const Verb offline_verbs[] = { { NULL } };
