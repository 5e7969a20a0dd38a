/* Programs with one mistake each, for 3 PEs, and one that comes as close as is legal. */
#include "tests/diagnose/scenario.h"

#include <pthread.h>

static long from[16], to[16], sync_array[SHMEM_SYNC_SIZE], lock;
static shmem_ctx_t context;

static void order(void)
{
    if (me == 1)
        shmem_long_broadcast(SHMEM_TEAM_WORLD, to, from, 1, 0);
    shmem_barrier_all();
}

static void order_of_teams(void)
{
    shmem_team_t pair;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, nullptr, 0, &pair);
    shmem_team_sync(me == 1 ? pair : SHMEM_TEAM_WORLD);
    shmem_team_sync(me == 1 ? SHMEM_TEAM_WORLD : pair);
}

static void skipped(void)
{
    if (me != 2)
        shmem_barrier_all();
}

static void roots(void)
{
    shmem_long_broadcast(SHMEM_TEAM_WORLD, to, from, 1, me == 2);
}

static void sizes(void)
{
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, to, from, me ? 2 : 1);
}

static void types(void)
{
    if (me)
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, to, from, 1);
    else
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, (double *)to, (double *)from, 1);
}

/* Eight longs with another allocation behind them. */
static long *allocate_pair(void)
{
    long *first = shmem_malloc(8 * sizeof *first);
    shmem_calloc(8, sizeof *first);
    return first;
}

static void overrun(void)
{
    long *array = allocate_pair();
    if (me == 0)
        shmem_long_p(&array[8], 1, 2);
}

static void strided_overrun(void)
{
    long *array = allocate_pair();
    if (me == 0)
        shmem_long_iget(to, array, 1, 4, 3, 1);
}

static void global_overrun(void)
{
    if (me == 0)
        shmem_long_put(to + 1, from, 16, 1);
}

static void collect_overrun(void)
{
    shmem_long_collect(SHMEM_TEAM_WORLD, allocate_pair(), from, 2 + me);
}

static void freed(void)
{
    long *array = allocate_pair();
    shmem_free(array);
    if (me == 1)
        shmem_long_atomic_inc(array, 2);
}

static void misaligned(void)
{
    if (me == 1)
        shmem_long_atomic_inc((long *)((char *)to + 4), 0);
}

static void reused_source(void)
{
    if (me == 1) {
        shmem_long_put_nbi(to, from, 16, 2);
        shmem_fence();
        from[15]++;
        shmem_quiet();
    }
}

static void dirty_sync(void)
{
    sync_array[3] = me == 2 ? 9 : SHMEM_SYNC_VALUE;
    shmem_barrier(0, 0, pes, sync_array);
}

static void foreign_lock(void)
{
    if (me == 0)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 1)
        shmem_clear_lock(&lock);
}

static void *use_context(void *unused)
{
    shmem_ctx_long_p(context, to, 1, 0);
    return unused;
}

static void use_in_thread(long options)
{
    shmem_ctx_create(options, &context);
    pthread_t thread;
    pthread_create(&thread, nullptr, use_context, nullptr);
    pthread_join(thread, nullptr);
    shmem_ctx_destroy(context);
}

static void private_context(void)
{
    use_in_thread(me == 1 ? SHMEM_CTX_PRIVATE : 0);
}

static void legal(void)
{
    long *array = allocate_pair();
    shmem_long_iput(array + 7, from, -1, 2, 8, 0);
    shmem_long_put(array + 8, from, 0, 0);
    array = shmem_realloc(array, sizeof from);
    shmem_long_put_nbi(array, from, 16, 1);
    shmem_pe_quiet(&(int){1}, 1);
    from[0]++;
    shmem_long_put_nbi(array, from, 16, 2);
    shmem_free(array);
    from[0]++;
    shmem_long_p(shmem_malloc(sizeof(long)), 1, 0);
    shmem_ctx_create(SHMEM_CTX_PRIVATE, &context);
    shmem_ctx_destroy(context);
    use_in_thread(SHMEM_CTX_SERIALIZED);
}

static const struct scenario scenarios[] = {
    SCENARIO(order),           SCENARIO(order_of_teams),  SCENARIO(skipped),
    SCENARIO(roots),           SCENARIO(sizes),           SCENARIO(types),
    SCENARIO(overrun),         SCENARIO(strided_overrun), SCENARIO(global_overrun),
    SCENARIO(collect_overrun), SCENARIO(freed),           SCENARIO(misaligned),
    SCENARIO(reused_source),   SCENARIO(dirty_sync),      SCENARIO(foreign_lock),
    SCENARIO(private_context), SCENARIO(legal),           {}};

int main(int, char **argv)
{
    return run_scenario(scenarios, argv[1], SHMEM_THREAD_SERIALIZED);
}
