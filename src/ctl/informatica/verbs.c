#include "ctl/verb.h"

const Verb informatica_verbs[] = { { NULL } };
