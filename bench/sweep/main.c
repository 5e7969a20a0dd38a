#include "bench/sweep/sweep.h"

#include <errno.h>

shmem_ctx_t private_context(void)
{
    static shmem_ctx_t context;
    errno = ENOTSUP;
    bench_require(context || shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0,
                  "shmem_ctx_create");
    return context;
}

int main(int argc, char **argv)
{
    /* The peers' heaps do not grow. */
    char size[32];
    snprintf(size, sizeof size, "%dM", 3 * BUFFER_MIB + 128);
    setenv("SHMEM_SYMMETRIC_SIZE", size, 0);
    setenv("SHMEM_SYMMETRIC_HEAP_SIZE", size, 0);
    shmem_init();
    struct bench_job job = job_start();
    int status = bench_main(&job, argc, argv);
    shmem_finalize();
    return status;
}
