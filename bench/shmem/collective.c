/*
 * Collectives that move data, over all PEs, in active-set and team form.
 *
 * Each iteration writes a word in every cache line of the source and checks one in every line of
 * the result: lines that stayed in a cache would flatter every implementation. The words between
 * are checked once, after the loop.
 */
#include "bench/shmem/job.h"

#include <errno.h>

enum { LINE_WORDS = 8, HALF_BYTES = BUFFER_BYTES / 2 };

/* A PE may be a call ahead of another, so consecutive calls alternate between two of each. */
static struct workspace {
    long sync[SHMEM_SYNC_SIZE];
    double work[HALF_BYTES / sizeof(double) / 2 + 1];
} *workspaces;

static void *result_of(long turn)
{
    return (char *)dest + turn % 2 * HALF_BYTES;
}

static void make_workspaces(void)
{
    if (workspaces)
        return;
    workspaces = shmem_align(4096, 2 * sizeof *workspaces);
    errno = ENOMEM;
    bench_require(workspaces != nullptr, "shmem_align");
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        workspaces[0].sync[i] = workspaces[1].sync[i] = SHMEM_SYNC_VALUE;
}

/* All data are small whole numbers in doubles, so that sums are exact in any order. */
static double run_base;

static double contribution(int pe, size_t index, long turn)
{
    return run_base + pe * 1e6 + (double)index + (index % LINE_WORDS == 0 ? (double)turn : 0);
}

static void prepare(size_t bytes)
{
    if (!bench_can(bytes <= HALF_BYTES))
        return;
    make_workspaces();
    run_base = (double)(bench_word(0, 0) >> 20);
    double *values = (double *)source;
    for (size_t i = 0; i < bytes / sizeof *values; i++)
        values[i] = contribution(me, i, 0);
}

static void prepare_for_each_pe(size_t bytes)
{
    prepare(bytes * npes);
}

static void dirty(size_t words, long turn)
{
    double *values = (double *)source, first = contribution(me, 0, turn);
    for (long i = 0; i < (long)words; i += LINE_WORDS)
        values[i] = first + (double)i;
}

/* Checks that values[i] is first + i * slope in each line. */
static void read_lines(const double *values, size_t words, double first, double slope)
{
    bool right = true;
    for (long i = 0; i < (long)words; i += LINE_WORDS)
        right &= values[i] == first + (double)i * slope;
    bench_expect(right);
}

/* Checks every word of a block that came from the source of one PE. */
static void expect_copy(const double *values, size_t words, int pe, size_t offset, long turn)
{
    bool right = true;
    for (size_t i = 0; i < words; i++)
        right &= values[i] == contribution(pe, offset + i, turn);
    bench_expect(right);
}

typedef void collective_call(void *result, size_t words, struct workspace *space);

/* Contributions grow linearly with the PE. */
static double total(size_t index, long turn)
{
    return (contribution(0, index, turn) + contribution(npes - 1, index, turn)) / 2 * npes;
}

static inline void sum_loop(collective_call *call, long iterations, size_t words)
{
    for (long turn = 1; turn <= iterations; turn++) {
        dirty(words, turn);
        call(result_of(turn), words, &workspaces[turn % 2]);
        read_lines(result_of(turn), words, total(0, turn), npes);
    }
}

static void verify_sum(long iterations, size_t bytes)
{
    const double *values = result_of(iterations);
    bool right = true;
    for (size_t i = 0; i < bytes / sizeof *values; i++)
        right &= values[i] == total(i, iterations);
    bench_expect(right);
}

/* The barrier keeps the root from running ahead, which would time a pipeline and not a call. */
static inline void broadcast_loop(collective_call *call, long iterations, size_t words)
{
    for (long turn = 1; turn <= iterations; turn++) {
        if (me == 0)
            dirty(words, turn);
        call(result_of(turn), words, &workspaces[turn % 2]);
        if (me != 0)
            read_lines(result_of(turn), words, contribution(0, 0, turn), 1);
        shmem_barrier_all();
    }
}

static void verify_broadcast(long iterations, size_t bytes)
{
    if (me != 0)
        expect_copy(result_of(iterations), bytes / sizeof(double), 0, 0, iterations);
}

/* Every PE receives a block from each, found at the offset in that PE's source. */
static inline void exchange_loop(collective_call *call, long iterations, size_t words,
                                 size_t source_words, size_t offset)
{
    for (long turn = 1; turn <= iterations; turn++) {
        double *blocks = result_of(turn);
        dirty(source_words, turn);
        call(blocks, words, &workspaces[turn % 2]);
        for (int pe = 0; pe < npes; pe++)
            read_lines(blocks + pe * words, words, contribution(pe, offset, turn), 1);
    }
}

static void verify_exchange(long iterations, size_t words, size_t offset)
{
    const double *blocks = result_of(iterations);
    for (int pe = 0; pe < npes; pe++)
        expect_copy(blocks + pe * words, words, pe, offset, iterations);
}

static inline void fcollect_loop(collective_call *call, long iterations, size_t words)
{
    exchange_loop(call, iterations, words, words, 0);
}

static void verify_fcollect(long iterations, size_t bytes)
{
    verify_exchange(iterations, bytes / sizeof(double), 0);
}

static inline void alltoall_loop(collective_call *call, long iterations, size_t words)
{
    exchange_loop(call, iterations, words, words * npes, words * me);
}

static void verify_alltoall(long iterations, size_t bytes)
{
    size_t words = bytes / sizeof(double);
    verify_exchange(iterations, words, words * me);
}

/* Defines the run step NAME, which is LOOP around one library CALL. */
#define DEFINE_RUN(NAME, LOOP, CALL)                                             \
    static void call_##NAME(void *result, size_t words, struct workspace *space) \
    {                                                                            \
        (void)space;                                                             \
        CALL;                                                                    \
    }                                                                            \
    static void NAME(long iterations, size_t bytes)                              \
    {                                                                            \
        LOOP(call_##NAME, iterations, bytes / sizeof(double));                   \
    }

/* Both forms run at the same sizes. Those of fcollect and alltoall are for each PE. */
#define COLLECTIVE_CASES(PREFIX, FORM)                                                       \
    BENCH_CASES(                                                                             \
        {PREFIX "sum-8", 8, prepare, FORM##_sum, .verify = verify_sum},                      \
        {PREFIX "sum-8k", 8 * KIB, prepare, FORM##_sum, .verify = verify_sum},               \
        {PREFIX "sum-4m", 4 * MIB, prepare, FORM##_sum, .verify = verify_sum},               \
        {PREFIX "broadcast-8", 8, prepare, FORM##_broadcast, .verify = verify_broadcast},    \
        {PREFIX "broadcast-1m", MIB, prepare, FORM##_broadcast, .verify = verify_broadcast}, \
        {PREFIX "fcollect-1k", KIB, prepare_for_each_pe, FORM##_fcollect,                    \
         .verify = verify_fcollect},                                                         \
        {PREFIX "alltoall-32k", 32 * KIB, prepare_for_each_pe, FORM##_alltoall,              \
         .verify = verify_alltoall})

/* Active sets are deprecated, and the only form that some implementations have. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

DEFINE_RUN(set_sum, sum_loop,
           shmem_double_sum_to_all(result, (double *)source, words, 0, 0, npes, space->work,
                                   space->sync))
DEFINE_RUN(set_broadcast, broadcast_loop,
           shmem_broadcast64(result, source, words, 0, 0, 0, npes, space->sync))
DEFINE_RUN(set_fcollect, fcollect_loop,
           shmem_fcollect64(result, source, words, 0, 0, npes, space->sync))
DEFINE_RUN(set_alltoall, alltoall_loop,
           shmem_alltoall64(result, source, words, 0, 0, npes, space->sync))
COLLECTIVE_CASES("", set)

/* For any size. */
BENCH_CASES({"sum", 0, prepare, set_sum, .verify = verify_sum},
            {"broadcast", 0, prepare, set_broadcast, .verify = verify_broadcast},
            {"fcollect", 0, prepare_for_each_pe, set_fcollect, .verify = verify_fcollect},
            {"alltoall", 0, prepare_for_each_pe, set_alltoall, .verify = verify_alltoall})

#if HAS_SHMEM_1_5
DEFINE_RUN(team_sum, sum_loop,
           shmem_double_sum_reduce(SHMEM_TEAM_WORLD, result, (double *)source, words))
DEFINE_RUN(team_broadcast, broadcast_loop,
           shmem_double_broadcast(SHMEM_TEAM_WORLD, result, (double *)source, words, 0))
DEFINE_RUN(team_fcollect, fcollect_loop,
           shmem_double_fcollect(SHMEM_TEAM_WORLD, result, (double *)source, words))
DEFINE_RUN(team_alltoall, alltoall_loop,
           shmem_double_alltoall(SHMEM_TEAM_WORLD, result, (double *)source, words))
COLLECTIVE_CASES("team-", team)
#endif
