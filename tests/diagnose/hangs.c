/* Programs that hang or crash. The script finds a line's number by the comment at its end. */
#include "tests/diagnose/scenario.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static long lock;
static int flags[4] = {0, 0, -7, 0};
static volatile long spins;

static void everything(void)
{
    if (me == 2)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 1)
        shmem_int_wait_until(&flags[2], SHMEM_CMP_GE, 5); /* wait */
    if (me == 2)
        sleep(600); /* sleep */
    if (me == 3 || me == 4)
        shmem_set_lock(&lock); /* lock */
    /* clang-format off */
    if (me == 5) for (;;) spins++; /* compute */
    /* clang-format on */
    shmem_barrier_all(); /* barrier */
}

static void own_values(void)
{
    shmem_malloc(1);
    long *words = shmem_calloc(4, sizeof *words); /* words */
    shmem_malloc(1);
    if (me % 2)
        shmem_long_wait_until(&words[2], SHMEM_CMP_EQ, me);
    shmem_barrier_all();
}

static void *wait_in_thread(void *unused)
{
    shmem_int_wait_until_all(flags, 4, nullptr, SHMEM_CMP_EQ, 1);
    return unused;
}

static void threads_and_teams(void)
{
    shmem_team_t odd;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, pes / 2, nullptr, 0, &odd);
    if (me == 1)
        shmem_team_sync(odd);
    pthread_t thread;
    pthread_create(&thread, nullptr, wait_in_thread, nullptr);
    pthread_join(thread, nullptr);
}

static void stopped(void)
{
    if (me == 1)
        raise(SIGSTOP);
    shmem_barrier_all();
}

/* Ends well, unless the report disturbs the sleep. */
static void slow(void)
{
    shmem_barrier_all();
    if (me == 0) {
        puts("ready");
        fflush(stdout);
        if (usleep(1500000) != 0)
            shmem_global_exit(3);
    }
    shmem_barrier_all();
}

static void store_through(int *volatile pointer)
{
    *pointer = 1; /* NOLINT(clang-analyzer-core.NullDereference): the crash that is wanted */
}

static void crash(void)
{
    if (me == 1)
        store_through(nullptr); /* crash */
    shmem_barrier_all();
}

static long descend(long depth)
{
    return depth < 0 ? 0 : descend(depth + 1) + spins;
}

static void overflow(void)
{
    spins = descend(0);
}

static void leave_quietly(int number)
{
    _exit(number);
}

static const struct scenario scenarios[] = {
    SCENARIO(everything), SCENARIO(own_values), SCENARIO(threads_and_teams),
    SCENARIO(stopped),    SCENARIO(slow),       SCENARIO(crash),
    SCENARIO(overflow),   SCENARIO(abort),      {}};

int main(int argc, char **argv)
{
    if (argc > 2) {
        signal(SIGSEGV, leave_quietly);
        signal(SIGURG, leave_quietly);
    }
    return run_scenario(scenarios, argv[1], SHMEM_THREAD_MULTIPLE);
}
