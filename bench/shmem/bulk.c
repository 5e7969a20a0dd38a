/* Streams of large transfers between PE 0 and PE 1. */
#include "bench/shmem/job.h"

static void put(long iterations, size_t bytes)
{
    if (me != 0)
        return;
    for (long i = 0; i < iterations; i++)
        shmem_putmem(dest, source, bytes, 1);
    shmem_quiet();
}

static void verify_put(long, size_t bytes)
{
    if (me == 1)
        bench_expect_filled(dest, bytes, 0);
}

static void get(long iterations, size_t bytes)
{
    for (long i = 0; me == 0 && i < iterations; i++)
        shmem_getmem(dest, source, bytes, 1);
}

static void verify_get(long, size_t bytes)
{
    if (me == 0)
        bench_expect_filled(dest, bytes, 1);
}

BENCH_CASES({"put-16k", 16 * KIB, prepare_source, put, .verify = verify_put},
            {"put-4m", 4 * MIB, prepare_source, put, .verify = verify_put},
            {"get-4m", 4 * MIB, prepare_source, get, .verify = verify_get})

#ifdef BENCH_FLOOR
BENCH_CASES({"photon-stream-1m", MIB, prepare_source, put, .verify = verify_put},
            {"photon-heap-1m", MIB, prepare_source, put, .verify = verify_put})
#endif
