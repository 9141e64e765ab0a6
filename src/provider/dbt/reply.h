/* What dbt Cloud's replies say. Pure. */
#pragma once

#include "provider/rest.h"

bool dbt_parse_read(const HttpReply *reply, RestFinding *finding);
bool dbt_parse_start(const HttpReply *reply, RestFinding *finding);

/* What went wrong, in dbt Cloud's words where it gave any. Not yet redacted. */
char *dbt_parse_problem(const HttpReply *reply);
