/* SHMEM_THREAD_MULTIPLE. */
#include "tests/shmem/suite/suite.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 40 };

struct thread {
    pthread_t handle;
    void (*body)(int index);
    int index;
};

static void *run_thread(void *argument)
{
    struct thread *thread = argument;
    describe("thread %d", thread->index);
    thread->body(thread->index);
    return nullptr;
}

static void in_threads(void (*body)(int index))
{
    struct thread threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = (struct thread){.body = body, .index = i};
        REQUIRE(pthread_create(&threads[i].handle, nullptr, run_thread, &threads[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i].handle, nullptr);
}

static shmem_ctx_t common_context;

/* Each thread sends messages to its twin on the right, and all count on one word. */
static void exchange(int index)
{
    shmem_ctx_t ctx = common_context;
    if (ctx == SHMEM_CTX_INVALID)
        ctx = new_context(SHMEM_TEAM_WORLD, index ? SHMEM_CTX_PRIVATE : SHMEM_CTX_SERIALIZED);
    char *inbox = (char *)area(index % MEMORIES, 0) + index * MIB, *source = private_memory(MIB);
    long *count = area(HEAP, 1), *sent = count + 1 + index, *read = sent + THREADS;
    uint64_t sizes = seed + index;
    for (long round = 1; round <= ROUNDS; round++) {
        size_t bytes = draw_size(&sizes, 256 * KIB);
        fill_pattern(source, bytes, mix(round, me));
        shmem_ctx_putmem_nbi(ctx, inbox, source, bytes, right);
        for (int i = 0; i < 100; i++)
            shmem_ctx_long_atomic_inc(ctx, count, i % npes);
        shmem_ctx_fence(ctx);
        shmem_ctx_long_atomic_set(ctx, sent, round, right);
        shmem_long_wait_until(sent, SHMEM_CMP_EQ, round);
        CHECK_PATTERN(inbox, bytes, mix(round, left));
        CHECK_EQ(shmem_ctx_long_atomic_fetch_inc(ctx, read, left), round - 1);
        shmem_long_wait_until(read, SHMEM_CMP_EQ, round);
        shmem_ctx_quiet(ctx);
    }
    free(source);
    if (ctx != common_context)
        shmem_ctx_destroy(ctx);
}

CASE(threads_exchange_on_common_and_own_contexts)
{
    shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, new_context(SHMEM_TEAM_WORLD, 0),
                              SHMEM_CTX_INVALID};
    for (size_t i = 0; i < LENGTH(contexts); i++) {
        long *count = cleared_area(HEAP, 1, (1 + 2 * THREADS) * sizeof(long));
        common_context = contexts[i];
        in_threads(exchange);
        shmem_sync_all();
        CHECK_EQ(sum_over_pes(*count), npes * THREADS * ROUNDS * 100);
    }
    shmem_ctx_destroy(contexts[1]);
}

static void put_without_quiet(int index)
{
    long *words = area(GLOBALS, 0);
    for (int i = index; i < 3000; i += THREADS)
        shmem_long_p(&words[i], i + 1, right);
}

CASE(threads_quiet_covers_other_threads)
{
    long *words = cleared_area(GLOBALS, 0, 3000 * sizeof(long));
    in_threads(put_without_quiet);
    shmem_quiet();
    shmem_sync_all();
    for (int i = 0; i < 3000; i++)
        CHECK_EQ(words[i], i + 1);
}

static shmem_team_t teams[THREADS];

static void use_own_team(int index)
{
    long *given = (long *)area(HEAP, 0) + index * 8192,
         *sums = (long *)area(HEAP, 1) + index * 8192;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = round % 4 ? 1 : 8192;
        for (size_t i = 0; i < count; i++)
            given[i] = index * round + i;
        shmem_team_t team = round % 8 ? teams[index] : split(teams[index], 0, 1, npes);
        CHECK_EQ(shmem_long_sum_reduce(team, sums, given, count), 0);
        for (size_t i = 0; i < count; i++)
            CHECK_EQ(sums[i], npes * (index * round + i));
        CHECK_EQ(shmem_team_sync(team), 0);
        if (team != teams[index])
            shmem_team_destroy(team);
    }
}

CASE(threads_run_collectives_on_different_teams)
{
    teams[0] = SHMEM_TEAM_WORLD;
    for (int i = 1; i < THREADS; i++)
        teams[i] = reversed_world();
    in_threads(use_own_team);
    for (int i = 1; i < THREADS; i++)
        shmem_team_destroy(teams[i]);
}

static long gate, lock, released;

/* Thread 0 blocks in a barrier or a lock, and 1 in a wait, until thread 2 has done its work. */
static void block_or_work(int index)
{
    if (index == 0 && me == 0) {
        shmem_long_wait_until(&released, SHMEM_CMP_EQ, npes);
        shmem_clear_lock(&lock);
        shmem_barrier_all();
    } else if (index == 0) {
        if (me % 2) {
            shmem_set_lock(&lock);
            shmem_clear_lock(&lock);
        }
        shmem_barrier_all();
    } else if (index == 1) {
        shmem_long_wait_until(&gate, SHMEM_CMP_EQ, 1);
    } else {
        int answer = 0;
        usleep(20000);
        shmem_query_initialized(&answer);
        CHECK(answer);
        shmem_query_thread(&answer);
        CHECK_EQ(answer, SHMEM_THREAD_MULTIPLE);
        shmem_ctx_destroy(new_context(SHMEM_TEAM_WORLD, 0));
        CHECK_RANGE(shmem_long_atomic_fetch_inc(&released, 0), 0, npes - 1);
        shmem_quiet();
        shmem_long_atomic_set(&gate, 1, me);
    }
}

CASE(threads_that_block_stall_no_other)
{
    gate = released = 0;
    if (me == 0)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    in_threads(block_or_work);
}

static void allocate_or_communicate(int index)
{
    long *count = area(HEAP, 0);
    for (int round = 0; round < ROUNDS; round++) {
        if (index == 0)
            shmem_free(symmetric_memory((size_t)1 << round % 24));
        for (int i = 0; i < 10; i++)
            shmem_long_atomic_fetch_inc(count, right);
    }
}

CASE(threads_communicate_while_the_heap_changes)
{
    long *count = cleared_area(HEAP, 0, sizeof *count);
    in_threads(allocate_or_communicate);
    shmem_barrier_all();
    CHECK_EQ(*count, THREADS * ROUNDS * 10);
}
