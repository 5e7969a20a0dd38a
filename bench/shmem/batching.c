/*
 * Plain loops beside the same work batched by hand. All PEs at once add to, or read, random words
 * of a small table that is spread over all of them.
 */
#include "bench/shmem/job.h"

#include <string.h>

enum { TABLE_BYTES = BENCH_SLOTS * sizeof(long), MOST_BATCHED = 8192 };

/* Batches between two PEs, in the upper halves of the buffers. A request starts with its length. */
static long *batch_of(long *buffer, int pe)
{
    return buffer + BUFFER_BYTES / 2 / sizeof(long) + pe * (MOST_BATCHED + 1L);
}

static void prepare_zeroed(size_t bytes)
{
    bench_can(batch_of(dest, npes) <= dest + BUFFER_BYTES / sizeof(long));
    prepare_source(bytes);
    memset(dest, 0, bytes);
}

/* Sends each PE the slots that iterations from `first` on want from it. Returns how many it did. */
static long exchange_requests(long first, long iterations)
{
    long count = iterations - first < MOST_BATCHED ? iterations - first : MOST_BATCHED;
    int pes = npes, self = me;
    long *batches = source;
    for (int pe = 0; pe < pes; pe++)
        *batch_of(batches, pe) = 0;
    for (long i = first; i < first + count; i++) {
        unsigned long random = bench_random(self, i);
        long *batch = batch_of(batches, bench_below(random, pes));
        batch[++*batch] = (long)(random % BENCH_SLOTS);
    }
    for (int pe = 0; pe < pes; pe++)
        shmem_long_put_nbi(batch_of(dest, me), batch_of(source, pe), *batch_of(source, pe) + 1, pe);
    shmem_barrier_all();
    return count;
}

static void add_plain(long iterations, size_t)
{
    long *table = dest;
    int pes = npes, self = me;
    for (long i = 0; i < iterations; i++) {
        unsigned long random = bench_random(self, i);
        shmem_long_atomic_add(&table[random % BENCH_SLOTS], 1, bench_below(random, pes));
    }
    shmem_quiet();
}

static void add_batched(long iterations, size_t)
{
    long *table = dest;
    for (long done = 0; done < iterations;) {
        done += exchange_requests(done, iterations);
        for (int pe = 0; pe < npes; pe++) {
            const long *batch = batch_of(dest, pe);
            for (long i = 1, count = *batch; i <= count; i++)
                table[batch[i]]++;
        }
        shmem_barrier_all();
    }
}

static void verify_adds(long iterations, size_t)
{
    for (int pe = 0; pe < npes; pe++) {
        for (long i = 0; i < iterations; i++) {
            unsigned long random = bench_random(pe, i);
            dest[random % BENCH_SLOTS] -= bench_below(random, npes) == me;
        }
    }
    for (int slot = 0; slot < BENCH_SLOTS; slot++)
        bench_expect(dest[slot] == 0);
}

/* The gets fill this array over and over. */
static long results[MOST_BATCHED];

static void get_plain(long iterations, size_t)
{
    const long *table = source;
    int pes = npes, self = me;
    for (long i = 0; i < iterations; i++) {
        unsigned long random = bench_random(self, i);
        shmem_long_get_nbi(&results[i % MOST_BATCHED], &table[random % BENCH_SLOTS], 1,
                           bench_below(random, pes));
        if ((i + 1) % MOST_BATCHED == 0)
            shmem_quiet();
    }
    shmem_quiet();
}

/* The owner turns each request into its answer, and puts that over the request's original. */
static void get_batched(long iterations, size_t)
{
    const long *table = source;
    int pes = npes, self = me;
    for (long done = 0; done < iterations;) {
        long count = exchange_requests(done, iterations);
        for (int pe = 0; pe < pes; pe++) {
            long *batch = batch_of(dest, pe), length = *batch;
            for (long i = 1; i <= length; i++)
                batch[i] = table[batch[i]];
            *batch = 0;
            shmem_long_put_nbi(batch_of(source, me), batch, length + 1, pe);
        }
        shmem_barrier_all();
        for (long i = 0; i < count; i++) {
            long *batch = batch_of(source, bench_below(bench_random(self, done + i), pes));
            results[i] = batch[++*batch];
        }
        done += count;
    }
}

static void verify_gets(long iterations, size_t)
{
    for (long i = iterations > MOST_BATCHED ? iterations - MOST_BATCHED : 0; i < iterations; i++) {
        unsigned long random = bench_random(me, i);
        bench_expect(results[i % MOST_BATCHED] ==
                     bench_word(bench_below(random, npes), random % BENCH_SLOTS));
    }
}

BENCH_CASES({"add-plain", TABLE_BYTES, prepare_zeroed, add_plain, .verify = verify_adds},
            {"add-batched", TABLE_BYTES, prepare_zeroed, add_batched, .verify = verify_adds},
            {"get-plain", TABLE_BYTES, prepare_zeroed, get_plain, .verify = verify_gets},
            {"get-batched", TABLE_BYTES, prepare_zeroed, get_batched, .verify = verify_gets})

#if HAS_SHMEM_1_6
static void add_in_session(long iterations, size_t bytes)
{
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
    add_plain(iterations, bytes);
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

BENCH_CASES({"add-session", TABLE_BYTES, prepare_zeroed, add_in_session, .verify = verify_adds})
#endif
