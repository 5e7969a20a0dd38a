/* Streams of atomics from PE 0 to one word of PE 1, and the calls that wait, order and lock. */
#include "bench/sweep/sweep.h"

#include <string.h>

static long global_word;

static void prepare(size_t bytes)
{
    prepare_source(bytes);
    global_word = 0;
}

/* Each loop leaves the number of its iterations in the word. */
#define WORD(T) ((T *)counter)
#define COUNTING_CASE(LABEL, NAME, T, ...)                                             \
    STREAM(NAME, __VA_ARGS__)                                                          \
    CHECK_STEP(verify_##NAME, bench_expect(*WORD(T) == (T)(me == 1 ? iterations : 0))) \
    BENCH_CASES({LABEL, 0, prepare, NAME, .verify = verify_##NAME})
#define FETCHING_CASE(LABEL, NAME, T, CALL) \
    COUNTING_CASE(LABEL, NAME, T, if ((CALL) != (T)i) bench_expect(false))

/* clang-format off */
COUNTING_CASE("add-32", add32, int, shmem_int_atomic_add(WORD(int), 1, 1))
COUNTING_CASE("inc-64", inc64, long, shmem_long_atomic_inc(WORD(long), 1))
COUNTING_CASE("xor-32", xor32, unsigned, shmem_uint_atomic_xor(WORD(unsigned), i ^ (i + 1), 1))
COUNTING_CASE("set-64", set64, long, shmem_long_atomic_set(WORD(long), iterations, 1))
FETCHING_CASE("fetch-inc-32", fetch_inc32, int, shmem_int_atomic_fetch_inc(WORD(int), 1))
FETCHING_CASE("fetch-xor-64", fetch_xor64, unsigned long, shmem_ulong_atomic_fetch_xor(WORD(unsigned long), i ^ (i + 1), 1))
FETCHING_CASE("swap-32", swap32, int, shmem_int_atomic_swap(WORD(int), i + 1, 1))
FETCHING_CASE("swap-double", swap_double, double, shmem_double_atomic_swap(WORD(double), i + 1, 1))
FETCHING_CASE("compare-swap-32", compare_swap32, int, shmem_int_atomic_compare_swap(WORD(int), i, i + 1, 1))
FETCHING_CASE("compare-swap-64", compare_swap64, long, shmem_long_atomic_compare_swap(WORD(long), i, i + 1, 1))
FETCHING_CASE("ctx-fetch-add", context_fetch_add, long, shmem_ctx_long_atomic_fetch_add(private_context(), WORD(long), 1, 1))
/* clang-format on */

STREAM(fetch, if (shmem_long_atomic_fetch(source, 1) != bench_word(1, 0)) bench_expect(false))
STREAM(fetch_or,
       if (shmem_ulong_atomic_fetch_or(WORD(unsigned long), 1, 1) != (i > 0)) bench_expect(false))
STREAM(add_global, shmem_long_atomic_add(&global_word, 1, 1))
CHECK_STEP(verify_global, bench_expect(global_word == (me == 1 ? iterations : 0)))

/* These find nothing to wait for. */
STREAM(test, if (shmem_long_test(flag, SHMEM_CMP_NE, 0)) bench_expect(false))
STREAM(test_each, if (shmem_long_test(&source[i % 64], SHMEM_CMP_EQ, 0)) bench_expect(false))
STREAM(wait_until, shmem_long_wait_until(flag, SHMEM_CMP_EQ, 0))
STREAM(fence, shmem_fence())
STREAM(quiet, shmem_quiet())
STREAM(accessible, if (!shmem_addr_accessible(dest, 1)) bench_expect(false))
STREAM(lone_lock, shmem_set_lock(lock); shmem_clear_lock(lock))
STREAM(test_lock, bench_expect(shmem_test_lock(lock) == 0); shmem_clear_lock(lock))

BENCH_CASES({"fetch-64", sizeof(long), prepare, .run = fetch},
            {"fetch-or-64", 0, prepare, .run = fetch_or},
            {"add-global", 0, prepare, add_global, .verify = verify_global},
            {"test", 0, prepare, .run = test},
            {"test-each", sizeof(long[64]), prepare, .run = test_each},
            {"wait-until", 0, prepare, .run = wait_until}, {"fence", .run = fence},
            {"quiet", .run = quiet}, {"accessible", .run = accessible},
            {"lone-lock", .run = lone_lock}, {"test-lock", .run = test_lock})

#if HAS_SHMEM_1_5
COUNTING_CASE("fetch-add-nbi", fetch_add_nbi, long,
              shmem_long_atomic_fetch_add_nbi(&dest[i % BENCH_SLOTS], WORD(long), 1, 1))

static void prepare_flags(size_t bytes)
{
    memset(dest, 0, bytes);
}

STREAM(test_any, bench_expect(shmem_long_test_any(dest, bytes / sizeof(long), nullptr, SHMEM_CMP_NE,
                                                  0) == SIZE_MAX))
STREAM(wait_all, shmem_long_wait_until_all(dest, bytes / sizeof(long), nullptr, SHMEM_CMP_EQ, 0))
STREAM(wait_some,
       bench_expect(shmem_long_wait_until_some(dest, bytes / sizeof(long), (size_t *)source,
                                               nullptr, SHMEM_CMP_EQ, 0) > 0))

BENCH_CASES({"test-any", 0, prepare_flags, .run = test_any},
            {"wait-all", 0, prepare_flags, .run = wait_all},
            {"wait-some", 0, prepare_flags, .run = wait_some})
#endif
