/* What memory costs, and its limits. */
#include "tests/shmem/scenarios/scenarios.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <sys/mman.h>

/* Of the whole pages in a range; unlike VmRSS, it counts shared pages that are not mapped in. */
static int64_t bytes_in_memory(char *first, size_t bytes)
{
    size_t page = getpagesize(), pages = bytes / page - 1, present = 0;
    unsigned char *flags = private_memory(pages);
    if (mincore(first + (page - (uintptr_t)first % page), pages * page, flags) == 0)
        for (size_t i = 0; i < pages; i++)
            present += flags[i] & 1;
    free(flags);
    return present * page;
}

static void check_both_ends(char *block, size_t size)
{
    REQUIRE(block);
    shmem_char_p(&block[0], 1, right);
    shmem_char_p(&block[size - 1], 2 + me, right);
    shmem_barrier_all();
    CHECK_EQ(block[0], 1);
    CHECK_EQ(block[size - 1], 2 + left);
}

CASE(heap_grows_and_shrinks)
{
    start();
    check_communication();
    long *early = symmetric_memory(sizeof *early);
    *early = 42;
    int64_t before = memory_figure("VmRSS");
    char *block = shmem_calloc(3, GIB);
    check_both_ends(block, 3 * GIB);
    CHECK_RANGE(shmemx_heap_used(), 3 * GIB, shmemx_heap_size());
    CHECK_RANGE(memory_figure("VmRSS"), 0, before + 32 * MIB);
    CHECK_RANGE(bytes_in_memory(block, 3 * GIB), 0, 32 * MIB);

    memset(block + GIB, 1, 128 * MIB);
    CHECK_RANGE(bytes_in_memory(block, 3 * GIB), 127 * MIB, 160 * MIB);
    shmem_free(block);
    CHECK_RANGE(memory_figure("VmRSS"), 0, before + 32 * MIB);
    CHECK_RANGE(bytes_in_memory(block, 3 * GIB), 0, 32 * MIB);
    CHECK_EQ(shmem_long_g(early, right), 42);

    /* Far more than the machine has, if freed space were not used again. */
    for (size_t i = 0; i < 100; i++) {
        block = shmem_malloc(2 * GIB + i * MIB);
        check_both_ends(block, 2 * GIB + i * MIB);
        shmem_free(block);
    }
    shmem_finalize();
}

/* Whether or not the kernel has huge pages to give, the contents and the bounds are the same. */
CASE(heap_commits_little_ahead_of_use)
{
    enum { BLOCKS = 40 };
    size_t size = 9 * MIB + 4097;
    char *blocks[BLOCKS];
    start();
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = shmem_malloc(size);
    REQUIRE(blocks[0] && blocks[BLOCKS - 1]);
    size_t span = blocks[BLOCKS - 1] + size - blocks[0];
    CHECK_RANGE(bytes_in_memory(blocks[0], span), 0, 130 * MIB);

    /* The last are filled and then made huge, while a neighbour writes to them. */
    static const int chosen[] = {0, 1, 2, BLOCKS - 3, BLOCKS - 2, BLOCKS - 1};
    for (size_t i = 0; i < LENGTH(chosen); i++)
        fill_pattern(blocks[chosen[i]], size, chosen[i]);
    long *counts = (long *)blocks[BLOCKS - 2];
    memset(counts, 0, size);
    shmem_sync_all();
    for (long lap = 1; lap <= 4; lap++) {
        for (size_t at = 0; at < size / sizeof *counts; at += 512)
            shmem_long_atomic_inc(&counts[at], right);
        shmem_barrier_all();
    }
    for (size_t at = 0; at < size / sizeof *counts; at += 512)
        CHECK_EQ(counts[at], 4);

    /* Blocks that share huge pages with their neighbours are freed and zeroed. */
    for (int lap = 0; lap < 3; lap++) {
        shmem_free(blocks[1]);
        shmem_free(blocks[BLOCKS - 2]);
        for (int i = 1; i < BLOCKS; i += BLOCKS - 3) {
            REQUIRE(blocks[i] = shmem_calloc(1, size));
            CHECK_FILLED(blocks[i], size, 0);
            memset(blocks[i], 1, size);
        }
    }
    for (size_t i = 0; i < LENGTH(chosen); i++)
        if (i % 3 != 1)
            CHECK_PATTERN(blocks[chosen[i]], size, chosen[i]);
    char *first = blocks[0];
    for (int i = 0; i < BLOCKS; i++)
        shmem_free(blocks[i]);
    CHECK_RANGE(bytes_in_memory(first, span), 0, 48 * MIB);
    shmem_finalize();
}

CASE(holes_in_huge_pages_go_back)
{
    enum { BLOCKS = 100 };
    char *blocks[BLOCKS];
    start();
    for (int i = 0; i < BLOCKS; i++)
        fill_pattern(blocks[i] = symmetric_memory(MIB), MIB, i);
    for (int i = 0; i < BLOCKS; i += 2)
        shmem_free(blocks[i]);
    CHECK_RANGE(bytes_in_memory(blocks[0], BLOCKS * MIB), 49 * MIB, 70 * MIB);
    for (int i = 1; i < BLOCKS; i += 2)
        CHECK_PATTERN(blocks[i], MIB, i);
    shmem_finalize();
}

CASE(a_full_heap_keeps_no_freed_memory)
{
    size_t size = 12 * MIB;
    start();
    char *freed = memset(symmetric_memory(size), 1, size);
    symmetric_memory(1);
    shmem_free(freed);
    CHECK_RANGE(bytes_in_memory(freed, size), size - MIB, size);
    REQUIRE(shmem_malloc(shmemx_heap_size() - MIB));
    CHECK_EQ(bytes_in_memory(freed, size), 0);
    shmem_finalize();
}

CASE(impossible_requests)
{
    start();
    char *kept = symmetric_memory(1000);
    fill_pattern(kept, 1000, me);
    static size_t smallest_heap;
    smallest_heap = shmemx_heap_size();
    shmem_size_min_reduce(SHMEM_TEAM_WORLD, &smallest_heap, &smallest_heap, 1);
    size_t physical = sysconf(_SC_PHYS_PAGES) * getpagesize();
    const size_t sizes[] = {(size_t)1 << 50,  SIZE_MAX,     SIZE_MAX - 100,
                            SIZE_MAX / 2 + 1, 4 * physical, smallest_heap + 1};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        describe("%zu bytes", sizes[i]);
        CHECK(shmem_malloc(sizes[i]) == nullptr);
        CHECK(shmem_align(MIB, sizes[i]) == nullptr);
        CHECK(shmem_realloc(kept, sizes[i]) == nullptr);
    }
    describe("bad factors and alignments");
    CHECK(shmem_calloc(SIZE_MAX / 2 + 2, 2) == nullptr);
    CHECK(shmem_align(0, 8) == nullptr);
    CHECK(shmem_align(3, 8) == nullptr);
    CHECK(shmem_align((size_t)1 << 62, 8) == nullptr);
    CHECK_PATTERN(kept, 1000, me);
    check_communication();
    shmem_free(kept);
    shmem_finalize();
}

CASE(one_refusal)
{
    start();
    CHECK(shmem_malloc(number_argument(0)) == nullptr);
    check_communication();
    shmem_finalize();
}

/* heap_holds BYTES: the heap says so, and gives them in one block. */
CASE(heap_holds)
{
    size_t size = number_argument(0);
    int provided;
    if (shmem_init_thread(SHMEM_THREAD_SINGLE, &provided) != 0)
        exit(1);
    learn_place();
    CHECK_RANGE(shmemx_heap_size(), size, INT64_MAX);
    check_both_ends(shmem_malloc(size), size);
    shmem_finalize();
}

/* Under `ulimit -v`: the heap gives all that it claims, and leaves malloc some room. */
CASE(heap_fills_up)
{
    start();
    size_t size = shmemx_heap_size();
    CHECK_RANGE(size, 64 * MIB, number_argument(0));
    char *block = shmem_malloc(size);
    check_both_ends(block, size);
    CHECK(shmem_malloc(MIB) == nullptr);
    free(private_memory(256 * MIB));
    shmem_free(block);
    check_communication();
    shmem_finalize();
}

/* Under `ulimit -f`, which bounds the node's shared memory: these would need 1.5 GiB or more. */
CASE(teams_give_their_memory_back)
{
    static long total;
    start();
    for (long i = 0; i < 3000; i++) {
        shmem_team_t team;
        REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, nullptr, 0, &team) == 0);
        total = i;
        shmem_long_sum_reduce(team, &total, &total, 1);
        CHECK_EQ(total, i * npes);
        shmem_team_destroy(team);
    }
    shmem_finalize();
}

CASE(heap_is_really_there)
{
    start();
    char *block = symmetric_memory(100 * MIB);
    memset(block, 1 + me, 100 * MIB);
    shmem_barrier_all();
    for (size_t at = 0; at < 100 * MIB; at += MIB)
        CHECK_EQ(shmem_char_g(&block[at], right), 1 + right);
    shmem_finalize();
}

/* one_long_put_and_get BYTES */
CASE(one_long_put_and_get)
{
    size_t size = number_argument(0);
    start();
    char *block = symmetric_memory(size);
    if (me == 0) {
        fill_pattern(block, size, 1);
        shmem_putmem(block, block, size, right);
        shmem_quiet();
        memset(block, 0, size);
        shmem_getmem(block, block, size, right);
    }
    shmem_barrier_all();
    CHECK_PATTERN(block, size, 1);
    shmem_finalize();
}

CASE(a_pe_is_small)
{
    start();
    check_communication();
    CHECK_RANGE(memory_figure("VmHWM"), 0, 10 * MIB);
    shmem_finalize();
}

/* Offsets past 2^32, and with an argument of 1 a count too. */
CASE(beyond_32_bits)
{
    size_t size = 4 * GIB + 4096;
    long pair[2] = {7, 8}, back[2] = {};
    start();
    char *block = symmetric_memory(size);
    shmem_long_iput((long *)block, pair, 4 * GIB / sizeof(long), 1, 2, right);
    shmem_barrier_all();
    CHECK_EQ(*(long *)(block + 4 * GIB), 8);
    shmem_long_iget(back, (long *)block, 1, 4 * GIB / sizeof(long), 2, right);
    CHECK_BYTES(back, pair, sizeof pair);
    shmem_barrier_all();
    if (number_argument(0)) {
        if (me == 0) {
            char *source = private_memory(size);
            source[size - 1] = 9;
            shmem_putmem(block, source, size, right);
            free(source);
        }
        shmem_barrier_all();
        CHECK_EQ(block[size - 1], left == 0 ? 9 : 0);
        CHECK_EQ(*(long *)(block + 4 * GIB), left == 0 ? 0 : 8);
    }
    shmem_finalize();
}

static void *continue_later(void *pid)
{
    usleep(700000);
    kill(*(pid_t *)pid, SIGCONT);
    return nullptr;
}

/* PE 0 sends far more than it may hold while the last PE is stopped. All hosts share their pids. */
CASE(stopped_receiver)
{
    enum { PIECE = 512, PIECES = 256, LAPS = 1200 };
    static char window[PIECES * PIECE];
    static long laps;
    static pid_t pid;
    start();
    pid = getpid();
    check_communication();
    pid_t receiver = shmem_int_g(&pid, npes - 1);
    shmem_barrier_all();
    if (me == 0) {
        char *source = private_memory(sizeof window);
        int64_t before = memory_figure("VmRSS");
        pthread_t waker;
        stop_process(receiver);
        REQUIRE(pthread_create(&waker, nullptr, continue_later, &receiver) == 0);
        for (int lap = 1; lap <= LAPS; lap++) {
            fill_pattern(source, sizeof window, lap);
            for (size_t at = 0; at < sizeof window; at += PIECE)
                shmem_putmem(window + at, source + at, PIECE, npes - 1);
            shmem_long_atomic_inc(&laps, npes - 1);
            shmem_fence();
        }
        pthread_join(waker, nullptr);
        CHECK_RANGE(memory_figure("VmHWM"), 0, before + 64 * MIB);
        free(source);
    }
    shmem_barrier_all();
    if (me == npes - 1) {
        CHECK_EQ(laps, LAPS);
        CHECK_PATTERN(window, sizeof window, LAPS);
    }
    shmem_finalize();
}
