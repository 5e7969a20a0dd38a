/* The layer of <photon_pwc.h>. */
#include "tests/photon/common.h"

static struct call {
    int rank, size;
    pwc_command command;
    photon_cid id;
    uint64_t word; /* the id's bytes */
    bool has_data;
    char data[128];
} calls[4];
static int call_count;

static void handler(int rank, pwc_command command, photon_cid id, void *data, int size)
{
    REQUIRE(call_count < (int)LENGTH(calls) && size <= 128 && id.size <= 8);
    struct call *call = &calls[call_count++];
    *call = (struct call){rank, size, command, id, .has_data = data};
    if (id.size)
        memcpy(&call->word, id.data, id.size);
    if (data)
        memcpy(call->data, data, size);
}

static void await_calls(int count)
{
    while (call_count < count)
        REQUIRE(!probe(ANY, PHOTON_PROBE_LEDGER, nullptr).found);
    call_count = 0;
}

CASE(api_class_handler_on_arrival)
{
    begin();
    CHECK(_photon_spsize == 128 && _photon_idsize == LONGEST_ID);
    CHECK_EQ(PWC_MAX_PACKED, (sizeof(photon_eb_hdr) + 128 + LONGEST_ID + 8) / 8 * 8);
    struct area area = area_new(400);
    OK(photon_pwc_register_ctype_handler(PWC_CTYPE_COLL, handler));
    OK(photon_pwc_init(nullptr));
    for (int bytes = 128; bytes <= 129; bytes++) {
        fill_pattern(area.memory, bytes, me);
        barrier();
        OK(_photon_put_with_completion(right, bytes, AT(area, me, 0), AT(area, right, 200),
                                       number(5), (photon_cid){.data = "abc", .size = 3}, NO_LOCAL,
                                       PWC_CTYPE_COLL, PWC_COMMAND_ALLREDUCE));
        await_calls(2);
        const struct call *local = &calls[calls[0].id.size != 0];
        const struct call *arrival = &calls[calls[0].id.size == 0];
        CHECK(local->rank == me && local->id.u64 == 5 && !local->has_data && !local->size);
        CHECK(arrival->rank == left && arrival->command == PWC_COMMAND_ALLREDUCE);
        CHECK_BYTES(&arrival->word, "abc", 4);
        bool lent = bytes == 128;
        CHECK(arrival->has_data == lent && arrival->size == (lent ? bytes : 0));
        CHECK_PATTERN(lent ? arrival->data : area.memory + 200, bytes, left);
        if (lent)
            CHECK_FILLED(area.memory + 200, bytes, 0);
        barrier(); /* The built-in collectives do not use the class. */
    }

    OK(_photon_get_with_completion(right, 50, AT(area, me, 350), AT(area, right, 0), number(6),
                                   number(7), 0, PWC_CTYPE_COLL, PWC_COMMAND_PWC_REQ));
    CHECK_EQ(await_local(), 6);
    await_calls(2);
    CHECK_EQ(calls[0].word + calls[1].word, 7);
    CHECK_PATTERN(area.memory + 350, 50, right);
    area_free(area);
    end();
}

CASE(api_classes_that_reach_no_probe)
{
    begin();
    struct area area = area_new(8);
    uint64_t word = 77;
    /* A restart has cleared the handlers. */
    OK(_photon_put_with_completion(right, 0, nullptr, nullptr, number(1), number(1), NO_LOCAL,
                                   PWC_CTYPE_COLL, PWC_COMMAND_BARRIER));
    OK(_photon_put_with_completion(right, 8, KEYLESS(&word), AT(area, right, 0), number(2),
                                   number(2), NO_LOCAL, PWC_CTYPE_INTERNAL, PWC_COMMAND_PWC_REP));
    REFUSED(_photon_put_with_completion(right, 0, nullptr, nullptr, number(3), number(3), 0,
                                        PWC_CTYPE_NULL, PWC_COMMAND_NULL));
    REFUSED(photon_pwc_register_ctype_handler(PWC_CTYPE_MAX, handler));
    notify(right, 4);
    CHECK_EQ(await_remote(left), 4);
    CHECK(*(uint64_t *)area.memory == 77 && call_count == 0);

    OK(photon_pwc_register_ctype_handler(PWC_CTYPE_USER, handler));
    OK(photon_put_with_completion(right, 0, nullptr, nullptr, number(5), number(6), 0));
    int flag = 0;
    photon_cid id;
    while (!flag)
        OK(_photon_probe_completion(ANY, &flag, nullptr, &id, nullptr, nullptr, PHOTON_PROBE_EVQ));
    CHECK(id.u64 == 5 && await_remote(left) == 6);
    CHECK(call_count == 1 && calls[0].id.u64 == 5);
    call_count = 0;
    area_free(area);
    end();
}

CASE(api_request_queue)
{
    begin();
    photon_rid ids[2];
    for (int i = 0; i < 2; i++) {
        OK(photon_post_send_request_rdma(right, 1, 20 + i, &ids[i]));
        photonRequest request = photon_lookup_request(ids[i]);
        REQUIRE(request);
        CHECK(request->id == ids[i] && request->proc == right && request->tag == 20 + i);
    }
    OK(photon_put_with_completion(me, 0, nullptr, nullptr, number(0), number(1), 0));
    CHECK(!photon_pwc_pop_req(ANY));
    for (int i = 0; i < 3; i++)
        OK(photon_pwc_add_req(photon_lookup_request(ids[i % 2])));
    CHECK(photon_pwc_pop_req(12345) == photon_lookup_request(ids[0]));
    CHECK_EQ(await_local(), ids[1]);
    CHECK_EQ(await_local(), ids[0]);
    CHECK(await_local() == 0 && await_remote(me) == 1);
    CHECK(!photon_lookup_request(ids[0]) && !photon_pwc_pop_req(ANY));
    end();
}
