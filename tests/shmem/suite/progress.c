/* Progress without calls, and under floods. A fault here shows as a hang. */
#include "tests/shmem/suite/writers.h"

#include <sched.h>

/* Polls plain memory, asleep or computing, and never calls the library. */
static void await_without_calls(const uint64_t *word, uint64_t value, bool asleep)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value)
        if (asleep)
            usleep(100);
}

/* A token goes round. Each PE makes one call to pass it on, and no other until it is back. */
CASE(progress_lone_writes_arrive)
{
    static uint64_t source[MOST_WORDS];
    for (int i = 0; i < WRITERS * MEMORIES; i++) {
        const struct writer *writer = &writers[i / MEMORIES];
        describe("%s to %s", writer->name, memory_name(i % MEMORIES));
        uint64_t *token = area(i % MEMORIES, 0), *done = area(i % MEMORIES, 1);
        uint64_t value = draw(UINT64_MAX);
        set_words(source, writer->words, value);
        if (me != 0)
            await_without_calls(token, value, true);
        write_words(writer, SHMEM_CTX_DEFAULT, token, source, right);
        await_without_calls(me == 0 ? token : done, value, true);
        if (right != 0)
            shmem_uint64_p(done, value, right);
        shmem_barrier_all();
    }
}

static void work_on(int pe, int memory, uint64_t key)
{
    static long lock;
    size_t bytes = 300 * KIB;
    char *data = area(memory, 0), *copy = private_memory(bytes);
    long *counter = area(memory, 2);
    shmem_getmem(copy, data, bytes, pe);
    CHECK_PATTERN(copy, bytes, key);
    for (long i = 0; i < 5; i++)
        CHECK_EQ(shmem_long_atomic_fetch_inc(counter, pe), i);
    shmem_set_lock(&lock);
    fill_pattern(copy, bytes, key + 1);
    shmem_putmem(data, copy, bytes, pe);
    shmem_clear_lock(&lock);
    CHECK_EQ(shmem_char_g(&data[bytes - 1], pe), copy[bytes - 1]);
    free(copy);
}

CASE(progress_against_pes_that_sleep_or_compute)
{
    for (int round = 0; round < 2 * MEMORIES; round++) {
        int memory = round % MEMORIES, worker = draw(npes), computing = (worker + 1) % npes;
        uint64_t key = draw(UINT64_MAX), *released = area(memory, 1);
        fill_pattern(area(memory, 0), 300 * KIB, key);
        cleared_area(memory, 2, sizeof(long));
        if (me == worker) {
            for (int pe = 0; pe < npes; pe++)
                work_on(pe, memory, key);
            for (int pe = 0; pe < npes; pe++)
                shmem_uint64_p(released, key, pe);
        }
        await_without_calls(released, key, round < MEMORIES || me != computing);
        CHECK_PATTERN(area(memory, 0), 300 * KIB, key + 1);
    }
}

/* As aggregation libraries wait. */
CASE(progress_while_spinning_on_tests_and_own_atomics)
{
    long *turn = cleared_area(GLOBALS, 0, sizeof *turn);
    for (long lap = 1; lap <= 20; lap++) {
        if (me == 0)
            shmem_long_atomic_inc(turn, right);
        while (lap % 2 ? shmem_long_test(turn, SHMEM_CMP_LT, lap)
                       : shmem_long_atomic_fetch(turn, me) < lap)
            sched_yield();
        CHECK_EQ(shmem_long_atomic_fetch(turn, me), lap);
        if (me != 0)
            shmem_long_atomic_inc(turn, right);
    }
}

/* Everyone sends to everyone, requests that need replies among it, and nobody waits. */
CASE(flood_of_small_operations)
{
    size_t each = 60000 / npes;
    for (int memory = 0; memory < MEMORIES; memory++) {
        long *slots = cleared_area(memory, 0, npes * each * sizeof(long));
        long *counter = cleared_area(memory, 1, 2 * sizeof(long)), *name = counter + 1;
        long *names = private_memory(npes * each * sizeof(long));
        *name = me + 1;
        shmem_sync_all();
        for (size_t i = 0; i < each * npes; i++) {
            int pe = i % npes;
            shmem_long_p(&slots[me * each + i / npes], me * each + i / npes, pe);
            shmem_long_atomic_add(counter, 3, pe);
            shmem_long_get_nbi(&names[i], name, 1, pe);
        }
        shmem_barrier_all();
        CHECK_EQ(*counter, 3 * each * npes);
        for (size_t i = 0; i < each * npes; i++) {
            CHECK_EQ(slots[i], i);
            CHECK_EQ(names[i], i % npes + 1);
        }
        free(names);
    }
}

CASE(flood_of_large_transfers)
{
    size_t share = 4 * MIB / npes;
    char *copies = private_memory(npes * share);
    for (int memory = 0; memory < MEMORIES; memory++) {
        char *inbox = area(memory, 0), *outbox = area(memory, 1);
        uint64_t key = draw(UINT64_MAX), stream = mix(key, me);
        fill_pattern(outbox, share, key + me);
        shmem_sync_all();
        for (size_t at = 0, bytes; at < share; at += bytes) {
            bytes = 1 + draw_from(&stream, draw_from(&stream, 2) ? 20 * KIB : 200 * KIB);
            bytes = bytes < share - at ? bytes : share - at;
            for (int pe = 0; pe < npes; pe++) {
                shmem_putmem_nbi(inbox + me * share + at, outbox + at, bytes, pe);
                shmem_getmem_nbi(copies + pe * share + at, outbox + at, bytes, pe);
            }
        }
        shmem_barrier_all();
        for (int pe = 0; pe < npes; pe++) {
            CHECK_PATTERN(inbox + pe * share, share, key + pe);
            CHECK_PATTERN(copies + pe * share, share, key + pe);
        }
    }
    free(copies);
}
