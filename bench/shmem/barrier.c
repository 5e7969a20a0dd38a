/* Barriers, and the heap calls that contain them. */
#include "bench/shmem/job.h"

/* After a barrier, what the previous PE wrote before it must be here. */
static void expect_ordering(void (*synchronize)(void))
{
    for (size_t turn = 0; turn < 4; turn++) {
        shmem_long_p(&dest[turn], bench_word(me, turn), (me + 1) % npes);
        synchronize();
        bench_expect(dest[turn] == bench_word((me + npes - 1) % npes, turn));
    }
}

static void barrier(long iterations, size_t)
{
    for (long i = 0; i < iterations; i++)
        shmem_barrier_all();
}

static void verify_barrier(long, size_t)
{
    expect_ordering(shmem_barrier_all);
}

BENCH_CASES({"barrier", .run = barrier, .verify = verify_barrier})

#ifndef BENCH_FLOOR
static void malloc_free(long iterations, size_t bytes)
{
    for (long i = 0; i < iterations; i++) {
        long *block = shmem_malloc(bytes);
        bench_expect(block != nullptr);
        if (block)
            *block = i;
        shmem_free(block);
    }
}

BENCH_CASES({"malloc-free", KIB, .run = malloc_free})
#endif

#if HAS_SHMEM_1_5
static void quiet_and_sync(void)
{
    shmem_quiet();
    bench_expect(shmem_team_sync(SHMEM_TEAM_WORLD) == 0);
}

static void team_barrier(long iterations, size_t)
{
    for (long i = 0; i < iterations; i++)
        quiet_and_sync();
}

static void verify_team_barrier(long, size_t)
{
    expect_ordering(quiet_and_sync);
}

BENCH_CASES({"team-barrier", .run = team_barrier, .verify = verify_team_barrier})
#endif
