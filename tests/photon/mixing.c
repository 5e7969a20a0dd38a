/* Photon and OpenSHMEM in one process. */
#include "tests/photon/common.h"

#include <shmemx.h>

enum { BYTES = 200000 };
static char global[2 * BYTES];

static void exchange(struct photon_buffer_t local, struct photon_buffer_t remote, size_t bytes)
{
    static uint64_t round;
    char *memory = (char *)local.addr;
    fill_pattern(memory, bytes, mix(me, ++round));
    barrier();
    remote.addr += BYTES;
    OK(photon_put_with_completion(right, bytes, &local, &remote, number(1), number(2), 0));
    CHECK(await_local() == 1 && await_remote(left) == 2);
    CHECK_PATTERN(memory + BYTES, bytes, mix(left, round));
    memset(memory, 0, bytes);
    barrier();
    OK(photon_get_with_completion(right, bytes, &local, &remote, number(3), number(4), 0));
    CHECK(await_local() == 3 && await_remote(left) == 4);
    CHECK_PATTERN(memory, bytes, mix(me, round));
}

static void use_shmem(void)
{
    static long value, round;
    shmem_long_p(&value, ++round + me, right);
    shmem_barrier_all();
    CHECK_EQ(value, round + left);
    shmem_barrier_all();
}

/* A static buffer's keys last, whenever it is registered and whatever OpenSHMEM does. */
CASE(mixed_in_any_order)
{
    for (int order = 0; order < 4; order++) {
        bool shmem_starts_first = order & 1, shmem_stops_first = order & 2;
        describe("order %d", order);
        if (shmem_starts_first)
            shmem_init();
        begin();
        struct area area = area_over(global, sizeof global);
        if (!shmem_starts_first)
            shmem_init();
        CHECK(shmem_my_pe() == me && shmem_n_pes() == npes);
        use_shmem();
        if (shmem_stops_first)
            shmem_finalize();
        exchange(area.of[me], area.of[right], BYTES);
        OK(photon_unregister_buffer(global, sizeof global));
        free(area.of);
        end();
        if (!shmem_stops_first) {
            use_shmem();
            shmem_finalize();
        }
    }
}

CASE(mixed_symmetric_descriptors)
{
    static const char constant[BYTES] = "const";
    start();
    begin();
    char *heap = symmetric_memory(sizeof global), stack[8];
    struct photon_buffer_t buffer;
    for (int i = 0; i < 2; i++) {
        OK(shmemx_photon_buffer(i ? heap : global, sizeof global, &buffer));
        CHECK(buffer.addr == (uintptr_t)(i ? heap : global) && buffer.size == sizeof global);
        exchange(buffer, buffer, 8);
        exchange(buffer, buffer, BYTES);
    }
    REFUSED(shmemx_photon_buffer(stack, sizeof stack, &buffer));
    struct photon_buffer_t readable;
    OK(shmemx_photon_buffer(heap, sizeof global, &buffer));
    OK(shmemx_photon_buffer(constant, sizeof constant, &readable));
    for (size_t bytes = 8; bytes <= sizeof constant; bytes += sizeof constant - 8) {
        barrier();
        memset(heap, 1, bytes);
        OK(photon_get_with_completion(right, bytes, &buffer, &readable, number(3), number(4), 0));
        CHECK(await_local() == 3 && await_remote(left) == 4);
        CHECK_BYTES(heap, constant, bytes);
    }
    REFUSED(shmemx_photon_buffer(heap, SIZE_MAX / 2, &buffer));
    REFUSED(shmemx_photon_buffer(heap, 8, nullptr));

    /* The heap can be registered like any memory, and stays symmetric afterwards. */
    struct area area = area_over(heap, sizeof global);
    exchange(area.of[me], area.of[right], BYTES);
    OK(photon_unregister_buffer(heap, sizeof global));
    free(area.of);
    shmem_barrier_all();
    shmem_char_p(heap, 'x', right);
    shmem_barrier_all();
    CHECK_EQ(*heap, 'x');
    end();
    shmem_finalize();
}

CASE(mixed_atomics_agree)
{
    enum { ROUNDS = 3000 };
    start();
    begin();
    long *counter = symmetric_memory(sizeof *counter), one = 1;
    struct photon_buffer_t remote, local = {.addr = (uintptr_t)&one, .size = sizeof one};
    OK(shmemx_photon_buffer(counter, sizeof *counter, &remote));
    for (int i = 1; i <= ROUNDS; i++) {
        shmem_long_atomic_inc(counter, 0);
        OK(photon_atomic(0, &local, &remote, PHOTON_INT64, PHOTON_ATOMIC_SUM, 0, 0,
                         NO_LOCAL | (i < ROUNDS ? NO_REMOTE : 0)));
    }
    shmem_barrier_all(); /* Unread ids do not hold it up. */
    for (int rank = 0; me == 0 && rank < npes; rank++)
        await_remote(rank);
    CHECK_EQ(*counter, me ? 0 : 2 * ROUNDS * npes);
    end();
    shmem_finalize();
}

/* Rank 0 cannot finish unless the others' part advances while they wait in OpenSHMEM. */
CASE(mixed_collective_advances_during_a_wait)
{
    enum { COUNT = 100000 };
    static long flag, ones[COUNT], sums[COUNT];
    start();
    begin();
    ones[COUNT - 1] = 1;
    photon_rid request;
    OK(photon_collective_init(PHOTON_COMM_WORLD, PHOTON_COLL_IALLREDUCE, number(9), &request, 0));
    if (me == 0)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, npes - 1);
    OK(photon_collective_join(request, ones, sums, COUNT, COUNT, photon_long, photon_long, 0,
                              photon_op_sum));
    if (me != 0) {
        shmem_long_atomic_inc(&flag, 0);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    }
    CHECK_EQ(await_local(), 9);
    for (int rank = 1; me == 0 && rank < npes; rank++)
        shmem_long_p(&flag, 1, rank);
    CHECK_EQ(sums[COUNT - 1], npes);
    end();
    shmem_finalize();
}
