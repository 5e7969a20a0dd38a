/* Loaded by interpreter.c. */
#include "tests/shmem/common/check.h"

int run_extension(long *global_of_the_program);

int run_extension(long *global_of_the_program)
{
    static long own_global;
    int provided;
    REQUIRE(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    learn_place();
    long *word = symmetric_memory(sizeof *word);
    CHECK_EQ(shmem_addr_accessible(&own_global, right), 0);
    shmem_long_p(word, 1 + me, right);
    shmem_long_atomic_add(global_of_the_program, 1 + me, right);
    shmem_barrier_all();
    CHECK_EQ(*word, 1 + left);
    CHECK_EQ(*global_of_the_program, 1 + left);
    shmem_free(word);
    shmem_finalize();
    return verdict();
}
