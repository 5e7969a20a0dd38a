/* Photon's messages: a header, a fixed part that depends on the kind, and any number of bytes. */
#ifndef PH_PHOTON_WIRE_H
#define PH_PHOTON_WIRE_H

#include "transport/api/photon/state.h"
#include "transport/pwc/urgent.h"

enum wire_kind {
    WIRE_ID,      /* the id; for a handler, padding and a payload may follow */
    WIRE_ADVERT,  /* rendezvous.c */
    WIRE_FIN,     /* rendezvous.c */
    WIRE_ATOMIC,  /* atomic.c */
    WIRE_ADDRESS, /* datagram.c */
    WIRE_DATAGRAM,
    WIRE_FRAGMENT, /* part of a message that is too long for the engine */
};

/* With this, an 8-byte put and its id fill one cache line of a ring. */
struct wire_header {
    uint64_t kind : 8, epoch : 8;
    uint64_t class : 8, command : 8; /* of an id */
    uint64_t id_bytes : 32;
};

/* Each kind's receiver only queues, or updates memory. The message is lent, header included. */
typedef void wire_receiver(int rank, const struct wire_header *, size_t bytes);
wire_receiver events_receive, rendezvous_receive_advert, rendezvous_receive_fin, atomic_receive,
    datagram_receive_address, datagram_receive;

/* The only messages that a guest may send. It checks them, and refuses the rest. */
ph_guest_receiver rendezvous_receive_from_guest;

void wire_open(void);
void wire_close(void);

void wire_send_fragments(int rank, const void *head, size_t head_bytes, const void *body,
                         size_t body_bytes);

/* Between ph_enter and wire_leave. The header is the first member of the head. */
static inline void wire_send(int rank, struct wire_header *head, size_t head_bytes,
                             const void *body, size_t body_bytes)
{
    head->epoch = api.epoch;
    if (head_bytes + body_bytes <= PH_MAX_HEADER || body_bytes <= ph_max_payload(rank))
        ph_send(api.context, rank, PH_SERVICE_PHOTON, head, head_bytes, body, body_bytes);
    else
        wire_send_fragments(rank, head, head_bytes, body, body_bytes);
}

/* Nothing here may block, so a peer that is not keeping up only earns one round of progress. */
PH_INLINE void wire_leave_unhurried(void)
{
    if (ph_unlikely(ph_leave(api.context)))
        ph_progress();
}

/* Ends a group of operations that the peer is probably waiting for. */
static inline void wire_leave(int rank)
{
    ph_hurry(api.context, rank);
    wire_leave_unhurried();
}

/* The commonest message and wire_leave, behind a put of that many bytes if there are any. */
PH_INLINE void wire_leave_with_number(const struct ph_address *to, const void *source, size_t bytes,
                                      struct wire_header header, uint64_t number)
{
    header.epoch = api.epoch;
    struct ph_notice notice;
    uint64_t *words =
        ph_notice_begin(&notice, api.context, to, source, bytes, PH_SERVICE_PHOTON, 2);
    memcpy(words, &header, sizeof header);
    words[1] = number;
    ph_notice_end(&notice, api.context);
    wire_leave_unhurried();
}

/* A message on its own. */
void wire_post(int rank, struct wire_header *head, size_t head_bytes, const void *body,
               size_t body_bytes);

#endif
