/* Loses memory, which a sanitizer must still report. */
#include <shmem.h>
#include <stdlib.h>

static void *volatile block;

int main(void)
{
    shmem_init();
    for (int i = 0; i < 10; i++) /* A stale copy of a pointer may hide the last. */
        block = malloc(100);
    block = NULL;
    shmem_finalize();
    return 0;
}
