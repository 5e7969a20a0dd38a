#include "bench/apps/app.h"

#include <errno.h>
#include <string.h>

static double started;

void app_start(void)
{
    shmem_barrier_all();
    started = bench_now_ns();
}

double app_stop(void)
{
    shmem_barrier_all();
    return (bench_now_ns() - started) / 1e3;
}

void *app_symmetric(size_t count, size_t size)
{
    void *block = shmem_malloc(count * size);
    errno = ENOMEM;
    bench_require(block != nullptr, "shmem_malloc");
    return block;
}

void *app_private(size_t count, size_t size)
{
    void *block = malloc(count * size);
    bench_require(block != nullptr, "malloc");
    explicit_bzero(block, count * size); /* A memset would become calloc, which touches nothing. */
    return block;
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

double app_sum(double mine)
{
    /* A PE may be a call ahead of another, so consecutive calls alternate. */
    static struct {
        double mine, total, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
        long sync[SHMEM_REDUCE_SYNC_SIZE];
    } *spaces;
    static unsigned turn;
    if (!spaces) {
        spaces = app_symmetric(2, sizeof *spaces);
        for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
            spaces[0].sync[i] = spaces[1].sync[i] = SHMEM_SYNC_VALUE;
        shmem_barrier_all();
    }
    typeof(spaces) space = &spaces[turn++ % 2];
    space->mine = mine;
    shmem_double_sum_to_all(&space->total, &space->mine, 1, 0, 0, npes, space->work, space->sync);
    return space->total;
}
