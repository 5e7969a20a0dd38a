#include "bench/shmem/job.h"

int main(int argc, char **argv)
{
    shmem_init();
    struct bench_job job = job_start();
    int status = bench_main(&job, argc, argv);
    shmem_finalize();
    return status;
}
