/* Random-access updates: every PE XORs random numbers into a table that is spread over all. */
#include "bench/apps/app.h"

enum { WORDS = (1 << 20) / APP_SHRINK, UPDATES = (1 << 19) / APP_SHRINK };

static void verify(unsigned long *table)
{
    for (int pe = 0; pe < npes; pe++) {
        for (long i = 0; i < UPDATES; i++) {
            unsigned long random = bench_random(pe, i);
            if (bench_below(random, npes) == me)
                table[random % WORDS] ^= random;
        }
    }
    for (unsigned long i = 0; i < WORDS; i++)
        bench_expect(table[i] == i);
}

static double random_access(void)
{
    app_start();
    unsigned long *table = app_symmetric(WORDS, sizeof *table);
    for (long i = 0; i < WORDS; i++)
        table[i] = i;
    shmem_barrier_all();
    for (long i = 0; i < UPDATES; i++) {
        unsigned long random = bench_random(me, i);
        shmem_ulong_atomic_xor(&table[random % WORDS], random, bench_below(random, npes));
    }
    double elapsed = app_stop();
    verify(table);
    return elapsed;
}

BENCH_CASES({"random-access", .measure = random_access})
