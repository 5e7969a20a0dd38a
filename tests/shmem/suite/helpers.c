#include "tests/shmem/suite/suite.h"

void *cleared_area(enum memory memory, int index, size_t bytes)
{
    shmem_barrier_all();
    memset(area(memory, index), 0, bytes);
    shmem_barrier_all();
    return area(memory, index);
}

shmem_team_t split(shmem_team_t parent, int first, int stride, int size)
{
    shmem_team_t team;
    REQUIRE(shmem_team_split_strided(parent, first, stride, size, nullptr, 0, &team) == 0);
    return team;
}

shmem_team_t reversed_world(void)
{
    return split(SHMEM_TEAM_WORLD, npes - 1, -1, npes);
}

shmem_ctx_t new_context(shmem_team_t team, long options)
{
    shmem_ctx_t ctx;
    REQUIRE(shmem_team_create_ctx(team, options, &ctx) == 0);
    REQUIRE(ctx != SHMEM_CTX_INVALID);
    return ctx;
}

long sum_over_pes(long value)
{
    static long sum;
    sum = value;
    REQUIRE(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &sum, 1) == 0);
    return sum;
}
