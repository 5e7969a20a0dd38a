/* Streams of small operations. PE 0 works on PE 1 unless a case says otherwise. */
#include "bench/shmem/job.h"

#include <string.h>

enum { TABLE_BYTES = BENCH_SLOTS * sizeof(long), STRIDED_WORDS = 256, STRIDE = 4 };

#ifdef BENCH_FLOOR
#define global_table dest /* the floor has one kind of memory */
#else
static long global_table[BENCH_SLOTS];
#endif

/* A word always gets the same value, because puts with no fence between land in any order. */
static inline void scatter(long *table, long iterations)
{
    if (me != 0)
        return;
    long first = bench_word(0, 0);
    for (size_t i = 0; i < (size_t)iterations; i++) {
        long slot = bench_shuffle[i % BENCH_SLOTS];
        shmem_long_p(&table[slot], first + slot, 1);
    }
    shmem_quiet();
}

static void verify_scatter(const long *table, long iterations)
{
    for (long i = 0; me == 1 && i < BENCH_SLOTS; i++) {
        long slot = bench_shuffle[i];
        bench_expect((table[slot] == bench_word(0, slot)) == (i < iterations));
    }
}

static void p_heap(long iterations, size_t)
{
    scatter(dest, iterations);
}

static void verify_p_heap(long iterations, size_t)
{
    verify_scatter(dest, iterations);
}

static void p_global(long iterations, size_t)
{
    scatter(global_table, iterations);
}

static void verify_p_global(long iterations, size_t)
{
    verify_scatter(global_table, iterations);
}

/* The nonblocking streams walk a table of 64-byte pieces. */
enum { PIECE_WORDS = 8, PIECES = BENCH_SLOTS / PIECE_WORDS };

static void put_nbi(long iterations, size_t)
{
    if (me != 0)
        return;
    for (size_t i = 0; i < (size_t)iterations; i++) {
        size_t at = i % PIECES * PIECE_WORDS;
        shmem_putmem_nbi(dest + at, source + at, PIECE_WORDS * sizeof(long), 1);
    }
    shmem_quiet();
}

static void get_nbi(long iterations, size_t)
{
    if (me != 0)
        return;
    for (size_t i = 0; i < (size_t)iterations; i++) {
        size_t at = i % PIECES * PIECE_WORDS;
        shmem_getmem_nbi(dest + at, source + at, PIECE_WORDS * sizeof(long), 1);
    }
    shmem_quiet();
}

static size_t streamed_bytes(long iterations, size_t bytes)
{
    return iterations < PIECES ? iterations * PIECE_WORDS * sizeof(long) : bytes;
}

static void verify_put_nbi(long iterations, size_t bytes)
{
    if (me == 1)
        bench_expect_filled(dest, streamed_bytes(iterations, bytes), 0);
}

static void verify_get_nbi(long iterations, size_t bytes)
{
    if (me == 0)
        bench_expect_filled(dest, streamed_bytes(iterations, bytes), 1);
}

static void prepare_zeroed(size_t bytes)
{
    prepare_source(bytes);
    memset(dest, 0, bytes);
}

static void iput(long iterations, size_t)
{
    if (me != 0)
        return;
    for (long i = 0; i < iterations; i++)
        shmem_long_iput(dest, source, STRIDE, 1, STRIDED_WORDS, 1);
    shmem_quiet();
}

static void verify_iput(long, size_t bytes)
{
    for (size_t i = 0; me == 1 && i < bytes / sizeof(long); i++)
        bench_expect(dest[i] == (i % STRIDE == 0 ? bench_word(0, i / STRIDE) : 0));
}

/* Every PE updates the table of the next. */
static void atomic_add(long iterations, size_t)
{
    long *table = dest;
    int next = (me + 1) % npes;
    for (size_t i = 0; i < (size_t)iterations; i++)
        shmem_long_atomic_add(&table[bench_shuffle[i % BENCH_SLOTS]], 1, next);
    shmem_quiet();
}

static void verify_atomic_add(long iterations, size_t)
{
    for (long i = 0; i < BENCH_SLOTS; i++)
        bench_expect(dest[bench_shuffle[i]] ==
                     iterations / BENCH_SLOTS + (i < iterations % BENCH_SLOTS));
}

BENCH_CASES({"p-heap", .run = p_heap, .verify = verify_p_heap},
            {"p-global", .run = p_global, .verify = verify_p_global},
            {"put-nbi-64", TABLE_BYTES, prepare_source, put_nbi, .verify = verify_put_nbi},
            {"get-nbi-64", TABLE_BYTES, prepare_source, get_nbi, .verify = verify_get_nbi},
            {"iput-256", sizeof(long[STRIDED_WORDS][STRIDE]), prepare_zeroed, iput,
             .verify = verify_iput},
            {"atomic-add", TABLE_BYTES, prepare_zeroed, atomic_add, .verify = verify_atomic_add})
