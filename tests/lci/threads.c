/* Every thread posts, pops and makes progress, on shared endpoints. */
#include "tests/lci/common.h"

#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 60 };

static LCI_endpoint_t synced, handled;
static atomic_int popped, handler_calls;
static _Atomic uint64_t key_sum;
static atomic_bool finished;

static void exchange(int thread)
{
    for (int round = 0; round < ROUNDS; round++) {
        size_t bytes = (size_t[]){100, 5000, 40 * KIB, 140 * KIB}[(round + thread) % 4];
        bool medium = bytes <= 5000;
        LCI_lbuffer_t source = patterned(bytes, mix(me, round)), dest = patterned(bytes, 0);
        LCI_comp_t sync;
        LCI_sync_create(nullptr, 2, &sync);
        if (medium) {
            LCI_recvm(synced, as_medium(dest), left, thread, sync, nullptr);
            UNTIL_OK(LCI_sendmc(synced, as_medium(source), right, thread, sync, nullptr));
        } else {
            UNTIL_OK(LCI_sendl(synced, source, right, thread, sync, nullptr));
            LCI_recvl(synced, dest, left, thread, sync, nullptr);
        }
        UNTIL_OK(LCI_sync_test(sync, nullptr));
        LCI_sync_free(&sync);
        CHECK_PATTERN(dest.address, bytes, mix(left, round));
        free(source.address);
        free(dest.address);
    }
}

CASE(threads_send_and_receive)
{
    synced = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_RANKTAG, LCI_COMPLETION_SYNC, nullptr);
    in_threads(THREADS, exchange);
}

static void forward(LCI_request_t request)
{
    uint64_t key;
    memcpy(&key, request.data.mbuffer.address, sizeof key);
    LCI_mbuffer_free(request.data.mbuffer);
    UNTIL_OK(LCI_puts(LCI_UR_ENDPOINT, short_of(key), request.rank, 0, 0));
    handler_calls++;
}

enum { PUTS = 20 * ROUNDS, TOTAL = THREADS * PUTS };

static void put_and_pop(int thread)
{
    for (uint64_t key = (uint64_t)thread * PUTS; key < (uint64_t)(thread + 1) * PUTS; key++) {
        LCI_mbuffer_t packet;
        UNTIL_OK(LCI_mbuffer_alloc(LCI_UR_DEVICE, &packet));
        packet.length = sizeof key;
        memcpy(packet.address, &key, sizeof key);
        UNTIL_OK(LCI_putmna(handled, packet, right, 0, 0));
    }
    while (popped < TOTAL || handler_calls < TOTAL) {
        LCI_request_t events[3];
        size_t count;
        LCI_progress(LCI_UR_DEVICE);
        LCI_queue_pop_multiple(LCI_UR_CQ, LENGTH(events), events, &count);
        for (size_t i = 0; i < count; i++, popped++)
            key_sum += key_in(&events[i]);
    }
}

CASE(threads_share_queues_and_handlers)
{
    handled =
        make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_HANDLER, make_handler(forward));
    in_threads(THREADS, put_and_pop);
    CHECK_EQ(popped, TOTAL);
    CHECK_EQ(key_sum, TOTAL * (TOTAL - 1) / 2);
}

static void wait_beside_progress(int thread)
{
    while (thread != 0 && !finished)
        LCI_progress(LCI_UR_DEVICE);
    if (thread != 0)
        return;
    LCI_comp_t sync;
    LCI_sync_create(nullptr, 1, &sync);
    for (int round = 0; round < 10; round++) {
        LCI_device_t device;
        LCI_device_init(&device);
        LCI_endpoint_t ep =
            make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_SYNC, nullptr);
        LCI_lbuffer_t source = patterned(50 * KIB, round);
        LCI_recvl(LCI_UR_ENDPOINT, (LCI_lbuffer_t){}, left, 0, LCI_UR_CQ, nullptr);
        LCI_comp_t sent = make_queue();
        UNTIL_OK(LCI_sendl(LCI_UR_ENDPOINT, source, right, 0, sent, nullptr));
        UNTIL_OK(LCI_sends(ep, short_of(round), right, 0));
        LCI_recvs(ep, left, 0, sync, nullptr);
        LCI_request_t event;
        LCI_sync_wait(sync, &event);
        CHECK_EQ(key_in(&event), round);
        LCI_queue_wait(LCI_UR_CQ, &event);
        CHECK_PATTERN(event.data.lbuffer.address, 50 * KIB, round);
        LCI_lbuffer_free(event.data.lbuffer);
        LCI_queue_wait(sent, &event);
        LCI_queue_free(&sent);
        free(source.address);
        LCI_barrier();
        LCI_device_free(&device);
    }
    LCI_sync_free(&sync);
    finished = true;
}

CASE(threads_wait_beside_progress)
{
    in_threads(3, wait_beside_progress);
}
