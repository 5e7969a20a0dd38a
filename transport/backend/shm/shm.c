#include "transport/backend/shm/shm.h"

#include "transport/backend/shm/ring.h"
#include "transport/backend/shm/share.h"
#include "transport/base/backoff.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"
#include "transport/memory/commons.h"
#include "transport/memory/region.h"
#include "transport/memory/segment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The second bound lets the program take what one poll has queued while that is in its cache. */
enum { MESSAGES_PER_POLL = 64, BYTES_PER_POLL = 16 * 1024 };

/* Above this, the kernel's one copy beats the three through a batch and the ring. */
enum { MAX_BATCHED = 12 * 1024 };

struct inbox {
    atomic_bool closed;
    pid_t process;
    ino_t pid_namespace;
    struct ph_region *regions; /* in that process */
    socklen_t doorbell_length;
    struct sockaddr_un doorbell;
    alignas(PH_LINE_PAIR) _Atomic uint64_t dead_keys;
    alignas(PH_LINE_PAIR) _Atomic uint64_t reaching; /* the region of the copy under way, or 0 */
    /* A neighbour that would like help with a copy, plus one. The latest to ask wins. */
    alignas(PH_LINE_PAIR) atomic_int wanted_by;
    struct ph_share share;
    struct ph_ring ring;
};

struct neighbour {
    struct ph_ring_writer writer;
    bool copies_forbidden;
};

/* A neighbour's region, which holds until one of that neighbour's keys dies. */
enum { KNOWN_REGIONS = 256 };
static struct known_region {
    uint64_t peer, dead_keys;
    struct ph_region region;
} known_regions[KNOWN_REGIONS];

static struct ph_backend backend;
static struct inbox *inboxes; /* by node index, like the neighbours */
static struct neighbour *neighbours;
static struct inbox *own_inbox;
static int doorbell; /* one socket rings any neighbour, where eventfds would take one each */

static uint64_t shm_connect(struct ph_backend *, int rank, const struct ph_endpoint_address *)
{
    int index = ph_node_index(rank);
    neighbours[index].writer =
        (struct ph_ring_writer){.ring = &inboxes[index].ring, .id = ph_job.node_rank};
    return index;
}

static int open_socket(void)
{
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        ph_fatal(PH_ENGINE, "cannot open a local socket: %s; check ulimit -n", strerror(errno));
    return descriptor;
}

static bool ring_doorbell(int socket, const struct inbox *inbox)
{
    return sendto(socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&inbox->doorbell,
                  inbox->doorbell_length) == 1;
}

/* Unread wake-ups count against the socket that sent them, which is full after a few hundred. No
 * other writer will ring for this sleep, so a new socket does it. */
static void wake(const struct inbox *inbox)
{
    if (ring_doorbell(doorbell, inbox) || errno != EAGAIN)
        return;
    int spare = open_socket();
    ring_doorbell(spare, inbox);
    close(spare);
}

static enum ph_post shm_send(struct ph_backend *, uint64_t peer, const struct iovec *parts,
                             int count, size_t bytes)
{
    enum ph_ring_result result = ph_ring_write(&neighbours[peer].writer, parts, count, bytes);
    if (result == PH_RING_WRITTEN_WAKE_READER)
        wake(&inboxes[peer]);
    return result == PH_RING_FULL ? PH_RETRY : PH_DONE;
}

/* A process id means nothing outside its own namespace. */
static bool may_copy(uint64_t peer)
{
    return inboxes[peer].pid_namespace == own_inbox->pid_namespace &&
           !neighbours[peer].copies_forbidden;
}

static bool copy(uint64_t peer, const struct ph_transfer *transfer, char *remote)
{
    struct inbox *inbox = &inboxes[peer];
    if (transfer->bytes >= PH_SHARE_MIN_BYTES && inbox != own_inbox && ph_crowding() == PH_ROOMY) {
        ph_share_open(&own_inbox->share, (int)peer, transfer->write, transfer->local, remote,
                      transfer->bytes);
        atomic_store_explicit(&inbox->wanted_by, ph_job.node_rank + 1, memory_order_release);
        if (ph_share_finish(&own_inbox->share, (int)peer, inbox->process))
            return true;
    }
    return ph_copy_across(inbox->process, transfer->write, transfer->local, remote,
                          transfer->bytes);
}

static bool is_wanted(void)
{
    return atomic_load_explicit(&own_inbox->wanted_by, memory_order_relaxed);
}

static void help(void)
{
    int origin = atomic_exchange_explicit(&own_inbox->wanted_by, 0, memory_order_acquire) - 1;
    if (origin >= 0 && may_copy(origin) &&
        !ph_share_help(&inboxes[origin].share, ph_job.node_rank, inboxes[origin].process))
        neighbours[origin].copies_forbidden = true;
}

/* NULL if the kernel will not let us look. Looking takes as long as copying 8 KiB. */
static const struct ph_region *region_of(uint64_t peer, uint64_t key)
{
    const struct inbox *inbox = &inboxes[peer];
    struct known_region *known = &known_regions[ph_mix(key, peer) % KNOWN_REGIONS];
    uint64_t dead_keys = inbox->dead_keys;
    if (known->region.key == key && known->peer == peer && known->dead_keys == dead_keys)
        return &known->region;
    *known = (struct known_region){.peer = peer, .dead_keys = dead_keys};
    return ph_copy_across(inbox->process, false, &known->region,
                          inbox->regions + ph_region_slot(key), sizeof known->region)
               ? &known->region
               : nullptr;
}

/* Whatever fails here goes through the ring instead, where the target reports a bad key. */
static enum ph_post check_and_copy(uint64_t peer, const struct ph_transfer *transfer)
{
    uint64_t key = transfer->remote.key;
    const struct ph_region *region = may_copy(peer) ? region_of(peer, key) : nullptr;
    if (!region) {
        neighbours[peer].copies_forbidden = true;
        return PH_DECLINED;
    }
    char *remote = ph_region_check(region, key, transfer->remote.address, transfer->bytes);
    return remote && copy(peer, transfer, remote) ? PH_DONE : PH_DECLINED;
}

static uint64_t name_of_region(uint64_t owner, uint64_t key)
{
    return ph_mix(key, owner) | 1;
}

static enum ph_post shm_transfer(struct ph_backend *, uint64_t peer, struct ph_transfer *transfer)
{
    /* Sequentially consistent, like a key's death: either we see that, or its owner sees this. */
    own_inbox->reaching = name_of_region(peer, transfer->remote.key);
    enum ph_post result = check_and_copy(peer, transfer);
    atomic_store_explicit(&own_inbox->reaching, 0, memory_order_release);
    return result;
}

static void shm_await_copies(struct ph_backend *, uint64_t dead_key)
{
    uint64_t name = name_of_region(ph_job.node_rank, dead_key);
    for (int i = 0; i < ph_job.node_size; i++) {
        for (struct ph_backoff backoff = {}; inboxes[i].reaching == name;)
            ph_backoff(&backoff);
    }
}

static bool shm_has_mail(struct ph_backend *)
{
    struct ph_ring_message message;
    return ph_ring_peek(&own_inbox->ring, &message) || is_wanted();
}

static bool shm_poll(struct ph_backend *self)
{
    int count = 0;
    size_t bytes = 0;
    for (struct ph_ring_message message; count < MESSAGES_PER_POLL && bytes < BYTES_PER_POLL &&
                                         ph_ring_peek(&own_inbox->ring, &message);
         count++) {
        self->events->received(self->events, ph_job.node_ranks[message.writer], message.data,
                               message.bytes);
        ph_ring_pop(&own_inbox->ring, &message);
        bytes += message.bytes;
    }
    /* Only with nothing else to do: what has just arrived may be what the program waits for. */
    if (!count && is_wanted())
        help();
    return count > 0;
}

static int shm_arm(struct ph_backend *)
{
    char ring;
    while (recv(doorbell, &ring, 1, MSG_DONTWAIT) > 0)
        continue;
    return ph_ring_sleep(&own_inbox->ring) ? doorbell : PH_BACKEND_BUSY;
}

static void shm_disarm(struct ph_backend *)
{
    ph_ring_wake(&own_inbox->ring);
}

static bool shm_has_exited(struct ph_backend *, uint64_t peer)
{
    return inboxes[peer].closed;
}

static void shm_close(struct ph_backend *)
{
    own_inbox->closed = true;
    close(doorbell);
}

static void open_inbox(struct inbox *inbox)
{
    struct stat space;
    inbox->pid_namespace = stat("/proc/self/ns/pid", &space) == 0 ? space.st_ino : ph_random();
    inbox->process = getpid();
    inbox->regions = ph_region_slots();
    ph_region_count_deaths(&inbox->dead_keys);
    inbox->doorbell.sun_family = AF_UNIX;
    inbox->doorbell_length = sizeof inbox->doorbell;
    /* Binding to no name makes the kernel choose an abstract one. */
    doorbell = open_socket();
    if (bind(doorbell, (struct sockaddr *)&inbox->doorbell, sizeof(sa_family_t)) ||
        getsockname(doorbell, (struct sockaddr *)&inbox->doorbell, &inbox->doorbell_length))
        ph_fatal(PH_ENGINE, "cannot bind a local socket: %s", strerror(errno));
    own_inbox = inbox;
}

struct ph_backend *ph_shm_open(void)
{
    static const struct ph_backend_ops ops = {
        .connect = shm_connect,
        .send = shm_send,
        .transfer = shm_transfer,
        .poll = shm_poll,
        .arm = shm_arm,
        .disarm = shm_disarm,
        .has_mail = shm_has_mail,
        .has_exited = shm_has_exited,
        .await_copies = shm_await_copies,
        .close = shm_close,
    };
    backend = (struct ph_backend){.ops = &ops,
                                  .description = "shared memory",
                                  .max_message = PH_RING_MAX_MESSAGE,
                                  .max_transfer = PH_GIB,
                                  .max_batched = MAX_BATCHED,
                                  .local = true};
    neighbours = ph_alloc_zeroed(ph_job.node_size, sizeof *neighbours);
    inboxes = ph_commons_open(ph_job.node_size * sizeof *inboxes);
    open_inbox(&inboxes[ph_job.node_rank]);

    /* Sharing nothing is a barrier: afterwards every inbox is open. */
    int *none = ph_alloc_zeroed(ph_job.node_size, sizeof *none);
    ph_segment_share(-1, none);
    free(none);
    return &backend;
}
