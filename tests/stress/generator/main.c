/*
 * generator SEED SECONDS THREADS [careless]
 *
 * Runs rounds until the time is up, at least one, and prints how many operations were checked.
 */
#include "tests/stress/generator/generator.h"

#include <inttypes.h>
#include <pthread.h>
#include <shmemx.h>

enum { STEPS = 400 };

static int threads;
bool careless;

static struct arena global_arenas[MOST_THREADS];
static struct worker workers[MOST_THREADS];

static void open_contexts(struct worker *worker)
{
    static const long options[] = {0, SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED};
    worker->contexts[0] = SHMEM_CTX_DEFAULT;
    for (int i = 1; i < CONTEXTS; i++)
        REQUIRE(shmem_ctx_create(options[draw_from(&worker->own, LENGTH(options))],
                                 &worker->contexts[i]) == 0);
}

/* Now and then a PE leaves the library, for long enough that its helper thread takes over. */
static void take_own_step(struct worker *worker)
{
    uint64_t choice = draw_from(&worker->own, 1000);
    if (choice == 0)
        usleep(draw_size(&worker->own, 12000));
    else if (choice < 10)
        add_to_counter(worker);
    else if (choice < 30)
        update_under_lock(worker);
    else
        touch_lane(worker);
}

static uint64_t digest(const char *lane)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < LANE_BYTES / 8; i++)
        sum += ((const uint64_t *)lane)[i] * (2 * i + 1);
    return sum;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    open_contexts(worker);
    for (int step = 0; step < STEPS; step += 10) {
        uint64_t choice = draw_from(&worker->plan, 10);
        if (choice == 0)
            exchange_letters(worker);
        else if (choice == 1)
            join_collective(worker);
        for (int i = 0; i < 10; i++)
            take_own_step(worker);
    }
    for (int pe = 0; pe < npes; pe++) {
        for (int memory = 0; memory < MEMORIES; memory++)
            shmem_uint64_p(&worker->arenas[memory]->digests[me], digest(worker->model[pe][memory]),
                           pe);
    }
    complete_all(worker);
    for (int i = 1; i < CONTEXTS; i++)
        shmem_ctx_destroy(worker->contexts[i]);
    return nullptr;
}

static void clear(struct arena *arena)
{
    memset(arena->lanes, 0, npes * sizeof *arena->lanes);
    for (int i = 0; i < LETTERS; i++)
        arena->mailboxes[i].flag = 0;
    for (int i = 0; i < LOCKS; i++)
        arena->records[i][0] = arena->records[i][1] = 0;
    arena->counter = 0;
}

static void set_up(struct worker *worker, int number)
{
    *worker = (struct worker){.number = number, .plan = draw(UINT64_MAX)};
    worker->own = mix(worker->plan, me);
    worker->model = private_memory(npes * sizeof *worker->model);
    worker->arenas[GLOBALS] = &global_arenas[number];
    worker->arenas[HEAP] = shmem_malloc(sizeof(struct arena) + draw_size(&worker->plan, 8 * MIB));
    REQUIRE(worker->arenas[HEAP]);
    for (int memory = 0; memory < MEMORIES; memory++)
        clear(worker->arenas[memory]);
    int first = draw(2) ? 0 : draw(npes), stride = 1 + draw(2);
    REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, first, stride,
                                     (npes - 1 - first) / stride + 1, nullptr, 0,
                                     &worker->team) == 0);
}

static void check_and_release(struct worker *worker)
{
    static uint64_t missing[2];
    missing[0] = worker->added;
    missing[1] = worker->locked;
    for (int memory = 0; memory < MEMORIES; memory++) {
        const struct arena *arena = worker->arenas[memory];
        for (int pe = 0; pe < npes; pe++) {
            describe("thread %d: the lane of PE %d in memory %d", worker->number, pe, memory);
            CHECK_EQ(digest(arena->lanes[pe]), arena->digests[pe]);
        }
        missing[0] -= arena->counter;
        for (int i = 0; i < LOCKS; i++)
            missing[1] -= arena->records[i][0];
    }
    describe("thread %d: the totals", worker->number);
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, missing, missing, LENGTH(missing));
    CHECK_EQ(missing[0], 0);
    CHECK_EQ(missing[1], 0);
    shmem_team_destroy(worker->team);
    shmem_free(worker->arenas[HEAP]);
    free(worker->model);
}

static void play_round(void)
{
    pthread_t others[MOST_THREADS];
    int count = threads;
    for (int i = 0; i < count; i++)
        set_up(&workers[i], i);
    shmem_barrier_all();
    for (int i = 1; i < count; i++)
        REQUIRE(pthread_create(&others[i], nullptr, work, &workers[i]) == 0);
    work(&workers[0]);
    for (int i = 1; i < count; i++)
        pthread_join(others[i], nullptr);
    shmem_barrier_all();
    for (int i = 0; i < count; i++)
        check_and_release(&workers[i]);
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 4);
    seed = strtoull(argv[1], nullptr, 0);
    threads = strtol(argv[3], nullptr, 0);
    careless = argc > 4;
    int provided;
    REQUIRE(shmem_init_thread(threads > 1 ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE,
                              &provided) == 0);
    learn_place();
    REQUIRE(npes <= MOST_PES && threads >= 1 && threads <= MOST_THREADS);
    start_other_apis();

    static int over;
    uint64_t rounds = 0;
    for (double end = shmemx_wtime() + strtod(argv[2], nullptr); !over; rounds++) {
        char name[32];
        snprintf(name, sizeof name, "round %" PRIu64, rounds);
        run_case(&(struct test_case){name, play_round, nullptr});
        over = verdict() || shmemx_wtime() > end;
        shmem_int_max_reduce(SHMEM_TEAM_WORLD, &over, &over, 1);
    }
    if (me == 0)
        printf("%" PRIu64 " steps\n", rounds * STEPS * threads * npes);
    stop_other_apis();
    shmem_finalize();
    return verdict();
}
