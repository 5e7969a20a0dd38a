/* A tool that takes over nothing but one inlined call, and includes no more than shmem.h. */
#include <shmem.h>
#include <stdio.h>

void pshmem_long_p(long *dest, long value, int pe);

void shmem_long_p(long *dest, long value, int pe)
{
    printf("p of %ld\n", value);
    pshmem_long_p(dest, value, pe);
}
