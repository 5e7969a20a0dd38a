/* fill [private]: writes to symmetric memory until no more is given, or to 1 GiB of private. */
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1 << 20, PRIVATE_BLOCKS = 1024 };

static void *volatile block;

int main(int argc, char **)
{
    shmem_init();
    int blocks = 0;
    for (; argc > 1 ? blocks < PRIVATE_BLOCKS && (block = malloc(BLOCK))
                    : (block = shmem_malloc(BLOCK)) != nullptr;
         blocks++)
        memset(block, 1, BLOCK);
    shmem_finalize();
    return blocks == 0;
}
