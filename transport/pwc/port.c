#include "transport/pwc/port.h"

#include "transport/pwc/apply.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/transfer.h"
#include "transport/pwc/watch.h"

#include <string.h>

struct ph_port ph_ports[PH_PORTS];

static struct ph_peer *_Atomic *peers; /* by rank */

struct ph_peer *ph_peer_find(int rank)
{
    return atomic_load_explicit(&peers[rank], memory_order_acquire);
}

struct ph_peer *ph_peer_get(int rank)
{
    struct ph_peer *peer = ph_peer_find(rank);
    if (ph_likely(peer))
        return peer;
    struct ph_port *port = ph_port_of(rank);
    struct ph_card card = {};
    if (!port->backend->local)
        ph_boot_fetch(PH_TOPIC_CARD, rank, &card, sizeof card);

    peer = ph_alloc(sizeof *peer);
    *peer = (struct ph_peer){.port = port, .rank = rank, .link.secret = card.secret};
    peer->handle = port->backend->ops->connect(port->backend, rank, &card.address);
    STAILQ_INIT(&peer->outbox);
    STAILQ_INIT(&peer->answers);
    ph_peer_set_channel(peer, 0, &peer->own_requests);
    LIST_INSERT_HEAD(&port->peers, peer, in_port);
    atomic_store_explicit(&peers[rank], peer, memory_order_release);
    return peer;
}

void ph_peer_set_channel(struct ph_peer *peer, uint16_t channel, struct ph_requests *requests)
{
    if (channel >= peer->channel_count) {
        size_t count = 2 * (size_t)channel + 4;
        peer->channels = ph_realloc(peer->channels, count * sizeof *peer->channels);
        memset(peer->channels + peer->channel_count, 0,
               (count - peer->channel_count) * sizeof *peer->channels);
        peer->channel_count = count;
    }
    peer->channels[channel] = requests;
}

bool ph_peer_transmit(struct ph_peer *peer, struct iovec *parts, int count)
{
    if (ph_unlikely(peer->exited))
        return true; /* If an answer is due, the watch reports that it cannot come. */
    struct ph_backend *backend = peer->port->backend;
    size_t bytes = 0;
    for (int i = 1; i < count; i++)
        bytes += parts[i].iov_len;
    if (!backend->local)
        return ph_link_send(peer, parts, count, bytes);
    return backend->ops->send(backend, peer->handle, parts + 1, count - 1, bytes) == PH_DONE;
}

static void received(struct ph_backend_events *events, int rank, const void *data, size_t bytes)
{
    struct ph_port *port = ph_container_of(events, struct ph_port, events);
    if (port->backend->local)
        ph_apply_or_end_job(ph_peer_get(rank), data, bytes);
    else
        ph_link_receive(data, bytes);
}

static void transferred(struct ph_backend_events *, struct ph_transfer *transfer)
{
    ph_transfer_finished(transfer);
}

static void source_free(struct ph_backend_events *, struct ph_transfer *transfer)
{
    ph_transfer_left_source(transfer);
}

static char *resolve(struct ph_backend_events *, int rank, bool write, struct ph_remote_key place,
                     size_t bytes)
{
    return ph_resolve_or_end_job(rank, write, place.key, place.address, bytes);
}

static void failed(struct ph_backend_events *, int rank, const char *cause)
{
    struct ph_peer *peer = ph_peer_get(rank);
    if (!peer->failure)
        peer->failure = strdup(cause);
    ph_watch(peer);
}

void ph_port_open(struct ph_port *port, struct ph_backend *backend)
{
    if (!peers)
        peers = ph_alloc_zeroed(ph_job.size + PH_MAX_GUESTS, sizeof *peers);
    port->events = (struct ph_backend_events){received, transferred, source_free, resolve, failed};
    port->regions = ph_region_slots();
    port->answer_buffer = ph_alloc(backend->max_message);
    backend->events = &port->events;
    /* Release: the guests' port opens while other threads look at it without the lock. */
    __atomic_store_n(&port->backend, backend, __ATOMIC_RELEASE);
}

bool ph_port_progress(struct ph_port *port)
{
    bool worked = port->backend->ops->poll(port->backend);
    for (struct ph_peer *peer = LIST_FIRST(&port->backlog), *next; peer; peer = next) {
        next = LIST_NEXT(peer, in_backlog);
        worked |= ph_outbox_pump(peer);
    }
    if (worked) {
        uint64_t seen = atomic_load_explicit(&port->events_seen, memory_order_relaxed);
        atomic_store_explicit(&port->events_seen, seen + 1, memory_order_relaxed);
    }
    return worked;
}
