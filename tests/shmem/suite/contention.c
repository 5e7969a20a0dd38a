/* Atomics, signals and locks with all PEs, near and far and the owner itself, on one word. */
#include "tests/shmem/suite/suite.h"

enum { ROUNDS = 150 };

CASE(atomics_hand_out_each_ticket_once)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        int owner = draw(npes);
        int *pair = cleared_area(memory, 0, 2 * sizeof(int));
        int *taken = cleared_area(memory, 1, npes * ROUNDS * sizeof(int));
        for (int i = 0; i < ROUNDS; i++) {
            int ticket = shmem_int_atomic_fetch_inc(&pair[0], owner);
            if (CHECK_RANGE(ticket, 0, npes * ROUNDS - 1))
                shmem_int_atomic_inc(&taken[ticket], owner);
            shmem_int_atomic_add(&pair[1], -1, owner);
        }
        shmem_barrier_all();
        CHECK_EQ(shmem_int_g(&pair[1], owner), -npes * ROUNDS);
        for (int i = 0; me == owner && i < npes * ROUNDS; i++)
            CHECK_EQ(taken[i], 1);
    }
}

/* The owner's node keeps adding for as long as anyone else does. */
CASE(atomics_from_near_and_far_lose_nothing)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        int owner = draw(npes);
        long *total = cleared_area(memory, 0, 2 * sizeof(long)), *finished = total + 1, added = 0;
        for (; added < 20000; added++)
            shmem_long_atomic_add(total, 1, owner);
        shmem_fence();
        shmem_long_atomic_inc(finished, owner);
        /* Programs also use C atomics through shmem_ptr. */
        long *mapped = shmem_ptr(total, owner);
        while (mapped && shmem_long_atomic_fetch(finished, owner) < npes) {
            __atomic_fetch_add(mapped, 1, __ATOMIC_RELAXED);
            shmem_long_atomic_inc(total, owner);
            added += 2;
        }
        shmem_barrier_all();
        CHECK_EQ(shmem_long_atomic_fetch(total, owner), sum_over_pes(added));
    }
}

CASE(atomics_swap_and_toggle_exactly)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        int owner = draw(npes);
        uint64_t *words = cleared_area(memory, 0, 3 * sizeof *words), bit = UINT64_C(1) << me;
        long balance = 0;
        for (uint64_t i = 0, seen = 0, guess; i < ROUNDS / 5; i++) {
            do {
                guess = seen;
                seen = shmem_uint64_atomic_compare_swap(&words[0], guess, guess + 1, owner);
            } while (seen != guess);
            uint64_t token = 1 + me + i * npes;
            balance += token - shmem_uint64_atomic_swap(&words[1], token, owner);
            CHECK_EQ(shmem_uint64_atomic_fetch_or(&words[2], bit, owner) & bit, 0);
            CHECK_EQ(shmem_uint64_atomic_fetch_xor(&words[2], bit, owner) & bit, bit);
        }
        shmem_barrier_all();
        CHECK_EQ(shmem_uint64_g(&words[0], owner), npes * (ROUNDS / 5));
        CHECK_EQ(shmem_uint64_g(&words[1], owner), sum_over_pes(balance));
        CHECK_EQ(shmem_uint64_g(&words[2], owner), 0);
    }
}

CASE(signals_add_up_behind_their_data)
{
    static const size_t sizes[] = {0, 1, 1000, 80 * KIB};
    for (size_t i = 0; i < LENGTH(sizes) * MEMORIES; i++) {
        size_t bytes = sizes[i / MEMORIES];
        int owner = draw(npes);
        uint64_t *signal = cleared_area(draw(MEMORIES), 1, sizeof *signal), key = draw(UINT64_MAX);
        char *inbox = area(i % MEMORIES, 0), *source = private_memory(bytes);
        fill_pattern(source, bytes, key + me);
        shmem_putmem_signal(inbox + me * bytes, source, bytes, signal, 1, SHMEM_SIGNAL_ADD, owner);
        free(source);
        shmem_signal_add(signal, 1000, owner);
        if (me != owner)
            continue;
        CHECK_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_GE, 1001 * npes), 1001 * npes);
        for (int pe = 0; pe < npes; pe++)
            CHECK_PATTERN(inbox + pe * bytes, bytes, key + pe);
    }
}

CASE(locks_exclude)
{
    enum { LOCKS = 3, TURNS = 20 * LOCKS };
    for (int memory = 0; memory < MEMORIES; memory++) {
        long *locks = cleared_area(memory, 0, LOCKS * sizeof(long));
        long *counts = cleared_area(draw(MEMORIES), 1, LOCKS * sizeof(long));
        for (int turn = 0; turn < TURNS; turn++) {
            int i = turn % LOCKS, home = i % npes;
            if (turn % 4 || shmem_test_lock(&locks[i]))
                shmem_set_lock(&locks[i]);
            shmem_long_p(&counts[i], shmem_long_g(&counts[i], home) + 1, home);
            shmem_clear_lock(&locks[i]);
        }
        shmem_barrier_all();
        for (int i = 0; i < LOCKS; i++)
            CHECK_EQ(shmem_long_g(&counts[i], i % npes), npes * TURNS / LOCKS);
    }
}

CASE(locks_test_gives_zero_to_one_pe)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        long *locks = cleared_area(memory, 0, 2 * sizeof(long));
        for (int round = 0; round < 5; round++) {
            int refused = shmem_test_lock(&locks[0]);
            CHECK_RANGE(refused, 0, 1);
            CHECK_EQ(sum_over_pes(refused), npes - 1);
            if (!refused) {
                CHECK_EQ(shmem_test_lock(&locks[1]), 0);
                shmem_clear_lock(&locks[0]);
                shmem_clear_lock(&locks[1]);
            }
            shmem_barrier_all();
        }
    }
}

/* While one PE holds the lock, it lets up to three others ask for it, `gap` microseconds apart. */
static bool served_in_order(unsigned gap)
{
    static long lock;
    long *served = cleared_area(HEAP, 0, 2 * sizeof(long)), *go = served + 1, place = 0;
    int holder = draw(npes), step = draw(2) ? 1 : npes - 1, waiters = npes > 4 ? 3 : npes - 1;
    if (me == holder) {
        shmem_set_lock(&lock);
        for (int i = 1; i <= waiters; i++) {
            shmem_long_atomic_set(go, i, (holder + i * step) % npes);
            shmem_quiet();
            usleep(gap);
        }
        shmem_clear_lock(&lock);
    }
    /* The holder asks again at once, and must come last. */
    for (int i = 1; i <= waiters + 1; i++) {
        if (me != (i > waiters ? holder : (holder + i * step) % npes))
            continue;
        if (me != holder)
            shmem_long_wait_until(go, SHMEM_CMP_EQ, i);
        shmem_set_lock(&lock);
        place = shmem_long_atomic_fetch_inc(served, holder) + 1 - i;
        shmem_clear_lock(&lock);
    }
    return sum_over_pes(place != 0) == 0;
}

/* Nothing tells when a PE has joined the queue, so a busy machine is given longer gaps. */
CASE(locks_serve_first_come_first)
{
    int in_a_row = 0;
    for (unsigned gap = 4000; in_a_row < 5 && gap < 1000000;) {
        in_a_row = served_in_order(gap) ? in_a_row + 1 : 0;
        if (in_a_row == 0)
            gap *= 3;
    }
    CHECK_EQ(in_a_row, 5);
}
