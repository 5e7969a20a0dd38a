#include "transport/api/lci/receive.h"

#include "transport/api/lci/check.h"
#include "transport/api/lci/long.h"
#include "transport/api/lci/memory.h"

#include <string.h>

struct message {
    struct lci_waiting waiting;
    struct lci_arrival arrival;
    LCI_device_t device;
    char body[];
};

struct posted_receive {
    struct lci_waiting waiting;
    struct lci_receive receive;
};

enum { SPARE_BYTES = sizeof(struct message) + LCI_SHORT_SIZE };
static_assert(sizeof(struct posted_receive) <= SPARE_BYTES, "both use the same records");

static void *new_record(LCI_device_t device, size_t bytes)
{
    struct lci_waiting *spare = device->spares;
    if (bytes > SPARE_BYTES || !spare)
        return ph_alloc(ph_max(bytes, SPARE_BYTES));
    device->spares = spare->next;
    return spare;
}

static void free_record(LCI_device_t device, struct lci_waiting *record, size_t bytes)
{
    if (bytes > SPARE_BYTES) {
        free(record);
    } else {
        record->next = device->spares;
        device->spares = record;
    }
}

static uint64_t key_of(LCI_endpoint_t ep, enum lci_kind kind, int rank, LCI_tag_t tag)
{
    bool any_rank = ep->properties.match == LCI_MATCH_TAG && kind != LCI_SEND_COLLECTIVE;
    return (uint64_t)(any_rank ? 0 : (uint32_t)rank) << 32 | kind << 16 | tag;
}

static bool is_short(enum lci_kind kind)
{
    return kind == LCI_SEND_SHORT || kind == LCI_PUT_SHORT;
}

static bool is_eager(enum lci_kind kind)
{
    return is_short(kind) || kind == LCI_SEND_MEDIUM || kind == LCI_PUT_MEDIUM;
}

static void count_waiting(LCI_device_t device, const struct lci_arrival *arrival, int sign)
{
    lci_flow_waiting(device, &device->peers[arrival->rank],
                     sign * (ptrdiff_t)lci_cost(arrival->header.kind, arrival->bytes));
}

static struct lci_waiting *keep(LCI_device_t device, const struct lci_arrival *arrival)
{
    struct message *message = new_record(device, sizeof *message + arrival->bytes);
    message->device = device;
    message->arrival =
        (struct lci_arrival){arrival->header, arrival->rank, arrival->bytes, message->body};
    if (is_short(arrival->header.kind))
        memcpy(message->body, arrival->body, LCI_SHORT_SIZE);
    else
        memcpy(message->body, arrival->body, arrival->bytes);
    count_waiting(device, arrival, 1);
    return &message->waiting;
}

static void let_go(struct message *message)
{
    count_waiting(message->device, &message->arrival, -1);
    free_record(message->device, &message->waiting, sizeof *message + message->arrival.bytes);
}

void lci_receive_check(const struct lci_receive *receive, const struct lci_arrival *arrival,
                       size_t bytes)
{
    if (ph_unlikely(!receive->allocates && bytes > receive->buffer.length))
        ph_fatal(receive->call,
                 "the buffer of %zu bytes is too small for the %zu that rank %d sent with tag %d",
                 receive->buffer.length, bytes, arrival->rank, arrival->header.tag);
}

/* Copies a medium message to where it belongs, and returns that place. */
static void *place(LCI_device_t device, const struct lci_receive *receive,
                   const struct lci_arrival *arrival)
{
    if (is_short(arrival->header.kind))
        return nullptr;
    lci_receive_check(receive, arrival, arrival->bytes);
    /* Credit limits these packets, so there is always one. */
    void *address = receive->allocates
                        ? ph_packet_take(&device->packets, PH_PACKET_INCOMING, SIZE_MAX)
                        : receive->buffer.address;
    if (arrival->bytes)
        memcpy(address, arrival->body, arrival->bytes);
    return address;
}

static void describe(LCI_request_t *request, const struct lci_receive *receive,
                     const struct lci_arrival *arrival, void *address)
{
    lci_receive_describe(request, receive, arrival);
    if (is_short(arrival->header.kind)) {
        request->type = LCI_IMMEDIATE;
        memcpy(&request->data.immediate, arrival->body, LCI_SHORT_SIZE);
    } else {
        request->type = LCI_MEDIUM;
        request->data.mbuffer = (LCI_mbuffer_t){address, arrival->bytes};
    }
}

static struct lci_event unpack(LCI_device_t device, const struct lci_receive *receive,
                               const struct lci_arrival *arrival)
{
    struct lci_event event = {receive->target, .allocated = receive->allocates};
    describe(&event.request, receive, arrival, place(device, receive, arrival));
    return event;
}

void lci_delivery_add(struct lci_peer *peer, struct lci_delivery *delivery)
{
    delivery->next = nullptr;
    *(peer->first_delivery ? &peer->last_delivery->next : &peer->first_delivery) = delivery;
    peer->last_delivery = delivery;
}

void lci_deliveries_flush(LCI_device_t device, struct lci_peer *peer)
{
    for (struct lci_delivery *delivery; (delivery = peer->first_delivery) && delivery->ready;) {
        peer->first_delivery = delivery->next;
        lci_signal(device, &delivery->event);
        free(delivery);
    }
}

static void deliver_in_turn(LCI_device_t device, const struct lci_event *event)
{
    struct lci_peer *peer = &device->peers[event->request.rank];
    if (ph_likely(!peer->first_delivery)) {
        lci_signal(device, event);
        return;
    }
    struct lci_delivery *delivery = ph_alloc(sizeof *delivery);
    *delivery = (struct lci_delivery){.ready = true, .event = *event};
    lci_delivery_add(peer, delivery);
}

static void deliver(LCI_device_t device, const struct lci_receive *receive,
                    const struct lci_arrival *arrival)
{
    if (ph_unlikely(!is_eager(arrival->header.kind))) {
        lci_pull(device, *receive, *arrival);
    } else if (receive->target.type == LCI_COMPLETION_QUEUE &&
               !device->peers[arrival->rank].first_delivery) {
        /* Copying an event that has just been written stalls, so this one is written in place. */
        struct ph_queue *queue = &((struct lci_queue *)receive->target.object)->events;
        void *address = place(device, receive, arrival);
        ph_lock(&queue->lock);
        describe(ph_fifo_append(&queue->fifo, sizeof(LCI_request_t)), receive, arrival, address);
        ph_unlock(&queue->lock);
    } else {
        struct lci_event event = unpack(device, receive, arrival);
        deliver_in_turn(device, &event);
    }
}

static void accept_put(LCI_endpoint_t ep, const struct lci_arrival *arrival)
{
    static const char *const calls[] = {"LCI_puts", "LCI_putma", "LCI_putla", "LCI_putva"};
    struct lci_receive receive = {
        .call = calls[arrival->header.kind - LCI_PUT_SHORT],
        .target = {ep->properties.ports[LCI_PORT_MESSAGE], ep->properties.default_completion},
        .allocates = true};
    if (ph_unlikely(!lci_target_is_valid(receive.target)))
        ph_fatal(receive.call,
                 "a put came from rank %d, but the default completion of endpoint %d is no %s, "
                 "which is what its message port is set to; see LCI_plist_set_default_comp",
                 arrival->rank, ep->number, lci_completion_name(receive.target.type));
    deliver(ep->device, &receive, arrival);
}

static void accept_send(LCI_endpoint_t ep, const struct lci_arrival *arrival)
{
    LCI_device_t device = ep->device;
    uint64_t key = key_of(ep, arrival->header.kind, arrival->rank, arrival->header.tag);
    struct lci_line *line = lci_matcher_line(&ep->unmatched, key);
    struct lci_waiting *posted = lci_line_take(line, false);
    if (!posted) {
        lci_line_add(line, keep(device, arrival), false);
        return;
    }
    deliver(device, &((struct posted_receive *)posted)->receive, arrival);
    free_record(device, posted, SPARE_BYTES);
}

static void accept(LCI_device_t device, const struct lci_arrival *arrival)
{
    LCI_endpoint_t ep = lci_endpoints[arrival->header.endpoint];
    if (ph_unlikely(!ep)) {
        lci_line_add(&device->early, keep(device, arrival), false);
    } else if (ph_unlikely(ep->device != device)) {
        ph_fatal("LCI_endpoint_init",
                 "rank %d has endpoint %d on another device; make devices and endpoints in the "
                 "same order on every rank",
                 arrival->rank, ep->number);
    } else if (ph_likely(atomic_load_explicit(&ep->open, memory_order_relaxed))) {
        if (arrival->header.kind < LCI_PUT_SHORT)
            accept_send(ep, arrival);
        else
            accept_put(ep, arrival);
    }
}

static void add_piece(struct lci_peer *peer, const struct lci_arrival *arrival)
{
    peer->pieces = ph_realloc(peer->pieces, peer->piece_bytes + arrival->bytes);
    memcpy(peer->pieces + peer->piece_bytes, arrival->body, arrival->bytes);
    peer->piece_bytes += arrival->bytes;
}

static void drop_pieces(struct lci_peer *peer)
{
    free(peer->pieces);
    peer->pieces = nullptr;
    peer->piece_bytes = 0;
}

static void dispatch(LCI_device_t device, struct lci_arrival *arrival)
{
    struct lci_peer *peer = &device->peers[arrival->rank];
    if (ph_likely(arrival->header.kind < LCI_PIECE)) {
        if (ph_unlikely(peer->pieces)) {
            add_piece(peer, arrival);
            arrival->body = peer->pieces;
            arrival->bytes = peer->piece_bytes;
        }
        lci_flow_arrived(device, peer, arrival->header.kind, arrival->bytes);
        accept(device, arrival);
        if (ph_unlikely(peer->pieces))
            drop_pieces(peer);
    } else if (arrival->header.kind == LCI_PIECE) {
        add_piece(peer, arrival);
    } else if (arrival->header.kind == LCI_RECEIPT) {
        lci_offer_pulled(device, arrival->header.word);
    } else {
        atomic_fetch_add_explicit(&peer->credited, arrival->header.word, memory_order_relaxed);
    }
}

LCI_FAST_PATH void lci_arrive(int rank, const void *data, size_t bytes)
{
    const struct lci_header *header = data;
    LCI_device_t device = lci_devices[header->device];
    if (ph_unlikely(!device))
        return;
    struct lci_arrival arrival = {*header, rank, bytes - sizeof *header, header + 1};
    ph_lock(&device->lock);
    if (ph_likely(device->peers))
        dispatch(device, &arrival);
    atomic_store_explicit(&device->has_news, true, memory_order_relaxed);
    ph_unlock(&device->lock);
}

void lci_replay_early(LCI_device_t device)
{
    struct lci_line early = device->early;
    device->early.oldest = nullptr;
    for (struct message *message; (message = (struct message *)lci_line_take(&early, true));) {
        accept(device, &message->arrival);
        let_go(message);
        atomic_store_explicit(&device->has_news, true, memory_order_relaxed);
    }
}

/* Field by field, so that they come from the caller's registers and not through a stall. */
static void copy_receive(struct lci_receive *to, const struct lci_receive *from)
{
    to->call = from->call;
    to->target.type = from->target.type;
    to->target.object = from->target.object;
    to->user_context = from->user_context;
    to->allocates = from->allocates;
    to->buffer.segment = from->buffer.segment;
    to->buffer.address = from->buffer.address;
    to->buffer.length = from->buffer.length;
}

void lci_post_receive(LCI_endpoint_t ep, enum lci_kind kind, int rank, LCI_tag_t tag,
                      const struct lci_receive *receive)
{
    LCI_device_t device = ep->device;
    ph_lock(&device->lock);
    struct lci_line *line = lci_matcher_line(&ep->unmatched, key_of(ep, kind, rank, tag));
    struct message *message = (struct message *)lci_line_take(line, true);
    if (!message) {
        struct posted_receive *posted = new_record(device, sizeof *posted);
        copy_receive(&posted->receive, receive);
        lci_line_add(line, &posted->waiting, true);
        ph_unlock(&device->lock);
    } else if (is_eager(kind) && receive->target.type == LCI_COMPLETION_HANDLER &&
               !device->peers[message->arrival.rank].first_delivery) {
        struct lci_event event = unpack(device, receive, &message->arrival);
        let_go(message);
        ph_unlock(&device->lock);
        lci_signal_now(device, &event);
    } else {
        deliver(device, receive, &message->arrival);
        let_go(message);
        ph_unlock(&device->lock);
    }
}

static void free_records(struct lci_waiting *first)
{
    for (struct lci_waiting *next; first; first = next) {
        next = first->next;
        free(first);
    }
}

static void empty_line(struct lci_line *line)
{
    for (struct lci_waiting *message; (message = lci_line_take(line, true));)
        let_go((struct message *)message);
    free_records(line->oldest);
}

static void free_line(struct ph_entry *line)
{
    empty_line((struct lci_line *)line);
    free(line);
}

void lci_receive_close_endpoint(LCI_endpoint_t ep)
{
    lci_matcher_clear(&ep->unmatched, free_line);
}

void lci_receive_close_device(LCI_device_t device)
{
    empty_line(&device->early);
    free_records(device->spares);
    device->spares = nullptr;
}

static LCI_error_t receive(const char *call, LCI_endpoint_t ep, enum lci_kind kind,
                           const LCI_lbuffer_t *buffer, int rank, LCI_tag_t tag,
                           LCI_comp_t completion, void *user_context)
{
    lci_check_endpoint(call, ep);
    lci_check_tag(call, tag);
    if (ep->properties.match != LCI_MATCH_TAG && rank != LCI_RANK_ANY)
        lci_check_rank(call, "rank", rank);
    lci_post_receive(
        ep, kind, rank, tag,
        &(struct lci_receive){call, lci_check_target(call, ep, LCI_PORT_MESSAGE, completion),
                              user_context, !buffer, buffer ? *buffer : (LCI_lbuffer_t){}});
    return LCI_OK;
}

LCI_FAST_PATH LCI_error_t LCI_recvs(LCI_endpoint_t ep, int rank, LCI_tag_t tag,
                                    LCI_comp_t completion, void *user_context)
{
    PH_PROFILED(__func__);
    return receive(__func__, ep, LCI_SEND_SHORT, nullptr, rank, tag, completion, user_context);
}

LCI_FAST_PATH LCI_error_t LCI_recvm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank,
                                    LCI_tag_t tag, LCI_comp_t completion, void *user_context)
{
    PH_PROFILED(__func__);
    lci_check_buffer(__func__, "the buffer", buffer.address, buffer.length, PTRDIFF_MAX);
    return receive(__func__, ep, LCI_SEND_MEDIUM,
                   &(LCI_lbuffer_t){.address = buffer.address, .length = buffer.length}, rank, tag,
                   completion, user_context);
}

LCI_error_t LCI_recvmn(LCI_endpoint_t ep, int rank, LCI_tag_t tag, LCI_comp_t completion,
                       void *user_context)
{
    PH_PROFILED(__func__);
    return receive(__func__, ep, LCI_SEND_MEDIUM, nullptr, rank, tag, completion, user_context);
}

LCI_error_t LCI_recvl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int rank, LCI_tag_t tag,
                      LCI_comp_t completion, void *user_context)
{
    PH_PROFILED(__func__);
    if (buffer.address)
        lci_check_lbuffer(__func__, &buffer);
    return receive(__func__, ep, LCI_SEND_LONG, buffer.address ? &buffer : nullptr, rank, tag,
                   completion, user_context);
}
