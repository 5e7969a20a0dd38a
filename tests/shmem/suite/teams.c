/* Teams, contexts and sessions. */
#include "tests/shmem/suite/suite.h"

#include <limits.h>

/* A team and the world numbers that its members should have. */
struct roster {
    shmem_team_t team;
    int size, pes[MOST_PES];
};

static struct roster select_members(const struct roster *parent, int first, int stride, int size)
{
    struct roster child = {.size = size};
    for (int i = 0; i < size; i++)
        child.pes[i] = parent->pes[first + i * stride];
    return child;
}

static struct roster whole_world(void)
{
    struct roster world = {.team = SHMEM_TEAM_WORLD, .size = npes};
    for (int pe = 0; pe < npes; pe++)
        world.pes[pe] = pe;
    return world;
}

static int rank_in(const struct roster *roster, int pe)
{
    for (int rank = 0; rank < roster->size; rank++)
        if (roster->pes[rank] == pe)
            return rank;
    return -1;
}

static void check_roster(const struct roster *roster)
{
    static int gathered[MOST_PES], mine, landmark;
    shmem_team_t team = roster->team;
    int rank = rank_in(roster, me);
    CHECK_EQ(shmem_team_my_pe(team), rank);
    if (!CHECK_EQ(team != SHMEM_TEAM_INVALID, rank >= 0) || rank < 0)
        return;
    CHECK_EQ(shmem_team_n_pes(team), roster->size);
    for (int pe = -1; pe <= npes; pe++) {
        bool member = pe >= 0 && pe < roster->size;
        CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team), rank_in(roster, pe));
        CHECK_EQ(shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD),
                 member ? roster->pes[pe] : -1);
        if (member)
            CHECK(shmem_team_ptr(team, &landmark, pe) == shmem_ptr(&landmark, roster->pes[pe]));
    }
    mine = me;
    CHECK_EQ(shmem_int_fcollect(team, gathered, &mine, 1), 0);
    CHECK_BYTES(gathered, roster->pes, roster->size * sizeof(int));
}

static void split_at_random(const struct roster *parent, uint64_t stream, int depth)
{
    check_roster(parent);
    if (depth == 0 || parent->team == SHMEM_TEAM_INVALID)
        return;
    int first = draw_from(&stream, parent->size), stride = (int)draw_from(&stream, 7) - 3;
    int most = stride == 0 ? 1 : 1 + (stride > 0 ? parent->size - 1 - first : -first) / stride;
    int size = most - draw_from(&stream, most) / 2;
    describe("split of %d PEs by %d, %d, %d", parent->size, first, stride, size);
    struct roster child = select_members(parent, first, stride, size);
    child.team = split(parent->team, first, stride, size);
    split_at_random(&child, stream, depth - 1);
    shmem_team_destroy(child.team);
}

CASE(teams_split_within_splits)
{
    struct roster world = whole_world();
    for (int round = 0; round < 25; round++)
        split_at_random(&world, draw(UINT64_MAX), 3);
}

CASE(teams_shared_holds_the_mapped_pes_and_splits)
{
    struct roster shared = {.team = SHMEM_TEAM_SHARED};
    for (int pe = 0; pe < npes; pe++)
        if (shmem_ptr(area(HEAP, 0), pe))
            shared.pes[shared.size++] = pe;
    REQUIRE(shared.size > 0);
    for (int round = 0; round < 5; round++)
        split_at_random(&shared, draw(UINT64_MAX), 2);
}

static int contexts_of(shmem_team_t team)
{
    shmem_team_config_t config = {.num_contexts = -7};
    CHECK_EQ(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
    return config.num_contexts;
}

CASE(teams_split_2d)
{
    struct roster world = whole_world(), parent = select_members(&world, npes - 1, -1, npes);
    parent.team = reversed_world();
    int rank = npes - 1 - me;
    for (int asked = 1; asked <= npes + 2; asked++) {
        describe("xrange %d", asked);
        int width = asked < npes ? asked : npes, x = rank % width, y = rank / width;
        int row_size = npes - y * width < width ? npes - y * width : width;
        struct roster row = select_members(&parent, y * width, 1, row_size);
        struct roster column = select_members(&parent, x, width, (npes - x + width - 1) / width);
        shmem_team_config_t row_config = {.num_contexts = 1 + y}, ignored = {.num_contexts = 9};
        REQUIRE(shmem_team_split_2d(parent.team, asked == npes + 2 ? INT_MAX : asked, &row_config,
                                    SHMEM_TEAM_NUM_CONTEXTS, &row.team, &ignored, 0,
                                    &column.team) == 0);
        check_roster(&row);
        check_roster(&column);
        CHECK_EQ(contexts_of(row.team), 1 + y);
        CHECK_EQ(contexts_of(column.team), 0);
        CHECK_EQ(shmem_team_translate_pe(row.team, x, column.team), y);
        shmem_team_destroy(row.team);
        shmem_team_destroy(column.team);
    }
    shmem_team_destroy(parent.team);
}

CASE(teams_refuse_bad_splits)
{
    const int triplets[][3] = {{-1, 1, 1},       {npes, 1, 1}, {0, 1, 0},       {0, 1, -1},
                               {0, 1, npes + 1}, {0, 0, 2},    {0, -1, 2},      {npes - 1, 1, 2},
                               {0, INT_MAX, 3},  {0, npes, 2}, {0, INT_MIN, 3}, {0, 1 << 30, 5}};
    shmem_team_t team, other;
    for (size_t i = 0; i < LENGTH(triplets); i++) {
        const int *t = triplets[i];
        describe("split by %d, %d, %d", t[0], t[1], t[2]);
        team = SHMEM_TEAM_WORLD;
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, t[0], t[1], t[2], nullptr, 0, &team) != 0);
        CHECK(team == SHMEM_TEAM_INVALID);
    }
    for (int xrange = -1; xrange <= 1; xrange++) {
        describe("xrange %d", xrange);
        shmem_team_t parent = xrange == 1 ? SHMEM_TEAM_INVALID : SHMEM_TEAM_WORLD;
        team = other = SHMEM_TEAM_WORLD;
        CHECK(shmem_team_split_2d(parent, xrange, nullptr, 0, &team, nullptr, 0, &other) != 0);
        CHECK(team == SHMEM_TEAM_INVALID && other == SHMEM_TEAM_INVALID);
    }
}

CASE(teams_invalid_handles_get_return_codes)
{
    shmem_team_config_t config;
    shmem_team_t team = SHMEM_TEAM_WORLD;
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    CHECK(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, nullptr, 0, &team) != 0);
    CHECK(team == SHMEM_TEAM_INVALID);
    CHECK_EQ(shmem_team_my_pe(SHMEM_TEAM_INVALID), -1);
    CHECK_EQ(shmem_team_n_pes(SHMEM_TEAM_INVALID), -1);
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, SHMEM_TEAM_WORLD), -1);
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_INVALID), -1);
    CHECK(shmem_team_ptr(SHMEM_TEAM_INVALID, area(HEAP, 0), 0) == nullptr);
    CHECK(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
    CHECK(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) != 0);
    CHECK(ctx == SHMEM_CTX_INVALID);
    shmem_team_destroy(SHMEM_TEAM_INVALID);

    team = SHMEM_TEAM_WORLD;
    CHECK(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team) != 0);
    CHECK(team == SHMEM_TEAM_INVALID);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_destroy(SHMEM_CTX_INVALID);
    shmem_pe_quiet(nullptr, 0);
    shmem_ctx_pe_quiet(SHMEM_CTX_DEFAULT, nullptr, 0);
}

CASE(teams_by_the_thousand)
{
    enum { TEAMS = 2100 };
    static long given, highest;
    shmem_team_t *teams = private_memory(TEAMS * sizeof *teams);
    /* Not every PE joins every team, so the PEs' tables fill unevenly. */
    for (int i = 0; i < TEAMS; i++)
        teams[i] = split(SHMEM_TEAM_WORLD, i % 3 % npes, 1, npes - i % 3 % npes);
    for (int i = 0; i < TEAMS; i += 7) {
        shmem_team_destroy(teams[i]);
        teams[i] = reversed_world();
    }
    for (int i = 0; i < TEAMS; i++) {
        given = i + me;
        if (i % 5 == 0 && teams[i] != SHMEM_TEAM_INVALID) {
            CHECK_EQ(shmem_long_max_reduce(teams[i], &highest, &given, 1), 0);
            CHECK_EQ(highest, i + npes - 1);
        }
        shmem_team_destroy(teams[i]);
    }
    free(teams);
}

CASE(contexts_take_every_option)
{
    static shmem_ctx_t initial = SHMEM_CTX_DEFAULT;
    shmem_team_t team;
    CHECK_EQ(shmem_ctx_get_team(initial, &team), 0);
    CHECK(team == SHMEM_TEAM_WORLD);
    int *words = cleared_area(HEAP, 0, 8 * sizeof(int));
    for (int i = 0; i < 8; i++) {
        long options = (i & 1 ? SHMEM_CTX_SERIALIZED : 0) | (i & 2 ? SHMEM_CTX_PRIVATE : 0) |
                       (i & 4 ? SHMEM_CTX_NOSTORE : 0);
        shmem_ctx_t ctx;
        REQUIRE(shmem_ctx_create(options, &ctx) == 0);
        CHECK(ctx != SHMEM_CTX_DEFAULT && ctx != SHMEM_CTX_INVALID);
        team = SHMEM_TEAM_INVALID;
        CHECK_EQ(shmem_ctx_get_team(ctx, &team), 0);
        CHECK(team == SHMEM_TEAM_WORLD);
        shmem_ctx_int_p(ctx, &words[i], 1 + me, right);
        shmem_ctx_destroy(ctx);
        shmem_sync_all();
        CHECK_EQ(words[i], 1 + left);
    }
}

CASE(contexts_by_the_thousand_are_local)
{
    int count = me % 2 ? 3 : 1200;
    shmem_team_t team = reversed_world(), owner;
    shmem_ctx_t *contexts = private_memory(count * sizeof *contexts);
    int *total = cleared_area(GLOBALS, 0, sizeof *total);
    for (int i = 0; i < count; i++) {
        contexts[i] = new_context(team, 0);
        shmem_ctx_int_atomic_inc(contexts[i], total, npes - 1 - right);
    }
    CHECK_EQ(shmem_ctx_get_team(contexts[0], &owner), 0);
    CHECK(owner == team);
    for (int i = 0; i < count; i += 2)
        shmem_ctx_destroy(contexts[i]);
    shmem_team_destroy(team); /* which completes and destroys the rest */
    shmem_sync_all();
    CHECK_EQ(*total, left % 2 ? 3 : 1200);
    free(contexts);
}

CASE(contexts_on_the_shared_team)
{
    int *total = cleared_area(HEAP, 0, sizeof *total);
    shmem_ctx_t ctx = new_context(SHMEM_TEAM_SHARED, 0);
    shmem_ctx_int_atomic_inc(ctx, total, 0);
    shmem_ctx_destroy(ctx);
    shmem_sync_all();
    CHECK_EQ(*total, shmem_team_my_pe(SHMEM_TEAM_SHARED) ? 0 : shmem_team_n_pes(SHMEM_TEAM_SHARED));
}

CASE(contexts_sessions_change_no_result)
{
    shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, new_context(SHMEM_TEAM_WORLD, 0)};
    for (size_t i = 0; i < LENGTH(contexts); i++) {
        shmem_ctx_t ctx = contexts[i];
        long *words = cleared_area(HEAP, 0, 2 * sizeof(long));
        shmem_ctx_session_config_t config = {.total_ops = 10};
        shmem_ctx_session_stop(ctx);
        shmem_ctx_session_start(ctx, 0, nullptr, 0);
        shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
        for (int op = 0; op < 100; op++)
            shmem_ctx_long_atomic_inc(ctx, &words[0], right);
        shmem_ctx_fence(ctx);
        shmem_ctx_long_p(ctx, &words[1], 1, right);
        shmem_long_wait_until(&words[1], SHMEM_CMP_EQ, 1);
        CHECK_EQ(words[0], 100);
        CHECK_EQ(shmem_ctx_long_atomic_fetch(ctx, &words[0], right), 100);
        shmem_ctx_session_stop(ctx);
        shmem_ctx_session_stop(ctx);
    }
    shmem_ctx_destroy(contexts[1]);
}
