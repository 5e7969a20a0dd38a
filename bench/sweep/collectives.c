/* The collectives and types that shmem/collective.c leaves out, timed in the same way. */
#include "bench/sweep/sweep.h"

#include <complex.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { LINE = 64, MOST_BYTES = 2 * MIB };

/* A PE may be a call ahead of another, so consecutive calls alternate between two of each. */
static long syncs[2][SHMEM_SYNC_SIZE];
static alignas(LINE) char works[2][MOST_BYTES / 2 + KIB], globals[3][MOST_BYTES];

static char *input, *outputs[2];

static void prepare_in(char *source_buffer, char *dest_buffers, size_t bytes)
{
    bench_can(bytes <= MOST_BYTES);
    input = source_buffer;
    outputs[0] = dest_buffers;
    outputs[1] = dest_buffers + MOST_BYTES;
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        syncs[0][i] = syncs[1][i] = SHMEM_SYNC_VALUE;
}

static void on_heap(size_t bytes)
{
    prepare_in((char *)source, (char *)dest, bytes);
}

static void on_heap_for_each_pe(size_t bytes)
{
    on_heap(2 * bytes * npes);
}

static void in_globals(size_t bytes)
{
    prepare_in(globals[0], globals[1], bytes);
}

/* PE 0 contributes 1 and 3 by turns, and the others 1. */
static int first_value(long turn)
{
    return (int)(1 + turn / 2 % 2 * 2);
}

/* CALL takes `count` elements from `in` to `out`. Each line of the result must hold EXPECTED. */
#define REDUCTION_CASE(LABEL, NAME, T, PREPARE, EXPECTED, CALL)                                    \
    static void prepare_##NAME(size_t bytes)                                                       \
    {                                                                                              \
        PREPARE(bytes);                                                                            \
        for (size_t at = 0; at < bytes / sizeof(T) && bytes <= MOST_BYTES; at++)                   \
            ((T *)input)[at] = 1;                                                                  \
    }                                                                                              \
    TOGETHER(NAME, T *in = (T *)input, *out = (T *)outputs[i % 2];                                 \
             size_t count = bytes / sizeof(T); int value = first_value(i);                         \
             for (size_t at = 0; at < count; at += LINE / sizeof(T)) in[at] = me == 0 ? value : 1; \
             CALL; bool right = true; for (size_t at = 0; at < count; at += LINE / sizeof(T))      \
                                          right &= out[at] == (T)(EXPECTED);                       \
             bench_expect(right))                                                                  \
    BENCH_CASES({LABEL, 0, prepare_##NAME, .run = NAME})
#define TO_ALL(NAME) \
    shmem_##NAME##_to_all(out, in, count, 0, 0, npes, (void *)works[i % 2], syncs[i % 2])

/* clang-format off */
REDUCTION_CASE("or-short", or_short, short, on_heap, value, TO_ALL(short_or))
REDUCTION_CASE("max-int", max_int, int, on_heap, value, TO_ALL(int_max))
REDUCTION_CASE("prod-long", prod_long, long, on_heap, value, TO_ALL(long_prod))
REDUCTION_CASE("max-float", max_float, float, on_heap, value, TO_ALL(float_max))
REDUCTION_CASE("sum-longdouble", sum_longdouble, long double, on_heap, value + npes - 1, TO_ALL(longdouble_sum))
REDUCTION_CASE("prod-complexd", prod_complexd, double complex, on_heap, value, TO_ALL(complexd_prod))
REDUCTION_CASE("sum-global", sum_global, double, in_globals, value + npes - 1, TO_ALL(double_sum))
#if HAS_SHMEM_1_6
REDUCTION_CASE("scan", scan, double, on_heap, value + me, shmem_double_sum_inscan(SHMEM_TEAM_WORLD, out, in, count))
#endif
/* clang-format on */

static void dirty(size_t words, long turn)
{
    for (size_t at = 0; at < words; at += LINE / sizeof(long))
        ((long *)input)[at] = turn * npes + me;
}

static void expect_blocks(const long *out, size_t words, long turn)
{
    bool right = true;
    for (int pe = 0; pe < npes; pe++)
        for (size_t at = 0; at < words; at += LINE / sizeof(long))
            right &= out[pe * words + at] == turn * npes + pe;
    bench_expect(right);
}

static void collect(long iterations, size_t bytes)
{
    size_t words = bytes / sizeof(long);
    for (long i = 0; i < iterations; i++) {
        dirty(words, i);
        shmem_collect64(outputs[i % 2], input, words, 0, 0, npes, syncs[i % 2]);
        expect_blocks((long *)outputs[i % 2], words, i);
    }
}

/* Every other word. The size is a multiple of a line. */
static void alltoalls(long iterations, size_t bytes)
{
    size_t words = bytes / sizeof(long);
    for (long i = 0; i < iterations; i++) {
        dirty(2 * words * npes, i);
        shmem_alltoalls64(outputs[i % 2], input, 2, 2, words, 0, 0, npes, syncs[i % 2]);
        expect_blocks((long *)outputs[i % 2], 2 * words, i);
    }
}

TOGETHER(sync_all, shmem_sync_all())
TOGETHER(pair_barrier, if (me < 2) shmem_barrier(0, 0, 2, syncs[i % 2]))

BENCH_CASES({"collect", 0, on_heap_for_each_pe, .run = collect},
            {"alltoalls", 0, on_heap_for_each_pe, .run = alltoalls}, {"sync-all", .run = sync_all},
            {"pair-barrier", 0, on_heap, .run = pair_barrier})
