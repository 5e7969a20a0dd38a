/* figures ROUNDS: the measurements of perftest, made through OpenSHMEM by two PEs. */
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { BULK = 1024 * 1024, ROUNDS_PER_BULK = 20 };

static long *flag;
static char *bulk;

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void put_and_complete(long round)
{
    shmem_long_p(flag, round, 1 - shmem_my_pe());
    shmem_quiet();
}

/* As ib_write_lat does: write, take the completion, and spin on plain memory. */
static void ping_pong(long round)
{
    if (shmem_my_pe() == 0)
        put_and_complete(round);
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != round)
        continue;
    if (shmem_my_pe() == 1)
        put_and_complete(round);
}

/* As a program would. The library's wait also makes progress, and gives way. */
static void ping_pong_with_waits(long round)
{
    if (shmem_my_pe() == 0)
        shmem_long_p(flag, round, 1);
    shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
    if (shmem_my_pe() == 1)
        shmem_long_p(flag, round, 0);
}

static void get(long)
{
    if (shmem_my_pe() == 0)
        shmem_long_g(flag, 1);
}

static double median_microseconds(void (*operation)(long round), long rounds)
{
    double *times = calloc(rounds, sizeof *times);
    if (!times)
        shmem_global_exit(1);
    for (long round = 0; round < rounds; round++) {
        double start = shmemx_wtime();
        operation(round + 1);
        times[round] = shmemx_wtime() - start;
    }
    shmem_barrier_all();
    qsort(times, rounds, sizeof *times, compare);
    double median = times[rounds / 2];
    free(times);
    return median * 1e6;
}

static double mib_per_second(void (*move)(void *, const void *, size_t, int), long count)
{
    double start = shmemx_wtime();
    for (long i = 0; i < count && shmem_my_pe() == 0; i++)
        move(bulk, bulk, BULK, 1);
    shmem_quiet();
    double seconds = shmemx_wtime() - start;
    shmem_barrier_all();
    return (double)count / seconds;
}

static void report(const char *name, double figure)
{
    if (shmem_my_pe() == 0)
        printf("%s %.2f\n", name, figure);
}

int main(int argc, char **argv)
{
    long rounds = argc == 2 ? strtol(argv[1], nullptr, 10) : 0;
    if (rounds < ROUNDS_PER_BULK)
        return 2;
    shmem_init();
    flag = shmem_calloc(1, sizeof *flag);
    bulk = shmem_calloc(1, BULK);
    shmem_getmem(bulk, bulk, BULK, 1 - shmem_my_pe()); /* connects, and registers the heap */
    shmem_barrier_all();
    report("write", median_microseconds(ping_pong, rounds) / 2);
    report("wait", median_microseconds(ping_pong_with_waits, rounds) / 2);
    report("read", median_microseconds(get, rounds));
    report("writes", mib_per_second(shmem_putmem_nbi, rounds / ROUNDS_PER_BULK));
    report("reads", mib_per_second(shmem_getmem_nbi, rounds / ROUNDS_PER_BULK));
    shmem_finalize();
    return 0;
}
