/* A connection to each peer, made at first contact: the tcp provider. Its own unconnected endpoint
 * accepts anyone and trusts what they send; here a caller must first show the listener's token. */
#include "transport/backend/fabric/fabric.h"
#include "transport/backend/greeting.h"
#include "transport/base/leaks.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { POLLS_PER_LOOK = 256, MAX_CALL_DATA = 256 };

struct listing {
    struct ph_token token;
    struct sockaddr_storage address;
};
static_assert(sizeof(struct listing) <= sizeof(struct ph_endpoint_address), "room");

struct connection {
    struct fabric_peer peer;
    struct listing listing;
    struct fid_ep *dialled, *accepted;
    uint64_t redial_at;
    int refusals;
    bool ended;
};

static struct fid_eq *events;
static struct fid_pep *listener;
static struct connection **connections; /* by rank */
static int wait_descriptor;
static unsigned polls, unfinished;
static bool saw_event;

static struct listing *own_listing(struct fabric *fabric)
{
    return (struct listing *)&fabric->backend.address;
}

/* The event queue's descriptor also wakes for data, so the completion queue needs none. */
static bool connected_open(struct fabric *fabric, struct ph_error *error)
{
    ph_allow_descriptors(ph_job.size);
    connections = ph_alloc_zeroed(ph_job.size, sizeof *connections);
    struct listing *listing = own_listing(fabric);
    *listing = (struct listing){.token = ph_token_new()};
    size_t length = sizeof listing->address;
    struct fi_eq_attr event_attributes = {.wait_obj = FI_WAIT_FD};
    struct fi_cq_attr queue_attributes = {.size = FABRIC_QUEUE_SIZE, .format = FI_CQ_FORMAT_MSG};
    fabric->info->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
    return fabric_succeeded(fabric, error, "fi_eq_open",
                            fi_eq_open(fabric->fabric, &event_attributes, &events, nullptr)) &&
           fabric_succeeded(fabric, error, "fi_control",
                            fi_control(&events->fid, FI_GETWAIT, &wait_descriptor)) &&
           fabric_succeeded(
               fabric, error, "fi_cq_open",
               fi_cq_open(fabric->domain, &queue_attributes, &fabric->queue, nullptr)) &&
           fabric_succeeded(
               fabric, error, "fi_srx_context",
               fi_srx_context(fabric->domain, fabric->info->rx_attr, &fabric->receiver, nullptr)) &&
           fabric_succeeded(fabric, error, "fi_passive_ep",
                            fi_passive_ep(fabric->fabric, fabric->info, &listener, nullptr)) &&
           fabric_succeeded(fabric, error, "fi_pep_bind", fi_pep_bind(listener, &events->fid, 0)) &&
           fabric_succeeded(fabric, error, "fi_listen", fi_listen(listener)) &&
           fabric_succeeded(fabric, error, "fi_getname",
                            fi_getname(&listener->fid, &listing->address, &length));
}

static struct connection *connection_to(int rank)
{
    if (!connections[rank]) {
        connections[rank] = ph_alloc(sizeof **connections);
        *connections[rank] = (struct connection){.peer.rank = rank};
    }
    return connections[rank];
}

static struct fabric_peer *connected_find(struct fabric *, int rank,
                                          const struct ph_endpoint_address *address)
{
    struct connection *connection = connection_to(rank);
    memcpy(&connection->listing, address, sizeof connection->listing);
    return &connection->peer;
}

static void hang_up(struct fid_ep **endpoint)
{
    if (*endpoint)
        fi_close(&(*endpoint)->fid);
    *endpoint = nullptr;
}

static void end(struct fabric *fabric, struct connection *connection, const char *cause)
{
    connection->ended = true;
    connection->peer.endpoint = nullptr;
    fabric->backend.events->failed(fabric->backend.events, connection->peer.rank, cause);
}

static int open_endpoint(struct fabric *fabric, struct fi_info *info, struct connection *connection,
                         struct fid_ep **endpoint)
{
    PH_LEAKS_EXCUSED();
    info->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
    int result = fi_endpoint(fabric->domain, info, endpoint, connection);
    result = result ? result : fi_ep_bind(*endpoint, &events->fid, 0);
    result = result ? result : fi_ep_bind(*endpoint, &fabric->receiver->fid, 0);
    result = result ? result : fi_ep_bind(*endpoint, &fabric->queue->fid, FI_TRANSMIT | FI_RECV);
    return result ? result : fi_enable(*endpoint);
}

/* A refusal is normal when both sides have dialled at once: the other's call is on its way. */
static void dial_failed(struct fabric *fabric, struct connection *connection, int code)
{
    hang_up(&connection->dialled);
    connection->redial_at = ph_now() + PH_REDIAL_DELAY;
    if (!connection->accepted && ++connection->refusals == PH_MAX_REFUSALS)
        end(fabric, connection, fi_strerror(code));
}

static void connected_reach(struct fabric *fabric, struct fabric_peer *peer)
{
    struct connection *connection = (struct connection *)peer;
    if (connection->ended || connection->dialled || connection->accepted ||
        ph_now() < connection->redial_at)
        return;
    struct ph_greeting greeting = {connection->listing.token, ph_job.rank};
    /* A port that the program has chosen is the listener's. IPv6 keeps it in the same place. */
    if (fabric->info->src_addr)
        ((struct sockaddr_in *)fabric->info->src_addr)->sin_port = 0;
    int result = open_endpoint(fabric, fabric->info, connection, &connection->dialled);
    result = result ? result
                    : fi_connect(connection->dialled, &connection->listing.address, &greeting,
                                 sizeof greeting);
    if (result)
        dial_failed(fabric, connection, -result);
    else
        unfinished++;
}

/* The connection that a call is for, or NULL if it should be refused. */
static struct connection *admit(struct fabric *fabric, const struct fi_eq_cm_entry *call,
                                size_t bytes)
{
    struct ph_greeting greeting;
    if (bytes < sizeof *call + sizeof greeting)
        return nullptr;
    memcpy(&greeting, call->data, sizeof greeting);
    if (!ph_greeting_is_valid(&greeting, own_listing(fabric)->token))
        return nullptr;
    struct connection *connection = connection_to((int)greeting.rank);
    /* When both have dialled, the lower rank's call stands. */
    bool ours_stands =
        connection->dialled && (ph_job.rank < greeting.rank || connection->peer.endpoint);
    return connection->accepted || connection->ended || ours_stands ? nullptr : connection;
}

static void answer(struct fabric *fabric, const struct fi_eq_cm_entry *call, size_t bytes)
{
    struct connection *connection = admit(fabric, call, bytes);
    if (connection) {
        int result = open_endpoint(fabric, call->info, connection, &connection->accepted);
        result = result ? result : fi_accept(connection->accepted, nullptr, 0);
        if (result)
            end(fabric, connection, fi_strerror(-result));
        else
            unfinished++;
    } else {
        fi_reject(listener, call->info->handle, nullptr, 0);
    }
    fi_freeinfo(call->info);
}

static void handle_error(struct fabric *fabric)
{
    struct fi_eq_err_entry error = {};
    if (fi_eq_readerr(events, &error, 0) <= 0 || error.fid == &listener->fid)
        return;
    struct connection *connection = error.fid->context;
    bool was_connected = connection->peer.endpoint && error.fid == &connection->peer.endpoint->fid;
    unfinished -= !was_connected && unfinished;
    if (!was_connected && connection->dialled && error.fid == &connection->dialled->fid)
        dial_failed(fabric, connection, error.err);
    else
        end(fabric, connection, fi_strerror(error.err));
}

/* With a timeout it blocks, until there is an event or for that many milliseconds. */
static bool handle_event(struct fabric *fabric, int timeout)
{
    alignas(struct fi_eq_cm_entry) char space[sizeof(struct fi_eq_cm_entry) + MAX_CALL_DATA];
    const struct fi_eq_cm_entry *entry = (struct fi_eq_cm_entry *)space;
    uint32_t kind;
    ssize_t bytes = timeout ? fi_eq_sread(events, &kind, space, sizeof space, timeout, 0)
                            : fi_eq_read(events, &kind, space, sizeof space, 0);
    if (bytes == -FI_EAVAIL) {
        handle_error(fabric);
    } else if (bytes <= 0) {
        return false;
    } else if (kind == FI_CONNREQ) {
        answer(fabric, entry, bytes);
    } else if (kind == FI_CONNECTED) {
        ((struct connection *)entry->fid->context)->peer.endpoint = (struct fid_ep *)entry->fid;
        unfinished -= unfinished > 0;
    } else if (kind == FI_SHUTDOWN) {
        end(fabric, entry->fid->context, "it closed the connection");
    }
    return saw_event = true;
}

/* Looking costs system calls, so it is done only now and then while no connection is being made. */
static bool connected_poll(struct fabric *fabric)
{
    return (unfinished || ++polls % POLLS_PER_LOOK == 0) && handle_event(fabric, 0);
}

static bool is_readable(int descriptor)
{
    return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 0) > 0;
}

static int connected_arm(struct fabric *fabric)
{
    if (handle_event(fabric, 0) ||
        fi_trywait(fabric->fabric, &(struct fid *){&events->fid}, 1) != 0)
        return PH_BACKEND_BUSY;
    /* In libfabric 1.17 fi_trywait does nothing, and only a blocking read clears the descriptor. */
    if (saw_event && is_readable(wait_descriptor)) {
        if (handle_event(fabric, 1))
            return PH_BACKEND_BUSY;
    } else {
        saw_event = false;
    }
    return wait_descriptor;
}

static void connected_close(struct fabric *fabric)
{
    for (int rank = 0; rank < ph_job.size; rank++) {
        if (connections[rank]) {
            hang_up(&connections[rank]->dialled);
            hang_up(&connections[rank]->accepted);
        }
    }
    fi_close(&listener->fid);
    fi_close(&fabric->receiver->fid);
    fi_close(&events->fid);
}

const struct endpoint_ops fabric_connected_ops = {
    .open = connected_open,
    .find = connected_find,
    .reach = connected_reach,
    .poll = connected_poll,
    .arm = connected_arm,
    .close = connected_close,
};
