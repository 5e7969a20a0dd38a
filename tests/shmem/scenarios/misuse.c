/* Mistakes that must end the job with a message. misuse.test says which message. */
#include "tests/shmem/scenarios/scenarios.h"

static long words[8], results[64], sync_array[SHMEM_SYNC_SIZE];
constexpr long constant = 1;
static uint64_t signal_word;

static bool is(const char *mistake)
{
    return strcmp(argument(0), mistake) == 0;
}

static void misuse_addresses(long *block)
{
    long on_stack = 0;
    if (is("put_to_stack"))
        shmem_long_put(&on_stack, words, 1, 0);
    else if (is("p_to_null"))
        shmem_long_p(nullptr, 1, 0);
    else if (is("g_from_malloc"))
        shmem_long_g(private_memory(8), 0);
    else if (is("atomic_on_stack"))
        shmem_long_atomic_inc(&on_stack, 0);
    else if (is("signal_on_stack"))
        shmem_long_put_signal(words, words, 1, (uint64_t *)&on_stack, 1, SHMEM_SIGNAL_SET, 0);
    else if (is("lock_on_stack"))
        shmem_set_lock(&on_stack);
    else if (is("put_past_globals"))
        shmem_putmem(words, words, 64 * GIB, 0);
    else if (is("get_past_heap"))
        shmem_getmem(words, block, (size_t)1 << 50, 0);
    else if (is("p_past_heap"))
        shmem_long_p(block + GIB / sizeof(long), 1, 0);
    else if (is("count_overflows"))
        shmem_long_put(block, words, SIZE_MAX / sizeof(long) + 2, 0);
    else if (is("stride_past_heap"))
        shmem_long_iput(block, words, (ptrdiff_t)1 << 61, 1, 2, 0);
    else if (is("put_to_constant"))
        shmem_long_p((long *)&constant, 2, 0);
    else if (is("misaligned_atomic"))
        shmem_long_atomic_add((long *)((char *)block + 1), 1, 0);
}

static void misuse_arguments(long *block, shmem_team_t alone)
{
    shmem_ctx_t ctx;
    int bad_pe = npes;
    if (is("put_to_missing_pe"))
        shmem_long_put(words, words, 1, npes);
    else if (is("p_to_negative_pe"))
        shmem_long_p(block, 1, -1);
    else if (is("g_from_missing_pe"))
        shmem_long_g(block, npes);
    else if (is("atomic_on_missing_pe"))
        shmem_long_atomic_fetch_add(words, 1, INT32_MAX);
    else if (is("quiet_of_missing_pe"))
        shmem_pe_quiet(&bad_pe, 1);
    else if (is("pe_outside_team") && shmem_team_create_ctx(alone, 0, &ctx) == 0)
        shmem_ctx_long_p(ctx, block, 1, 1);
    else if (is("wait_comparison"))
        shmem_long_wait_until(words, 99, 0);
    else if (is("test_comparison"))
        shmem_long_test(words, -1, 0);
    else if (is("test_any_comparison"))
        shmem_long_test_any(words, 2, nullptr, 99, 0);
    else if (is("signal_operator"))
        shmem_long_put_signal(words, words, 1, &signal_word, 1, 99, 0);
    else if (is("invalid_context"))
        shmem_ctx_long_p(SHMEM_CTX_INVALID, block, 1, 0);
    else if (is("destroy_default_context"))
        shmem_ctx_destroy(SHMEM_CTX_DEFAULT);
    else if (is("destroy_world"))
        shmem_team_destroy(SHMEM_TEAM_WORLD);
    else if (is("clear_free_lock"))
        shmem_clear_lock(words);
    else if (is("outside_active_set"))
        shmem_barrier(0, 0, 1, sync_array);
}

static void misuse_together(long *block)
{
    if (is("double_free")) {
        shmem_free(block);
        shmem_free(block);
    } else if (is("free_interior")) {
        shmem_free(block + 1);
    } else if (is("realloc_global")) {
        shmem_realloc(words, 8);
    } else if (is("differing_sizes")) {
        shmem_malloc(me ? 100 : 101);
    } else if (is("differing_frees")) {
        long *other = symmetric_memory(8);
        shmem_free(me ? block : other);
    } else if (is("bad_root")) {
        shmem_long_broadcast(SHMEM_TEAM_WORLD, results, words, 1, npes);
    } else if (is("bad_active_root")) {
        shmem_broadcast64(results, words, 1, -1, 0, 0, npes, sync_array);
    } else if (is("bad_active_set")) {
        shmem_barrier(0, 0, npes + 1, sync_array);
    } else if (is("differing_counts")) {
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, results, words, 1 + me % 2);
    } else if (is("differing_collectives") && me == 0) {
        shmem_long_fcollect(SHMEM_TEAM_WORLD, results, words, 1);
    } else if (is("differing_collectives")) {
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, results, words, 1);
    } else if (is("malloc_on_one_pe") && me == 0) {
        shmem_malloc(8);
    }
}

/* misuse MISTAKE: made by the last PE, or by all if it is in a collective call. */
CASE(misuse)
{
    shmem_team_t alone;
    start();
    long *block = symmetric_memory(64);
    REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, 1, 1, nullptr, 0, &alone) == 0);
    if (me == npes - 1) {
        misuse_addresses(block);
        misuse_arguments(block, alone);
    }
    misuse_together(block);
    shmem_barrier_all();
    shmem_finalize();
}

/* uninitialized MISTAKE WHEN, where WHEN is "before" or "after". */
CASE(uninitialized)
{
    if (strcmp(argument(1), "after") == 0) {
        start();
        shmem_finalize();
    }
    if (is("p"))
        shmem_long_p(words, 1, 0);
    else if (is("malloc"))
        shmem_malloc(8);
    else if (is("barrier"))
        shmem_barrier_all();
    else if (is("reduce"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, results, words, 1);
}

CASE(global_of_another_executable)
{
    start();
    if (me == 1)
        shmem_long_p(words, 1, 0);
    shmem_finalize();
}
