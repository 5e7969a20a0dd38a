/* Queries, and which memory is symmetric. */
#include "tests/shmem/suite/suite.h"

#include <shmemx.h>
#include <sys/mman.h>

static const long constants[] = {11, 22, 33};
static const char *const relocated_constants[] = {"a", nullptr, "c"};
static long initialized = 1234;

CASE(queries_describe_the_job)
{
    int answer = 0;
    CHECK_EQ(_my_pe(), me);
    CHECK_EQ(_num_pes(), npes);
    CHECK_EQ(sum_over_pes(1), npes);
    CHECK_EQ(sum_over_pes(me), npes * (npes - 1) / 2);
    shmem_query_initialized(&answer);
    CHECK(answer);
    shmem_query_thread(&answer);
    CHECK_RANGE(answer, SHMEM_THREAD_SINGLE, SHMEM_THREAD_MULTIPLE);
    shmem_pcontrol(0);
    shmem_pcontrol(2, "anything", 3.0);
    CHECK_EQ(shmem_my_pe(), me);
}

CASE(queries_clock_counts_seconds)
{
    double before = shmemx_wtime();
    usleep(10000);
    CHECK_RANGE((shmemx_wtime() - before) * 1000, 9, 9000);
}

CASE(queries_cache_routines_change_nothing)
{
    shmem_clear_cache_inv();
    shmem_set_cache_inv();
    shmem_clear_cache_line_inv(&initialized);
    shmem_set_cache_line_inv(&initialized);
    shmem_udcflush();
    shmem_udcflush_line(&initialized);
    CHECK_EQ(shmem_long_g(&initialized, right), 1234);
}

CASE(queries_tell_what_is_accessible)
{
    long on_stack = 0, *private = private_memory(sizeof *private);
    for (int pe = -2; pe <= npes + 1; pe++) {
        describe("PE %d", pe);
        int exists = pe >= 0 && pe < npes;
        CHECK_EQ(shmem_pe_accessible(pe), exists);
        CHECK_EQ(shmem_addr_accessible(&initialized, pe), exists);
        CHECK_EQ(shmem_addr_accessible(&constants[1], pe), exists);
        CHECK_EQ(shmem_addr_accessible((char *)area(HEAP, 1) + 3, pe), exists);
        CHECK_EQ(shmem_addr_accessible((char *)area(GLOBALS, 1) + 3, pe), exists);
        CHECK_EQ(shmem_addr_accessible(&on_stack, pe), 0);
        CHECK_EQ(shmem_addr_accessible(private, pe), 0);
        CHECK_EQ(shmem_addr_accessible(stdout, pe), 0); /* data of a shared library */
        CHECK_EQ(shmem_addr_accessible(nullptr, pe), 0);
    }
    free(private);
}

CASE(queries_ptr_gives_loads_and_stores)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        long *words = cleared_area(memory, 0, 100 * sizeof(long)), *interior = &words[99];
        CHECK(shmem_ptr(interior, me) == interior);
        long *theirs = shmem_ptr(interior, right);
        if (theirs)
            *theirs = 1 + me;
        else
            shmem_long_p(interior, 1 + me, right);
        shmem_barrier_all();
        CHECK_EQ(*interior, 1 + left);
    }
}

CASE(rma_reads_constants_and_initialized_globals)
{
    long copy[LENGTH(constants)];
    const char *pointer = "unread";
    CHECK_EQ(shmem_long_g(&initialized, right), 1234);
    CHECK_EQ(shmem_g(&constants[1], right), 22);
    CHECK_EQ(shmem_atomic_fetch(&constants[2], right), 33);
    shmem_long_get(copy, constants, LENGTH(constants), right);
    CHECK_BYTES(copy, constants, sizeof constants);
    shmem_getmem(&pointer, &relocated_constants[1], sizeof pointer, right);
    CHECK(pointer == nullptr);
    long *received = area(HEAP, 0);
    CHECK_EQ(shmem_long_broadcast(SHMEM_TEAM_WORLD, received, constants, 3, npes - 1), 0);
    CHECK_BYTES(received, constants, sizeof constants);
}

CASE(rma_local_side_is_any_memory)
{
    enum { BYTES = 200001 };
    char on_stack[BYTES], *target = (char *)area(HEAP, 0) + 3;
    char *read_only =
        mmap(nullptr, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(read_only != MAP_FAILED);
    fill_pattern(read_only + 1, BYTES, me);
    REQUIRE(mprotect(read_only, MIB, PROT_READ) == 0);
    shmem_putmem(target, read_only + 1, BYTES, right);
    munmap(read_only, MIB);
    shmem_barrier_all();
    CHECK_PATTERN(target, BYTES, left);
    shmem_getmem(on_stack, target, BYTES, right);
    CHECK_PATTERN(on_stack, BYTES, me);

    shmem_putmem(area(GLOBALS, 0), target, BYTES, left);
    shmem_barrier_all();
    shmem_getmem(area(HEAP, 1), area(GLOBALS, 0), BYTES, right);
    CHECK_PATTERN(area(HEAP, 1), BYTES, right);
}

CASE(generics_evaluate_each_argument_once)
{
    static long word;
    static volatile int flag = 1;
    static volatile long lock;
    static uint64_t signal;
    int uses[4] = {};
    shmem_p((uses[0]++, &word), (uses[1]++, 5), (uses[2]++, me));
    shmem_quiet();
    CHECK_EQ(shmem_g((uses[3]++, SHMEM_CTX_DEFAULT), (uses[0]++, &word), (uses[2]++, me)), 5);
    CHECK_EQ(shmem_atomic_swap((uses[0]++, &word), (uses[1]++, 0), (uses[2]++, me)), 5);
    shmem_wait_until((uses[0]++, &flag), SHMEM_CMP_EQ, (uses[1]++, 1));
    CHECK_EQ(shmem_test((uses[0]++, &lock), SHMEM_CMP_EQ, (uses[1]++, 0)), 1);
    shmem_signal_add((uses[3]++, SHMEM_CTX_DEFAULT), (uses[0]++, &signal), 0, (uses[2]++, me));
    CHECK_EQ(shmem_sync((uses[3]++, SHMEM_TEAM_WORLD)), 0);
    CHECK_EQ(uses[0], 6);
    CHECK_EQ(uses[1], 4);
    CHECK_EQ(uses[2], 4);
    CHECK_EQ(uses[3], 3);
}
