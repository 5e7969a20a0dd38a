/*
 * Collectives against a serial reference. Team collectives follow each other with no
 * synchronization: a PE prepares its buffers just before a call and spoils its source just after.
 */
#include "tests/shmem/suite/routines.h"
#include "tests/shmem/suite/suite.h"

enum { MARGIN = 3, GROUPS = 8 };

/* A team or an active set. Each set has pSync arrays of its own, as sets overlap. */
struct group {
    shmem_team_t team;
    int first, log_stride;
    int size, rank; /* the rank is -1 outside */
    long *sync, *barrier_sync;
};
static struct group teams[GROUPS], sets[GROUPS];

/* One collective call, the same on every PE. */
struct trial {
    const struct routine *routine;
    const struct type *type;
    const struct group *group;
    size_t count, dst, sst, offset;
    int root, source_memory, dest_memory;
    bool in_place;
    uint64_t key;
};

static struct group team_group(shmem_team_t team, int size)
{
    return (struct group){.team = team, .size = size, .rank = shmem_team_my_pe(team)};
}

static struct group random_team(void)
{
    int stride = 1 + draw(3), most = (npes + stride - 1) / stride, size = most - draw(most) / 2;
    int span = (size - 1) * stride, first = draw(npes - span);
    bool reversed = draw(2);
    return team_group(
        split(SHMEM_TEAM_WORLD, reversed ? first + span : first, reversed ? -stride : stride, size),
        size);
}

static struct group active_set(int index)
{
    static long syncs[GROUPS][2][SHMEM_SYNC_SIZE];
    struct group set = {.size = npes, .sync = syncs[index][0], .barrier_sync = syncs[index][1]};
    if (index > 0) {
        set.first = draw(npes) / 2;
        set.log_stride = draw(3);
        int most = ((npes - 1 - set.first) >> set.log_stride) + 1;
        set.size = most - draw(most) / 2;
    }
    set.rank = -1;
    for (int rank = 0; rank < set.size; rank++)
        if (set.first + (rank << set.log_stride) == me)
            set.rank = rank;
    return set;
}

static void make_groups(void)
{
    teams[0] = team_group(SHMEM_TEAM_WORLD, npes);
    teams[1] = team_group(SHMEM_TEAM_SHARED, shmem_team_n_pes(SHMEM_TEAM_SHARED));
    teams[2] = team_group(reversed_world(), npes);
    for (int i = 3; i < GROUPS; i++)
        teams[i] = random_team();
    for (int i = 0; i < GROUPS; i++)
        sets[i] = active_set(i);
}

static void destroy_groups(void)
{
    for (int i = 2; i < GROUPS; i++)
        shmem_team_destroy(teams[i].team);
}

/* What a rank gives to a reduction: no signed result overflows and no real one is rounded. */
static struct number contribution(const struct trial *t, int rank, size_t index)
{
    uint64_t key = mix(mix(t->key, rank), index);
    struct number value = sample(t->type, key);
    enum op op = t->routine->op;
    int size = t->group->size;
    if (op == AND || op == OR) {
        /* Few bits differ from the identity, or many PEs would always give the same result. */
        for (int n = 1; n < size; n *= 2)
            value = combine(t->type, op == AND ? OR : AND, value, sample(t->type, key + n));
    } else if (op == PROD && t->type->kind == UNSIGNED) {
        value.re |= 1;
    } else if (op == PROD && (index + rank) % size < 2) {
        value = (struct number){value.re % 11, value.im % 11};
    } else if (op == PROD) {
        int sign = key & 1 ? -1 : 1;
        value = t->type->kind == COMPLEX && key & 2 ? (struct number){0, sign}
                                                    : (struct number){sign, 0};
    } else if (t->type->kind == SIGNED && (op == ADD || op == INSCAN || op == EXSCAN)) {
        value.re /= size;
    }
    return value;
}

/* Combines the contributions of ranks from `first` up to `end`. */
static void fill_reduced(const struct trial *t, void *array, int first, int end)
{
    for (size_t i = 0; i < t->count && i < PERIOD; i++) {
        struct number result = first < end ? contribution(t, first, i) : (struct number){0, 0};
        for (int rank = first + 1; rank < end; rank++)
            result = combine(t->type, t->routine->op, result, contribution(t, rank, i));
        store(t->type, array, i, result);
    }
    repeat(t->type, array, t->count);
}

static size_t count_of(const struct trial *t, int rank)
{
    if (t->routine->op != COLLECT)
        return t->count;
    uint64_t choice = mix(t->key, rank);
    return choice % 4 == 0 ? 0 : t->count - choice / 4 % (t->count + 1);
}

/* The block that `from` sends to `to`, with `stride` elements from one to the next. */
static void fill_block(const struct trial *t, char *array, size_t stride, int from, int to)
{
    uint64_t key = mix(mix(t->key, from), t->routine->op == ALLTOALL ? to : 0);
    size_t count = count_of(t, from), size = t->type->size;
    if (stride == 1) {
        fill_samples(t->type, array, count, key);
        return;
    }
    char *dense = private_memory(count * size);
    fill_samples(t->type, dense, count, key);
    for (size_t i = 0; i < count; i++)
        memcpy(array + i * stride * size, dense + i * size, size);
    free(dense);
}

static void fill_source(const struct trial *t, char *source)
{
    int rank = t->group->rank;
    if (t->routine->traits & REDUCES)
        fill_reduced(t, source, rank, rank + 1);
    else
        for (int to = 0; to < (t->routine->op == ALLTOALL ? t->group->size : 1); to++)
            fill_block(t, source + to * t->count * t->sst * t->type->size, t->sst, rank, to);
}

static void fill_expected(const struct trial *t, char *expected)
{
    int rank = t->group->rank;
    enum op op = t->routine->op;
    if (t->routine->traits & REDUCES) {
        fill_reduced(t, expected, 0,
                     op == INSCAN   ? rank + 1
                     : op == EXSCAN ? rank
                                    : t->group->size);
    } else if (op == BROADCAST) {
        if (!(t->routine->traits & ACTIVE_SET) || rank != t->root || t->in_place)
            fill_block(t, expected, 1, t->root, rank);
    } else {
        for (int from = 0; from < t->group->size; from++) {
            fill_block(t, expected, t->dst, from, rank);
            expected += count_of(t, from) * t->dst * t->type->size;
        }
    }
}

static bool gathers(const struct routine *routine)
{
    return !(routine->traits & REDUCES) && routine->op != BROADCAST;
}

static void call_on_active_set(const struct trial *t, struct call *call)
{
    const struct group *set = t->group;
    size_t work_count = t->count / 2 + 1 > SHMEM_REDUCE_MIN_WRKDATA_SIZE
                            ? t->count / 2 + 1
                            : SHMEM_REDUCE_MIN_WRKDATA_SIZE;
    call->first = set->first;
    call->log_stride = set->log_stride;
    call->size = set->size;
    call->sync = set->sync;
    call->work = area(t->source_memory, 2);
    char *past_work = (char *)call->work + work_count * t->type->size;
    memset(past_work, UNTOUCHED, 64);
    shmem_barrier(set->first, set->log_stride, set->size, set->barrier_sync);
    t->routine->call(call);
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
        CHECK_EQ(set->sync[i], SHMEM_SYNC_VALUE);
    CHECK_FILLED(past_work, 64, UNTOUCHED);
}

static void run_trial(const struct trial *t)
{
    const struct group *group = t->group;
    if (group->rank < 0)
        return;
    describe("%s of %zu, %s to %s%s, rank %d of %d, root %d", t->routine->name, t->count,
             memory_name(t->source_memory), memory_name(t->dest_memory),
             t->in_place ? ", in place" : "", group->rank, group->size, t->root);
    size_t size = t->type->size;
    size_t dest_count = t->count * t->dst * (gathers(t->routine) ? group->size : 1) + 2 * MARGIN;
    size_t source_count = t->count * t->sst * (t->routine->op == ALLTOALL ? group->size : 1);
    char *dest = (char *)area(t->dest_memory, 0) + t->offset * size;
    char *source = t->in_place ? dest + MARGIN * size : (char *)area(t->source_memory, 1) + size;
    char *expected = memset(private_memory(dest_count * size), UNTOUCHED, dest_count * size);
    fill_expected(t, expected + MARGIN * size);
    memset(dest, UNTOUCHED, dest_count * size);
    fill_source(t, source);

    struct call call = {.team = group->team, .dst = t->dst, .sst = t->sst, .pe = t->root};
    call.count = count_of(t, group->rank);
    if (t->count > 0 || t->key % 2) {
        call.dest = dest + MARGIN * size;
        call.source = source;
    }
    if (t->routine->traits & ACTIVE_SET)
        call_on_active_set(t, &call);
    else
        t->routine->call(&call);
    if (!t->in_place)
        memset(source, 0, source_count * size);
    CHECK_EQ(call.returned, 0);
    CHECK_ELEMENTS(dest, expected, t->type, dest_count);
    free(expected);
}

/* All PEs draw alike here, whatever their part in the group. `bytes` is the size of dest. */
static struct trial draw_trial(const struct routine *routine, int group, size_t bytes)
{
    struct trial t = {.routine = routine, .type = &types[routine->type]};
    t.group = routine->traits & ACTIVE_SET ? &sets[group] : &teams[group];
    t.dst = routine->traits & STRIDED ? 1 + draw(3) : 1;
    t.sst = routine->traits & STRIDED ? 1 + draw(3) : 1;
    size_t widest = t.dst > t.sst ? t.dst : t.sst;
    t.count = bytes / t.type->size / widest / (gathers(routine) ? t.group->size : 1);
    t.offset = draw(8);
    t.root = draw(t.group->size);
    t.source_memory = draw(MEMORIES);
    t.dest_memory = draw(MEMORIES);
    t.in_place = draw(3) == 0 && !gathers(routine);
    t.key = draw(UINT64_MAX);
    return t;
}

static void check_name(const struct routine *routine, int memory)
{
    struct trial t = draw_trial(routine, 0, 0);
    t.count = 3 + draw(70);
    t.source_memory = t.dest_memory = memory;
    run_trial(&t);
}

CASE(names_collective)
{
    make_groups();
    for_each_routine(COLLECTIVE, check_name);
    destroy_groups();
}

/* A random routine with this operation and these traits, if there is one. */
static const struct routine *draw_routine(enum op op, unsigned traits)
{
    const struct routine *chosen = nullptr;
    int candidates = 0;
    for (const struct routine *routine = typed_routines; routine->name; routine++)
        if (routine->family == COLLECTIVE && routine->op == op &&
            (routine->traits & (ACTIVE_SET | STRIDED)) == traits && draw(++candidates) == 0)
            chosen = routine;
    return chosen;
}

static const struct routine *draw_any_routine(void)
{
    static const enum op ops[] = {ADD,      ADD,     AND,       OR,        XOR,     MAX,
                                  MIN,      PROD,    INSCAN,    EXSCAN,    COLLECT, FCOLLECT,
                                  ALLTOALL, COLLECT, BROADCAST, BROADCAST, ALLTOALL};
    const struct routine *routine = nullptr;
    while (!routine) {
        unsigned traits = draw(4) ? 0 : ACTIVE_SET;
        traits |= draw(3) ? 0 : STRIDED;
        routine = draw_routine(ops[draw(LENGTH(ops))], traits);
    }
    return routine;
}

CASE(collectives_random)
{
    make_groups();
    uint64_t sizes = draw(UINT64_MAX);
    for (int round = 0; round < 250; round++) {
        const struct routine *routine = draw_any_routine();
        struct trial t = draw_trial(routine, draw(GROUPS), draw_size(&sizes, 256 * KIB));
        t.count += draw(3) > 0;
        if (draw(20 * npes) == (uint64_t)me)
            usleep(300); /* a late PE */
        run_trial(&t);
    }
    destroy_groups();
}

CASE(collectives_large)
{
    static const enum op ops[] = {ADD, INSCAN, EXSCAN, BROADCAST, COLLECT, FCOLLECT, ALLTOALL};
    make_groups();
    for (size_t i = 0; i <= LENGTH(ops); i++) {
        const struct routine *routine =
            i < LENGTH(ops) ? draw_routine(ops[i], 0) : draw_routine(MAX, ACTIVE_SET);
        int group = draw(2) ? 0 : draw(GROUPS);
        struct trial t = draw_trial(routine, group, MIB + draw(npes > 6 ? MIB : 4 * MIB));
        run_trial(&t);
    }
    destroy_groups();
}

/* Roots need not wait, so they can run many calls ahead of a PE that dawdles. */
CASE(collectives_run_ahead)
{
    static long sent, received;
    for (long round = 0; round < 400; round++) {
        int root = round < 200 ? 0 : draw(npes);
        if (me == npes - 1 && round % 100 == 0)
            usleep(3000);
        sent = round * npes + me;
        CHECK_EQ(shmem_long_broadcast(SHMEM_TEAM_WORLD, &received, &sent, 1, root), 0);
        CHECK_EQ(received, round * npes + root);
    }
}

/* As benchmarks do it: two pSync arrays, which nobody initialized, take turns with no barrier. */
CASE(collectives_alternate_two_sync_arrays)
{
    static long syncs[2][SHMEM_REDUCE_SYNC_SIZE];
    static int work[2][SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1], given, sum;
    for (int round = 0; round < 100; round++) {
        given = round + me;
        shmem_int_sum_to_all(&sum, &given, 1, 0, 0, npes, work[round % 2], syncs[round % 2]);
        CHECK_EQ(sum, round * npes + npes * (npes - 1) / 2);
    }
}

static double awkward_value(uint64_t key, int pe, size_t index)
{
    uint64_t bits = mix(mix(key, pe), index);
    return (double)(int32_t)bits / (double)(1 + (bits >> 32) % 100003);
}

/* Prints a digest of sums that are rounded, for comparison between runs. */
CASE(collectives_round_alike)
{
    static const size_t counts[] = {1, 7, 500, 9001, 150001};
    static uint64_t digests[MOST_PES], digest;
    double *source = area(HEAP, 0), *sums = area(HEAP, 1), *scans = area(HEAP, 2);
    uint64_t key = draw(UINT64_MAX), scan_digest = 0;
    digest = 0;
    for (size_t round = 0; round < LENGTH(counts); round++) {
        size_t count = counts[round];
        for (size_t i = 0; i < count; i++)
            source[i] = awkward_value(key, me, i);
        usleep(mix(getpid(), round) % 1000); /* another order of arrival in each run */
        CHECK_EQ(shmem_double_sum_reduce(SHMEM_TEAM_WORLD, sums, source, count), 0);
        CHECK_EQ(shmem_double_sum_inscan(SHMEM_TEAM_WORLD, scans, source, count), 0);
        for (size_t i = 0; i < count; i++) {
            uint64_t bits[2];
            memcpy(&bits[0], &sums[i], sizeof(double));
            memcpy(&bits[1], &scans[i], sizeof(double));
            digest = mix(digest, bits[0]);
            scan_digest = mix(scan_digest, bits[1]);
        }
        double error = sums[count - 1];
        for (int pe = 0; pe < npes; pe++)
            error -= awkward_value(key, pe, count - 1);
        CHECK(error > -1e-4 && error < 1e-4);
    }
    CHECK_EQ(shmem_uint64_fcollect(SHMEM_TEAM_WORLD, digests, &digest, 1), 0);
    for (int pe = 0; pe < npes; pe++)
        CHECK_EQ(digests[pe], digest);
    if (me == npes - 1)
        printf("digest %llx\n", (unsigned long long)mix(digest, scan_digest));
}
