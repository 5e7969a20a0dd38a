/* A whole short job: each PE reaches its neighbour once. PE 0 prints the mean resident MiB. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long total_kib;

static long resident_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kib = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kib = strtol(line + 6, nullptr, 10);
    if (status)
        fclose(status);
    return kib;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    long *greeting = shmem_malloc(sizeof *greeting);
    if (!greeting)
        shmem_global_exit(EXIT_FAILURE);
    shmem_long_p(greeting, me + 1, (me + 1) % npes);
    shmem_barrier_all();
    long kib = resident_kib();
    if (kib == 0 || shmem_long_g(greeting, me) != (me + npes - 1) % npes + 1)
        shmem_global_exit(EXIT_FAILURE);
    shmem_long_atomic_add(&total_kib, kib, 0);
    shmem_barrier_all();
    if (me == 0)
        printf("pes %d resident %.3f\n", npes, (double)total_kib / npes / 1024);
    shmem_finalize();
    return 0;
}
