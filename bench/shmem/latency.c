/* Operations that each wait for the one before. PE 0 works on PE 1; any others stand by. */
#include "bench/shmem/job.h"

/* Links the table into one cycle in shuffled order, with links that differ by PE and by run. */
static void prepare_chain(size_t)
{
    for (int i = 0; i < BENCH_SLOTS; i++)
        source[bench_shuffle[i]] = bench_word(me, bench_shuffle[(i + 1) % BENCH_SLOTS]);
}

static void g_dependent(long iterations, size_t)
{
    if (me != 0)
        return;
    const long *table = source;
    long link = bench_shuffle[0];
    for (long i = 0; i < iterations; i++)
        link = shmem_long_g(&table[link & (BENCH_SLOTS - 1)], 1);
    bench_expect(link == bench_word(1, bench_shuffle[iterations % BENCH_SLOTS]));
}

static void put_quiet(long iterations, size_t)
{
    if (me != 0)
        return;
    for (long i = 1; i <= iterations; i++) {
        shmem_long_put(counter, &i, 1, 1);
        shmem_quiet();
    }
}

static void fetch_add(long iterations, size_t)
{
    if (me != 0)
        return;
    long difference = 0;
    for (long i = 0; i < iterations; i++)
        difference |= shmem_long_atomic_fetch_add(counter, 1, 1) ^ i;
    bench_expect(difference == 0);
}

static void verify_counter(long iterations, size_t)
{
    bench_expect(*counter == (me == 1 ? iterations : 0));
}

/* The payload's last word carries the turn, so that a flag that overtakes its payload is caught. */
static inline void ping_pong(long iterations, size_t bytes, void (*send)(long turn, size_t bytes),
                             void (*await)(long turn))
{
    size_t words = bytes / sizeof(long);
    long difference = 0;
    for (long turn = 1; me < 2 && turn <= iterations; turn++) {
        if (words)
            source[words - 1] = turn;
        if (me == 0)
            send(turn, bytes);
        await(turn);
        if (words)
            difference |= dest[words - 1] ^ turn;
        if (me == 1)
            send(turn, bytes);
    }
    bench_expect(difference == 0);
}

static void verify_ping_pong(long iterations, size_t bytes)
{
    bench_expect(*flag == (me < 2 ? iterations : 0));
    if (me < 2 && bytes)
        bench_expect_filled(dest, bytes - sizeof(long), 1 - me);
}

static void send_flag(long turn, size_t bytes)
{
    if (bytes) {
        shmem_putmem(dest, source, bytes, 1 - me);
        shmem_fence();
    }
    shmem_long_p(flag, turn, 1 - me);
}

static void await_flag(long turn)
{
    shmem_long_wait_until(flag, SHMEM_CMP_EQ, turn);
}

static void flag_trip(long iterations, size_t bytes)
{
    ping_pong(iterations, bytes, send_flag, await_flag);
}

#if HAS_SHMEM_1_5
static void send_signal(long turn, size_t bytes)
{
    shmem_putmem_signal(dest, source, bytes, (uint64_t *)flag, turn, SHMEM_SIGNAL_SET, 1 - me);
}

static void await_signal(long turn)
{
    shmem_signal_wait_until((uint64_t *)flag, SHMEM_CMP_EQ, turn);
}

static void signal_trip(long iterations, size_t bytes)
{
    ping_pong(iterations, bytes, send_signal, await_signal);
}

BENCH_CASES({"signal-trip-8", 8, prepare_source, signal_trip, .verify = verify_ping_pong},
            {"signal-trip-1k", KIB, prepare_source, signal_trip, .verify = verify_ping_pong})
#endif

static void prepare_held_lock(size_t bytes)
{
    prepare_source(bytes);
    if (me == 0)
        shmem_set_lock(lock);
}

/*
 * Every PE takes the lock once in an iteration. It is held until all want it: PEs that share a core
 * could otherwise each finish a short run alone.
 */
static void locked_increment(long iterations, size_t)
{
    if (me == 0) {
        shmem_long_wait_until(flag, SHMEM_CMP_EQ, npes - 1);
        shmem_clear_lock(lock);
    } else {
        shmem_long_atomic_add(flag, 1, 0);
    }
    for (long i = 0; i < iterations; i++) {
        shmem_set_lock(lock);
        shmem_long_p(counter, shmem_long_g(counter, 0) + 1, 0);
        shmem_clear_lock(lock);
    }
}

static void verify_locked_increment(long iterations, size_t)
{
    bench_expect(*counter == (me == 0 ? iterations * npes : 0));
}

BENCH_CASES({"g-dependent", 0, prepare_chain, .run = g_dependent},
            {"put-quiet", 0, prepare_source, put_quiet, .verify = verify_counter},
            {"fetch-add", 0, prepare_source, fetch_add, .verify = verify_counter},
            {"flag-trip", 0, prepare_source, flag_trip, .verify = verify_ping_pong},
            {"flag-trip-1k", KIB, prepare_source, flag_trip, .verify = verify_ping_pong},
            {"lock", 0, prepare_held_lock, locked_increment, .verify = verify_locked_increment})

#ifdef BENCH_FLOOR
/* No message can go there and back faster than a flag. */
BENCH_CASES({"lci-puts-trip", 0, prepare_source, flag_trip, .verify = verify_ping_pong},
            {"photon-trip", 0, prepare_source, flag_trip, .verify = verify_ping_pong},
            {"lci-sends-trip", 0, prepare_source, flag_trip, .verify = verify_ping_pong})
#endif
