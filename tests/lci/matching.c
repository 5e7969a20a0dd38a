/* Who gets which message, and what happens to those that nobody asks for. */
#include "tests/lci/common.h"

#include <time.h>

static void check_empty(LCI_comp_t queue)
{
    size_t length;
    LCI_queue_len(queue, &length);
    CHECK_EQ(length, 0);
}

CASE(api_match_by_rank_and_tag)
{
    LCI_comp_t never = make_queue();
    LCI_recvs(LCI_UR_ENDPOINT, LCI_RANK_ANY, 1, never, nullptr);
    for (int rank = 0; rank < npes; rank++) {
        for (int i = 0; i < 6; i++)
            UNTIL_OK(LCI_sends(LCI_UR_ENDPOINT, short_of(100 * me + i), rank, i % 2));
    }
    for (int rank = npes - 1; rank >= 0; rank--) {
        static const int order[] = {1, 3, 0, 5, 2, 4};
        for (int i = 0; i < 6; i++) {
            LCI_recvs(LCI_UR_ENDPOINT, rank, order[i] % 2, LCI_UR_CQ, nullptr);
            LCI_request_t event = next_event(LCI_UR_CQ);
            CHECK_EQ(key_in(&event), 100 * rank + order[i]);
        }
    }
    check_empty(never);
    LCI_queue_free(&never);
}

CASE(api_match_by_tag_alone)
{
    LCI_endpoint_t ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_QUEUE, nullptr);
    for (int rank = 0; rank < npes; rank++) {
        LCI_recvs(ep, rank % 2 ? LCI_RANK_ANY : 12345, 4, LCI_UR_CQ, nullptr);
        UNTIL_OK(LCI_sends(ep, short_of(me), rank, 4));
    }
    uint64_t senders = 0;
    for (int i = 0; i < npes; i++) {
        LCI_request_t event = next_event(LCI_UR_CQ);
        CHECK_EQ(key_in(&event), event.rank);
        senders |= UINT64_C(1) << event.rank;
    }
    CHECK_EQ(senders, (UINT64_C(1) << npes) - 1);
}

CASE(api_kinds_and_endpoints_do_not_mix)
{
    LCI_endpoint_t other =
        make_endpoint(LCI_UR_DEVICE, LCI_MATCH_RANKTAG, LCI_COMPLETION_QUEUE, nullptr);
    LCI_comp_t sent = make_queue();
    LCI_lbuffer_t data = patterned(8, 0);
    UNTIL_OK(LCI_sends(other, short_of(1), right, 0));
    UNTIL_OK(LCI_sendl(LCI_UR_ENDPOINT, data, right, 0, sent, nullptr));
    UNTIL_OK(LCI_sendm(LCI_UR_ENDPOINT, as_medium(data), right, 0));
    UNTIL_OK(LCI_sends(LCI_UR_ENDPOINT, short_of(2), right, 0));
    settle_down();
    check_empty(LCI_UR_CQ);
    LCI_recvs(LCI_UR_ENDPOINT, left, 0, LCI_UR_CQ, nullptr);
    LCI_request_t event = next_event(LCI_UR_CQ);
    CHECK_EQ(key_in(&event), 2);
    LCI_recvmn(LCI_UR_ENDPOINT, left, 0, LCI_UR_CQ, nullptr);
    CHECK_EQ(next_event(LCI_UR_CQ).type, LCI_MEDIUM);
    LCI_recvl(LCI_UR_ENDPOINT, (LCI_lbuffer_t){}, left, 0, LCI_UR_CQ, nullptr);
    event = next_event(LCI_UR_CQ);
    CHECK_EQ(event.type, LCI_LONG);
    LCI_lbuffer_free(event.data.lbuffer);
    next_event(sent);
    free(data.address);
    LCI_queue_free(&sent);
}

CASE(api_messages_wait_for_their_endpoint)
{
    LCI_endpoint_t ep = nullptr;
    if (me == 0) {
        ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_RANKTAG, LCI_COMPLETION_QUEUE, LCI_UR_CQ);
        for (int rank = 0; rank < npes; rank++) {
            UNTIL_OK(LCI_puts(ep, short_of(1), rank, 0, 0));
            UNTIL_OK(LCI_sends(ep, short_of(2), rank, 0));
        }
    }
    settle_down();
    if (me != 0)
        ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_RANKTAG, LCI_COMPLETION_QUEUE, LCI_UR_CQ);
    LCI_recvs(ep, 0, 0, LCI_UR_CQ, nullptr);
    for (int key = 1; key <= 2; key++) {
        LCI_request_t event = next_event(LCI_UR_CQ);
        CHECK_EQ(key_in(&event), key);
    }
    LCI_endpoint_free(&ep);
    CHECK(!ep);
}

enum { MANY = 100000 };

/* With more receives than tags, the second lap shares tags with the first. */
static void match_many(int tags)
{
    for (uintptr_t i = 0; i < MANY; i++)
        LCI_recvs(LCI_UR_ENDPOINT, left, i % tags, LCI_UR_CQ, (void *)i);
    LCI_barrier();
    for (int lap = 0; lap < MANY; lap += tags) {
        for (int i = (lap + tags < MANY ? lap + tags : MANY) - 1; i >= lap; i--)
            UNTIL_OK(LCI_sends(LCI_UR_ENDPOINT, short_of(i), right, i % tags));
    }
    for (int i = 0; i < MANY; i++) {
        LCI_request_t event = next_event(LCI_UR_CQ);
        CHECK_EQ(key_in(&event), (uintptr_t)event.user_context);
    }
}

/* A search through the receives would take billions of steps here. */
CASE(flow_many_receives)
{
    match_many(1);
    match_many(LCI_MAX_TAG + 1);
}

CASE(flow_queues_grow)
{
    LCI_comp_t queue;
    LCI_queue_createx(nullptr, 4, &queue);
    LCI_endpoint_t ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_QUEUE, queue);
    size_t count = 3 * LCI_DEFAULT_QUEUE_LENGTH, length;
    for (size_t i = 0; i < count; i++)
        UNTIL_OK(LCI_puts(ep, short_of(i), right, 0, 0));
    settle_down();
    LCI_queue_len(queue, &length);
    REQUIRE(length == count);
    LCI_request_t *events = private_memory((count + 1) * sizeof *events);
    LCI_queue_wait(queue, events);
    LCI_queue_wait_multiple(queue, 9, events + 1);
    CHECK_EQ(LCI_queue_pop_multiple(queue, count, events + 10, &length), LCI_OK);
    CHECK_EQ(length, count - 10);
    for (size_t i = 0; i < count; i++)
        CHECK_EQ(key_in(&events[i]), i);
    CHECK_EQ(LCI_queue_pop_multiple(queue, 1, events, &length), LCI_OK);
    CHECK_EQ(length, 0);
    free(events);
    LCI_queue_free(&queue);
}

/* Rank 0 floods the last rank, which makes progress all along, until it is refused for a whole
 * round in which nothing else is on its way. Returns on all ranks how many were accepted. */
static int flood(bool with_puts, LCI_endpoint_t ep, LCI_mbuffer_t data)
{
    LCI_device_t side;
    LCI_device_init(&side);
    LCI_comp_t queue = make_queue();
    LCI_endpoint_t side_ep = make_endpoint(side, LCI_MATCH_TAG, LCI_COMPLETION_QUEUE, queue);
    int count = 0;
    for (int idle_rounds = 0; idle_rounds < 20;) {
        int before = count;
        while (me == 0 && count < 4 * LCI_SERVER_NUM_PKTS &&
               (with_puts ? LCI_putma(ep, data, npes - 1, 0, 0)
                          : LCI_sendm(ep, data, npes - 1, 0)) == LCI_OK)
            count++;
        /* Another device carries on regardless. */
        for (int rank = 0; me == 0 && rank < npes; rank++)
            UNTIL_OK(LCI_puts(side_ep, short_of(count), rank, 0, 0));
        LCI_progress(side);
        LCI_request_t event = next_event(queue);
        count = (int)key_in(&event);
        nanosleep(&(struct timespec){.tv_nsec = 200000}, nullptr);
        LCI_progress(LCI_UR_DEVICE);
        LCI_barrier();
        idle_rounds = count == before ? idle_rounds + 1 : 0;
    }
    LCI_device_free(&side);
    LCI_queue_free(&queue);
    return count;
}

static void flood_and_recover(bool with_puts)
{
    LCI_endpoint_t ep =
        make_endpoint(LCI_UR_DEVICE, LCI_MATCH_RANKTAG, LCI_COMPLETION_QUEUE, LCI_UR_CQ);
    LCI_mbuffer_t data = as_medium(patterned(LCI_MEDIUM_SIZE, 1));
    int count = flood(with_puts, ep, data);
    CHECK_RANGE(count, LCI_SERVER_NUM_PKTS / 2, 2 * LCI_SERVER_NUM_PKTS);

    /* A third rank still gets through to the flooded one, with many windows' worth. */
    LCI_comp_t queue = make_queue();
    for (int i = 0; npes > 2 && i < LCI_SERVER_NUM_PKTS; i++) {
        if (me == 1)
            UNTIL_OK(LCI_sendm(ep, data, npes - 1, 1));
        if (me == npes - 1) {
            LCI_recvm(ep, data, 1, 1, queue, nullptr);
            next_event(queue);
        }
    }
    LCI_queue_free(&queue);

    for (int i = 0; me == 0 && npes > 1 && i < count; i++)
        UNTIL_OK(with_puts ? LCI_putma(ep, data, npes - 1, 0, 0)
                           : LCI_sendm(ep, data, npes - 1, 0));
    for (int i = 0; me == npes - 1 && i < (npes > 1 ? 2 : 1) * count; i++) {
        if (!with_puts)
            LCI_recvmn(ep, 0, 0, LCI_UR_CQ, nullptr);
        LCI_mbuffer_t packet = next_event(LCI_UR_CQ).data.mbuffer;
        CHECK_BYTES(packet.address, data.address, data.length);
        LCI_mbuffer_free(packet);
    }
    free(data.address);
}

CASE(flood_of_unmatched_sends)
{
    flood_and_recover(false);
}

CASE(flood_of_hoarded_packets)
{
    flood_and_recover(true);
}
