/* What one PE allocates as it contacts its peers over TCP. Run it at two job sizes:
 *
 *     oshcc -O2 footprint.c -o footprint && PHOTON_SHM=off oshrun -n 80 ./footprint
 *
 * The difference after start-up, less the extra connections at the printed cost of one, is what
 * the peers that were never contacted cost. Allocated bytes count whether touched or not. */
#include <dirent.h>
#include <malloc.h>
#include <shmem.h>
#include <stdio.h>

static long counter;
static char source[1024], dest[1024];

struct footprint {
    long bytes, descriptors;
};

static struct footprint measure(void)
{
    struct mallinfo2 heap = mallinfo2();
    struct footprint now = {.bytes = (long)(heap.uordblks + heap.hblkhd)};
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        shmem_global_exit(1);
    while (readdir(descriptors))
        now.descriptors++;
    closedir(descriptors);
    return now;
}

static void report(int pes)
{
    struct footprint started = measure();
    for (int pe = 0; pe < pes; pe++)
        shmem_long_atomic_inc(&counter, pe);
    shmem_quiet();
    struct footprint contacted = measure();
    for (int round = 0; round < 2000; round++) {
        for (int pe = 0; pe < pes; pe++)
            shmem_putmem(dest, source, sizeof source, pe);
    }
    shmem_quiet();
    long added = contacted.descriptors - started.descriptors;
    printf("%d PEs: %ld bytes after start-up, with %ld connections; %ld for each further one; "
           "%ld more for each peer after a flood\n",
           pes, started.bytes, pes - 1 - added,
           added ? (contacted.bytes - started.bytes) / added : 0,
           (measure().bytes - contacted.bytes) / (pes - 1));
}

int main(void)
{
    shmem_init();
    shmem_barrier_all();
    if (shmem_my_pe() == 1)
        report(shmem_n_pes());
    shmem_finalize();
    return 0;
}
