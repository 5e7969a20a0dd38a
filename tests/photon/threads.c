/* Calls from many threads at once. These also run under ThreadSanitizer. */
#include "tests/photon/common.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SENDERS = 2, PUTS = 1500, ALL_PUTS = SENDERS * PUTS, SLOT = 64, BULK = 70000 };

static struct area slots, bulk;
static atomic_char local_seen[ALL_PUTS], remote_seen[ALL_PUTS];
static atomic_int locals, remotes;

typedef void *role(void *);

static void run_together(role *const *roles, size_t count)
{
    pthread_t threads[8];
    for (size_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], nullptr, roles[i], (void *)i) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], nullptr);
}

static void *put_slots(void *index)
{
    for (uint64_t i = (uintptr_t)index; i < ALL_PUTS; i += SENDERS) {
        uint64_t data[SLOT / 8], id[3] = {i, ~i, i};
        fill_pattern(data, SLOT, mix(me, i));
        OK(photon_put_with_completion(right, SLOT, KEYLESS(data), AT(slots, right, i * SLOT),
                                      number(i), (photon_cid){.data = id, .size = sizeof id}, 0));
    }
    return nullptr;
}

static void *take_locals(void *unused)
{
    while (locals < ALL_PUTS) {
        struct event event = probe(ANY, PHOTON_PROBE_EVQ, nullptr);
        REQUIRE(event.id.u64 < ALL_PUTS);
        if (event.found && ++locals)
            CHECK_EQ(local_seen[event.id.u64]++, 0);
    }
    return unused;
}

static void *take_remotes(void *index)
{
    while (remotes < ALL_PUTS) {
        struct event event = probe((uintptr_t)index % 2 ? ANY : left, PHOTON_PROBE_LEDGER, nullptr);
        if (!event.found)
            continue;
        const uint64_t *id = event.id.data;
        REQUIRE(id[0] < ALL_PUTS && id[1] == ~id[0]);
        CHECK_PATTERN(slots.memory + id[0] * SLOT, SLOT, mix(left, id[0]));
        CHECK_EQ(remote_seen[id[0]]++, 0);
        remotes++;
    }
    return nullptr;
}

static void *register_and_get(void *unused)
{
    for (int round = 0; round < 40; round++) {
        size_t bytes = round % 2 ? BULK : 100;
        char *memory = private_memory(bytes);
        photon_rid request;
        OK(photon_register_buffer(memory, bytes));
        OK(photon_post_os_get_direct(right, memory, bytes, AT(bulk, right, 0), 0, &request));
        OK(photon_wait(request));
        CHECK_PATTERN(memory, bytes, right);
        OK(photon_unregister_buffer(memory, bytes));
        free(memory);
    }
    return unused;
}

CASE(threads_put_probe_and_register)
{
    begin();
    slots = area_new(ALL_PUTS * SLOT);
    bulk = area_new(BULK);
    fill_pattern(bulk.memory, BULK, me);
    barrier();
    role *const roles[] = {put_slots,    put_slots,    take_locals,     take_locals,
                           take_remotes, take_remotes, register_and_get};
    run_together(roles, LENGTH(roles));
    area_free(slots);
    area_free(bulk);
    end();
}

enum { JOINERS = 2, JOINS = 100 };
static photonComm comms[JOINERS];
static long sums[JOINERS * JOINS];
static atomic_int collectives_over;

static void *join_many(void *index)
{
    static const long one = 1;
    for (size_t i = (uintptr_t)index; i < LENGTH(sums); i += JOINERS) {
        photon_rid request;
        OK(photon_collective_init(comms[(uintptr_t)index],
                                  i % 5 ? PHOTON_COLL_IALLREDUCE : PHOTON_COLL_ALLREDUCE, number(i),
                                  &request, 0));
        OK(photon_collective_join(request, (void *)&one, &sums[i], 1, 1, photon_long, photon_long,
                                  0, photon_op_sum));
    }
    return nullptr;
}

static void *take_collectives(void *unused)
{
    while (collectives_over < JOINERS * JOINS) {
        struct event event = probe(ANY, PHOTON_PROBE_ANY, nullptr);
        if (event.found && ++collectives_over)
            CHECK_EQ(sums[event.id.u64], npes);
    }
    return unused;
}

CASE(threads_join_and_probe)
{
    begin();
    int ranks[64];
    for (int rank = 0; rank < npes; rank++)
        ranks[rank] = rank;
    for (int i = 0; i < JOINERS; i++)
        OK(photon_collective_comm_create(ranks, npes, npes, &comms[i]));
    role *const roles[] = {join_many, join_many, take_collectives, take_collectives};
    run_together(roles, LENGTH(roles));
    end();
}
