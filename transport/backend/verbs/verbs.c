/* Opens and closes the device and its queues, and lets the helper thread sleep on them. */
#include "transport/backend/verbs/verbs.h"

#include "transport/base/arithmetic.h"
#include "transport/base/backoff.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { WATCHED_DESCRIPTORS = 3 };
constexpr uint64_t farewell_time = 200 * PH_MILLISECOND;

struct verbs verbs;

static SLIST_HEAD(, verbs_connection) all_connections;
static struct ibv_comp_channel *channel;
static int wait_descriptor = -1;
static bool armed;

struct verbs_connection *verbs_connection_to(int rank)
{
    if (!verbs.connections[rank]) {
        struct verbs_connection *connection = ph_alloc_zeroed(1, verbs.connector->connection_size);
        connection->rank = rank;
        SLIST_INSERT_HEAD(&all_connections, connection, in_all);
        verbs.connections[rank] = connection;
    }
    return verbs.connections[rank];
}

struct ibv_qp_init_attr verbs_queue_pair_shape(int rank)
{
    return (struct ibv_qp_init_attr){.qp_context = verbs.connections[rank],
                                     .send_cq = verbs.completions,
                                     .recv_cq = verbs.completions,
                                     .srq = verbs.receive_queues[rank % verbs.receive_queue_count],
                                     .cap = {.max_send_wr = VERBS_SEND_DEPTH,
                                             .max_send_sge = 1,
                                             .max_inline_data = verbs.max_inline},
                                     .qp_type = IBV_QPT_RC};
}

uint8_t verbs_max_reads(void)
{
    const struct ibv_device_attr *limits = &verbs.limits.orig_attr;
    return ph_min(VERBS_MAX_READS, ph_min(limits->max_qp_rd_atom, limits->max_qp_init_rd_atom));
}

void verbs_end(struct verbs_connection *connection, const char *format, ...)
{
    if (connection->ended)
        return;
    connection->ended = true;
    connection->usable = false;
    char cause[sizeof(struct ph_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    verbs.backend.events->failed(verbs.backend.events, connection->rank, cause);
}

void verbs_end_after(struct verbs_connection *connection, const char *call)
{
    struct ph_error error;
    verbs_fail(&error, call);
    verbs_end(connection, "%s", error.text);
}

static uint64_t verbs_connect(struct ph_backend *, int rank,
                              const struct ph_endpoint_address *address)
{
    verbs.connector->learn_address(verbs_connection_to(rank), address);
    return rank;
}

static bool poll_all(bool thoroughly)
{
    bool worked = verbs_complete();
    return (verbs.connector->poll && verbs.connector->poll(thoroughly)) || worked;
}

static bool verbs_poll(struct ph_backend *)
{
    return poll_all(false);
}

/* A port that goes down needs nothing: it may be back before the retries run out. */
static void take_device_event(void)
{
    struct ibv_async_event event;
    if (ibv_get_async_event(verbs.context, &event) != 0)
        return;
    const char *what = ibv_event_type_str(event.event_type);
    switch (event.event_type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
        /* librdmacm shares one handle with the rest of the process. */
        if (event.element.qp->pd == verbs.domain && event.element.qp->qp_context)
            verbs_end(event.element.qp->qp_context, "%s", what);
        break;
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_SRQ_ERR:
    case IBV_EVENT_DEVICE_FATAL:
        ph_fatal(PH_ENGINE, "%s reports: %s; check dmesg", verbs.backend.description, what);
    default:
        break;
    }
    ibv_ack_async_event(&event);
}

static void take_completion_event(void)
{
    struct ibv_cq *queue;
    void *unused;
    if (ibv_get_cq_event(channel, &queue, &unused) == 0) {
        ibv_ack_cq_events(queue, 1);
        armed = false;
    }
}

static int verbs_arm(struct ph_backend *)
{
    struct epoll_event ready[WATCHED_DESCRIPTORS];
    bool call_waits = false;
    for (int i = epoll_wait(wait_descriptor, ready, WATCHED_DESCRIPTORS, 0); i-- > 0;) {
        if (ready[i].data.fd == channel->fd)
            take_completion_event();
        else if (ready[i].data.fd == verbs.context->async_fd)
            take_device_event();
        else
            call_waits = true;
    }
    armed = armed || ibv_req_notify_cq(verbs.completions, 0) == 0;
    /* Only completions after the request cause an event. */
    if (poll_all(call_waits))
        return PH_BACKEND_BUSY;
    return armed ? wait_descriptor : PH_BACKEND_CANNOT_SLEEP;
}

bool verbs_watch(int descriptor, struct ph_error *error)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};
    return (fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0 &&
            epoll_ctl(wait_descriptor, EPOLL_CTL_ADD, descriptor, &event) == 0) ||
           verbs_fail(error, "epoll_ctl");
}

/* A farewell's completion shows that everything before it has arrived, and its arrival tells the
 * peer not to wait for the like from us. */
static void say_farewell(void)
{
    uint64_t deadline = ph_now() + farewell_time;
    struct verbs_connection *connection;
    SLIST_FOREACH(connection, &all_connections, in_all)
    {
        while (connection->usable && !verbs_notify(connection, VERBS_FAREWELL) &&
               ph_now() < deadline)
            poll_all(false);
    }
    SLIST_FOREACH(connection, &all_connections, in_all)
    {
        while (connection->usable && connection->retired != connection->posted &&
               ph_now() < deadline)
            poll_all(false);
    }
}

static void release_device(void)
{
    if (verbs.connector->stop_listening)
        verbs.connector->stop_listening();
    for (struct verbs_connection *connection; (connection = SLIST_FIRST(&all_connections));) {
        SLIST_REMOVE_HEAD(&all_connections, in_all);
        verbs.connector->hang_up(connection);
        free(connection);
    }
    free(verbs.connections);
    verbs_receives_close();
    verbs_memory_close();
    if (verbs.completions)
        ibv_destroy_cq(verbs.completions);
    if (channel)
        ibv_destroy_comp_channel(channel);
    if (wait_descriptor >= 0)
        close(wait_descriptor);
    /* The domain stays while the program has memory exposed. */
    if (!verbs.domain || ibv_dealloc_pd(verbs.domain) == 0)
        verbs.connector->close_device();
}

static void verbs_close(struct ph_backend *)
{
    say_farewell();
    release_device();
}

static bool open_queues(const struct ph_settings *settings, struct ph_error *error)
{
    if ((errno = ibv_query_device_ex(verbs.context, nullptr, &verbs.limits)))
        return verbs_fail(error, "ibv_query_device_ex");
    if (!(verbs.domain = ibv_alloc_pd(verbs.context)))
        return verbs_fail(error, "ibv_alloc_pd");
    size_t most = ph_min(VERBS_MAX_RECEIVE_QUEUES, ph_job.size);
    verbs.receive_queue_count = ph_max(ph_min(settings->ib_receive_queues, most), 1);
    if (!verbs_memory_open(error))
        return false;
    int depth = VERBS_SEND_BUDGET + 2 * VERBS_DATAGRAM_DEPTH +
                (int)verbs.receive_queue_count * VERBS_RECEIVE_DEPTH;
    if ((wait_descriptor = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return verbs_fail(error, "epoll_create1");
    if (!(channel = ibv_create_comp_channel(verbs.context)))
        return verbs_fail(error, "ibv_create_comp_channel");
    int vector = ph_job.node_rank % (int)ph_max(verbs.context->num_comp_vectors, 1);
    if (!(verbs.completions = ibv_create_cq(verbs.context, depth, nullptr, channel, vector)))
        return verbs_fail(error, "ibv_create_cq");
    return verbs_watch(channel->fd, error) && verbs_watch(verbs.context->async_fd, error) &&
           verbs_receives_open(error);
}

/* A device tells its limit only by refusing. This also shows that it can connect at all. */
static bool find_inline_limit(struct ph_error *error)
{
    for (verbs.max_inline = VERBS_MAX_INLINE;; verbs.max_inline = verbs.max_inline * 3 / 4) {
        struct ibv_qp_init_attr shape = verbs_queue_pair_shape(ph_job.rank);
        struct ibv_qp *trial = ibv_create_qp(verbs.domain, &shape);
        if (trial) {
            ibv_destroy_qp(trial);
            return true;
        }
        if (!verbs.max_inline)
            return verbs_fail(error, "ibv_create_qp");
    }
}

static bool open_port(const struct ph_settings *settings, struct ph_error *error)
{
    static const struct ph_backend_ops ops = {
        .connect = verbs_connect,
        .send = verbs_send,
        .transfer = verbs_transfer,
        .poll = verbs_poll,
        .arm = verbs_arm,
        .expose = verbs_expose,
        .conceal = verbs_conceal,
        .close = verbs_close,
    };
    const struct verbs_port *port = &verbs.port;
    verbs.backend = (struct ph_backend){
        .ops = &ops,
        .network = ph_mix(verbs_network_of(port), settings->ib_cm),
        .max_message = VERBS_MAX_MESSAGE,
        .max_transfer = port->attributes.max_msg_sz,
        .sends_follow_writes = true,
        .one_sided = true,
        .registers_local = true,
    };
    snprintf(verbs.backend.description, sizeof verbs.backend.description,
             "verbs on %s:%d (GID %u, MTU %d%s)", port->device->name, port->number,
             port->gid.gid_index, 128 << port->attributes.active_mtu,
             settings->ib_cm ? ", librdmacm" : "");
    snprintf(verbs.backend.device, sizeof verbs.backend.device, "%s", port->device->name);
    verbs.connector = settings->ib_cm ? &verbs_manager : &verbs_handshake;
    verbs.connections = ph_alloc_zeroed(ph_job.size, sizeof *verbs.connections);
    if (verbs.connector->open_device(settings, error) && open_queues(settings, error) &&
        find_inline_limit(error) && verbs.connector->listen(error))
        return true;
    release_device();
    return false;
}

bool ph_module_check(const struct ph_settings *settings, struct ph_error *error)
{
    struct verbs_port port;
    struct ibv_device **devices = ibv_get_device_list(nullptr);
    bool found = verbs_choose(devices, settings, &port, error);
    if (devices)
        ibv_free_device_list(devices);
    return found;
}

struct ph_backend *ph_module_open(const struct ph_settings *settings, struct ph_error *error)
{
    /* Before Linux 5.12, a fork could otherwise take a pinned page away from the parent. On later
     * kernels this does nothing. */
    ibv_fork_init();
    struct ibv_device **devices = ibv_get_device_list(nullptr);
    bool opened = verbs_choose(devices, settings, &verbs.port, error) && open_port(settings, error);
    if (devices)
        ibv_free_device_list(devices);
    return opened ? &verbs.backend : nullptr;
}

/* Only opening the port shows what the limit on locked memory allows. */
struct ph_backend *ph_module_rehearse(const struct ph_settings *settings, struct ph_error *error)
{
    struct ph_backend *opened = ph_module_open(settings, error);
    if (opened)
        verbs_close(opened);
    return opened;
}

[[gnu::destructor]] static void stop_before_libibverbs_does(void)
{
    ph_backend_unloading();
}
