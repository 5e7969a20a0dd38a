/* Connects peers through librdmacm, which takes routes and service levels from the fabric's own
 * configuration. When both sides call at once, the lower rank's call stands. */
#include "transport/backend/greeting.h"
#include "transport/backend/verbs/verbs.h"
#include "transport/base/arithmetic.h"
#include "transport/base/backoff.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <ifaddrs.h>
#include <rdma/rdma_cma.h>
#include <string.h>
#include <strings.h>

enum { POLLS_PER_LOOK = 256, MAX_FAILURES = 8, RESOLVE_MILLISECONDS = 4000 };

struct listing {
    uint64_t token; /* a call without it is refused */
    union ph_socket_address address;
    uint8_t max_reads;
};
static_assert(sizeof(struct listing) <= sizeof(struct ph_endpoint_address), "room");

struct greeting {
    uint64_t token;
    uint64_t rank;
};

struct managed_connection {
    struct verbs_connection base;
    struct listing listing;
    struct rdma_cm_id *id; /* of the call in progress or established */
    uint64_t redial_at;
    unsigned failures;
};

static struct rdma_event_channel *events;
static struct rdma_cm_id *listener;
static struct listing own;
static union ph_socket_address source; /* with no port */
static unsigned polls, calls_in_progress;

static void drop_call(struct rdma_cm_id *id)
{
    if (id && id->qp)
        rdma_destroy_qp(id);
    if (id)
        rdma_destroy_id(id);
}

static void set_call(struct managed_connection *connection, struct rdma_cm_id *id)
{
    calls_in_progress += (id != nullptr) - (connection->id != nullptr);
    drop_call(connection->id);
    connection->id = id;
}

/* A refusal is normal when both sides have called: the other's call is on its way. */
static void call_failed(struct managed_connection *connection, const char *step, int code)
{
    set_call(connection, nullptr);
    connection->redial_at = ph_now() + (PH_REDIAL_DELAY << connection->failures) / 2;
    if (++connection->failures == MAX_FAILURES)
        verbs_end(&connection->base, "%s (%s)", step, code > 0 ? strerror(code) : "refused");
}

static void manager_reach(struct verbs_connection *base)
{
    struct managed_connection *connection = (struct managed_connection *)base;
    if (connection->id || ph_now() < connection->redial_at)
        return;
    struct rdma_cm_id *id = nullptr;
    bool started = rdma_create_id(events, &id, connection, RDMA_PS_TCP) == 0 &&
                   rdma_resolve_addr(id, &source.any, &connection->listing.address.any,
                                     RESOLVE_MILLISECONDS) == 0;
    set_call(connection, id);
    if (!started)
        call_failed(connection, "rdma_resolve_addr failed", errno);
}

static bool create_queue_pair(struct rdma_cm_id *id, int rank)
{
    uint8_t timeout = VERBS_ACK_TIMEOUT;
    rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof timeout);
    struct ibv_qp_init_attr shape = verbs_queue_pair_shape(rank);
    return rdma_create_qp(id, verbs.domain, &shape) == 0;
}

static struct rdma_conn_param terms(uint8_t far_reads)
{
    uint8_t reads = ph_min(own.max_reads, far_reads);
    return (struct rdma_conn_param){.responder_resources = reads,
                                    .initiator_depth = reads,
                                    .retry_count = VERBS_RETRIES,
                                    .rnr_retry_count = VERBS_NOT_READY_RETRIES};
}

static bool call(struct managed_connection *connection)
{
    struct greeting greeting = {connection->listing.token, ph_job.rank};
    struct rdma_conn_param parameters = terms(connection->listing.max_reads);
    parameters.private_data = &greeting;
    parameters.private_data_len = sizeof greeting;
    return create_queue_pair(connection->id, connection->base.rank) &&
           rdma_connect(connection->id, &parameters) == 0;
}

/* The connection that a call is for, or NULL if it should be refused. */
static struct managed_connection *admit(const struct greeting *greeting)
{
    if (greeting->token != own.token || greeting->rank >= (uint64_t)ph_job.size)
        return nullptr;
    struct verbs_connection *base = verbs_connection_to((int)greeting->rank);
    struct managed_connection *connection = (struct managed_connection *)base;
    bool ours_stands = connection->id && ph_job.rank < base->rank;
    return base->queue_pair || base->ended || ours_stands ? nullptr : connection;
}

static void answer(struct rdma_cm_id *id, const struct greeting *greeting, uint8_t far_reads)
{
    struct managed_connection *connection = admit(greeting);
    if (!connection) {
        rdma_reject(id, nullptr, 0);
        drop_call(id);
        return;
    }
    id->context = connection;
    /* Before our own call goes, or the peer could take its queue pair's number for a stale one. */
    bool created = create_queue_pair(id, connection->base.rank);
    set_call(connection, id);
    struct rdma_conn_param parameters = terms(far_reads);
    if (!created || rdma_accept(id, &parameters) != 0)
        call_failed(connection, "rdma_accept failed", errno);
}

static void established(struct managed_connection *connection)
{
    /* librdmacm's own choice makes a sender that finds no receive buffer wait for 655 ms. */
    ibv_modify_qp(connection->id->qp, &(struct ibv_qp_attr){.min_rnr_timer = VERBS_NOT_READY_DELAY},
                  IBV_QP_MIN_RNR_TIMER);
    connection->base.queue_pair = connection->id->qp;
    connection->base.usable = !connection->base.ended;
    calls_in_progress--;
}

static void advance_call(struct managed_connection *connection, const struct rdma_cm_event *event)
{
    if (connection->base.queue_pair) {
        /* Flushes what is in flight, so that its buffers come back. */
        if (event->event == RDMA_CM_EVENT_DISCONNECTED) {
            verbs_end(&connection->base, "it closed the connection");
            rdma_disconnect(connection->id);
        }
    } else if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
        if (rdma_resolve_route(connection->id, RESOLVE_MILLISECONDS) != 0)
            call_failed(connection, "rdma_resolve_route failed", errno);
    } else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
        if (!call(connection))
            call_failed(connection, "rdma_connect failed", errno);
    } else if (event->event == RDMA_CM_EVENT_ESTABLISHED) {
        established(connection);
    } else {
        call_failed(connection, rdma_event_str(event->event), -event->status);
    }
}

static bool handle_event(void)
{
    struct rdma_cm_event *lent;
    if (rdma_get_cm_event(events, &lent) != 0)
        return false;
    /* An id cannot be destroyed while one of its events is unacknowledged. */
    struct rdma_cm_event event = *lent;
    struct greeting greeting = {};
    bool is_call = event.event == RDMA_CM_EVENT_CONNECT_REQUEST;
    if (is_call && event.param.conn.private_data_len >= sizeof greeting)
        memcpy(&greeting, event.param.conn.private_data, sizeof greeting);
    rdma_ack_cm_event(lent);
    if (is_call)
        answer(event.id, &greeting, event.param.conn.initiator_depth);
    else if (event.id != listener)
        advance_call(event.id->context, &event);
    return true;
}

/* Looking costs a system call, so it is done only now and then while no call is in progress. */
static bool manager_poll(bool now)
{
    return (now || calls_in_progress || ++polls % POLLS_PER_LOOK == 0) && handle_event();
}

static bool bind_to(const struct sockaddr *address)
{
    memcpy(&source, address,
           address->sa_family == AF_INET ? sizeof source.four : sizeof source.six);
    if (rdma_create_id(events, &listener, nullptr, RDMA_PS_TCP) != 0)
        return false;
    if (rdma_bind_addr(listener, &source.any) == 0 && listener->verbs &&
        strcmp(listener->verbs->device->name, verbs.port.device->name) == 0 &&
        listener->port_num == verbs.port.number)
        return true;
    rdma_destroy_id(listener);
    listener = nullptr;
    return false;
}

static void bind_to_first(const struct ifaddrs *interface, int family, const char *name)
{
    for (; interface && !listener; interface = interface->ifa_next) {
        const union ph_socket_address *address = (union ph_socket_address *)interface->ifa_addr;
        if (address && address->any.sa_family == family &&
            (!*name || strcasecmp(name, interface->ifa_name) == 0) &&
            !(family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address->six.sin6_addr)))
            bind_to(&address->any);
    }
}

/* Queue pairs must be made on librdmacm's own handle to the device. */
static bool manager_open_device(const struct ph_settings *settings, struct ph_error *error)
{
    if (!(events = rdma_create_event_channel()))
        return ph_fail(error,
                       "librdmacm does not start: %s; load the rdma_ucm module, or set "
                       "PHOTON_IB_CM=off",
                       strerror(errno));
    const char *name = verbs_wanted_interface(settings);
    if (strcasecmp(name, verbs.port.device->name) == 0)
        name = "";
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) == 0) {
        bind_to_first(interfaces, AF_INET, name);
        bind_to_first(interfaces, AF_INET6, name);
        freeifaddrs(interfaces);
    }
    if (!listener)
        return ph_fail(error,
                       "%s has no IP address for librdmacm; give its interface one, or set "
                       "PHOTON_IB_CM=off",
                       verbs.backend.description);
    verbs.context = listener->verbs;
    return true;
}

static bool manager_listen(struct ph_error *error)
{
    if (rdma_listen(listener, ph_job.size) != 0)
        return verbs_fail(error, "rdma_listen");
    own = (struct listing){.token = ph_random(), .max_reads = verbs_max_reads()};
    memcpy(&own.address, rdma_get_local_addr(listener), sizeof own.address);
    memcpy(&verbs.backend.address, &own, sizeof own);
    return verbs_watch(events->fd, error);
}

static void manager_learn_address(struct verbs_connection *base,
                                  const struct ph_endpoint_address *address)
{
    memcpy(&((struct managed_connection *)base)->listing, address, sizeof own);
}

static void manager_hang_up(struct verbs_connection *base)
{
    drop_call(((struct managed_connection *)base)->id);
}

static void manager_close_device(void)
{
    drop_call(listener);
    if (events)
        rdma_destroy_event_channel(events);
}

const struct verbs_connector verbs_manager = {
    .connection_size = sizeof(struct managed_connection),
    .open_device = manager_open_device,
    .listen = manager_listen,
    .learn_address = manager_learn_address,
    .reach = manager_reach,
    .poll = manager_poll,
    .hang_up = manager_hang_up,
    .close_device = manager_close_device,
};
