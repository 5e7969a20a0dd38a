/* A lane to each peer, made at first contact. The caller shows the listener's token and says who it
 * is; the listener welcomes it with one byte, or hangs up. Nothing else is read from a stranger. */
#include "transport/backend/socket/tcp.h"

#include "transport/backend/greeting.h"
#include "transport/backend/socket/interface.h"
#include "transport/backend/socket/lane.h"
#include "transport/base/arithmetic.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    MAX_MESSAGE = 64 * 1024 + PH_HEADER_ROOM,
    MAX_BATCHED = 40 * 1024, /* beyond this, two copies cost more than a transfer's own frames */
    MAX_CALLERS = 256, /* that have not spoken yet; the oldest makes way, and a PE dials again */
};
constexpr uint64_t closing_time = 200 * PH_MILLISECOND;

struct listing {
    struct ph_token token;
    union ph_socket_address address;
};
static_assert(sizeof(struct listing) <= sizeof(struct ph_endpoint_address), "room");

struct connection {
    struct lane lane;
    struct watched call; /* ours, until it is welcomed */
    struct listing listing;
    uint64_t redial_at;
    int refusals;
    bool greeted, settled; /* once settled, it has its lane or never will */
};

static struct lanes lanes;
static struct connection **connections; /* by rank */
static struct watched listener, callers[MAX_CALLERS];
static unsigned calls_taken;

static struct listing *own_listing(void)
{
    return (struct listing *)&lanes.backend.address;
}

/* BBR, the default on some hosts, is made for long paths. On a cluster's, the timers that space its
 * packets cost a quarter of the bandwidth. Any user may choose Reno. */
static void shun_pacing(int descriptor)
{
    char name[16] = "";
    getsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, name, &(socklen_t){sizeof name});
    if (strncmp(name, "bbr", 3) == 0)
        setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, "reno", 4);
}

static int open_socket(int family)
{
    int descriptor = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return descriptor;
    /* A listener's calls inherit these. */
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    shun_pacing(descriptor);
    return descriptor;
}

[[noreturn]] static void run_out(const char *what)
{
    ph_fatal(PH_ENGINE, "cannot %s a TCP connection: %s; check ulimit -n", what, strerror(errno));
}

static void settle(struct connection *connection, struct watched *socket)
{
    int descriptor = socket->descriptor;
    lanes_watch(&lanes, socket, EPOLL_CTL_DEL, 0);
    socket->descriptor = -1;
    lanes_hang_up(&lanes, &connection->call);
    connection->settled = true;
    if (!lane_attach(&connection->lane, &lanes, connection->lane.rank, descriptor))
        run_out("watch");
}

/* Being hung up on is normal when both sides have dialled at once: the other's call is on its way.
 */
static void call_failed(struct connection *connection, int cause)
{
    lanes_hang_up(&lanes, &connection->call);
    connection->redial_at = ph_now() + PH_REDIAL_DELAY;
    bool refused = cause && cause != ECONNRESET && cause != EPIPE;
    if (refused && ++connection->refusals == PH_MAX_REFUSALS) {
        connection->settled = true;
        lanes.backend.events->failed(lanes.backend.events, connection->lane.rank, strerror(cause));
    }
}

static void call_ready(struct watched *call, uint32_t)
{
    struct connection *connection = ph_container_of(call, struct connection, call);
    struct ph_greeting greeting = {connection->listing.token, ph_job.rank};
    ssize_t result = connection->greeted
                         ? recv(call->descriptor, &(char){}, 1, 0)
                         : send(call->descriptor, &greeting, sizeof greeting, MSG_NOSIGNAL);
    if (result == sizeof greeting)
        connection->greeted = lanes_watch(&lanes, call, EPOLL_CTL_MOD, EPOLLIN);
    else if (result == 1 && connection->greeted)
        settle(connection, call);
    else if (result >= 0 || errno != EAGAIN)
        call_failed(connection, result < 0 ? errno : 0);
}

static void dial(struct connection *connection)
{
    if (connection->settled || connection->call.descriptor >= 0 || ph_now() < connection->redial_at)
        return;
    const union ph_socket_address *address = &connection->listing.address;
    struct watched *call = &connection->call;
    connection->greeted = false;
    call->descriptor = open_socket(address->any.sa_family);
    if (call->descriptor < 0)
        run_out("open");
    if (connect(call->descriptor, &address->any, sizeof *address) != 0 && errno != EINPROGRESS)
        call_failed(connection, errno);
    else if (!lanes_watch(&lanes, call, EPOLL_CTL_ADD, EPOLLOUT))
        run_out("watch");
}

static struct connection *connection_to(int rank)
{
    if (!connections[rank]) {
        connections[rank] = ph_alloc(sizeof **connections);
        *connections[rank] = (struct connection){.lane = {.socket.descriptor = -1, .rank = rank},
                                                 .call = {-1, call_ready}};
    }
    return connections[rank];
}

/* The connection that a call is for, or NULL if it should be refused. */
static struct connection *admit(const struct ph_greeting *greeting)
{
    if (!ph_greeting_is_valid(greeting, own_listing()->token))
        return nullptr;
    struct connection *connection = connection_to((int)greeting->rank);
    /* When both have dialled, the lower rank's call stands. */
    bool ours_stands = connection->call.descriptor >= 0 && ph_job.rank < greeting->rank;
    return connection->settled || ours_stands ? nullptr : connection;
}

static void caller_ready(struct watched *caller, uint32_t)
{
    struct ph_greeting greeting;
    ssize_t got = recv(caller->descriptor, &greeting, sizeof greeting, 0);
    if (got < 0 && errno == EAGAIN)
        return;
    struct connection *connection = got == sizeof greeting ? admit(&greeting) : nullptr;
    if (connection && send(caller->descriptor, "", 1, MSG_NOSIGNAL) == 1)
        settle(connection, caller);
    else
        lanes_hang_up(&lanes, caller);
}

static void listener_ready(struct watched *self, uint32_t)
{
    int descriptor = accept4(self->descriptor, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE)) {
        struct watched *silent = callers;
        while (silent < callers + MAX_CALLERS && silent->descriptor < 0)
            silent++;
        if (silent == callers + MAX_CALLERS)
            run_out("accept");
        lanes_hang_up(&lanes, silent);
    }
    if (descriptor < 0)
        return;
    struct watched *caller = &callers[calls_taken++ % MAX_CALLERS];
    lanes_hang_up(&lanes, caller);
    caller->descriptor = descriptor;
    if (!lanes_watch(&lanes, caller, EPOLL_CTL_ADD, EPOLLIN))
        run_out("watch");
    caller_ready(caller, EPOLLIN);
}

static uint64_t tcp_connect(struct ph_backend *, int rank,
                            const struct ph_endpoint_address *address)
{
    struct connection *connection = connection_to(rank);
    memcpy(&connection->listing, address, sizeof connection->listing);
    return (uintptr_t)connection;
}

/* NULL until the peer can be sent to. */
static struct lane *lane_to(uint64_t peer)
{
    struct connection *connection = (struct connection *)(uintptr_t)peer;
    if (ph_likely(lane_is_open(&connection->lane)))
        return &connection->lane;
    dial(connection);
    return nullptr;
}

static enum ph_post tcp_send(struct ph_backend *, uint64_t peer, const struct iovec *parts,
                             int count, size_t bytes)
{
    struct lane *lane = lane_to(peer);
    return lane ? lane_send(lane, parts, count, bytes) : PH_RETRY;
}

static enum ph_post tcp_transfer(struct ph_backend *, uint64_t peer, struct ph_transfer *transfer)
{
    struct lane *lane = lane_to(peer);
    return lane ? lane_transfer(lane, transfer) : PH_RETRY;
}

static bool tcp_poll(struct ph_backend *)
{
    return lanes_poll(&lanes);
}

static int tcp_arm(struct ph_backend *)
{
    return lanes_arm(&lanes);
}

static bool tcp_has_moved(struct ph_backend *, uint64_t peer)
{
    return lane_has_moved(&((struct connection *)(uintptr_t)peer)->lane);
}

static void tcp_close(struct ph_backend *)
{
    uint64_t deadline = ph_now() + closing_time;
    while ((lanes_survey(&lanes) || lanes.copied_bytes) && ph_now() < deadline)
        continue;
    lanes_hang_up(&lanes, &listener);
    for (int rank = 0; rank < ph_job.size; rank++) {
        if (connections[rank])
            lane_cut(&connections[rank]->lane);
    }
}

static bool start_listening(struct ph_error *error)
{
    union ph_socket_address *address = &own_listing()->address;
    socklen_t length = sizeof *address;
    listener = (struct watched){open_socket(address->any.sa_family), listener_ready};
    bool listening = listener.descriptor >= 0 &&
                     bind(listener.descriptor, &address->any, length) == 0 &&
                     listen(listener.descriptor, SOMAXCONN) == 0 &&
                     getsockname(listener.descriptor, &address->any, &length) == 0 &&
                     lanes_watch(&lanes, &listener, EPOLL_CTL_ADD, EPOLLIN);
    return listening ||
           ph_fail(error, "cannot listen for %s: %s; check ulimit -n, or set PHOTON_INTERFACE",
                   lanes.backend.description, strerror(errno));
}

struct ph_backend *ph_tcp_open(const struct ph_settings *settings, struct ph_error *error)
{
    static const struct ph_backend_ops ops = {
        .connect = tcp_connect,
        .send = tcp_send,
        .transfer = tcp_transfer,
        .poll = tcp_poll,
        .arm = tcp_arm,
        .has_moved = tcp_has_moved,
        .close = tcp_close,
    };
    struct ph_backend *backend = &lanes.backend;
    *backend = (struct ph_backend){.ops = &ops,
                                   .max_message = MAX_MESSAGE,
                                   .max_transfer = PH_GIB,
                                   .max_batched = MAX_BATCHED,
                                   .sends_follow_writes = true,
                                   .keeps_order = true};
    lanes.has_transfers = true;
    *own_listing() = (struct listing){.token = ph_token_new()};
    if (!interface_choose(settings, ph_job.host_count == 1, &own_listing()->address, backend,
                          error))
        return nullptr;
    ph_allow_descriptors(ph_job.size + MAX_CALLERS);
    connections = ph_alloc_zeroed(ph_job.size, sizeof *connections);
    for (int i = 0; i < MAX_CALLERS; i++)
        callers[i] = (struct watched){-1, caller_ready};
    return lanes_open(&lanes, error) && start_listening(error) ? backend : nullptr;
}
