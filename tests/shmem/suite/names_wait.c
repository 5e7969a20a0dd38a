/* Every wait and test routine against a serial reference. */
#include "tests/shmem/suite/routines.h"
#include "tests/shmem/suite/suite.h"

enum { MOST = 6 };

static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                                  SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};

static bool satisfies(int order, int cmp)
{
    if (order == 0)
        return cmp == SHMEM_CMP_EQ || cmp == SHMEM_CMP_GE || cmp == SHMEM_CMP_LE;
    if (order > 0)
        return cmp == SHMEM_CMP_NE || cmp == SHMEM_CMP_GT || cmp == SHMEM_CMP_GE;
    return cmp == SHMEM_CMP_NE || cmp == SHMEM_CMP_LT || cmp == SHMEM_CMP_LE;
}

static bool takes_one(const struct routine *routine)
{
    return routine->op == ONE || routine->op == CHANGE;
}

/* The indices that the call reported, as bits. */
static unsigned reported(const struct routine *routine, const struct call *call)
{
    if (routine->op == ANY) {
        if (call->returned == SIZE_MAX || !CHECK_RANGE(call->returned, 0, call->count - 1))
            return 0;
        return 1U << call->returned;
    }
    unsigned bits = 0;
    if (CHECK_RANGE(call->returned, 0, call->count))
        for (size_t i = 0; i < call->returned; i++)
            if (CHECK_RANGE(call->indices[i], 0, call->count - 1))
                bits |= 1U << call->indices[i];
    CHECK_EQ(__builtin_popcount(bits), call->returned);
    return bits;
}

/* `included` and `satisfied` hold a bit for each variable. A wait that would block is left out. */
static void check_answer(const struct routine *routine, struct call *call, unsigned included,
                         unsigned satisfied)
{
    bool blocking = routine->traits & BLOCKING;
    if (routine->op != ANY && routine->op != SOME) {
        if (blocking && satisfied != included)
            return;
        routine->call(call);
        if (!blocking)
            CHECK_EQ(call->returned, satisfied == included);
        return;
    }
    if (blocking && included && !satisfied)
        return;
    /* An _any routine must get round to every satisfied index. */
    unsigned seen = 0;
    int calls_left = routine->op == ANY ? 1000 : 1;
    do {
        routine->call(call);
        unsigned bits = reported(routine, call);
        CHECK_EQ(bits != 0, satisfied != 0);
        seen |= bits;
    } while (--calls_left && seen != satisfied);
    CHECK_EQ(seen, satisfied);
}

static void check_settled_values(const struct routine *routine, void *ivars, void *values)
{
    const struct type *type = &types[routine->type];
    size_t indices[MOST];
    int status[MOST], status_before[MOST];
    struct call call = {.dest = ivars, .value = values, .indices = indices};
    call.cmp = routine->op == CHANGE ? SHMEM_CMP_NE : comparisons[draw(LENGTH(comparisons))];
    call.count = takes_one(routine) ? 1 : draw(MOST + 1);
    call.status = takes_one(routine) || draw(2) ? nullptr : status;
    fill_samples(type, values, MOST, draw(UINT64_MAX));
    fill_samples(type, ivars, MOST, draw(UINT64_MAX));
    unsigned included = 0, satisfied = 0;
    for (size_t i = 0; i < call.count; i++) {
        struct number value = load(type, values, routine->traits & VECTOR ? i : 0);
        if (draw(3) == 0)
            store(type, ivars, i, value);
        status[i] = status_before[i] = draw(2) ? 0 : (int)draw(5) - 2;
        if (call.status && status[i])
            continue;
        included |= 1U << i;
        satisfied |= satisfies(compare(type, load(type, ivars, i), value), call.cmp) << i;
    }
    if (call.count == 0 && draw(2))
        call.dest = nullptr;
    check_answer(routine, &call, included, satisfied);
    CHECK_BYTES(status, status_before, call.count * sizeof(int));
}

/* The routine waits, or is polled, for the last variable, which the neighbour writes. */
static void check_arriving_value(const struct routine *routine, char *ivars, void *values)
{
    const struct type *type = &types[routine->type];
    size_t indices[MOST], count = takes_one(routine) ? 1 : MOST, last = count - 1;
    struct call call = {
        .dest = ivars, .value = values, .indices = indices, .count = count, .cmp = SHMEM_CMP_NE};
    struct number arrived = {1 + draw(1000), 0};
    for (size_t i = 0; i < count; i++) {
        store(type, values, i, (struct number){0, 0});
        store(type, ivars, i, (struct number){routine->op == ALL && i < last, 0});
    }
    shmem_sync_all();
    char *target = ivars + last * type->size;
    if (type->size == sizeof(int16_t))
        shmem_int16_p((int16_t *)target, arrived.re, right);
    else if (type->size == sizeof(int32_t))
        shmem_int32_atomic_set((int32_t *)target, arrived.re, right);
    else
        shmem_int64_atomic_set((int64_t *)target, arrived.re, right);
    do
        routine->call(&call);
    while (!(routine->traits & BLOCKING) && call.returned == (routine->op == ANY ? SIZE_MAX : 0));
    CHECK_EQ(load(type, ivars, last).re, arrived.re);
    if (routine->op == ANY || routine->op == SOME)
        CHECK_EQ(reported(routine, &call), 1U << last);
}

static void check_wait(const struct routine *routine, int memory)
{
    void *values = private_memory(MOST * sizeof(uint64_t));
    for (int trial = 0; trial < 40; trial++)
        check_settled_values(routine, area(memory, 0), values);
    check_arriving_value(routine, area(memory, 0), values);
    free(values);
}

CASE(names_wait)
{
    for_each_routine(WAIT, check_wait);
}

/* Fairness must not depend on one cursor that calls on other arrays move too. */
CASE(wait_any_is_fair_between_interleaved_arrays)
{
    static int first[4] = {1, 1, 1, 1}, second[4] = {1, 1, 1, 1};
    unsigned seen_first = 0, seen_second = 0;
    for (int i = 0; i < 1000; i++) {
        seen_first |= 1U << shmem_int_wait_until_any(first, 4, nullptr, SHMEM_CMP_EQ, 1) % 32;
        seen_second |= 1U << shmem_int_test_any(second, 4, nullptr, SHMEM_CMP_EQ, 1) % 32;
    }
    CHECK_EQ(seen_first, 0xf);
    CHECK_EQ(seen_second, 0xf);
}

/* The word flips between all zeros and all ones; any other value is torn. */
CASE(wait_never_sees_a_torn_or_later_value)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        uint64_t *word = cleared_area(memory, 0, sizeof *word);
        for (int i = 0; i < 20000; i++) {
            shmem_uint64_p(word, i % 2 ? UINT64_MAX : 0, right);
            uint64_t seen = shmem_signal_wait_until(word, SHMEM_CMP_GE, 0);
            CHECK(seen == 0 || seen == UINT64_MAX);
        }
        shmem_barrier_all();
        if (me == 0 && npes > 1) {
            for (int i = 0; i < 20000; i++)
                shmem_signal_set(word, i % 2, 1);
            shmem_fence();
            shmem_signal_set(word, 1, 1);
        }
        for (int i = 0; me == 1 && i < 2000; i++)
            CHECK_EQ(shmem_signal_wait_until(word, SHMEM_CMP_EQ, 1), 1);
    }
}
