/* A message is its length in 8 bytes, then its bytes. Large copies travel as messages too, so
 * every byte that a guest sends passes the engine's checks. */
#include "transport/backend/socket/socket.h"

#include "transport/base/arithmetic.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PREFIX = sizeof(uint64_t),
    MAX_MESSAGE =
        256 * 1024 + PH_HEADER_ROOM, /* stays in cache between the kernel's copy and ours */
    MAX_PARTS = 8,
    /* Between two polls. A caller that posts a large put leaves the rest of it to the helper. */
    SEND_BUDGET = 256 * 1024,
    READS_PER_POLL = 8,
    EVENTS_PER_POLL = 16,
    CALLS_PER_LOOK = 64,
};

struct lane {
    int descriptor; /* -1 once it is cut */
    int rank;
    bool moved;
    size_t received, sent, unsent;
    _Alignas(8) char inbox[PREFIX + MAX_MESSAGE + PREFIX];
    char outbox[PREFIX + MAX_MESSAGE]; /* a message that the kernel did not take whole */
};

static struct ph_backend backend;
static struct lane **lanes;
static int lane_count;
static int poller;
static size_t spent;
static atomic_bool worth_a_look;

static struct lane **place_of(int rank)
{
    return &lanes[rank - ph_job.size];
}

static int watch(struct lane *lane, int operation)
{
    struct epoll_event event = {EPOLLIN | (lane->unsent ? EPOLLOUT : 0), {.ptr = lane}};
    return epoll_ctl(poller, operation, lane->descriptor, &event);
}

bool ph_sockets_attach(int rank, int descriptor, struct ph_error *error)
{
    if (!*place_of(rank))
        *place_of(rank) = ph_alloc(sizeof(struct lane));
    struct lane *lane = *place_of(rank);
    lane->descriptor = descriptor;
    lane->rank = rank;
    lane->moved = false;
    lane->received = lane->unsent = 0;
    if (watch(lane, EPOLL_CTL_ADD) == 0)
        return true;
    lane->descriptor = -1;
    return ph_fail(error, "cannot watch a socket: %s", strerror(errno));
}

void ph_sockets_cut(int rank)
{
    struct lane *lane = *place_of(rank);
    if (!lane || lane->descriptor < 0)
        return;
    /* Closing alone would do neither while a forked child holds a copy. */
    watch(lane, EPOLL_CTL_DEL);
    shutdown(lane->descriptor, SHUT_RDWR);
    close(lane->descriptor);
    lane->descriptor = -1;
}

bool ph_sockets_moved(int rank)
{
    struct lane *lane = *place_of(rank);
    bool moved = lane->moved;
    lane->moved = false;
    return moved;
}

static uint64_t socket_connect(struct ph_backend *self, int rank,
                               const struct ph_endpoint_address *address)
{
    (void)self, (void)address;
    return rank;
}

/* Returns how many bytes are off our hands. A broken socket swallows them all: the reading side
 * reports it, after what the peer had sent. */
static size_t write_some(struct lane *lane, struct iovec *parts, int count, size_t bytes)
{
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    ssize_t written = sendmsg(lane->descriptor, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    lane->moved |= written > 0;
    return written >= 0 ? (size_t)written : errno == EAGAIN ? 0 : bytes;
}

static enum ph_post socket_send(struct ph_backend *self, uint64_t rank, const struct iovec *parts,
                                int count, size_t bytes)
{
    (void)self;
    struct lane *lane = *place_of((int)rank);
    if (!lane || lane->descriptor < 0)
        return PH_DONE;
    if (lane->unsent || (spent >= SEND_BUDGET && bytes > PH_HEADER_ROOM))
        return PH_RETRY;
    uint64_t length = bytes;
    struct iovec all[MAX_PARTS] = {{&length, PREFIX}};
    memcpy(all + 1, parts, count * sizeof *parts);
    spent += bytes;
    lane->sent = write_some(lane, all, count + 1, PREFIX + bytes);
    lane->unsent = PREFIX + bytes - lane->sent;
    if (lane->unsent) {
        ph_gather(lane->outbox, all, count + 1);
        watch(lane, EPOLL_CTL_MOD);
    }
    atomic_store_explicit(&worth_a_look, true, memory_order_relaxed);
    return PH_DONE;
}

static void send_rest(struct lane *lane)
{
    struct iovec rest = {lane->outbox + lane->sent, lane->unsent};
    size_t written = write_some(lane, &rest, 1, lane->unsent);
    lane->sent += written;
    lane->unsent -= written;
    if (!lane->unsent)
        watch(lane, EPOLL_CTL_MOD);
}

static enum ph_post socket_transfer(struct ph_backend *self, uint64_t rank,
                                    struct ph_transfer *transfer)
{
    (void)self, (void)rank, (void)transfer;
    return PH_DECLINED;
}

static bool lose(struct lane *lane, const char *cause)
{
    ph_sockets_cut(lane->rank);
    backend.events->failed(backend.events, lane->rank, cause);
    return false;
}

/* Reads no further than the next message's length, so that no body has to be moved. Returns
 * whether there may be more. */
static bool receive_some(struct lane *lane)
{
    uint64_t *length = (uint64_t *)lane->inbox;
    size_t end = lane->received < PREFIX ? 0 : PREFIX + *length;
    size_t wanted = end + PREFIX - lane->received;
    ssize_t got = recv(lane->descriptor, lane->inbox + lane->received, wanted, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got <= 0)
        return lose(lane, got ? strerror(errno) : "it closed the connection");
    lane->moved = true;
    lane->received += got;
    if (end && lane->received >= end) {
        backend.events->received(backend.events, lane->rank, length + 1, *length);
        lane->received -= end;
        memcpy(lane->inbox, lane->inbox + end, lane->received);
    }
    if (lane->received >= PREFIX && (!*length || *length > MAX_MESSAGE))
        return lose(lane, "it sent a message of an impossible length");
    return (size_t)got == wanted;
}

static bool socket_poll(struct ph_backend *self)
{
    (void)self;
    spent = 0;
    struct epoll_event events[EVENTS_PER_POLL];
    int count = epoll_wait(poller, events, EVENTS_PER_POLL, 0);
    atomic_store_explicit(&worth_a_look, count > 0, memory_order_relaxed);
    for (int i = 0; i < count; i++) {
        struct lane *lane = events[i].data.ptr;
        if (lane->descriptor >= 0 && lane->unsent)
            send_rest(lane);
        int reads = events[i].events == EPOLLOUT ? 0 : READS_PER_POLL;
        while (reads-- && lane->descriptor >= 0 && receive_some(lane))
            continue;
    }
    return count > 0;
}

static int socket_arm(struct ph_backend *self)
{
    (void)self;
    return spent >= SEND_BUDGET ? PH_BACKEND_BUSY : poller;
}

static void socket_disarm(struct ph_backend *self)
{
    (void)self;
    atomic_store_explicit(&worth_a_look, true, memory_order_relaxed);
}

/* Looking is a system call, which a wait for a neighbour's store should seldom pay for. */
static bool socket_has_mail(struct ph_backend *self)
{
    (void)self;
    static _Thread_local unsigned calls __attribute__((tls_model("initial-exec")));
    return atomic_load_explicit(&worth_a_look, memory_order_relaxed) ||
           ++calls % CALLS_PER_LOOK == 0;
}

static void socket_close(struct ph_backend *self)
{
    socket_poll(self);
    for (int i = 0; i < lane_count; i++)
        ph_sockets_cut(ph_job.size + i);
}

struct ph_backend *ph_sockets_open(int count, struct ph_error *error)
{
    static const struct ph_backend_ops ops = {
        .connect = socket_connect,
        .send = socket_send,
        .transfer = socket_transfer,
        .poll = socket_poll,
        .arm = socket_arm,
        .disarm = socket_disarm,
        .has_mail = socket_has_mail,
        .close = socket_close,
    };
    poller = epoll_create1(EPOLL_CLOEXEC);
    if (poller < 0) {
        ph_fail(error, "cannot create an epoll descriptor: %s; check ulimit -n", strerror(errno));
        return NULL;
    }
    lane_count = count;
    lanes = ph_alloc_zeroed(count, sizeof *lanes);
    backend = (struct ph_backend){.ops = &ops,
                                  .description = "a socket",
                                  .max_message = MAX_MESSAGE,
                                  .max_transfer = SIZE_MAX,
                                  .local = true,
                                  .sends_follow_writes = true};
    return &backend;
}
