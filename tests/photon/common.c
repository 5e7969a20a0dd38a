/* cases PREFIX...: runs, in one job, the cases whose names begin with a PREFIX. */
#include "tests/photon/common.h"

const size_t sizes[SIZES] = {1, 8, 128, 129, 4001, 32768, 32769, 65536, 65537, 300000, LARGEST};

struct photon_config_t usual_config(void)
{
    return (struct photon_config_t){.cap = {LONGEST_ID, -1, -1, -1, -1, -1, -1, -1, -1, -1}};
}

void begin_with(struct photon_config_t config)
{
    REQUIRE(photon_init(&config) == PHOTON_OK);
    me = config.address;
    npes = config.nproc;
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
}

void begin(void)
{
    begin_with(usual_config());
}

void end(void)
{
    barrier();
    while (unreleased(ANY) > 0) /* A transfer with no local event may still be ending. */
        REQUIRE(!probe(ANY, PHOTON_PROBE_ANY, nullptr).found);
    CHECK(!probe(ANY, PHOTON_PROBE_ANY, nullptr).found);
    OK(photon_finalize());
}

static void collective(photon_coll kind, void *in, void *out, int bytes)
{
    photon_rid request;
    OK(photon_collective_init(PHOTON_COMM_WORLD, kind, number(0), &request, NO_LOCAL));
    OK(photon_collective_join(request, in, out, bytes, bytes, photon_byte, photon_byte, 0,
                              nullptr));
}

void barrier(void)
{
    collective(PHOTON_COLL_BARRIER, nullptr, nullptr, 0);
}

struct area area_over(void *memory, size_t bytes)
{
    struct area area = {memory, bytes, private_memory(npes * sizeof *area.of)};
    const struct photon_buffer_priv_t *keys;
    OK(photon_register_buffer(memory, bytes));
    REQUIRE(photon_get_buffer_private(memory, bytes, &keys) == PHOTON_OK);
    struct photon_buffer_t mine = {(uintptr_t)memory, bytes, *keys};
    collective(PHOTON_COLL_ALLGATHER, &mine, area.of, sizeof mine);
    return area;
}

struct area area_new(size_t bytes)
{
    return area_over(private_memory(bytes), bytes);
}

void area_free(struct area area)
{
    barrier();
    OK(photon_unregister_buffer(area.memory, area.bytes));
    free(area.memory);
    free(area.of);
}

struct event probe(int rank, int kinds, void (*callback)(photon_cid))
{
    int flag = -1;
    struct event event = {.source = -2, .id.u64 = 1};
    OK(photon_probe_completion(rank, &flag, nullptr, &event.id, &event.source, callback, kinds));
    CHECK_RANGE(flag, 0, 1);
    if (!flag)
        CHECK_EQ(event.id.u64, 0);
    event.found = flag;
    return event;
}

struct event await_event(int rank, int kinds, void (*callback)(photon_cid))
{
    for (;;) {
        struct event event = probe(rank, kinds, callback);
        if (event.found)
            return event;
    }
}

uint64_t await_local(void)
{
    return await_event(ANY, PHOTON_PROBE_EVQ, nullptr).id.u64;
}

uint64_t await_remote(int rank)
{
    struct event event = await_event(rank, PHOTON_PROBE_LEDGER, nullptr);
    if (rank != ANY)
        CHECK_EQ(event.source, rank);
    return event.id.u64;
}

void notify(int rank, uint64_t id)
{
    OK(photon_put_with_completion(rank, 0, nullptr, nullptr, number(0), number(id), NO_LOCAL));
}

int unreleased(int rank)
{
    int flag, count = -1;
    OK(photon_probe_completion(rank, &flag, &count, nullptr, nullptr, nullptr, 0));
    return count;
}

struct photon_status_t finish(photon_rid request, int expected_type)
{
    struct photon_status_t status;
    for (int flag = 0, type = -1; !flag;) {
        REQUIRE(photon_test(request, &flag, &type, &status) == 0);
        CHECK_EQ(type, expected_type);
    }
    CHECK(status.request == request && status.count == 1 && status.error == 0);
    return status;
}

int main(int argc, char **argv)
{
    for (char **prefix = argv + 1; prefix < argv + argc; prefix++) {
        bool matched = false;
        for (const struct test_case *test = test_cases; test; test = test->next) {
            if (strncmp(test->name, *prefix, strlen(*prefix)) == 0) {
                run_case(test);
                matched = true;
            }
        }
        REQUIRE(matched);
    }
    return verdict();
}
