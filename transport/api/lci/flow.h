/* What travels between devices, and the credit that limits it.
 *
 * The engine drains every message at once, so that no other API waits behind LCI's. Instead a
 * sender may have spent only a window's worth on each peer. LCI_progress hands credit back as
 * messages arrive, except for those that wait while the device is over its budget, and for puts
 * while its packets are all in use. So only the senders that cause an excess are stopped. */
#ifndef PH_API_LCI_FLOW_H
#define PH_API_LCI_FLOW_H

#include "transport/api/lci/device.h"
#include "transport/pwc/urgent.h"

enum lci_kind {
    /* These match receives of their own kind. */
    LCI_SEND_SHORT,
    LCI_SEND_MEDIUM,
    LCI_SEND_LONG,
    LCI_SEND_COLLECTIVE, /* a long one that the program's receives cannot take */
    LCI_PUT_SHORT,
    LCI_PUT_MEDIUM,
    LCI_PUT_LONG,
    LCI_PUT_VECTOR,
    /* These cost no credit, and are for the device itself. */
    LCI_PIECE,   /* the start of the next message's body */
    LCI_RECEIPT, /* the offer `word` has been pulled */
    LCI_CREDIT,  /* `word` more may be spent */
};

/* With the engine's headers and a short message, this fills one cache line. */
struct lci_header {
    uint64_t kind : 16, tag : 16, device : 16, endpoint : 16;
    uint64_t parts : 32, word : 32; /* for the first, see long.h */
};

extern size_t lci_window;

void lci_flow_configure(void);

static inline size_t lci_cost(enum lci_kind kind, size_t bytes)
{
    enum { OVERHEAD = 512 };
    return kind == LCI_PUT_MEDIUM ? (size_t)LCI_PACKET_SIZE : bytes + OVERHEAD;
}

/* Threads that ask at the same time may each overdraw by one message. */
static inline bool lci_may_send(LCI_device_t device, int rank)
{
    const struct lci_peer *peer = &device->peers[rank];
    uint64_t limit = atomic_load_explicit(&peer->credited, memory_order_relaxed) + lci_window;
    return atomic_load_explicit(&peer->spent, memory_order_relaxed) < limit && !ph_congested(rank);
}

static inline struct lci_header lci_header(LCI_endpoint_t ep, enum lci_kind kind, LCI_tag_t tag)
{
    return (struct lci_header){
        .kind = kind, .tag = tag, .device = ep->device->number, .endpoint = ep->number};
}

/* Sends a message of any size. The caller has asked lci_may_send, if the message may wait. */
void lci_transmit(LCI_device_t, int rank, const struct lci_header *, const void *body,
                  size_t bytes);

static inline void lci_count(_Atomic uint64_t *counter, uint64_t amount)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

/* With the context's lock held. */
static inline void lci_flow_spend(LCI_device_t device, int rank, enum lci_kind kind, size_t bytes)
{
    lci_count(&device->posts, 1);
    if (kind < LCI_PIECE)
        lci_count(&device->peers[rank].spent, lci_cost(kind, bytes));
}

/* lci_transmit for a short message. */
PH_INLINE void lci_transmit_short(LCI_device_t device, int rank, struct lci_header header,
                                  const LCI_short_t *body)
{
    struct ph_context *context = device->context;
    ph_enter(context);
    struct ph_notice notice;
    static_assert(sizeof header + sizeof *body == 8 * PH_NOTICE_WORDS, "it fills a notice");
    uint64_t *words = ph_notice_begin(&notice, context, &(struct ph_address){.rank = rank}, nullptr,
                                      0, PH_SERVICE_LCI, PH_NOTICE_WORDS);
    memcpy(words, &header, sizeof header);
    memcpy((char *)words + sizeof header, body, sizeof *body);
    ph_notice_end(&notice, context);
    lci_flow_spend(device, rank, header.kind, sizeof *body);
    ph_leave(context);
}

/* Sends a receipt or credit. */
void lci_notify(LCI_device_t, int rank, enum lci_kind, uint32_t word);

void lci_flow_return_credit(LCI_device_t);

/* Less credit than this is not worth a message. */
static inline size_t lci_credit_step(void)
{
    return lci_window / 4;
}

/* ---- With the device's lock held. ---- */

static inline void lci_flow_arrived(LCI_device_t device, struct lci_peer *peer, enum lci_kind kind,
                                    size_t bytes)
{
    size_t cost = lci_cost(kind, bytes);
    peer->owed += cost;
    if (kind == LCI_PUT_MEDIUM)
        peer->owed_for_packets += cost;
    if (ph_unlikely(!peer->is_creditor && peer->owed >= lci_credit_step())) {
        peer->is_creditor = true;
        SLIST_INSERT_HEAD(&device->creditors, peer, in_creditors);
        atomic_store_explicit(&device->has_creditors, true, memory_order_relaxed);
    }
}

/* A message starts to wait; or stops, with a negative cost. */
static inline void lci_flow_waiting(LCI_device_t device, struct lci_peer *peer, ptrdiff_t cost)
{
    peer->waiting += cost;
    device->waiting += cost;
}

#endif
