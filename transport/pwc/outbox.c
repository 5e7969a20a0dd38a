#include "transport/pwc/outbox.h"

#include "transport/pwc/watch.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* What a peer may have to queue for us: its answers are sent on this credit. */
    MAX_ANSWER_BYTES_DUE = 512 * 1024,
    PEER_QUEUE_LIMIT = 256 * 1024,
    PORT_QUEUE_LIMIT = 16 * 1024 * 1024,
};

struct message {
    struct ph_item item;
    size_t bytes, answer_bytes;
    char records[];
};

struct gate {
    struct ph_item item;
    enum ph_gate kind;
    struct ph_peer *peer;
    struct ph_completion synced;
    struct ph_completion *completion;
};

bool ph_outbox_congested(const struct ph_peer *peer)
{
    return atomic_load_explicit(&peer->queued_bytes, memory_order_relaxed) > PEER_QUEUE_LIMIT ||
           atomic_load_explicit(&peer->port->queued_bytes, memory_order_relaxed) > PORT_QUEUE_LIMIT;
}

static bool try_parts(struct ph_peer *peer, struct iovec *parts, int count, size_t answer_bytes)
{
    bool has_credit =
        ph_link_has_credit(&peer->link) && peer->answer_bytes_due < MAX_ANSWER_BYTES_DUE;
    if (!(has_credit || peer->exited) || !ph_peer_transmit(peer, parts, count))
        return false;
    if (answer_bytes) {
        peer->answer_bytes_due += (int64_t)answer_bytes;
        ph_watch(peer);
    }
    return true;
}

bool ph_outbox_try(struct ph_peer *peer, const void *record, size_t record_bytes, const void *data,
                   size_t data_bytes, const struct ph_request *request)
{
    static const char padding[8];
    struct iovec parts[] = {{},
                            {(void *)record, record_bytes},
                            {(void *)data, data_bytes},
                            {(void *)padding, ph_padded(data_bytes) - data_bytes}};
    if (!try_parts(peer, parts, 4, request ? ph_answer_room(request->bytes) : 0))
        return false;
    if (request)
        ph_requests_add(&peer->own_requests, *request);
    return true;
}

static bool try_requests(struct ph_peer *peer, const void *records, size_t bytes,
                         size_t answer_bytes)
{
    return try_parts(peer, (struct iovec[]){{}, {(void *)records, bytes}}, 2, answer_bytes);
}

static bool try_answers(struct ph_peer *peer, const void *records, size_t bytes)
{
    return ph_peer_transmit(peer, (struct iovec[]){{}, {(void *)records, bytes}}, 2);
}

static bool advance_requests(struct ph_peer *peer, struct ph_item *item)
{
    const struct message *message = (struct message *)item;
    return try_requests(peer, message->records, message->bytes, message->answer_bytes);
}

static bool advance_answers(struct ph_peer *peer, struct ph_item *item)
{
    const struct message *message = (struct message *)item;
    return try_answers(peer, message->records, message->bytes);
}

static void free_item(struct ph_item *item)
{
    free(item);
}

static void set_backlogged(struct ph_peer *peer, bool backlogged)
{
    struct ph_port *port = peer->port;
    if (peer->backlogged == backlogged)
        return;
    peer->backlogged = backlogged;
    if (backlogged) {
        LIST_INSERT_HEAD(&port->backlog, peer, in_backlog);
        ph_watch(peer);
    } else {
        LIST_REMOVE(peer, in_backlog);
    }
    atomic_store_explicit(&port->has_backlog, !LIST_EMPTY(&port->backlog), memory_order_relaxed);
}

static void count_queued(struct ph_peer *peer, size_t change)
{
    atomic_fetch_add_explicit(&peer->queued_bytes, change, memory_order_relaxed);
    atomic_fetch_add_explicit(&peer->port->queued_bytes, change, memory_order_relaxed);
}

static void enqueue(struct ph_peer *peer, struct ph_items *queue, struct ph_item *item)
{
    STAILQ_INSERT_TAIL(queue, item, next);
    count_queued(peer, item->weight);
}

static void enqueue_copy(struct ph_peer *peer, struct ph_items *queue, const void *records,
                         size_t bytes, size_t answer_bytes)
{
    struct message *message = ph_alloc(sizeof *message + bytes);
    *message = (struct message){
        .item = {.weight = sizeof *message + bytes,
                 .retire = free_item,
                 .advance = queue == &peer->answers ? advance_answers : advance_requests},
        .bytes = bytes,
        .answer_bytes = answer_bytes};
    memcpy(message->records, records, bytes);
    enqueue(peer, queue, &message->item);
    set_backlogged(peer, true);
}

void ph_outbox_send(struct ph_peer *peer, const void *records, size_t bytes, size_t answer_bytes)
{
    if (!STAILQ_EMPTY(&peer->outbox) || !try_requests(peer, records, bytes, answer_bytes))
        enqueue_copy(peer, &peer->outbox, records, bytes, answer_bytes);
}

bool ph_outbox_bypass(struct ph_peer *peer, struct iovec *parts, int count)
{
    return STAILQ_EMPTY(&peer->outbox) && try_parts(peer, parts, count, 0);
}

void ph_outbox_answer(struct ph_peer *peer, const void *records, size_t bytes)
{
    if (!STAILQ_EMPTY(&peer->answers) || !try_answers(peer, records, bytes))
        enqueue_copy(peer, &peer->answers, records, bytes, 0);
}

void ph_outbox_add(struct ph_peer *peer, struct ph_item *item)
{
    enqueue(peer, &peer->outbox, item);
    ph_outbox_pump(peer);
}

static void gate_synced(struct ph_completion *completion)
{
    ph_container_of(completion, struct gate, synced)->peer->syncs_in_flight--;
}

static bool advance_gate(struct ph_peer *peer, struct ph_item *item)
{
    struct gate *gate = (struct gate *)item;
    if (gate->kind == PH_GATE_EVERYTHING) {
        struct ph_record sync = {.kind = PH_RECORD_SYNC};
        if (!ph_outbox_try(peer, &sync, sizeof sync, nullptr, 0,
                           &(struct ph_request){.completion = &gate->synced}))
            return false;
        peer->syncs_in_flight++;
        gate->kind = PH_GATE_TRANSFERS;
    }
    bool writes_safe =
        gate->kind == PH_GATE_BEFORE_RECORDS && peer->port->backend->sends_follow_writes;
    return !peer->reads_in_flight && !peer->syncs_in_flight &&
           (writes_safe || !peer->writes_in_flight);
}

static void retire_gate(struct ph_item *item)
{
    struct gate *gate = (struct gate *)item;
    ph_complete(gate->completion);
    ph_spare_give(&gate->peer->port->spare_gates, gate);
}

void ph_outbox_gate(struct ph_peer *peer, enum ph_gate kind, struct ph_completion *completion)
{
    struct gate *gate = ph_spare_take(&peer->port->spare_gates, sizeof *gate);
    *gate = (struct gate){
        .item = {.weight = sizeof *gate, .advance = advance_gate, .retire = retire_gate},
        .kind = kind,
        .peer = peer,
        .synced = {gate_synced},
        .completion = completion};
    ph_outbox_add(peer, &gate->item);
}

static bool pump_queue(struct ph_peer *peer, struct ph_items *queue)
{
    bool moved = false;
    for (struct ph_item *item; (item = STAILQ_FIRST(queue)) && item->advance(peer, item);) {
        STAILQ_REMOVE_HEAD(queue, next);
        count_queued(peer, -item->weight);
        item->retire(item);
        moved = true;
    }
    return moved;
}

bool ph_outbox_pump(struct ph_peer *peer)
{
    bool moved = pump_queue(peer, &peer->answers);
    moved |= pump_queue(peer, &peer->outbox);
    bool report_stuck = peer->link.report_wanted && !ph_link_signal(peer, 0);
    set_backlogged(peer,
                   report_stuck || !STAILQ_EMPTY(&peer->answers) || !STAILQ_EMPTY(&peer->outbox));
    return moved;
}
