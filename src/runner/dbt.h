/* What dbt's run_results.json says of a failure. */
#pragma once

#include "process/process.h"

typedef struct DbtResults DbtResults;

/*
 * Before the command starts: finds where dbt would write the file. In a dbt
 * project it adds a variable that dbt copies there, to tell apart jobs that share the project.
 */
DbtResults *dbt_results_expect(const ProcessSpec *spec);

/* What failed and the first error; NULL unless this command wrote the file, and something did. */
char *dbt_results_describe(const DbtResults *results);
