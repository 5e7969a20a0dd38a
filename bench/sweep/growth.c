/* Making and destroying things. Where a name ends in "among", the size is how many others live. */
#include "bench/sweep/sweep.h"

#include <errno.h>
#include <string.h>

enum { MOST_LIVE = 128 * KIB };

static void *blocks[MOST_LIVE];
static size_t live_blocks;

static size_t random_size(long nth)
{
    return 8 + bench_below(bench_random(0, nth), 500);
}

/* The blocks outlast the sample, because making them takes longer than timing does. */
static void keep_blocks(size_t count)
{
    if (!bench_can(count >= 1 && count <= MOST_LIVE))
        return;
    for (; live_blocks < count; live_blocks++)
        blocks[live_blocks] = shmem_malloc(random_size((long)live_blocks));
    while (live_blocks > count)
        shmem_free(blocks[--live_blocks]);
}

static void replace_block(long iterations, size_t count)
{
    static long turn;
    for (long i = 0; i < iterations; i++) {
        void **block = &blocks[bench_below(bench_random(1, ++turn), (int)count)];
        shmem_free(*block);
        *block = shmem_malloc(random_size(turn));
        bench_expect(*block != nullptr);
    }
}

static void use_context(void)
{
    shmem_ctx_t context;
    errno = ENOTSUP;
    bench_require(shmem_ctx_create(0, &context) == 0, "shmem_ctx_create");
    shmem_ctx_long_atomic_inc(context, counter, 1);
    shmem_ctx_destroy(context);
}

STREAM(new_context, use_context())
CHECK_STEP(verify_contexts, bench_expect(*counter == (me == 1 ? iterations : 0)))

/* A temporary array, which a neighbour also touches. */
static void use_block(char *block, size_t bytes, bool dirty)
{
    errno = ENOMEM;
    bench_require(block != nullptr, "allocating");
    for (size_t at = 0; at < bytes; at += 4 * KIB)
        block[at] = (char)(dirty ? 1 : block[at] + 1);
    shmem_barrier_all();
    bench_expect(shmem_char_g(&block[(bytes - 1) / 4096 * 4096], (me + 1) % npes) == 1);
    shmem_free(block);
}

TOGETHER(malloc_touch, use_block(shmem_malloc(bytes), bytes, true))
TOGETHER(calloc_touch, use_block(shmem_calloc(1, bytes), bytes, false))
TOGETHER(realloc_touch, use_block(shmem_realloc(shmem_malloc(bytes / 2), bytes), bytes, true))

static void with_room(size_t bytes)
{
    bench_can(bytes * npes <= 128 * MIB);
}

BENCH_CASES({"malloc-among", 0, keep_blocks, .run = replace_block},
            {"ctx-create", 0, prepare_source, new_context, .verify = verify_contexts},
            {"malloc-touch", 0, with_room, .run = malloc_touch},
            {"calloc-touch", 0, with_room, .run = calloc_touch},
            {"realloc-touch", 0, with_room, .run = realloc_touch})

#if HAS_SHMEM_1_5
enum { MOST_TEAMS = 1024 };

/* A team is not whole until it has run a collective. */
static bool make_team(shmem_team_t *team)
{
    *team = SHMEM_TEAM_INVALID;
    return shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, nullptr, 0, team) == 0 &&
           *team != SHMEM_TEAM_INVALID && shmem_team_sync(*team) == 0;
}

static void keep_teams(size_t count)
{
    static shmem_team_t teams[MOST_TEAMS];
    static size_t live;
    while (live < count && bench_can(live < MOST_TEAMS && make_team(&teams[live])))
        live++;
    while (live > count)
        shmem_team_destroy(teams[--live]);
}

TOGETHER(new_team, shmem_team_t team; bench_expect(make_team(&team)); shmem_team_destroy(team))

BENCH_CASES({"team-among", 0, keep_teams, .run = new_team})
#endif
