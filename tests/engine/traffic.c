/* traffic DIRECTORY: two or more PEs exchange checked traffic of every kind, and print "running"
 * once it flows, until the file DIRECTORY/stop appears. Each leaves its process id in
 * DIRECTORY/pid.N. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGE = 100000, SMALL = 200 };

static long counter, stop;
static long large[LARGE], copy[LARGE];

static void require(int condition, const char *what)
{
    if (!condition) {
        printf("PE %d: %s\n", shmem_my_pe(), what);
        shmem_global_exit(3);
    }
}

static void exchange(long round, long *words)
{
    int next = (shmem_my_pe() + 1) % shmem_n_pes();
    for (long i = 0; i < SMALL; i++) {
        shmem_long_p(&words[i], round + i, next);
        shmem_long_atomic_inc(&counter, next);
    }
    for (long i = 0; i < LARGE; i++)
        copy[i] = round ^ i;
    shmem_long_put(large, copy, LARGE, next);
    shmem_barrier_all();
    require(counter == (round + 1) * SMALL, "an atomic was lost or repeated");
    for (long i = 0; i < SMALL; i++)
        require(words[i] == round + i, "a small put was lost");
    for (long i = 0; i < LARGE; i++)
        require(large[i] == (round ^ i), "a large put was damaged");
}

int main(int argc, char **argv)
{
    if (argc != 2 || chdir(argv[1]) != 0)
        return 2;
    shmem_init();
    char name[32];
    snprintf(name, sizeof name, "pid.%d", shmem_my_pe());
    FILE *file = fopen(name, "w");
    require(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0,
            "cannot write its id");
    long *words = shmem_calloc(SMALL, sizeof *words);
    for (long round = 0; !stop; round++) {
        stop = access("stop", F_OK) == 0;
        exchange(round, words);
        shmem_long_max_reduce(SHMEM_TEAM_WORLD, &stop, &stop, 1);
        if (round == 0 && shmem_my_pe() == 0)
            puts("running");
        usleep(2000);
    }
    shmem_finalize();
    return 0;
}
