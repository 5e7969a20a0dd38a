#include "transport/pwc/guest.h"

#include "transport/backend/socket/guests.h"
#include "transport/pwc/apply.h"
#include "transport/pwc/helper.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

/* Several times what credit lets an honest peer ask for. */
enum { MAX_UNREAD_ANSWERS = 4 * 1024 * 1024 };

/* Under the port's lock. */
static struct guest {
    int bell;
    uint64_t *keys;
    size_t key_count;
} guests[PH_MAX_GUESTS];
static enum ph_service open_service;
static ph_guest_receiver *receiver;

static struct ph_port *const port = &ph_ports[PH_GUEST_PORT];

static struct guest *guest_of(int rank)
{
    return &guests[rank - ph_job.size];
}

static void ring(const struct ph_peer *peer)
{
    int bell = guest_of(peer->rank)->bell;
    if (bell >= 0)
        eventfd_write(bell, 1);
}

/* What is sent to a peer that has exited is dropped, so only the answers remain to be made up. */
static void end_operations(struct ph_peer *peer)
{
    for (bool moved = true; moved;) {
        moved = ph_outbox_pump(peer);
        for (size_t i = 0; i < peer->channel_count; i++)
            moved |= peer->channels[i] && ph_requests_abandon(peer->channels[i]);
    }
    peer->answer_bytes_due = 0;
}

static void expel(struct ph_peer *peer, const char *cause)
{
    if (!peer->exited) {
        peer->exited = true;
        peer->failure = strdup(cause);
        ph_sockets_cut(peer->rank);
        ring(peer);
    }
    end_operations(peer);
}

void ph_guest_check(struct ph_peer *peer, bool timed_out)
{
    if (timed_out || peer->exited)
        expel(peer, "it has not answered for PHOTON_TIMEOUT seconds");
}

static bool was_shared(int rank, uint64_t key)
{
    const struct guest *guest = guest_of(rank);
    for (size_t i = 0; i < guest->key_count; i++) {
        if (guest->keys[i] == key)
            return true;
    }
    return false;
}

/* A message goes to the guests' receiver, and the rest to the checks that any peer's records get.
 */
static bool admit(struct ph_peer *peer, const struct ph_record *record, size_t length,
                  struct ph_error *error)
{
    if (!STAILQ_EMPTY(&peer->answers) && peer->queued_bytes > MAX_UNREAD_ANSWERS)
        return ph_fail(error, "it does not read the answers that it asks for");
    switch (record->kind) {
    case PH_RECORD_MESSAGE:
        if (record->detail != open_service ||
            (receiver && !receiver(peer->rank, record + 1, record->size)))
            return ph_fail(error, "it sent a message that is not allowed");
        ring(peer);
        return true;
    case PH_RECORD_PUT:
    case PH_RECORD_GET:
        if (!was_shared(peer->rank, ((const struct ph_access_record *)record)->key))
            return ph_fail(error, "it tried to reach memory that was not offered to it");
        return ph_apply(peer, record, length, error);
    case PH_RECORD_SYNC:
    case PH_RECORD_ANSWERS:
        return ph_apply(peer, record, length, error);
    default:
        return ph_fail(error, "it sent a record of kind %d, which is not allowed", record->kind);
    }
}

static void received(struct ph_backend_events *, int rank, const void *data, size_t bytes)
{
    struct ph_peer *peer = ph_peer_get(rank);
    struct ph_error error;
    for (const char *next = data; bytes && !peer->exited;) {
        const struct ph_record *record = (const struct ph_record *)next;
        size_t length = bytes % 8 ? SIZE_MAX : ph_record_length(record);
        if (length > bytes) {
            expel(peer, "it sent a malformed record");
        } else if (!admit(peer, record, length, &error)) {
            expel(peer, error.text);
        } else {
            next += length;
            bytes -= length;
        }
    }
}

static void failed(struct ph_backend_events *, int rank, const char *cause)
{
    expel(ph_peer_get(rank), cause);
}

static bool open_port(struct ph_error *error)
{
    struct ph_backend *backend = ph_sockets_open(PH_MAX_GUESTS, error);
    if (!backend)
        return false;
    ph_port_open(port, backend);
    port->events.received = received;
    port->events.failed = failed;
    return true;
}

bool ph_guest_open(int rank, int socket, int bell, struct ph_error *error)
{
    ph_lock(&port->lock);
    bool opened = (port->backend || open_port(error)) && ph_sockets_attach(rank, socket, error);
    if (opened) {
        struct ph_peer *peer = ph_peer_get(rank);
        if (peer->exited)
            end_operations(peer);
        free(peer->failure);
        peer->failure = nullptr;
        peer->exited = false;
        peer->stuck_checks = 0;
        guest_of(rank)->bell = bell;
        guest_of(rank)->key_count = 0;
    }
    ph_unlock(&port->lock);
    ph_helper_wake(); /* It may be asleep without this port's descriptor. */
    return opened;
}

void ph_guest_expel(int rank, const char *cause)
{
    ph_lock(&port->lock);
    struct ph_peer *peer = ph_peer_find(rank);
    if (peer)
        expel(peer, cause);
    ph_unlock(&port->lock);
}

bool ph_guest_is_lost(int rank, struct ph_error *cause)
{
    ph_lock(&port->lock);
    const struct ph_peer *peer = ph_peer_find(rank);
    bool lost = !peer || peer->exited;
    if (lost)
        ph_fail(cause, "%s", peer && peer->failure ? peer->failure : "it is not connected");
    ph_unlock(&port->lock);
    return lost;
}

static void forget_dead_keys(struct guest *guest)
{
    size_t kept = 0;
    for (size_t i = 0; i < guest->key_count; i++) {
        if (ph_region_slots()[ph_region_slot(guest->keys[i])].key == guest->keys[i])
            guest->keys[kept++] = guest->keys[i];
    }
    guest->key_count = kept;
}

void ph_guest_share(int rank, uint64_t key)
{
    struct guest *guest = guest_of(rank);
    ph_lock(&port->lock);
    if (!ph_is_window(key) && !was_shared(rank, key)) {
        forget_dead_keys(guest);
        guest->keys = ph_realloc(guest->keys, (guest->key_count + 1) * sizeof key);
        guest->keys[guest->key_count++] = key;
    }
    ph_unlock(&port->lock);
}

void ph_guests_listen(enum ph_service service, ph_guest_receiver *function)
{
    ph_lock(&port->lock);
    open_service = service;
    receiver = function;
    ph_unlock(&port->lock);
}

void ph_context_admit_guests(struct ph_context *context)
{
    free(context->streams);
    context->streams = ph_alloc_zeroed(ph_job.size + PH_MAX_GUESTS, sizeof *context->streams);
}
