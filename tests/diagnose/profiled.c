/* A program whose profile is known: each PE puts to the next and gets from PE 0, which is late. */
#include "tests/diagnose/scenario.h"

#include <pthread.h>
#include <unistd.h>

enum { PUTS = 5000, BLOCK = 100 * 1000 };
static long word;

static void *put_words(void *unused)
{
    for (int i = 0; i < PUTS / 2; i++)
        shmem_long_p(&word, i, (me + 1) % pes);
    return unused;
}

static void ring(void)
{
    char *block = shmem_calloc(2, BLOCK);
    pthread_t thread;
    pthread_create(&thread, nullptr, put_words, nullptr);
    put_words(nullptr);
    pthread_join(thread, nullptr);
    shmem_getmem(block + BLOCK, block, BLOCK, 0);
    shmem_barrier_all();
    if (me == 0)
        usleep(200 * 1000);
    shmem_barrier_all();
}

static void twice(void)
{
    put_words(nullptr);
    shmem_finalize();
    shmem_init();
    put_words(nullptr);
}

static const struct scenario scenarios[] = {SCENARIO(ring), SCENARIO(twice), SCENARIO(abort), {}};

int main(int, char **argv)
{
    return run_scenario(scenarios, argv[1], SHMEM_THREAD_MULTIPLE);
}
