/* Each case makes one mistake with a message to itself; charm.test has the messages. */
#include "tests/charm/messages.h"

static char descriptor[256], data[8];
static int acks, deliveries;

static void count(void *counter)
{
    ++*(int *)counter;
}

static void *describe_buffer(int bytes)
{
    CmiSetRdmaInfo(descriptor, me, 1);
    CmiSetRdmaOpInfo(descriptor + CmiGetRdmaGenInfoSize(), data, bytes);
    return CmiSetRdmaAck(count, &acks);
}

static char *start_receive(int numOps)
{
    char *recv = private_memory(CmiGetRdmaRecvInfoSize(numOps));
    CmiSetRdmaRecvInfo(recv, numOps, &deliveries, descriptor);
    return recv;
}

static char *prepare_receive(void *ack, int bytes, int index)
{
    static char dest[sizeof data];
    char *recv = start_receive(1);
    CmiSetRdmaRecvOpInfo(recv + CmiGetRdmaGenRecvInfoSize(), dest, ack, bytes, index, descriptor);
    return recv;
}

#define MISTAKE(name, ...)   \
    CASE(wrong_charm_##name) \
    {                        \
        __VA_ARGS__;         \
    }

MISTAKE(destination, CmiSetRdmaInfo(descriptor, npes, 1))
MISTAKE(negative_count, CmiGetRdmaInfoSize(-1))
MISTAKE(huge_count, CmiGetRdmaRecvInfoSize(INT32_MAX / 2))
MISTAKE(length, describe_buffer(-1))
MISTAKE(descriptor, start_receive(1))
MISTAKE(count, describe_buffer(8), start_receive(2))
MISTAKE(index, prepare_receive(describe_buffer(8), 8, 1))
MISTAKE(small_buffer, prepare_receive(describe_buffer(8), 7, 0))
MISTAKE(large_buffer, prepare_receive(describe_buffer(7), 8, 0))
MISTAKE(hook, CmiIssueRgets(prepare_receive(describe_buffer(8), 8, 0), me))
MISTAKE(sender, CmiSetRdmaRecvDoneHandler(count),
        CmiIssueRgets(prepare_receive(describe_buffer(8), 8, 0), right))
MISTAKE(slot, CmiSetRdmaRecvDoneHandler(count), describe_buffer(8),
        CmiIssueRgets(start_receive(1), me))

CASE(life_wrong_charm_start)
{
    describe_buffer(8);
}

static void pull_and_wait(void *ack, int bytes)
{
    CmiIssueRgets(prepare_receive(ack, bytes, 0), me);
    for (int before = deliveries; deliveries == before;)
        CmiRdmaProgress();
    settle_down();
    CmiRdmaProgress();
}

CASE(wrong_charm_late_pull)
{
    CmiSetRdmaRecvDoneHandler(count);
    void *ack = describe_buffer(8);
    pull_and_wait(ack, 8);
    pull_and_wait(ack, 8);
}

CASE(stray_acks_are_ignored)
{
    CmiSetRdmaRecvDoneHandler(count);
    void *ack = describe_buffer(0);
    pull_and_wait(ack, 0);
    CHECK_EQ(acks, 1);
    pull_and_wait(ack, 0);
    describe_buffer(8);
    pull_and_wait(&(CmiRdmaAck){count, &acks}, 8);
    CHECK_EQ(acks, 1);
    CHECK_EQ(deliveries, 3);
}
