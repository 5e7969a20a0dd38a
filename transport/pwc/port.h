/* A port is a back end with the peers reached through it: one each for the node, the network and
 * guests. Its lock covers all of this, and is taken after a context's. Internal to the engine. */
#ifndef PH_PWC_PORT_H
#define PH_PWC_PORT_H

#include "transport/base/lock.h"
#include "transport/base/spares.h"
#include "transport/base/table.h"
#include "transport/pwc/guest.h"
#include "transport/pwc/link.h"
#include "transport/pwc/record.h"
#include "transport/pwc/requests.h"

#include <sys/queue.h>

struct ph_item;
STAILQ_HEAD(ph_items, ph_item);

struct ph_peer {
    struct ph_port *port;
    uint64_t handle;
    int rank;
    struct ph_link link;

    /* Answers have a queue of their own that needs no credit, so that floods cannot deadlock. */
    struct ph_items outbox, answers;
    atomic_size_t queued_bytes;
    unsigned reads_in_flight, writes_in_flight, syncs_in_flight;
    int64_t answer_bytes_due;

    struct ph_requests own_requests; /* channel 0 */
    struct ph_requests **channels;
    size_t channel_count;

    bool backlogged, watched, exited;
    bool advanced;         /* something that we waited for has happened since the last check */
    unsigned stuck_checks; /* checks in a row without that */
    char *failure;
    LIST_ENTRY(ph_peer) in_backlog, in_watch, in_port;
};

struct ph_port {
    alignas(PH_LINE_PAIR) struct ph_lock lock;
    struct ph_backend *backend; /* NULL if the job does not need this port */
    struct ph_backend_events events;
    LIST_HEAD(, ph_peer) backlog, watch, peers;
    atomic_bool has_backlog, has_watch;
    atomic_size_t queued_bytes;
    _Atomic uint64_t events_seen;
    int draining;
    const struct ph_region *regions;
    char *answer_buffer;
    struct ph_table exposures, grants;
    struct ph_spares spare_jobs, spare_parts, spare_gates;
};

enum { PH_NODE_PORT, PH_NETWORK_PORT, PH_GUEST_PORT, PH_PORTS };
extern struct ph_port ph_ports[PH_PORTS];

/* What each PE publishes at start-up. */
struct ph_card {
    uint64_t node_socket;
    uint64_t secret;
    uint64_t job_id; /* PE 0's counts */
    struct ph_endpoint_address address;
};

void ph_port_open(struct ph_port *, struct ph_backend *);

static inline struct ph_port *ph_port_of(int rank)
{
    if (ph_unlikely(ph_is_guest(rank)))
        return &ph_ports[PH_GUEST_PORT];
    return &ph_ports[ph_on_node(rank) ? PH_NODE_PORT : PH_NETWORK_PORT];
}

static inline size_t ph_port_max_payload(const struct ph_port *port)
{
    return port->backend->max_message - PH_HEADER_ROOM;
}

/* ---- With the port's lock held. ---- */

/* Makes the peer at first contact. */
struct ph_peer *ph_peer_get(int rank);

/* Routes a channel's answers to these requests; NULL stops that. */
void ph_peer_set_channel(struct ph_peer *, uint16_t channel, struct ph_requests *);

/* Polls the back end and sends what that allows. */
bool ph_port_progress(struct ph_port *);

/* Sends records now, or returns false. parts[0] is left free for the link's header. */
bool ph_peer_transmit(struct ph_peer *, struct iovec *parts, int count);

/* ---- Without the lock. ---- */

/* The peer if there has been contact, else NULL. */
struct ph_peer *ph_peer_find(int rank);

#endif
