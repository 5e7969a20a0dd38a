/* A back end that is as awkward as the interface allows, from a seed (CHAOS_SEED): it refuses
 * posts, delays and reorders messages and transfers, writes a transfer's pieces in any order, and
 * declines some registrations. Underneath are Unix datagram sockets, so it spans one host.
 * With CHAOS_ONE_SIDED set it acts like RDMA: what is sent to a peer keeps its order, but messages
 * then wait at the target, where transfers overtake them. */
#include "transport/backend/backend.h"
#include "transport/base/arithmetic.h"
#include "transport/base/backoff.h"
#include "transport/boot/boot.h"
#include "transport/memory/atomic.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_MESSAGE = 16 * 1024 + PH_HEADER_ROOM,
    MAX_TRANSFER = 96 * 1024,
    PIECE = 16 * 1024,
    MAX_HELD = 256
};

struct header {
    enum { MESSAGE, WRITE, WRITTEN, READ, READ_DATA } kind;
    int from;
    uint64_t key, address, offset, bytes;
    struct ph_transfer *transfer;
};

struct packet {
    STAILQ_ENTRY(packet) in_unread;
    int to, delay;
    size_t bytes;
    struct header header;
    char data[];
};

struct exposure {
    struct exposure *next;
    uint64_t key;
    char *base;
    size_t bytes;
};

static struct ph_backend backend;
static struct sockaddr_un *addresses; /* by rank */
static int socket_descriptor;
static uint64_t seed, draws;
static struct packet **held;
static size_t held_count;
static struct exposure *exposures;
static STAILQ_HEAD(, packet) unread = STAILQ_HEAD_INITIALIZER(unread);

static unsigned draw(unsigned bound)
{
    return ph_mix(seed, draws++) % bound;
}

static struct packet *make_packet(int to, struct header header, size_t bytes)
{
    struct packet *packet = ph_alloc(sizeof *packet + bytes);
    *packet = (struct packet){{}, to, draw(4) ? 0 : (int)draw(draw(8) ? 4 : 40), bytes, header};
    return packet;
}

static char *hold(int to, struct header header, size_t bytes)
{
    header.from = ph_job.rank;
    struct packet *packet = make_packet(to, header, bytes);
    held = ph_realloc(held, (held_count + 1) * sizeof *held);
    held[held_count++] = packet;
    return packet->data;
}

static bool try_to_release(struct packet *packet)
{
    if (packet->delay-- > 0)
        return false;
    if (sendto(socket_descriptor, &packet->header, sizeof packet->header + packet->bytes,
               MSG_DONTWAIT, (struct sockaddr *)&addresses[packet->to],
               sizeof(struct sockaddr_un)) >= 0)
        return true;
    if (errno != EAGAIN)
        backend.events->failed(backend.events, packet->to, strerror(errno));
    return errno != EAGAIN;
}

static size_t pick_packet(void)
{
    size_t index = draw(held_count);
    size_t oldest = 0;
    while (backend.one_sided && held[oldest]->to != held[index]->to)
        oldest++;
    return backend.one_sided ? oldest : index;
}

static void release_some(void)
{
    for (size_t tries = held_count; tries && held_count; tries--) {
        size_t index = pick_packet();
        if (try_to_release(held[index])) {
            free(held[index]);
            memmove(held + index, held + index + 1, (--held_count - index) * sizeof *held);
        }
    }
}

static uint64_t chaos_connect(struct ph_backend *, int rank,
                              const struct ph_endpoint_address *address)
{
    memcpy(&addresses[rank], address, sizeof addresses[rank]);
    return rank;
}

static bool refuses(void)
{
    return held_count >= MAX_HELD || draw(8) == 0;
}

static enum ph_post chaos_send(struct ph_backend *, uint64_t peer, const struct iovec *parts,
                               int count, size_t bytes)
{
    if (bytes > MAX_MESSAGE)
        ph_fatal("chaos", "a message of %zu bytes is over the limit", bytes);
    if (refuses())
        return PH_RETRY;
    ph_gather(hold((int)peer, (struct header){.kind = MESSAGE}, bytes), parts, count);
    return PH_DONE;
}

static size_t *bytes_left(struct ph_transfer *transfer)
{
    return (size_t *)transfer->scratch;
}

static void check_local_exposure(const struct ph_transfer *transfer)
{
    const struct exposure *exposure = exposures;
    while (exposure && exposure != transfer->local_exposure)
        exposure = exposure->next;
    if (transfer->local_exposure &&
        (!exposure ||
         !ph_within((char *)transfer->local - exposure->base, transfer->bytes, exposure->bytes)))
        ph_fatal("chaos", "a transfer's local exposure is stale or does not cover it");
}

static enum ph_post chaos_transfer(struct ph_backend *, uint64_t peer, struct ph_transfer *transfer)
{
    if (transfer->bytes > MAX_TRANSFER)
        ph_fatal("chaos", "a transfer of %zu bytes is over the limit", transfer->bytes);
    if (refuses())
        return PH_RETRY;
    if (draw(32) == 0)
        return PH_DECLINED;
    check_local_exposure(transfer);
    *bytes_left(transfer) = transfer->bytes;
    for (size_t offset = 0; offset < transfer->bytes; offset += PIECE) {
        size_t bytes = ph_min(transfer->bytes - offset, PIECE);
        struct header header = {transfer->write ? WRITE : READ,
                                0,
                                transfer->remote.key,
                                transfer->remote.address,
                                offset,
                                bytes,
                                transfer};
        char *data = hold((int)peer, header, transfer->write ? bytes : 0);
        if (transfer->write)
            memcpy(data, (char *)transfer->local + offset, bytes);
    }
    return PH_PENDING;
}

static char *exposed(const struct header *header)
{
    const struct exposure *exposure = exposures;
    while (exposure && exposure->key != header->key)
        exposure = exposure->next;
    if (!exposure || !ph_within(header->address + header->offset, header->bytes, exposure->bytes))
        ph_fatal("chaos", "PE %d made a transfer with a stale key or a wrong range", header->from);
    return exposure->base + header->address + header->offset;
}

static void receive(struct header header, const char *data, size_t bytes)
{
    int from = header.from;
    if (header.kind == MESSAGE && backend.one_sided) {
        struct packet *packet = make_packet(ph_job.rank, header, bytes);
        memcpy(packet->data, data, bytes);
        STAILQ_INSERT_TAIL(&unread, packet, in_unread);
    } else if (header.kind == MESSAGE) {
        backend.events->received(backend.events, -1, data, bytes);
    } else if (header.kind == WRITE) {
        ph_copy_for_peer(exposed(&header), data, bytes);
        header.kind = WRITTEN;
        hold(from, header, 0);
    } else if (header.kind == READ) {
        header.kind = READ_DATA;
        ph_copy_for_peer(hold(from, header, header.bytes), exposed(&header), header.bytes);
    } else {
        memcpy((char *)header.transfer->local + header.offset, data, bytes);
        check_local_exposure(header.transfer);
        if ((*bytes_left(header.transfer) -= header.bytes) == 0)
            backend.events->transferred(backend.events, header.transfer);
    }
}

static bool chaos_poll(struct ph_backend *)
{
    static struct {
        struct header header;
        char data[MAX_MESSAGE];
    } incoming;
    release_some();
    int count = 0;
    for (ssize_t bytes; count < 16 && (bytes = recv(socket_descriptor, &incoming, sizeof incoming,
                                                    MSG_DONTWAIT)) > 0;
         count++)
        receive(incoming.header, incoming.data, bytes - sizeof incoming.header);
    for (struct packet *packet; (packet = STAILQ_FIRST(&unread)); count++) {
        if (packet->delay-- > 0)
            return true;
        STAILQ_REMOVE_HEAD(&unread, in_unread);
        backend.events->received(backend.events, -1, packet->data, packet->bytes);
        free(packet);
    }
    return count > 0;
}

/* A packet may be held at any moment, and only polling lets it go. */
static int chaos_arm(struct ph_backend *)
{
    return PH_BACKEND_CANNOT_SLEEP;
}

static void *chaos_expose(struct ph_backend *, void *base, size_t bytes,
                          struct ph_remote_key *remote)
{
    if (draw(8) == 0)
        return nullptr;
    struct exposure *exposure = ph_alloc(sizeof *exposure);
    *exposure = (struct exposure){exposures, ph_mix(seed, draws++), base, bytes};
    *remote = (struct ph_remote_key){.key = exposure->key};
    return exposures = exposure;
}

static void chaos_conceal(struct ph_backend *, void *exposure)
{
    struct exposure **link = &exposures;
    while (*link != exposure)
        link = &(*link)->next;
    *link = (*link)->next;
    free(exposure);
}

static void chaos_close(struct ph_backend *self)
{
    for (uint64_t start = ph_now(); held_count && ph_now() - start < PH_SECOND;)
        chaos_poll(self);
    close(socket_descriptor);
}

struct ph_backend *ph_module_open(const struct ph_settings *, struct ph_error *error)
{
    static const struct ph_backend_ops ops = {
        .connect = chaos_connect,
        .send = chaos_send,
        .transfer = chaos_transfer,
        .poll = chaos_poll,
        .arm = chaos_arm,
        .expose = chaos_expose,
        .conceal = chaos_conceal,
        .close = chaos_close,
    };
    const char *given = getenv("CHAOS_SEED");
    seed = ph_mix(given ? strtoull(given, nullptr, 10) : 1, ph_job.rank);
    addresses = ph_alloc_zeroed(ph_job.size, sizeof *addresses);
    bool one_sided = getenv("CHAOS_ONE_SIDED");
    backend = (struct ph_backend){.ops = &ops,
                                  .one_sided = one_sided,
                                  .sends_follow_writes = one_sided,
                                  .registers_local = true,
                                  .description = "chaos",
                                  .max_message = MAX_MESSAGE,
                                  .max_transfer = MAX_TRANSFER};
    struct sockaddr_un *own = (struct sockaddr_un *)&backend.address;
    own->sun_family = AF_UNIX;
    snprintf(own->sun_path + 1, sizeof own->sun_path - 1, "photon-chaos-%d-%llu", getpid(),
             (unsigned long long)ph_now());
    socket_descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (socket_descriptor >= 0 && bind(socket_descriptor, (struct sockaddr *)own, sizeof *own) == 0)
        return &backend;
    ph_fail(error, "cannot open a socket: %s", strerror(errno));
    return nullptr;
}

[[gnu::destructor]] static void stop_engine(void)
{
    ph_backend_unloading();
}
