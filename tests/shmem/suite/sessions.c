/* Batch sessions change no result, although they put atomics off and combine them. */
#include "tests/shmem/suite/suite.h"

enum update { ADD, AND, OR, XOR, INC, UPDATES };

static void start_batch(shmem_ctx_t ctx)
{
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
}

#define DEFINE_UPDATE(BITS)                                                                \
    static void update##BITS(shmem_ctx_t ctx, uint##BITS##_t *word, uint##BITS##_t *model, \
                             enum update update, uint##BITS##_t value, int pe)             \
    {                                                                                      \
        switch (update) {                                                                  \
        case ADD:                                                                          \
            shmem_ctx_uint##BITS##_atomic_add(ctx, word, value, pe), *model += value;      \
            break;                                                                         \
        case AND:                                                                          \
            shmem_ctx_uint##BITS##_atomic_and(ctx, word, value, pe), *model &= value;      \
            break;                                                                         \
        case OR:                                                                           \
            shmem_ctx_uint##BITS##_atomic_or(ctx, word, value, pe), *model |= value;       \
            break;                                                                         \
        case XOR:                                                                          \
            shmem_ctx_uint##BITS##_atomic_xor(ctx, word, value, pe), *model ^= value;      \
            break;                                                                         \
        default:                                                                           \
            shmem_ctx_uint##BITS##_atomic_inc(ctx, word, pe), ++*model;                    \
        }                                                                                  \
    }
DEFINE_UPDATE(32)
DEFINE_UPDATE(64)

/* One call that has to see, or come after, the updates before it. */
static void interrupt(shmem_ctx_t ctx, uint64_t *word, uint64_t *model)
{
    uint64_t value = draw(UINT64_MAX), seen;
    switch (draw(6)) {
    case 0:
        seen = shmem_ctx_uint64_atomic_fetch(ctx, word, right);
        break;
    case 1:
        seen = shmem_ctx_uint64_atomic_fetch_add(ctx, word, 0, right);
        break;
    case 2:
        shmem_ctx_uint64_atomic_set(ctx, word, seen = *model = value, right);
        break;
    case 3:
        shmem_ctx_fence(ctx);
        shmem_ctx_uint64_p(ctx, word, seen = *model = value, right);
        shmem_ctx_fence(ctx);
        break;
    case 4:
        if (!shmem_ptr(word, right)) /* Only mapped memory is read in order without it. */
            shmem_ctx_quiet(ctx);
        seen = shmem_ctx_uint64_g(ctx, word, right);
        break;
    default:
        shmem_ctx_pe_quiet(ctx, &right, 1);
        seen = shmem_uint64_g(word, right);
    }
    CHECK_EQ(seen, *model);
}

/* Runs of one kind of update, of every length, on tables that fit the shadow and that do not. */
CASE(sessions_keep_the_order_of_each_word)
{
    for (int round = 0; round < 12; round++) {
        size_t words = (size_t)1 << (round % 6 * 17 / 5), bytes = words * sizeof(uint64_t);
        uint64_t *table = cleared_area(draw(MEMORIES), 0, bytes), *model = private_memory(bytes);
        uint64_t *copy = private_memory(bytes);
        shmem_ctx_t ctx = new_context(SHMEM_TEAM_WORLD, SHMEM_CTX_PRIVATE);
        describe("%zu words", words);
        for (int run = 0; run < 30; run++) {
            enum update update = draw(UPDATES);
            bool narrow = draw(2);
            size_t at = 0;
            start_batch(ctx);
            for (long count = 1 + draw(1 << draw(13)); count > 0; count--) {
                uint64_t value = draw(UINT64_MAX), sparse = value & value >> 7 & value >> 19;
                value = update == OR ? sparse : update == AND ? ~sparse : value;
                size_t half = draw(2 * words);
                at = half / 2;
                if (narrow)
                    update32(ctx, (uint32_t *)table + half, (uint32_t *)model + half, update, value,
                             right);
                else
                    update64(ctx, table + at, model + at, update, value, right);
            }
            __asm__ volatile("" : : : "memory"); /* The model is written in two widths. */
            if (draw(3) == 0)
                interrupt(ctx, table + at, model + at);
        }
        if (round % 2)
            shmem_ctx_session_stop(ctx);
        shmem_ctx_destroy(ctx);
        shmem_getmem(copy, table, bytes, right);
        CHECK_BYTES(copy, model, bytes);
        free(model);
        free(copy);
    }
}

CASE(sessions_of_all_pes_add_up_by_a_barrier)
{
    enum { WORDS = 100, LAPS = 300 };
    long *table = cleared_area(HEAP, 0, WORDS * sizeof *table);
    start_batch(SHMEM_CTX_DEFAULT);
    for (int i = 0; i < LAPS * WORDS * npes; i++)
        shmem_long_atomic_add(&table[i % WORDS], i % WORDS - 50, i / WORDS % npes);
    shmem_barrier_all();
    for (long i = 0; i < WORDS; i++)
        CHECK_EQ(table[i], (i - 50) * LAPS * npes);
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

CASE(sessions_complete_at_a_fence_a_lock_and_a_heap_call)
{
    static long lock;
    long *count = cleared_area(HEAP, 0, 3 * sizeof *count), *flag = count + 1, *guarded = count + 2;
    for (long lap = 1; lap <= 20; lap++) {
        start_batch(SHMEM_CTX_DEFAULT);
        for (int i = 0; i < 1000; i++)
            shmem_long_atomic_inc(count, right);
        shmem_fence();
        shmem_long_atomic_inc(flag, right);
        shmem_long_wait_until(flag, SHMEM_CMP_GE, lap);
        CHECK_RANGE(__atomic_load_n(count, __ATOMIC_RELAXED), 1000 * lap, 1000 * (lap + npes));

        shmem_set_lock(&lock);
        CHECK_EQ(shmem_long_atomic_fetch(guarded, 0) % 777, 0);
        for (int i = 0; i < 777; i++)
            shmem_long_atomic_inc(guarded, 0);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    shmem_long_atomic_add(count, 5, right);
    shmem_free(shmem_malloc(1));
    CHECK_EQ(*count, 20005);
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

/* A token goes round, after pauses in which the helper parks. A fault shows as a hang. */
CASE(progress_in_a_session_needs_no_further_call)
{
    long *token = cleared_area(HEAP, 0, sizeof *token), total = 0;
    for (int lap = 0; lap < 6; lap++) {
        long updates = lap % 2 ? 2000 : 1;
        total += updates;
        start_batch(SHMEM_CTX_DEFAULT);
        usleep(lap < 3 ? 0 : 10000);
        while (me != 0 && __atomic_load_n(token, __ATOMIC_ACQUIRE) < total)
            usleep(100);
        for (long i = 0; i < updates; i++)
            shmem_long_atomic_inc(token, right);
        while (__atomic_load_n(token, __ATOMIC_ACQUIRE) < total)
            usleep(100);
    }
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
    CHECK_EQ(*token, total);
}
