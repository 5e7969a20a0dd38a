/* Each case makes one mistake, on the last rank; lci.test has the messages. */
#include "tests/lci/common.h"

static char memory[64 * KIB];
#define EP LCI_UR_ENDPOINT
#define MEDIUM(bytes) ((LCI_mbuffer_t){memory, bytes})
#define LONG(bytes) ((LCI_lbuffer_t){LCI_SEGMENT_ALL, memory, bytes})

#define MISTAKE(name, ...)    \
    CASE(wrong_##name)        \
    {                         \
        if (me == npes - 1) { \
            __VA_ARGS__;      \
            settle_down();    \
        }                     \
    }

static LCI_comp_t make_sync(void)
{
    LCI_comp_t sync;
    LCI_sync_create(nullptr, 1, &sync);
    return sync;
}

static void put_vector(int count, size_t piggy_bytes)
{
    LCI_putva(EP, (LCI_iovec_t){MEDIUM(piggy_bytes), &LONG(8), count}, LCI_UR_CQ, 0, 0, 0, nullptr);
}

static void send_past_segment(void)
{
    LCI_lbuffer_t buffer;
    LCI_lbuffer_alloc(LCI_UR_DEVICE, 100, &buffer);
    buffer.length++;
    LCI_sendl(EP, buffer, 0, 0, LCI_UR_CQ, nullptr);
}

static void free_packet_twice(void)
{
    LCI_mbuffer_t packet;
    LCI_mbuffer_alloc(LCI_UR_DEVICE, &packet);
    LCI_sendmn(EP, packet, me, 0);
    LCI_mbuffer_free(packet);
}

static void use_freed_endpoint(void)
{
    LCI_endpoint_t ep = make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_NONE, nullptr);
    LCI_endpoint_free(&(LCI_endpoint_t){ep});
    LCI_sends(ep, short_of(0), 0, 0);
}

static void make_endless_endpoints(void)
{
    for (int i = 0; i < LCI_MAX_ENDPOINTS; i++)
        make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_NONE, nullptr);
}

MISTAKE(send_tag, LCI_sends(EP, short_of(0), 0, LCI_MAX_TAG + 1))
MISTAKE(receive_tag, LCI_recvmn(EP, 0, -1, LCI_UR_CQ, nullptr))
MISTAKE(send_rank, LCI_putma(EP, MEDIUM(8), npes, 0, 0))
MISTAKE(any_rank, LCI_sendl(EP, LONG(8), LCI_RANK_ANY, 0, LCI_UR_CQ, nullptr))
MISTAKE(receive_rank, LCI_recvs(EP, -2, 0, LCI_UR_CQ, nullptr))
MISTAKE(root, LCIX_bcastm(EP, MEDIUM(8), npes, 0, LCI_UR_CQ, nullptr, &(LCIX_collective_t){}))
MISTAKE(medium_length, LCI_sendm(EP, MEDIUM(LCI_MEDIUM_SIZE + 1), 0, 0))
MISTAKE(long_length, LCI_putla(EP, LONG(-1), LCI_UR_CQ, 0, 0, 0, nullptr))
MISTAKE(address, LCI_sendm(EP, (LCI_mbuffer_t){nullptr, 1}, 0, 0))
MISTAKE(segment, send_past_segment())
MISTAKE(no_count, put_vector(0, 0))
MISTAKE(large_count, put_vector(LCI_IOVEC_SIZE + 1, 0))
MISTAKE(piggy_back, put_vector(1, LCI_get_iovec_piggy_back_size(1) + 1))
MISTAKE(threshold, LCI_sync_create(nullptr, 0, &(LCI_comp_t){}))
MISTAKE(alignment, LCI_lbuffer_memalign(LCI_UR_DEVICE, 8, 48, &LONG(0)))
MISTAKE(remote_completion, LCI_puts(EP, short_of(0), 0, 0, 1))
MISTAKE(completion, LCI_recvs(EP, 0, 0, make_sync(), nullptr))
MISTAKE(queue, LCI_queue_pop(make_sync(), &(LCI_request_t){}))
MISTAKE(default_completion,
        LCI_puts(make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_SYNC, LCI_UR_CQ),
                 short_of(0), me, 0, 0))
MISTAKE(packet, LCI_mbuffer_free(MEDIUM(8)))
MISTAKE(second_free, free_packet_twice())
MISTAKE(freed_endpoint, use_freed_endpoint())
MISTAKE(endpoint_count, make_endless_endpoints())
MISTAKE(initialize, LCI_initialize())
MISTAKE(barrier, LCI_barrier())
MISTAKE(medium_receive, LCI_recvm(EP, MEDIUM(9), me, 3, LCI_UR_CQ, nullptr),
        LCI_sendm(EP, MEDIUM(10), me, 3))
MISTAKE(late_receive, LCI_sendm(EP, MEDIUM(10), me, 3), settle_down(),
        LCI_recvm(EP, MEDIUM(9), me, 3, LCI_UR_CQ, nullptr))
MISTAKE(long_receive, LCI_recvl(EP, LONG(50000), me, 3, LCI_UR_CQ, nullptr),
        LCI_sendl(EP, LONG(50001), me, 3, LCI_UR_CQ, nullptr))

CASE(wrong_device)
{
    LCI_device_t device;
    LCI_device_init(&device);
    LCI_endpoint_t ep =
        make_endpoint(me ? device : LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_NONE, nullptr);
    if (me == 0)
        LCI_puts(ep, short_of(0), 1, 0, 0);
}

CASE(life_wrong_order)
{
    LCI_progress(LCI_UR_DEVICE);
}
