/* Variables, property lists, completion objects, devices, and the life cycle. */
#include "tests/lci/common.h"

#include <limits.h>

static_assert(sizeof(LCI_request_t) == 56 && offsetof(LCI_request_t, data) == 16 &&
                  offsetof(LCI_request_t, user_context) == 48,
              "the layout is the original's");

CASE(defaults)
{
    const int values[][2] = {{LCI_MAX_ENDPOINTS, 1024},
                             {LCI_MAX_TAG, 65535},
                             {LCI_PACKET_SIZE, 12288},
                             {LCI_MEDIUM_SIZE, 12252},
                             {LCI_IOVEC_SIZE, 508},
                             {LCI_SERVER_NUM_PKTS, 8192},
                             {LCI_SERVER_MAX_SENDS, 64},
                             {LCI_SERVER_MAX_RECVS, 1024},
                             {LCI_SERVER_MAX_CQES, 65536},
                             {LCI_DEFAULT_QUEUE_LENGTH, 16384},
                             {LCI_MAX_QUEUE_LENGTH, 16384},
                             {LCI_MAX_SYNC_LENGTH, INT_MAX},
                             {LCI_DEFAULT_TABLE_LENGTH, 65536},
                             {LCI_MAX_TABLE_LENGTH, INT32_MAX},
                             {LCI_PACKET_RETURN_THRESHOLD, 1024},
                             {LCI_USE_DREG, 1},
                             {LCI_TOUCH_LBUFFER, 0},
                             {LCI_IBV_USE_ODP, 0},
                             {LCI_IBV_USE_PREFETCH, 0},
                             {LCI_IBV_ENABLE_EVENT_POLLING_THREAD, 0},
                             {LCI_SINGLE_THREAD_PROGRESS, 1},
                             {LCI_SEND_SLOW_DOWN_USEC, 0},
                             {LCI_RECV_SLOW_DOWN_USEC, 0}};
    for (size_t i = 0; i < LENGTH(values); i++)
        CHECK_EQ(values[i][0], values[i][1]);
    CHECK_EQ(LCI_get_iovec_piggy_back_size(8), 12160);
}

CASE(touched_buffers_are_resident)
{
    LCI_lbuffer_t buffer;
    int64_t before = memory_figure("VmRSS");
    LCI_lbuffer_memalign(LCI_UR_DEVICE, 64 * MIB, MIB, &buffer);
    CHECK_EQ((uintptr_t)buffer.address % MIB, 0);
    CHECK_EQ(memory_figure("VmRSS") - before > 32 * (int64_t)MIB, LCI_TOUCH_LBUFFER);
    LCI_lbuffer_free(buffer);
}

CASE(api_property_lists)
{
    LCI_endpoint_t ep =
        make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_SYNC, (void *)UINTPTR_MAX);
    LCI_plist_t plist;
    char text[80], expected[80];
    LCI_plist_get(ep, &plist);
    LCI_plist_set_match_type(plist, LCI_MATCH_RANKTAG);
    CHECK_EQ(LCI_plist_decode(plist, text), LCI_OK);
    CHECK(strcmp(text, "match=ranktag command=sync message=sync default=0xffffffffffffffff") == 0);
    LCI_plist_free(&plist);
    CHECK(!plist);
    LCI_plist_get(LCI_UR_ENDPOINT, &plist);
    LCI_plist_set_comp_type(plist, LCI_PORT_COMMAND, LCI_COMPLETION_NONE);
    LCI_plist_decode(plist, text);
    snprintf(expected, sizeof expected, "match=ranktag command=none message=queue default=%p",
             LCI_UR_CQ);
    CHECK(strcmp(text, expected) == 0);
    LCI_plist_free(&plist);
}

CASE(api_synchronizers)
{
    LCI_comp_t sync;
    LCI_request_t events[3];
    LCI_sync_create(nullptr, 3, &sync);
    LCI_endpoint_t ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_SYNC, sync);
    LCI_sync_signal(sync, (LCI_request_t){.flag = LCI_ERR_RETRY, .tag = 0, .user_context = ep});
    CHECK_EQ(LCI_sync_test(sync, events), LCI_ERR_RETRY);
    LCI_barrier();
    for (int tag = 1; tag < 10; tag++)
        UNTIL_OK(LCI_puts(ep, short_of(tag), right, tag, 0));
    settle_down();
    CHECK_EQ(LCI_sync_test(sync, events), LCI_OK);
    check_event(&events[0], 0, 0, LCI_IMMEDIATE, ep);
    check_event(&events[2], left, 2, LCI_IMMEDIATE, nullptr);
    CHECK_EQ(LCI_sync_test(sync, nullptr), LCI_OK);
    LCI_sync_wait(sync, events);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(key_in(&events[i]), 6 + i);
    CHECK_EQ(LCI_sync_test(sync, events), LCI_ERR_RETRY);
    LCI_sync_free(&sync);
    CHECK(!sync);
}

static LCI_endpoint_t handled;
static int calls;
static bool posting;

static void count_call(LCI_request_t request)
{
    CHECK(!posting);
    if (request.type == LCI_LONG && !request.user_context)
        LCI_lbuffer_free(request.data.lbuffer);
    calls++;
}

static void await_calls(LCI_device_t device, int count)
{
    while (calls < count)
        LCI_progress(device);
    CHECK_EQ(calls, count);
}

CASE(api_handlers_run_in_their_own_progress)
{
    LCI_device_t device;
    LCI_device_initx(&device);
    LCI_comp_t handler = make_handler(count_call);
    handled = make_endpoint(device, LCI_MATCH_RANKTAG, LCI_COMPLETION_HANDLER, handler);
    static char data[100];
    LCI_lbuffer_t buffer = {nullptr, data, sizeof data};
    calls = 0;
    posting = true;
    REQUIRE(LCI_puts(handled, short_of(0), right, 0, 0) == LCI_OK);
    REQUIRE(LCI_putla(handled, buffer, handler, right, 0, 0, data) == LCI_OK);
    REQUIRE(LCI_sendl(handled, buffer, right, 0, handler, data) == LCI_OK);
    REQUIRE(LCI_sends(handled, short_of(0), right, 0) == LCI_OK);
    settle_down();
    LCI_recvl(handled, (LCI_lbuffer_t){}, left, 0, handler, nullptr);
    posting = false;
    await_calls(device, 5);
    LCI_barrier();
    REQUIRE(LCI_puts(handled, short_of(0), right, 0, 0) == LCI_OK);
    await_calls(device, 6);
    LCI_recvs(handled, left, 0, handler, nullptr); /* Its message is waiting by now. */
    CHECK_EQ(calls, 7);
    while (LCI_progress(device) == LCI_OK)
        continue;
    LCI_device_free(&device);
    CHECK(!device);
    LCI_endpoint_free(&handled);
}

enum { BACKLOG = 50000 };

static void receive_next(LCI_request_t request)
{
    CHECK_EQ(key_in(&request), calls);
    if (++calls < BACKLOG)
        LCI_recvs(handled, left, 0, request.user_context, request.user_context);
}

CASE(flow_handlers_do_not_overflow_the_stack)
{
    LCI_comp_t handler = make_handler(receive_next);
    handled = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_RANKTAG, LCI_COMPLETION_HANDLER, nullptr);
    for (int i = 0; i < BACKLOG; i++)
        UNTIL_OK(LCI_sends(handled, short_of(i), right, 0));
    settle_down();
    calls = 0;
    LCI_recvs(handled, left, 0, handler, handler);
    await_calls(LCI_UR_DEVICE, BACKLOG);
}

CASE(flow_dropped_events_leak_no_packets)
{
    LCI_endpoint_t ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_NONE, (void *)1);
    static char data[8];
    for (int i = 0; i < 2 * LCI_SERVER_NUM_PKTS; i++)
        UNTIL_OK(LCI_putma(ep, (LCI_mbuffer_t){data, sizeof data}, right, 0, 0));
    UNTIL_OK(LCI_putla(ep, (LCI_lbuffer_t){nullptr, data, sizeof data}, (void *)1, right, 0, 0,
                       nullptr));
}

CASE(api_devices_come_and_go)
{
    LCI_device_t devices[3];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 3; i++) {
            if (round == 0 || i == round)
                LCI_device_init(&devices[i]);
            LCI_endpoint_t ep =
                make_endpoint(devices[i], LCI_MATCH_TAG, LCI_COMPLETION_QUEUE, LCI_UR_CQ);
            REQUIRE(LCI_sends(ep, short_of(0), right, 0) == LCI_OK); /* never received */
            REQUIRE(LCI_puts(ep, short_of(i), right, round, 0) == LCI_OK);
            LCI_request_t event;
            while (LCI_queue_pop(LCI_UR_CQ, &event) != LCI_OK)
                LCI_progress(devices[i]);
            CHECK(key_in(&event) == (uint64_t)i && event.tag == (LCI_tag_t)round);
        }
        LCI_device_free(&devices[(round + 1) % 3]);
    }
}

CASE(life_last_sends_survive_finalize)
{
    enum { SHORTS = 3000 };
    int flag;
    LCI_initialized(&flag);
    CHECK_EQ(flag, 0);
    start_lci();
    LCI_initialized(&flag);
    CHECK_EQ(flag, 1);
    LCI_device_t device;
    LCI_device_init(&device);
    LCI_comp_t handler = make_handler(count_call);
    LCI_endpoint_t ep = make_endpoint(device, LCI_MATCH_TAG, LCI_COMPLETION_HANDLER, handler);
    LCI_lbuffer_t source = patterned(MIB, me), dest = patterned(MIB, 99);
    calls = 0;
    LCI_recvl(ep, dest, left, 0, handler, &dest);
    for (int i = 0; i < SHORTS; i++) {
        while (LCI_puts(ep, short_of(0), right, 0, 0) != LCI_OK)
            LCI_progress(device);
    }
    while (LCI_sendl(ep, source, right, 0, handler, &source) != LCI_OK)
        LCI_progress(device);
    while (LCI_sendl(ep, source, right, 1, handler, &source) != LCI_OK) /* never received */
        LCI_progress(device);
    LCI_finalize();
    CHECK_EQ(calls, SHORTS + 2);
    CHECK_PATTERN(dest.address, MIB, left);
    LCI_initialized(&flag);
    CHECK_EQ(flag, 0);
    free(source.address);
    free(dest.address);
}
