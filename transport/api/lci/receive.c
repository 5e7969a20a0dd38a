#include "transport/api/lci/receive.h"

#include "transport/api/lci/check.h"
#include "transport/api/lci/long.h"
#include "transport/api/lci/memory.h"

#include <string.h>

struct lci_message {
    struct lci_waiting waiting;
    STAILQ_ENTRY(lci_message) in_early;
    LCI_device_t device;
    struct lci_arrival arrival;
    _Alignas(8) char body[];
};

struct posted_receive {
    struct lci_waiting waiting;
    struct lci_receive receive;
};

static uint64_t key_of(LCI_endpoint_t ep, enum lci_kind kind, int rank, LCI_tag_t tag)
{
    bool any_rank = ep->properties.match == LCI_MATCH_TAG && kind != LCI_SEND_COLLECTIVE;
    return (uint64_t)(any_rank ? 0 : (uint32_t)rank) << 32 | kind << 16 | tag;
}

static bool is_eager(enum lci_kind kind)
{
    return kind == LCI_SEND_SHORT || kind == LCI_SEND_MEDIUM || kind == LCI_PUT_SHORT ||
           kind == LCI_PUT_MEDIUM;
}

static void count_waiting(const struct lci_message *message, int sign)
{
    const struct lci_arrival *arrival = &message->arrival;
    lci_flow_waiting(message->device, &message->device->peers[arrival->rank],
                     sign * (ptrdiff_t)lci_cost(arrival->header.kind, arrival->bytes));
}

static struct lci_message *keep(LCI_device_t device, const struct lci_arrival *arrival)
{
    struct lci_message *message = ph_alloc(sizeof *message + arrival->bytes);
    message->device = device;
    message->arrival = *arrival;
    message->arrival.body = memcpy(message->body, arrival->body, arrival->bytes);
    count_waiting(message, 1);
    return message;
}

struct lci_event lci_receive_event(const struct lci_receive *receive,
                                   const struct lci_arrival *arrival, size_t bytes)
{
    if (ph_unlikely(!receive->allocates && bytes > receive->buffer.length))
        ph_fatal(receive->call,
                 "the buffer of %zu bytes is too small for the %zu that rank %d sent with tag %d",
                 receive->buffer.length, bytes, arrival->rank, arrival->header.tag);
    return (struct lci_event){
        receive->target,
        {.rank = arrival->rank, .tag = arrival->header.tag, .user_context = receive->user_context},
        receive->allocates};
}

static inline struct lci_event unpack(LCI_device_t device, const struct lci_receive *receive,
                                      const struct lci_arrival *arrival)
{
    struct lci_event event = lci_receive_event(receive, arrival, arrival->bytes);
    if (arrival->header.kind == LCI_SEND_SHORT || arrival->header.kind == LCI_PUT_SHORT) {
        memcpy(&event.request.data.immediate, arrival->body, LCI_SHORT_SIZE);
        return event;
    }
    /* Credit limits these packets, so there is always one. */
    void *address = receive->allocates
                        ? ph_packet_take(&device->packets, PH_PACKET_INCOMING, SIZE_MAX)
                        : receive->buffer.address;
    if (arrival->bytes)
        memcpy(address, arrival->body, arrival->bytes);
    event.request.type = LCI_MEDIUM;
    event.request.data.mbuffer = (LCI_mbuffer_t){address, arrival->bytes};
    return event;
}

void lci_delivery_add(struct lci_peer *peer, struct lci_delivery *delivery)
{
    delivery->next = NULL;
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

static void deliver(LCI_device_t device, const struct lci_receive *receive,
                    const struct lci_arrival *arrival)
{
    if (!is_eager(arrival->header.kind)) {
        lci_pull(device, receive, arrival);
        return;
    }
    struct lci_event event = unpack(device, receive, arrival);
    struct lci_peer *peer = &device->peers[arrival->rank];
    if (ph_likely(!peer->first_delivery)) {
        lci_signal(device, &event);
        return;
    }
    struct lci_delivery *delivery = ph_alloc(sizeof *delivery);
    *delivery = (struct lci_delivery){.ready = true, .event = event};
    lci_delivery_add(peer, delivery);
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
    struct lci_waiting *posted = lci_match_take(&ep->unmatched, key, false);
    if (!posted) {
        lci_match_add(&ep->unmatched, key, &keep(device, arrival)->waiting, false);
        return;
    }
    deliver(device, &((struct posted_receive *)posted)->receive, arrival);
    posted->next = device->spare_receives;
    device->spare_receives = posted;
}

static void accept(LCI_device_t device, const struct lci_arrival *arrival)
{
    LCI_endpoint_t ep = lci_endpoints[arrival->header.endpoint];
    if (ph_unlikely(!ep)) {
        struct lci_message *message = keep(device, arrival);
        STAILQ_INSERT_TAIL(&device->early, message, in_early);
    } else if (ph_unlikely(ep->device != device)) {
        ph_fatal("LCI_endpoint_init",
                 "rank %d has endpoint %d on another device; make devices and endpoints in the "
                 "same order on every rank",
                 arrival->rank, ep->number);
    } else if (ph_likely(atomic_load_explicit(&ep->open, memory_order_relaxed))) {
        (arrival->header.kind < LCI_PUT_SHORT ? accept_send : accept_put)(ep, arrival);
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
    peer->pieces = NULL;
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

void lci_arrive(int rank, const void *data, size_t bytes)
{
    const struct lci_header *header = data;
    LCI_device_t device = lci_devices[header->device];
    if (ph_unlikely(!device))
        return;
    struct lci_arrival arrival = {*header, rank, header + 1, bytes - sizeof *header};
    ph_lock(&device->lock);
    if (ph_likely(device->peers))
        dispatch(device, &arrival);
    atomic_store_explicit(&device->has_news, true, memory_order_relaxed);
    ph_unlock(&device->lock);
}

void lci_replay_early(LCI_device_t device)
{
    struct lci_messages early = STAILQ_HEAD_INITIALIZER(early);
    STAILQ_CONCAT(&early, &device->early);
    for (struct lci_message *message; (message = STAILQ_FIRST(&early));) {
        STAILQ_REMOVE_HEAD(&early, in_early);
        count_waiting(message, -1);
        accept(device, &message->arrival);
        free(message);
        atomic_store_explicit(&device->has_news, true, memory_order_relaxed);
    }
}

static void leave_posted(LCI_endpoint_t ep, uint64_t key, const struct lci_receive *receive)
{
    struct lci_waiting *posted = ep->device->spare_receives;
    if (posted)
        ep->device->spare_receives = posted->next;
    else
        posted = ph_alloc(sizeof(struct posted_receive));
    ((struct posted_receive *)posted)->receive = *receive;
    lci_match_add(&ep->unmatched, key, posted, true);
}

void lci_post_receive(LCI_endpoint_t ep, enum lci_kind kind, int rank, LCI_tag_t tag,
                      const struct lci_receive *receive)
{
    LCI_device_t device = ep->device;
    uint64_t key = key_of(ep, kind, rank, tag);
    ph_lock(&device->lock);
    struct lci_message *message = (struct lci_message *)lci_match_take(&ep->unmatched, key, true);
    if (!message) {
        leave_posted(ep, key, receive);
        ph_unlock(&device->lock);
        return;
    }
    count_waiting(message, -1);
    /* Signalling under the lock keeps the event ahead of later arrivals, but a handler cannot. */
    bool runs_handler = is_eager(kind) && receive->target.type == LCI_COMPLETION_HANDLER &&
                        !device->peers[message->arrival.rank].first_delivery;
    if (!runs_handler)
        deliver(device, receive, &message->arrival);
    ph_unlock(&device->lock);
    if (runs_handler) {
        struct lci_event event = unpack(device, receive, &message->arrival);
        lci_signal_now(device, &event);
    }
    free(message);
}

static void free_line(struct ph_entry *entry)
{
    for (struct lci_waiting *waiting = (struct lci_waiting *)entry, *next; waiting;
         waiting = next) {
        next = waiting->next;
        if (!waiting->is_receive)
            count_waiting((struct lci_message *)waiting, -1);
        free(waiting);
    }
}

void lci_receive_close_endpoint(LCI_endpoint_t ep)
{
    ph_table_clear(&ep->unmatched, free_line);
}

void lci_receive_close_device(LCI_device_t device)
{
    for (struct lci_message *message; (message = STAILQ_FIRST(&device->early));) {
        STAILQ_REMOVE_HEAD(&device->early, in_early);
        count_waiting(message, -1);
        free(message);
    }
    free_line((struct ph_entry *)device->spare_receives);
    device->spare_receives = NULL;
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
                              user_context, !buffer, buffer ? *buffer : (LCI_lbuffer_t){0}});
    return LCI_OK;
}

LCI_error_t LCI_recvs(LCI_endpoint_t ep, int rank, LCI_tag_t tag, LCI_comp_t completion,
                      void *user_context)
{
    return receive(__func__, ep, LCI_SEND_SHORT, NULL, rank, tag, completion, user_context);
}

LCI_error_t LCI_recvm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                      LCI_comp_t completion, void *user_context)
{
    lci_check_buffer(__func__, "the buffer", buffer.address, buffer.length, PTRDIFF_MAX);
    return receive(__func__, ep, LCI_SEND_MEDIUM,
                   &(LCI_lbuffer_t){.address = buffer.address, .length = buffer.length}, rank, tag,
                   completion, user_context);
}

LCI_error_t LCI_recvmn(LCI_endpoint_t ep, int rank, LCI_tag_t tag, LCI_comp_t completion,
                       void *user_context)
{
    return receive(__func__, ep, LCI_SEND_MEDIUM, NULL, rank, tag, completion, user_context);
}

LCI_error_t LCI_recvl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int rank, LCI_tag_t tag,
                      LCI_comp_t completion, void *user_context)
{
    if (buffer.address)
        lci_check_lbuffer(__func__, &buffer);
    return receive(__func__, ep, LCI_SEND_LONG, buffer.address ? &buffer : NULL, rank, tag,
                   completion, user_context);
}
