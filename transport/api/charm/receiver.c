#include "transport/api/charm/layer.h"
#include "transport/pwc/urgent.h"

#include "transport/queue/queue.h"

#include <stdlib.h>

struct slot {
    struct charm_operation operation;
    void *buffer;
    CmiRdmaAck *ack;
    struct message *message;
    struct ph_completion arrived;
};

/* The receive descriptor. */
struct message {
    struct charm_head head;
    atomic_int missing;
    void *contents;
    struct slot slots[];
};

/* A buffer is in place; with no slot, the message has no buffers. */
struct arrival {
    struct message *message;
    struct slot *slot;
};

static _Atomic CmiRdmaRecvDoneFn delivery_hook;
static struct ph_queue arrivals;

void CmiSetRdmaRecvDoneHandler(CmiRdmaRecvDoneFn fn)
{
    charm_check_pointer(__func__, "fn", (void *)fn);
    delivery_hook = fn;
}

int LrtsGetRdmaGenRecvInfoSize(void)
{
    return sizeof(struct message);
}

int LrtsGetRdmaOpRecvInfoSize(void)
{
    return sizeof(struct slot);
}

int LrtsGetRdmaRecvInfoSize(int numOps)
{
    return charm_descriptor_size("CmiGetRdmaRecvInfoSize", sizeof(struct message),
                                 sizeof(struct slot), numOps);
}

static struct charm_head read_head(const char *call, const void *rdmaInfo)
{
    charm_check_pointer(call, "rdmaInfo", rdmaInfo);
    struct charm_head head;
    memcpy(&head, rdmaInfo, sizeof head);
    if (head.filled != CHARM_FILLED || head.source < 0 || head.source >= ph_job.size)
        ph_fatal(call, "rdmaInfo is not the start of a descriptor from CmiSetRdmaInfo");
    return head;
}

void LrtsSetRdmaRecvInfo(void *dest, int numOps, void *charmMsg, void *rdmaInfo)
{
    static const char call[] = "CmiSetRdmaRecvInfo";
    charm_check_started(call);
    charm_check_pointer(call, "dest", dest);
    struct charm_head head = read_head(call, rdmaInfo);
    if (numOps != head.count)
        ph_fatal(call, "numOps is %d, but PE %d sent %d buffers", numOps, head.source, head.count);
    *(struct message *)dest = (struct message){.head = head, .contents = charmMsg};
}

void LrtsSetRdmaRecvOpInfo(void *dest, void *buffer, void *src_ref, int size, int opIndex,
                           void *rdmaInfo)
{
    static const char call[] = "CmiSetRdmaRecvOpInfo";
    charm_check_started(call);
    charm_check_pointer(call, "dest", dest);
    struct charm_head head = read_head(call, rdmaInfo);
    charm_check_range(call, "opIndex", opIndex, 0, head.count - 1);
    struct slot slot = {.buffer = buffer, .ack = src_ref};
    memcpy(&slot.operation, (char *)rdmaInfo + sizeof head + opIndex * sizeof slot.operation,
           sizeof slot.operation);
    if (slot.operation.filled != CHARM_FILLED)
        ph_fatal(call, "PE %d did not call CmiSetRdmaOpInfo for buffer %d", head.source, opIndex);
    if (size != slot.operation.bytes)
        ph_fatal(call, "size %d is too %s for buffer %d, of which PE %d sent %d bytes", size,
                 size < slot.operation.bytes ? "small" : "large", opIndex, head.source,
                 slot.operation.bytes);
    if (size)
        charm_check_pointer(call, "buffer", buffer);
    *(struct slot *)dest = slot;
}

static void note_arrival(struct message *message, struct slot *slot)
{
    ph_queue_push(&arrivals, &(struct arrival){message, slot}, sizeof(struct arrival));
}

static void arrived(struct ph_completion *completion)
{
    struct slot *slot = ph_container_of(completion, struct slot, arrived);
    note_arrival(slot->message, slot);
}

static void check_message(const char *call, const struct message *message, int pe)
{
    charm_check_started(call);
    charm_check_pointer(call, "recv", message);
    charm_check_range(call, "pe", pe, 0, ph_job.size - 1);
    if (!delivery_hook)
        ph_fatal(call, "nothing would take the message; call CmiSetRdmaRecvDoneHandler first");
    if (message->head.filled != CHARM_FILLED)
        ph_fatal(call, "recv is not fresh from CmiSetRdmaRecvInfo");
    if (pe != message->head.source)
        ph_fatal(call, "pe is %d, but the message is from PE %d", pe, message->head.source);
    for (int i = 0; i < message->head.count; i++) {
        if (message->slots[i].operation.filled != CHARM_FILLED)
            ph_fatal(call, "CmiSetRdmaRecvOpInfo was not called for buffer %d", i);
    }
}

void LrtsIssueRgets(void *recv, int pe)
{
    struct message *message = recv;
    check_message("CmiIssueRgets", message, pe);
    int count = message->head.count;
    /* The marks go, so that the block does not pass for filled when malloc hands it out again. */
    message->head.filled = 0;
    message->missing = count;
    if (!count)
        note_arrival(message, nullptr);
    struct ph_context *context = charm_context();
    /* Another thread may deliver and free the message as soon as its last get has been posted. */
    for (int i = 0; i < count; i++) {
        struct slot *slot = &message->slots[i];
        slot->operation.filled = 0;
        slot->message = message;
        slot->arrived.signal = arrived;
        if (!slot->operation.bytes) {
            note_arrival(message, slot);
            continue;
        }
        ph_enter(context);
        ph_get(context, &(struct ph_address){pe, slot->operation.key, slot->operation.address},
               slot->buffer, slot->operation.bytes, &slot->arrived);
        if (i == count - 1)
            ph_hurry(context, pe);
        ph_leave(context);
    }
}

static void send_receipt(const struct arrival *arrival)
{
    struct ph_context *context = charm_context();
    struct charm_receipt receipt = {arrival->slot->operation.ticket, arrival->slot->ack};
    ph_enter(context);
    ph_send(context, arrival->message->head.source, PH_SERVICE_CHARM, &receipt, sizeof receipt,
            nullptr, 0);
    ph_leave(context);
}

int charm_deliver(void)
{
    int count = 0;
    size_t left = ph_queue_length(&arrivals);
    if (!left)
        return 0;
    for (struct arrival arrival; left && ph_queue_pop(&arrivals, &arrival, sizeof arrival);
         left--) {
        if (arrival.slot) {
            send_receipt(&arrival);
            if (--arrival.message->missing)
                continue;
        }
        void *contents = arrival.message->contents;
        free(arrival.message);
        ph_flush_if_open(charm_context()); /* The hook may run for long. */
        delivery_hook(contents);
        count++;
    }
    ph_flush_if_open(charm_context());
    return count;
}
