#include "ctl/verb.h"

const Verb adoption_verbs[] = { { NULL } };
