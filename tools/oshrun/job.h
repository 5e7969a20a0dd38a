/* A job on this machine, from starting its PEs to judging how it ended. */
#ifndef TOOLS_OSHRUN_JOB_H
#define TOOLS_OSHRUN_JOB_H

#include "tools/oshrun/options.h"

/* Returns oshrun's exit status. */
int job_run(struct options *options, const char *scratch);

#endif
