/* Cases that need a process life of their own. Each starts and ends the library itself. */
#ifndef TESTS_SHMEM_SCENARIOS_H
#define TESTS_SHMEM_SCENARIOS_H

#include "tests/shmem/common/check.h"

/* What follows the case's name on the command line; it must be there. */
const char *argument(int index);
long long number_argument(int index);
/* Collective: checks that puts to the heap and to globals reach the neighbour. */
void check_communication(void);
/* Returns once SIGSTOP has taken effect. */
void stop_process(pid_t pid);

#endif
