#include "bench/shmem/job.h"

#include <errno.h>
#include <string.h>

int me, npes;
long *source, *dest;
long *flag, *counter, *lock;

static double *offer;

/* Made of barriers and gets, so that a faulty reduction spoils only its own cases. */
static double largest(double mine)
{
    *offer = mine;
    shmem_barrier_all();
    for (int pe = 0; pe < npes; pe++) {
        double theirs;
        shmem_getmem(&theirs, offer, sizeof theirs, pe);
        mine = theirs > mine ? theirs : mine;
    }
    shmem_barrier_all();
    return mine;
}

static void *allocate(size_t bytes)
{
    void *block = shmem_align(4096, bytes);
    errno = ENOMEM;
    bench_require(block != nullptr, "shmem_align");
    return memset(block, 0, bytes);
}

struct bench_job job_start(void)
{
    me = shmem_my_pe();
    npes = shmem_n_pes();
    source = allocate(BUFFER_BYTES);
    dest = allocate(BUFFER_BYTES);
    flag = allocate(sizeof *flag);
    counter = allocate(sizeof *counter);
    lock = allocate(sizeof *lock);
    offer = allocate(sizeof *offer);
    shmem_barrier_all();
    return (struct bench_job){me, npes, shmem_barrier_all, largest};
}

void prepare_source(size_t bytes)
{
    bench_fill(source, bytes, me);
    *flag = 0;
    *counter = 0;
}
