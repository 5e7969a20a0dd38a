/* A histogram spread over all PEs, filled with remote atomic adds in a plain loop.
 *
 *     oshcc -O2 histogram.c -o histogram && oshrun -n 4 ./histogram */
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>

enum { BINS_PER_PE = 1 << 16, UPDATES_PER_PE = 2000000 };

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    int pes = shmem_n_pes();
    long *bins = shmem_calloc(BINS_PER_PE, sizeof *bins);

    /* The sum of the bin numbers, as sent and as found, shows whether every update landed. */
    static long sums[2];
    uint64_t state = me + 1;
    double start = shmemx_wtime();
    for (long i = 0; i < UPDATES_PER_PE; i++) {
        long bin = (long)(next_random(&state) % ((uint64_t)pes * BINS_PER_PE));
        shmem_atomic_add(&bins[bin % BINS_PER_PE], 1, (int)(bin / BINS_PER_PE));
        sums[0] += bin;
    }
    shmem_barrier_all();
    double seconds = shmemx_wtime() - start;

    for (long i = 0; i < BINS_PER_PE; i++)
        sums[1] += bins[i] * ((long)me * BINS_PER_PE + i);
    shmem_sum_reduce(SHMEM_TEAM_WORLD, sums, sums, 2);
    if (me == 0)
        printf("%d PEs made %.0f million updates a second; the histogram is %s\n", pes,
               1e-6 * pes * UPDATES_PER_PE / seconds, sums[0] == sums[1] ? "correct" : "WRONG");

    shmem_free(bins);
    shmem_finalize();
    return sums[0] != sums[1];
}
