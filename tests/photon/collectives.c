#include "tests/photon/common.h"

static photon_rid prepare(photonComm comm, photon_coll kind, uint64_t id)
{
    photon_rid request = 0;
    OK(photon_collective_init(comm, kind, number(id), &request, 0));
    return request;
}

static void run(photonComm comm, photon_coll kind, void *in, long *out, int count, int root,
                photonOp op)
{
    describe("kind %d, %d elements, root %d", kind, count, root);
    OK(photon_collective_join(prepare(comm, kind, 50 + kind), in, out, count, count, photon_long,
                              photon_long, root, op));
    CHECK_EQ(await_local(), 50 + kind);
}

/* Element i of member m is (m + 1) * (i + 1). */
static long *fill(long *array, int count, long factor)
{
    for (int i = 0; i < count; i++)
        array[i] = factor * (i + 1);
    return array;
}

static void check_multiple(const long *array, int count, long factor)
{
    for (int i = 0; i < count && CHECK_EQ(array[i], factor * (i + 1));)
        i++;
}

static void every_kind(photonComm comm, int index, int size, int count)
{
    long *in = fill(private_memory(count * sizeof *in), count, index + 1);
    long *out = private_memory(size * count * sizeof *out);
    int root = size - 1;
    run(comm, PHOTON_COLL_BARRIER, nullptr, nullptr, 0, 0, PHOTON_OP_NULL);
    for (int in_place = 0; in_place < 2; in_place++) {
        static const photon_coll kinds[] = {PHOTON_COLL_ALLREDUCE, PHOTON_COLL_IALLREDUCE,
                                            PHOTON_COLL_SCAN, PHOTON_COLL_ISCAN,
                                            PHOTON_COLL_REDUCE};
        for (size_t i = 0; i < LENGTH(kinds); i++) {
            bool scans = kinds[i] == PHOTON_COLL_SCAN || kinds[i] == PHOTON_COLL_ISCAN;
            bool left_out = kinds[i] == PHOTON_COLL_REDUCE && index != root;
            long members = scans ? index + 1 : size;
            fill(out, count, in_place ? index + 1 : 0);
            run(comm, kinds[i], in_place ? PHOTON_IN_PLACE : in, out, count, root, photon_op_sum);
            check_multiple(out, count,
                           left_out ? in_place * (index + 1) : members * (members + 1) / 2);
        }
        for (photon_coll kind = PHOTON_COLL_GATHER; kind <= PHOTON_COLL_ALLGATHER; kind++) {
            bool receives = kind == PHOTON_COLL_ALLGATHER || index == root;
            memset(out, 0, size * count * sizeof *out);
            fill(out + index * count, count, in_place * (index + 1));
            run(comm, kind, in_place && receives ? PHOTON_IN_PLACE : in, receives ? out : nullptr,
                count, root, PHOTON_OP_NULL);
            for (int member = 0; receives && member < size; member++)
                check_multiple(out + member * count, count, member + 1);
        }
    }
    run(comm, PHOTON_COLL_BCAST, in, nullptr, count, root, PHOTON_OP_NULL);
    check_multiple(in, count, size);
    free(in);
    free(out);
}

CASE(api_collectives_of_every_kind)
{
    begin();
    every_kind(PHOTON_COMM_WORLD, me, npes, 0);
    every_kind(PHOTON_COMM_WORLD, me, npes, 3);
    every_kind(PHOTON_COMM_WORLD, me, npes, 20000);

    long value = 1L << me, product = 1, result;
    for (int rank = 0; rank < npes; rank++)
        product <<= rank;
    const struct {
        photonOp op;
        long expected;
    } ops[] = {{photon_op_min, 1},          {photon_op_max, (1L << npes) / 2},
               {photon_op_prod, product},   {photon_op_bor, (1L << npes) - 1},
               {photon_op_band, npes == 1}, {photon_op_bxor, (1L << npes) - 1}};
    for (size_t i = 0; i < LENGTH(ops); i++) {
        run(PHOTON_COMM_WORLD, PHOTON_COLL_ALLREDUCE, &value, &result, 1, 0, ops[i].op);
        CHECK_EQ(result, ops[i].expected);
    }
    end();
}

CASE(api_collectives_on_subsets)
{
    begin();
    int ranks[64], size = 0, index = -1;
    for (int rank = npes - 1; rank >= 0; rank -= rank == 2 ? 2 : 1) { /* backwards, without 1 */
        index = rank == me ? size : index;
        ranks[size++] = rank;
    }
    photonComm first, second;
    OK(photon_collective_comm_create(ranks, size, npes, &first));
    CHECK_EQ(first != nullptr, index >= 0);
    if (first) {
        every_kind(first, index, size, 5);
        /* Communicators are independent, even with the same members: these cross. */
        long one = 1, ten = 10, sums[2];
        photon_rid requests[2] = {prepare(first, PHOTON_COLL_IALLREDUCE, 1)};
        OK(photon_collective_init_new_comm(ranks, size, npes, PHOTON_COLL_IALLREDUCE, number(2),
                                           &requests[1], 0, &second));
        for (int turn = 0, i = index % 2; turn < 2; turn++, i = !i)
            OK(photon_collective_join(requests[i], i ? &ten : &one, &sums[i], 1, 1, photon_long,
                                      photon_long, 0, photon_op_sum));
        CHECK_EQ(await_local() + await_local(), 3);
        CHECK(second != first && sums[0] == size && sums[1] == 10 * size);
    }
    end();
}

CASE(api_collectives_outstanding)
{
    enum { COUNT = 1000 };
    static int ins[COUNT], outs[COUNT];
    begin();
    /* The others join only once rank 0's joins have all returned. */
    if (me != 0)
        CHECK_EQ(await_remote(0), 1);
    for (int i = 0; i < COUNT; i++) {
        ins[i] = i + me;
        photon_coll kind = i % 10 ? PHOTON_COLL_IALLREDUCE : PHOTON_COLL_IBARRIER;
        OK(photon_collective_join(prepare(PHOTON_COMM_WORLD, kind, i), &ins[i], &outs[i], 1, 1,
                                  photon_int, photon_int, 0, photon_op_max));
    }
    if (me == 0 && npes > 1)
        CHECK(!probe(ANY, PHOTON_PROBE_EVQ, nullptr).found);
    for (int rank = 1; me == 0 && rank < npes; rank++)
        notify(rank, 1);
    notify(me, 2);
    barrier(); /* It takes its turn behind them, and consumes no event. */
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQ(outs[i], i % 10 ? i + npes - 1 : 0);
        CHECK_EQ(await_local(), i);
    }
    CHECK_EQ(await_remote(me), 2);
    end();
}

CASE(api_collectives_end_in_finalize_or_wait)
{
    begin();
    char id[30];
    fill_pattern(id, sizeof id, 3);
    photon_rid request;
    OK(photon_collective_init(PHOTON_COMM_WORLD, PHOTON_COLL_IBARRIER,
                              (photon_cid){.data = id, .size = sizeof id}, &request, 0));
    OK(photon_collective_join(request, nullptr, nullptr, 0, 0, nullptr, nullptr, 0, nullptr));
    OK(photon_wait(request));
    CHECK_PATTERN(await_event(right, PHOTON_PROBE_EVQ, nullptr).id.data, sizeof id, 3);

    double one = 1, sum = 0;
    OK(photon_collective_join(prepare(PHOTON_COMM_WORLD, PHOTON_COLL_IALLREDUCE, 0), &one, &sum, 1,
                              1, photon_double, photon_double, 0, photon_op_sum));
    OK(photon_finalize());
    CHECK(sum == npes);
}
