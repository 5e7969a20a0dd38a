/* Fence, quiet and barriers, between every pair of ways to write. */
#include "tests/shmem/suite/writers.h"

static uint64_t first_source[MOST_WORDS], second_source[MOST_WORDS];

/* Both sources get values that no earlier round used. */
static uint64_t next_round(const struct writer *first, const struct writer *second)
{
    uint64_t value = draw(UINT64_MAX);
    set_words(first_source, first->words, value);
    set_words(second_source, second->words, value + 1);
    return value;
}

static void for_each_pair(void (*check)(const struct writer *, const struct writer *, shmem_ctx_t))
{
    shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, new_context(SHMEM_TEAM_WORLD, SHMEM_CTX_PRIVATE)};
    for (size_t i = 0; i < LENGTH(contexts); i++)
        for (int pair = 0; pair < WRITERS * WRITERS; pair++)
            check(&writers[pair / WRITERS], &writers[pair % WRITERS], contexts[i]);
    shmem_ctx_destroy(contexts[1]);
}

static void fence(shmem_ctx_t ctx)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        shmem_fence();
    else
        shmem_ctx_fence(ctx);
}

static void check_flag_follows_data(const struct writer *first, const struct writer *second,
                                    shmem_ctx_t ctx)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        int flag_memory = draw(MEMORIES);
        describe("%s to %s, fence, %s to %s", first->name, memory_name(memory), second->name,
                 memory_name(flag_memory));
        uint64_t *data = area(memory, 0), *flag = area(flag_memory, 1);
        uint64_t value = next_round(first, second);
        write_words(first, ctx, data, first_source, right);
        fence(ctx);
        write_words(second, ctx, flag, second_source, right);
        shmem_uint64_wait_until(flag, SHMEM_CMP_EQ, value + 1);
        CHECK_EQ(stale_words(data, first->words, value), 0);
        if (second->method == BY_PUT_SIGNAL)
            CHECK_EQ(stale_words(flag, second->words, value + 1), 0);
        shmem_ctx_quiet(ctx);
        shmem_sync_all();
    }
}

CASE(order_fence_keeps_a_flag_behind_its_data)
{
    for_each_pair(check_flag_follows_data);
}

static void check_later_write_wins(const struct writer *first, const struct writer *second,
                                   shmem_ctx_t ctx)
{
    int memory = draw(MEMORIES);
    describe("%s, fence, %s to %s", first->name, second->name, memory_name(memory));
    uint64_t *data = area(memory, 0), *overlap = data + (draw(2) ? first->words - 1 : 0);
    uint64_t value = next_round(first, second);
    write_words(first, ctx, data, first_source, right);
    fence(ctx);
    write_words(second, ctx, overlap, second_source, right);
    shmem_ctx_quiet(ctx);
    shmem_sync_all();
    CHECK_EQ(stale_words(overlap, second->words, value + 1), 0);
    shmem_sync_all();
}

CASE(order_fence_lets_the_later_write_win)
{
    for_each_pair(check_later_write_wins);
}

CASE(order_fence_holds_a_fetching_atomic_behind_a_put)
{
    for (int i = 0; i < WRITERS * MEMORIES; i++) {
        const struct writer *writer = &writers[i / MEMORIES];
        describe("%s to %s", writer->name, memory_name(i % MEMORIES));
        uint64_t *data = area(i % MEMORIES, 0), value = next_round(writer, writer);
        write_words(writer, SHMEM_CTX_DEFAULT, data, first_source, right);
        shmem_fence();
        CHECK_EQ(shmem_uint64_atomic_fetch_inc(&data[writer->words - 1], right), value);
        shmem_barrier_all();
    }
}

enum completion { QUIET, CTX_QUIET, PE_QUIET, CTX_PE_QUIET, CTX_DESTROY, UNLOCK, COMPLETIONS };

static void write_and_complete(const struct writer *writer, uint64_t *data, enum completion how,
                               shmem_team_t backwards)
{
    static long locks[MOST_PES];
    bool own_context = how == CTX_QUIET || how == CTX_PE_QUIET || how == CTX_DESTROY;
    shmem_ctx_t ctx = own_context ? new_context(backwards, 0) : SHMEM_CTX_DEFAULT;
    int targets[] = {own_context ? npes - 1 - me : me, own_context ? npes - 1 - right : right};
    if (how == UNLOCK)
        shmem_set_lock(&locks[me]);
    write_words(writer, ctx, data, first_source, targets[1]);
    if (how == QUIET)
        shmem_quiet();
    else if (how == CTX_QUIET)
        shmem_ctx_quiet(ctx);
    else if (how == PE_QUIET)
        shmem_pe_quiet(targets, 2);
    else if (how == CTX_PE_QUIET)
        shmem_ctx_pe_quiet(ctx, &targets[1], 1);
    else if (how == CTX_DESTROY)
        shmem_ctx_destroy(ctx);
    else
        shmem_clear_lock(&locks[me]);
    /* A leftover context goes with its team; destroying it here would hide a lax quiet. */
}

/* The witness hears of the write on another context, and reads it from the PE between them. */
CASE(order_quiet_shows_a_write_to_a_third_pe)
{
    static uint64_t told;
    shmem_team_t backwards = reversed_world();
    shmem_ctx_t aside = new_context(SHMEM_TEAM_WORLD, 0);
    for (int i = 0; i < WRITERS * COMPLETIONS * MEMORIES; i++) {
        const struct writer *writer = &writers[i % WRITERS];
        int how = i / WRITERS % COMPLETIONS, memory = i / WRITERS / COMPLETIONS;
        describe("%s to %s, completion %d", writer->name, memory_name(memory), how);
        uint64_t *data = area(memory, 0), value = next_round(writer, writer);
        write_and_complete(writer, data, how, backwards);
        set_words(first_source, writer->words, 0);
        shmem_ctx_uint64_atomic_set(aside, &told, value, (me + 2) % npes);
        shmem_uint64_wait_until(&told, SHMEM_CMP_EQ, value);
        CHECK_EQ(shmem_ctx_uint64_g(aside, &data[writer->words - 1], left), value);
        shmem_ctx_uint64_get(aside, second_source, data, writer->words, left);
        CHECK_EQ(stale_words(second_source, writer->words, value), 0);
        shmem_sync_all();
    }
    shmem_ctx_destroy(aside);
    shmem_team_destroy(backwards);
}

CASE(order_quiet_completes_nonblocking_reads)
{
    enum { READS = 300, WORDS = 100000 };
    uint64_t *copy = private_memory(WORDS * sizeof *copy), tickets[READS];
    for (int round = 0; round < 2 * MEMORIES; round++) {
        uint64_t *counter = cleared_area(round % MEMORIES, 1, sizeof *counter);
        uint64_t *data = area(round % MEMORIES, 0), key = draw(UINT64_MAX), sum = 0;
        fill_pattern(data, WORDS * sizeof *data, key + me);
        shmem_sync_all();
        shmem_uint64_get_nbi(copy + READS, data + READS, WORDS - READS, right);
        for (int i = 0; i < READS; i++) {
            tickets[i] = UINT32_MAX;
            shmem_uint64_get_nbi(&copy[i], &data[i], 1, right);
            shmem_uint64_atomic_fetch_inc_nbi(&tickets[i], counter, right);
        }
        if (round < MEMORIES)
            shmem_quiet();
        else
            shmem_pe_quiet(&right, 1);
        for (int i = 0; i < READS; i++)
            sum += tickets[i];
        CHECK_EQ(sum, READS * (READS - 1) / 2);
        CHECK_PATTERN(copy, WORDS * sizeof *copy, key + right);
    }
    free(copy);
}

/* Of two PEs that each write, call quiet and read the other's word, one must see a write. */
CASE(order_quiet_is_a_full_barrier)
{
    enum { ROUNDS = 300 };
    static int arrived;
    int *words = cleared_area(HEAP, 0, ROUNDS * sizeof(int)), *missed = area(HEAP, 1);
    arrived = 0;
    shmem_sync_all();
    for (int i = 0; i < ROUNDS && me < 2 && npes > 1; i++) {
        shmem_int_atomic_inc(&arrived, 1 - me);
        shmem_int_wait_until(&arrived, SHMEM_CMP_GT, i);
        shmem_int_p(&words[i], 1, 1 - me);
        shmem_quiet();
        missed[i] = !shmem_int_test(&words[i], SHMEM_CMP_EQ, 1);
    }
    shmem_barrier_all();
    for (int i = 0; i < ROUNDS && me == 1; i++)
        CHECK(!missed[i] || !shmem_int_g(&missed[i], 0));
}

static void meet(int how)
{
    static long sync[SHMEM_BARRIER_SYNC_SIZE];
    static void *block;
    if (how == 0)
        shmem_barrier_all();
    else if (how == 1)
        shmem_barrier(0, 0, npes, sync);
    else if (how == 2)
        block = shmem_malloc(8);
    else if (how == 3)
        block = shmem_realloc(block, 8000);
    else
        shmem_free(block);
}

CASE(order_barriers_and_heap_calls_complete_writes)
{
    for (int i = 0; i < WRITERS * 5; i++) {
        const struct writer *writer = &writers[i / 5];
        describe("%s, meeting %d", writer->name, i % 5);
        uint64_t *data = area(draw(MEMORIES), i % 2), value = next_round(writer, writer);
        write_words(writer, SHMEM_CTX_DEFAULT, data, first_source, right);
        meet(i % 5);
        CHECK_EQ(stale_words(data, writer->words, value), 0);
    }
}

/* Each way to synchronize is repeated back to back, on the even and the odd PEs at once. */
CASE(order_syncs_publish_stores)
{
    static long sync[SHMEM_BARRIER_SYNC_SIZE], stage;
    int parity = me % 2, size = (npes + 1 - parity) / 2, next = me + 2 < npes ? me + 2 : parity;
    shmem_team_t row, team;
    REQUIRE(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, nullptr, 0, &row, nullptr, 0, &team) == 0);
    stage = 0;
    shmem_sync_all();
    for (long round = 0; round < 6 * 20; round++) {
        if (draw(8 * npes) == (uint64_t)me)
            usleep(500);
        __atomic_store_n(&stage, round + 1, __ATOMIC_RELAXED);
        if (round < 20)
            shmem_sync_all();
        else if (round < 40)
            CHECK_EQ(shmem_team_sync(team), 0);
        else if (round < 60)
            CHECK_EQ(shmem_sync(team), 0);
        else if (round < 80)
            shmem_sync(parity, 1, size, sync);
        else if (round < 100)
            (shmem_sync)(parity, 1, size, sync);
        else
            shmem_barrier(parity, 1, size, sync);
        CHECK_RANGE(shmem_long_atomic_fetch(&stage, next), round + 1, round + 2);
    }
    shmem_barrier_all();
    for (size_t i = 0; i < LENGTH(sync); i++)
        CHECK_EQ(sync[i], SHMEM_SYNC_VALUE);
    shmem_team_destroy(row);
    shmem_team_destroy(team);
}

constexpr size_t SLICE = 192 * KIB;

/* A model of this PE's slice on one target, and the step that changes or reads both. */
static void random_step(uint64_t *stream, char *slice, char *model, const char *noise, int pe)
{
    size_t bytes = draw_size(stream, SLICE - 8), at = draw_from(stream, SLICE - 8 - bytes + 1);
    const char *source = noise + draw_from(stream, 4096);
    size_t word_at = at & ~(size_t)7;
    uint64_t word, operand = mix(*stream, 3);
    memcpy(&word, model + word_at, sizeof word);
    int choice = draw_from(stream, 8);
    describe("step %d: %zu bytes at %zu on PE %d", choice, bytes, at, pe);
    if (choice < 3) {
        (choice ? shmem_putmem_nbi : shmem_putmem)(slice + at, source, bytes, pe);
        memcpy(model + at, source, bytes);
    } else if (choice == 3) {
        size_t block = 1 + draw_from(stream, 40), stride = block + draw_from(stream, 40);
        shmem_ibput8(slice + at, source, stride, block, block, bytes / stride, pe);
        for (size_t i = 0; i < bytes / stride; i++)
            memcpy(model + at + i * stride, source + i * block, block);
    } else if (choice < 7) {
        uint64_t *target = (uint64_t *)(slice + word_at);
        if (choice == 4)
            shmem_uint64_p(target, word + operand, pe);
        else if (choice == 5)
            shmem_uint64_atomic_add(target, operand, pe);
        else
            CHECK_EQ(shmem_uint64_atomic_fetch_add(target, operand, pe), word);
        word += operand;
        memcpy(model + word_at, &word, sizeof word);
    } else {
        char *copy = private_memory(bytes);
        shmem_pe_quiet(&pe, 1);
        shmem_getmem(copy, slice + at, bytes, pe);
        CHECK_BYTES(copy, model + at, bytes);
        free(copy);
    }
}

/* Each PE owns a slice on its next three PEs, and runs a fenced random program on them. */
CASE(order_random_program)
{
    enum { TARGETS = 3 };
    char *noise = private_memory(SLICE + 4096), *copy = private_memory(SLICE);
    fill_pattern(noise, SLICE + 4096, me);
    for (int memory = 0; memory < MEMORIES; memory++) {
        char *slices = cleared_area(memory, 0, TARGETS * SLICE);
        char *models = private_memory(TARGETS * SLICE);
        uint64_t stream = mix(draw(UINT64_MAX), me);
        for (int step = 0; step < 500; step++) {
            int i = draw_from(&stream, TARGETS);
            random_step(&stream, slices + i * SLICE, models + i * SLICE, noise, (right + i) % npes);
            shmem_fence();
        }
        shmem_barrier_all();
        for (int i = 0; i < TARGETS; i++) {
            shmem_getmem(copy, slices + i * SLICE, SLICE, (right + i) % npes);
            CHECK_BYTES(copy, models + i * SLICE, SLICE);
        }
        free(models);
    }
    free(copy);
    free(noise);
}
