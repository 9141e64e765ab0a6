#include "ctl/verb.h"

const Verb fivetran_verbs[] = { { NULL } };
