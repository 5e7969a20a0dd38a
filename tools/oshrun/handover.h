/* Jobs on other hosts, which srun, prterun or mpirun starts for us. */
#ifndef TOOLS_OSHRUN_HANDOVER_H
#define TOOLS_OSHRUN_HANDOVER_H

#include "tools/oshrun/options.h"

bool handover_needed(const struct options *options);

/* Returns oshrun's exit status. */
int handover_run(const struct options *options, const char *scratch);

#endif
