#include "tests/charm/messages.h"

#include <malloc.h>
#include <stdatomic.h>

enum { MAX_BUFFERS = 40, THREADS = 3 };

struct part {
    size_t offset; /* in the sender's memory */
    int bytes;
    void *ack;
};

struct metadata {
    int count, hops;
    size_t memory_bytes;
    struct part parts[MAX_BUFFERS];
    char odd, descriptor[2 * KIB];
};

struct message {
    int sender;
    struct metadata metadata;
    char *buffers[MAX_BUFFERS];
};

/* A sender's memory holds the pattern of its rank. */
static char *source;
static size_t source_bytes;
static atomic_int acks_due, deliveries;

static void acknowledge(void *token)
{
    REQUIRE(*(int *)token == 1);
    *(int *)token = 0;
    free(token);
    acks_due--;
}

static void send_message(int to, int count, int hops, uint64_t random)
{
    struct metadata metadata = {.count = count, .hops = hops, .memory_bytes = source_bytes};
    REQUIRE(CmiGetRdmaInfoSize(count) <= (int)sizeof metadata.descriptor);
    CmiSetRdmaInfo(metadata.descriptor, to, count);
    char *slot = metadata.descriptor + CmiGetRdmaGenInfoSize();
    for (int i = 0; i < count; i++, slot += CmiGetRdmaOpInfoSize()) {
        size_t bytes = i == 1 ? 0 : i == 2 ? source_bytes : draw_size(&random, source_bytes);
        size_t offset = draw_from(&random, source_bytes - bytes + 1);
        int *token = private_memory(sizeof *token);
        *token = 1;
        acks_due++;
        CmiSetRdmaOpInfo(slot, source + offset, (int)bytes);
        metadata.parts[i] = (struct part){offset, (int)bytes, CmiSetRdmaAck(acknowledge, token)};
    }
    CHECK_EQ(slot - metadata.descriptor, CmiGetRdmaInfoSize(count));
    UNTIL_OK(LCI_putma(LCI_UR_ENDPOINT, (LCI_mbuffer_t){&metadata, sizeof metadata}, to, 0, 0));
}

static void deliver(void *charmMsg)
{
    struct message *message = charmMsg;
    const struct metadata *metadata = &message->metadata;
    char *expected = patterned(metadata->memory_bytes, message->sender).address;
    for (int i = 0; i < metadata->count; i++) {
        const struct part *part = &metadata->parts[i];
        CHECK_BYTES(message->buffers[i], expected + part->offset, part->bytes);
        CHECK_EQ(message->buffers[i][part->bytes], 0);
        free(message->buffers[i]);
    }
    if (metadata->hops)
        send_message(right, metadata->count, metadata->hops - 1, metadata->hops);
    free(expected);
    free(message);
    deliveries++;
}

static void pull(int sender, struct metadata *metadata)
{
    int count = metadata->count;
    struct message *message = private_memory(sizeof *message);
    *message = (struct message){sender, *metadata, {}};
    char *recv = malloc(CmiGetRdmaRecvInfoSize(count));
    REQUIRE(recv);
    CmiSetRdmaRecvInfo(memset(recv, 0xaa, CmiGetRdmaRecvInfoSize(count)), count, message,
                       metadata->descriptor);
    char *slot = recv + CmiGetRdmaGenRecvInfoSize();
    for (int i = 0; i < count; i++, slot += CmiGetRdmaOpRecvInfoSize()) {
        const struct part *part = &metadata->parts[i];
        message->buffers[i] = private_memory(part->bytes + 1);
        CmiSetRdmaRecvOpInfo(slot, message->buffers[i], part->ack, part->bytes, i,
                             metadata->descriptor);
    }
    CHECK_EQ(slot - recv, CmiGetRdmaRecvInfoSize(count));
    memset(metadata, 0, sizeof *metadata);
    CmiIssueRgets(recv, sender);
}

/* Returns the sum of what CmiRdmaProgress returned. */
static int serve(int messages)
{
    int callbacks = 0;
    while (deliveries < messages || acks_due) {
        LCI_request_t event;
        LCI_progress(LCI_UR_DEVICE);
        if (LCI_queue_pop(LCI_UR_CQ, &event) == LCI_OK) {
            pull(event.rank, event.data.mbuffer.address);
            LCI_mbuffer_free(event.data.mbuffer);
        }
        callbacks += CmiRdmaProgress();
    }
    return callbacks;
}

static void begin(void *memory, size_t bytes)
{
    source = memory;
    source_bytes = bytes;
    fill_pattern(memory, bytes, me);
    deliveries = 0;
    CmiSetRdmaRecvDoneHandler(deliver);
}

static void end(int messages)
{
    LCI_barrier();
    CHECK_EQ(CmiRdmaProgress(), 0);
    CHECK_EQ(deliveries, messages);
    CHECK_EQ(acks_due, 0);
}

void exchange_messages(void *memory, size_t bytes)
{
    static const int counts[] = {0, 1, 2, 3, 7, MAX_BUFFERS};
    begin(memory, bytes);
    int buffers = 0;
    for (size_t i = 0; i < LENGTH(counts); i++) {
        send_message(right, counts[i], 0, i);
        send_message(me, counts[i], 0, i + 100);
        buffers += 2 * counts[i];
    }
    CHECK_EQ(deliveries, 0);
    CHECK_EQ(serve(2 * LENGTH(counts)), 2 * LENGTH(counts) + buffers);
    end(2 * LENGTH(counts));
}

CASE(charm_messages)
{
    void *memory = private_memory(MIB + 3);
    exchange_messages(memory, MIB + 3);
    free(memory);
}

enum { HOPS = 30 };

static void send_and_serve(int thread)
{
    send_message(right, 3 + thread, HOPS - 1, thread);
    serve(THREADS * HOPS);
}

CASE(charm_threads_send_from_their_hooks)
{
    begin(private_memory(150 * KIB), 150 * KIB);
    in_threads(THREADS, send_and_serve);
    end(THREADS * HOPS);
    free(source);
}

/* What the library keeps in its tables is reachable, and so no leak to a sanitizer. */
CASE(leaks_of_charm)
{
    enum { ROUNDS = 400, SETTLED = 100 };
    static char memory[100];
    size_t before = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == SETTLED)
            before = mallinfo2().uordblks;
        exchange_messages(memory, sizeof memory);
    }
    CHECK_RANGE((int64_t)(mallinfo2().uordblks - before), -(int64_t)MIB, 64 * KIB);
}
