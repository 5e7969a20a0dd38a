/* A sample sort. The PEs agree on splitters, reserve room on each other with one atomic for each
 * pair, put their keys there, and sort what they got.
 *
 *     oshcc -O2 sort.c -o sort && oshrun -n 4 ./sort */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEYS_PER_PE = 100000, SAMPLES_PER_PE = 64 };

static uint32_t keys[KEYS_PER_PE];

static int compare(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static void *symmetric(size_t count, size_t size)
{
    void *block = shmem_calloc(count, size);
    if (!block) /* The library has said why. */
        shmem_global_exit(1);
    return block;
}

/* With the keys sorted: those for PE p lie from starts[p] up to starts[p + 1]. */
static void split(long *starts, int pes)
{
    static uint32_t mine[SAMPLES_PER_PE];
    size_t count = (size_t)pes * SAMPLES_PER_PE;
    uint32_t *samples = symmetric(count, sizeof *samples);
    for (long i = 0; i < SAMPLES_PER_PE; i++)
        mine[i] = keys[i * KEYS_PER_PE / SAMPLES_PER_PE];
    shmem_fcollect(SHMEM_TEAM_WORLD, samples, mine, SAMPLES_PER_PE);
    qsort(samples, count, sizeof *samples, compare);
    for (long pe = 0, i = 0; pe < pes; pe++) {
        while (i < KEYS_PER_PE && keys[i] < samples[pe * SAMPLES_PER_PE])
            i++;
        starts[pe] = i;
    }
    starts[pes] = KEYS_PER_PE;
    shmem_free(samples);
}

/* Returns this PE's share of all keys, sorted. */
static uint32_t *sort(long *count, int pes)
{
    static long received, most;
    long starts[pes + 1], offsets[pes];
    qsort(keys, KEYS_PER_PE, sizeof *keys, compare);
    split(starts, pes);

    for (int pe = 0; pe < pes; pe++)
        shmem_atomic_fetch_add_nbi(&offsets[pe], &received, starts[pe + 1] - starts[pe], pe);
    shmem_barrier_all();
    shmem_max_reduce(SHMEM_TEAM_WORLD, &most, &received, 1);
    uint32_t *share = symmetric(most, sizeof *share);

    for (int pe = 0; pe < pes; pe++)
        shmem_put_nbi(&share[offsets[pe]], &keys[starts[pe]], starts[pe + 1] - starts[pe], pe);
    shmem_barrier_all();
    qsort(share, received, sizeof *share, compare);
    *count = received;
    return share;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();
    /* If nothing is lost, repeated or out of order, all of these add up to 0 over the PEs. */
    static struct {
        uint64_t keys_lost, sum_lost, inversions;
    } faults = {.keys_lost = KEYS_PER_PE};
    uint64_t state = me + 1;
    for (long i = 0; i < KEYS_PER_PE; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        faults.sum_lost += keys[i] = state >> 32;
    }

    long count;
    uint32_t *share = sort(&count, pes);

    static uint32_t largest;
    largest = count ? share[count - 1] : 0;
    shmem_barrier_all();
    uint32_t before = me ? shmem_g(&largest, me - 1) : 0;
    for (long i = 0; i < count; before = share[i++]) {
        faults.keys_lost--;
        faults.sum_lost -= share[i];
        faults.inversions += share[i] < before;
    }
    shmem_sum_reduce(SHMEM_TEAM_WORLD, (uint64_t *)&faults, (uint64_t *)&faults, 3);
    int wrong = faults.keys_lost || faults.sum_lost || faults.inversions;
    if (me == 0)
        printf("%d PEs sorted %ld keys %s\n", pes, (long)pes * KEYS_PER_PE,
               wrong ? "WRONGLY" : "correctly");
    shmem_free(share);
    shmem_finalize();
    return wrong;
}
