/* Every put, get and atomic routine, aimed at the right-hand neighbour. */
#include "tests/shmem/suite/routines.h"
#include "tests/shmem/suite/suite.h"

enum { MARGIN = 3 }; /* elements on each side of the data, which must stay untouched */

/* On a reversed team, so that a routine that ignores its context reaches the wrong PE. */
static shmem_ctx_t backwards;

static struct call aim_right(const struct routine *routine)
{
    if (routine->traits & CONTEXT)
        return (struct call){.ctx = backwards, .pe = npes - 1 - right};
    return (struct call){.ctx = SHMEM_CTX_DEFAULT, .pe = right};
}

static void with_backwards_context(enum family family, void (*check)(const struct routine *, int))
{
    shmem_team_t team = reversed_world();
    backwards = new_context(team, 0);
    for_each_routine(family, check);
    shmem_ctx_destroy(backwards);
    shmem_team_destroy(team);
}

static void check_transfer(const struct routine *routine, int memory, size_t count)
{
    const struct type *type = &types[routine->type];
    size_t size = type->size;
    struct call call = aim_right(routine);
    call.count = routine->traits & SCALAR ? 1 : count;
    call.block = routine->traits & BLOCKS ? 1 + draw(5) : 1;
    call.dst = call.block + (routine->traits & STRIDED ? draw(4) : 0);
    call.sst = call.block + (routine->traits & STRIDED ? draw(4) : 0);
    size_t source_count = call.count * call.sst, dest_count = call.count * call.dst + 2 * MARGIN;
    bool put = routine->op == PUT;

    char *local = private_memory((source_count + dest_count) * size);
    char *source = put ? local : area(memory, 0), *dest = put ? area(memory, 0) : local;
    char *theirs = private_memory(source_count * size);
    char *expected = memset(private_memory(dest_count * size), UNTOUCHED, dest_count * size);
    uint64_t key = draw(UINT64_MAX);
    fill_samples(type, source, source_count, mix(key, me));
    fill_samples(type, theirs, source_count, mix(key, put ? left : right));
    for (size_t i = 0; i < call.count; i++)
        memcpy(expected + (MARGIN + i * call.dst) * size, theirs + i * call.sst * size,
               call.block * size);
    memset(dest, UNTOUCHED, dest_count * size);
    call.source = source;
    call.dest = dest + MARGIN * size;

    uint64_t old_signal = draw(UINT32_MAX);
    call.signal_word = area(draw(MEMORIES), 1);
    *call.signal_word = old_signal;
    call.signal = UINT32_MAX + draw(UINT32_MAX);
    call.signal_op = draw(2) ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
    shmem_sync_all();

    routine->call(&call);
    if (routine->traits & NBI)
        shmem_ctx_quiet(call.ctx);
    if (put)
        memset(source, 0, source_count * size);
    if (routine->traits & SIGNALS) {
        CHECK_EQ(shmem_signal_wait_until(call.signal_word, SHMEM_CMP_NE, old_signal),
                 call.signal + (call.signal_op == SHMEM_SIGNAL_ADD ? old_signal : 0));
    } else if (put) {
        shmem_ctx_quiet(call.ctx);
        shmem_sync_all();
    }
    CHECK_ELEMENTS(dest, expected, type, dest_count);
    if (!put)
        shmem_sync_all();
    free(expected);
    free(theirs);
    free(local);
}

static void check_short_transfer(const struct routine *routine, int memory)
{
    check_transfer(routine, memory, 2 + draw(40));
}

CASE(names_rma)
{
    with_backwards_context(RMA, check_short_transfer);
}

static void check_some_transfers(const struct routine *routine, int memory)
{
    if (draw(12))
        return;
    uint64_t stream = draw(UINT64_MAX);
    size_t most = routine->traits & STRIDED ? 64 * KIB : 2 * MIB;
    size_t count = draw_size(&stream, most / types[routine->type].size);
    describe("%s of %zu on %s", routine->name, count, memory_name(memory));
    check_transfer(routine, memory, count);
}

CASE(rma_random_sizes)
{
    with_backwards_context(RMA, check_some_transfers);
}

static void check_empty_transfer(const struct routine *routine, int memory)
{
    if (routine->traits & SCALAR)
        return;
    struct call call = aim_right(routine);
    call.dst = call.sst = call.block = 1;
    call.signal_word = area(memory, 1);
    call.signal = 1;
    call.signal_op = SHMEM_SIGNAL_ADD;
    routine->call(&call);
    if (routine->traits & BLOCKS) {
        call.count = 5;
        call.block = 0;
        routine->call(&call);
    }
    if (routine->traits & SIGNALS)
        ++*(uint64_t *)area(memory, 2);
}

CASE(rma_of_nothing_takes_null_and_still_signals)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        cleared_area(memory, 1, sizeof(uint64_t));
        cleared_area(memory, 2, sizeof(uint64_t));
    }
    with_backwards_context(RMA, check_empty_transfer);
    shmem_barrier_all();
    for (int memory = 0; memory < MEMORIES; memory++)
        CHECK_EQ(shmem_signal_fetch(area(memory, 1)), *(uint64_t *)area(memory, 2));
}

/* Halved if signed, so that no sum overflows. */
static struct number operand(const struct type *type, uint64_t key, int pe, int index)
{
    struct number value = sample(type, mix(mix(key, pe), index));
    if (type->kind == SIGNED)
        value.re /= 2;
    return value;
}

static struct number apply(const struct routine *routine, struct number old, struct number value,
                           bool condition_holds)
{
    const struct type *type = &types[routine->type];
    if (routine->op == FETCH || (routine->op == COMPARE_SWAP && !condition_holds))
        return old;
    if (routine->op == SET || routine->op == COMPARE_SWAP)
        return value;
    return combine(type, routine->op, old, routine->op == INC ? (struct number){1, 0} : value);
}

/* Every third word is a target, so that the words between show a write that is too wide. */
static void check_atomic(const struct routine *routine, int memory)
{
    enum { TRIALS = 2, WORDS = 3 * TRIALS + 1 };
    const struct type *type = &types[routine->type];
    uint64_t old_key = draw(UINT64_MAX), value_key = draw(UINT64_MAX);
    size_t bytes = WORDS * sizeof(uint64_t);
    char *words = area(memory, 0), *expected = private_memory(3 * bytes);
    char *fetched = expected + bytes, *expected_fetched = fetched + bytes;
    memset(words, UNTOUCHED, bytes);
    memset(expected, UNTOUCHED, 3 * bytes);
    for (int i = 0; i < TRIALS; i++) {
        struct number old = operand(type, old_key, me, i);
        store(type, words, 3 * i + 1, old);
        store(type, expected, 3 * i + 1,
              apply(routine, old, operand(type, value_key, left, i), i == 0));
        if (routine->traits & FETCHES)
            store(type, expected_fetched, 3 * i + 1, operand(type, old_key, right, i));
    }
    shmem_sync_all();

    struct call call = aim_right(routine);
    char *scalars = private_memory(2 * type->size);
    call.value = scalars;
    call.cond = scalars + type->size;
    for (int i = 0; i < TRIALS; i++) {
        struct number cond = operand(type, old_key, right, i);
        cond.re ^= (int64_t)i << (8 * type->size - 2); /* a miss, in the upper half alone */
        store(type, scalars, 0, operand(type, value_key, me, i));
        store(type, scalars, 1, cond);
        call.dest = words + (3 * i + 1) * type->size;
        call.fetched = fetched + (3 * i + 1) * type->size;
        routine->call(&call);
    }
    if (routine->traits & NBI)
        shmem_ctx_quiet(call.ctx);
    CHECK_ELEMENTS(fetched, expected_fetched, type, WORDS);
    shmem_ctx_quiet(call.ctx);
    shmem_sync_all();
    CHECK_ELEMENTS(words, expected, type, WORDS);
    free(scalars);
    free(expected);
}

CASE(names_atomic)
{
    with_backwards_context(ATOMIC, check_atomic);
}

CASE(names_signal)
{
    shmem_team_t team = reversed_world();
    shmem_ctx_t ctx = new_context(team, 0);
    int target = npes - 1 - right;
    for (int memory = 0; memory < MEMORIES; memory++) {
        uint64_t *words = cleared_area(memory, 0, 4 * sizeof *words), high = UINT64_C(1) << 63;
        (shmem_signal_set)(&words[0], high + me, right);
        shmem_ctx_signal_set(ctx, &words[1], high + me, target);
        shmem_signal_set(&words[2], high + me, right);
        shmem_signal_set(ctx, &words[3], high + me, target);
        for (int i = 0; i < 4; i++)
            CHECK_EQ(shmem_signal_wait_until(&words[i], SHMEM_CMP_GT, 1), high + left);
        shmem_sync_all();
        (shmem_signal_add)(&words[0], 100, right);
        shmem_ctx_signal_add(ctx, &words[1], 101, target);
        shmem_signal_add(&words[2], 102, right);
        shmem_signal_add(ctx, &words[3], 103, target);
        shmem_ctx_quiet(ctx);
        shmem_barrier_all();
        for (int i = 0; i < 4; i++)
            CHECK_EQ(shmem_signal_fetch(&words[i]), high + left + 100 + i);
    }
    shmem_ctx_destroy(ctx);
    shmem_team_destroy(team);
}
