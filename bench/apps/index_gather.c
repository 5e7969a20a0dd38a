/* Index gather: result[i] = table[index[i]], from a table that is dealt out to the PEs in turn. */
#include "bench/apps/app.h"

enum { WORDS = (1 << 20) / APP_SHRINK, READS = (1 << 19) / APP_SHRINK };

static double index_gather(void)
{
    int *index = app_private(READS, sizeof *index);
    long *result = app_private(READS, sizeof *result);
    for (long i = 0; i < READS; i++)
        index[i] = bench_below(bench_random(me, i), WORDS * npes);

    app_start();
    long *table = app_symmetric(WORDS, sizeof *table);
    for (long i = 0; i < WORDS; i++)
        table[i] = ~(i * npes + me);
    shmem_barrier_all();
    for (long i = 0; i < READS; i++)
        shmem_long_get_nbi(&result[i], &table[index[i] / npes], 1, index[i] % npes);
    shmem_quiet();
    double elapsed = app_stop();

    for (long i = 0; i < READS; i++)
        bench_expect(result[i] == ~(long)index[i]);
    free(index);
    free(result);
    return elapsed;
}

BENCH_CASES({"index-gather", .measure = index_gather})
