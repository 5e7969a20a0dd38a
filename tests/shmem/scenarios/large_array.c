/* Linked into scenarios-large alone, which makes that a different executable. */
#include "tests/shmem/scenarios/scenarios.h"

#include <sys/resource.h>
#include <sys/wait.h>

static char array[GIB];

/* Reading the array, which is what would take time, would cost a fault for every page or few. */
static void check_cost(int whose)
{
    struct rusage usage;
    REQUIRE(getrusage(whose, &usage) == 0);
    CHECK_RANGE(usage.ru_maxrss * KIB, 0, 200 * MIB);
    CHECK_RANGE(usage.ru_minflt, 0, 50000);
}

CASE(large_array_is_free)
{
    array[GIB / 3] = 3;
    start();
    shmem_char_p(&array[GIB - 1], 1 + me, right);
    shmem_barrier_all();
    CHECK_EQ(array[GIB - 1], 1 + left);
    CHECK_EQ(shmem_char_g(&array[GIB / 3], right), 3);
    CHECK_EQ(shmem_char_g(&array[GIB / 2], right), 0);
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        _exit(array[GIB / 3] == 3 && array[GIB - 1] == 1 + left ? 0 : 1);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    shmem_finalize();
    check_cost(RUSAGE_SELF);
    check_cost(RUSAGE_CHILDREN);
}
