#include "tests/lci/common.h"

/* Of a size that no cache line or page is a multiple of. */
struct tally {
    int32_t sum, largest, ranks;
};

static void combine(void *dest, const void *src, size_t length)
{
    REQUIRE(length % sizeof(struct tally) == 0);
    struct tally *to = dest;
    for (const struct tally *from = src; length; length -= sizeof *to, to++, from++)
        *to = (struct tally){to->sum + from->sum,
                             to->largest > from->largest ? to->largest : from->largest,
                             to->ranks + from->ranks};
}

static void finish(LCIX_collective_t *collectives, int count)
{
    for (int open = count; open;) {
        LCI_progress(LCI_UR_DEVICE);
        open = 0;
        for (int i = 0; i < count; i++) {
            LCIX_coll_progress(&collectives[i]);
            open += collectives[i] != nullptr;
        }
    }
}

static void finish_one(LCIX_collective_t collective, LCI_data_type_t type, void *buffer)
{
    finish(&collective, 1);
    LCI_request_t event;
    REQUIRE(LCI_queue_pop(LCI_UR_CQ, &event) == LCI_OK);
    check_event(&event, -1, 6, type, buffer);
    CHECK((type == LCI_LONG ? event.data.lbuffer.address : event.data.mbuffer.address) == buffer);
}

CASE(api_collective_barrier)
{
    LCIX_collective_t barrier;
    if (me != npes - 1) {
        LCIX_barrier(LCI_UR_ENDPOINT, 6, LCI_UR_CQ, nullptr, &barrier);
        for (int i = 0; i < 3; i++) {
            settle_down();
            LCIX_coll_progress(&barrier);
        }
        CHECK(barrier);
        LCI_barrier();
    } else {
        for (int i = 0; i < 3; i++)
            settle_down();
        LCI_barrier();
        LCIX_barrier(LCI_UR_ENDPOINT, 6, LCI_UR_CQ, nullptr, &barrier);
    }
    finish_one(barrier, LCI_MEDIUM, nullptr);
}

CASE(api_collective_broadcast)
{
    for (int turn = 0; turn < 3 * npes; turn++) {
        int root = turn % npes;
        size_t bytes = (size_t[]){0, LCI_MEDIUM_SIZE, 300 * KIB + 1}[turn / npes];
        LCI_lbuffer_t buffer = patterned(bytes, me);
        LCIX_collective_t broadcast;
        bool medium = bytes == (size_t)LCI_MEDIUM_SIZE;
        if (medium)
            LCIX_bcastm(LCI_UR_ENDPOINT, as_medium(buffer), root, 6, LCI_UR_CQ, buffer.address,
                        &broadcast);
        else
            LCIX_bcastl(LCI_UR_ENDPOINT, buffer, root, 6, LCI_UR_CQ, buffer.address, &broadcast);
        finish_one(broadcast, medium ? LCI_MEDIUM : LCI_LONG, buffer.address);
        CHECK_PATTERN(buffer.address, bytes, root);
        free(buffer.address);
    }
}

/* Ranks start them in different orders, beside a receive of their own on the same tag. */
CASE(api_collective_reductions)
{
    enum { AT_ONCE = 4 };
    static const size_t counts[AT_ONCE] = {1, 7, 3001, 40000};
    LCI_endpoint_t ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_QUEUE, nullptr);
    LCI_recvl(ep, (LCI_lbuffer_t){}, LCI_RANK_ANY, 0, LCI_UR_CQ, nullptr);
    LCIX_collective_t reductions[AT_ONCE];
    for (int turn = 0; turn < AT_ONCE; turn++) {
        int tag = (turn + me) % AT_ONCE;
        LCI_lbuffer_t buffer = patterned(counts[tag] * sizeof(struct tally), 0);
        struct tally *tallies = buffer.address;
        for (int i = 0; i < (int)counts[tag]; i++)
            tallies[i] = (struct tally){me + i, me * tag, 1};
        if (tag < 2)
            LCIX_allreducem(ep, as_medium(buffer), combine, tag, LCI_UR_CQ, tallies,
                            &reductions[tag]);
        else
            LCIX_allreducel(ep, buffer, combine, tag, LCI_UR_CQ, tallies, &reductions[tag]);
    }
    finish(reductions, AT_ONCE);
    for (int turn = 0; turn < AT_ONCE; turn++) {
        LCI_request_t event = next_event(LCI_UR_CQ);
        struct tally *tallies = event.user_context;
        REQUIRE(tallies);
        for (int i = 0; i < (int)counts[event.tag]; i++) {
            struct tally expected = {npes * (npes - 1) / 2 + npes * i, (npes - 1) * (int)event.tag,
                                     npes};
            CHECK_BYTES(&tallies[i], &expected, sizeof expected);
        }
        free(tallies);
    }
}
