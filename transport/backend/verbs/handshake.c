/* Connects peers by datagram, which needs neither IP nor a path query. Both sides follow the same
 * rules, so it does not matter who starts or whether both do:
 *   - whoever has work for a peer greets it, again and again until the connection is usable;
 *   - whoever is greeted joins its queue pair to the sender's, and greets back unless the sender
 * has joined already;
 *   - a greeting from a peer that has joined makes the connection usable, and is confirmed over it.
 */
#include "transport/backend/verbs/verbs.h"
#include "transport/base/arithmetic.h"
#include "transport/base/backoff.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

enum {
    QUEUE_KEY = 0x70686f74,
    FULL_MEMBER = 0x8000,
    SEQUENCE_MASK = 0xffffff,
    HOP_LIMIT = 64,
    MAX_ROUTE_FAILURES = 8,
};
constexpr uint64_t first_delay = 20 * PH_MILLISECOND;
constexpr uint64_t longest_delay = PH_SECOND;

struct listing {
    uint64_t token; /* a greeting without it is dropped */
    union ibv_gid gid;
    uint32_t datagram_queue;
    uint16_t lid;
    uint8_t mtu, max_reads;
    uint8_t needs_gid;
};
static_assert(sizeof(struct listing) <= sizeof(struct ph_endpoint_address), "room");

struct greeting {
    uint64_t token;
    struct listing sender;
    uint32_t rank, queue_pair, first_sequence, joined;
};

/* Slots for receiving come first, then those for sending. */
struct slot {
    struct ibv_grh route; /* the device's */
    struct greeting greeting;
};

struct greeted_connection {
    struct verbs_connection base;
    struct listing listing;
    struct ibv_ah *handle;
    uint64_t greet_at, delay;
    uint32_t first_sequence;
    unsigned route_failures;
    bool joined, confirmed;
};

static struct listing own;
static struct ibv_qp *datagrams;
static struct ibv_mr *slot_pages;
static uint32_t greetings_posted, greetings_retired;
static uint16_t partition;

static struct slot *slot(uint32_t number)
{
    return (struct slot *)slot_pages->addr + number;
}

static struct ibv_ah_attr route_to(const struct listing *far)
{
    return (struct ibv_ah_attr){
        .grh = {.dgid = far->gid, .sgid_index = verbs.port.gid.gid_index, .hop_limit = HOP_LIMIT},
        .dlid = far->lid,
        .is_global = own.needs_gid || far->needs_gid,
        .port_num = verbs.port.number};
}

static bool modify(struct ibv_qp *queue_pair, struct ibv_qp_attr attributes, int fields)
{
    return (errno = ibv_modify_qp(queue_pair, &attributes, IBV_QP_STATE | fields)) == 0;
}

static bool initialize(struct ibv_qp *queue_pair)
{
    return modify(
        queue_pair,
        (struct ibv_qp_attr){.qp_state = IBV_QPS_INIT,
                             .pkey_index = partition,
                             .port_num = verbs.port.number,
                             .qkey = QUEUE_KEY,
                             .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE},
        IBV_QP_PKEY_INDEX | IBV_QP_PORT |
            (queue_pair->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
}

/* On RoCE this asks the neighbour table, which can time out while the network is busy. */
static bool find_route(struct greeted_connection *connection)
{
    struct ibv_ah_attr route = route_to(&connection->listing);
    if (!connection->handle && !(connection->handle = ibv_create_ah(verbs.domain, &route)) &&
        ++connection->route_failures == MAX_ROUTE_FAILURES)
        verbs_end(&connection->base, "no route to its port (%s)", strerror(errno));
    return connection->handle;
}

static bool prepare(struct greeted_connection *connection)
{
    struct verbs_connection *base = &connection->base;
    if (base->ended || !find_route(connection))
        return false;
    if (base->queue_pair)
        return true;
    struct ibv_qp_init_attr shape = verbs_queue_pair_shape(base->rank);
    connection->first_sequence = ph_random() & SEQUENCE_MASK;
    base->queue_pair = ibv_create_qp(verbs.domain, &shape);
    if (!base->queue_pair || !initialize(base->queue_pair))
        verbs_end_after(base, "ibv_create_qp");
    return !base->ended;
}

static bool join(struct greeted_connection *connection, const struct greeting *greeting)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RTR,
                                     .ah_attr = route_to(&greeting->sender),
                                     .path_mtu = ph_min(own.mtu, greeting->sender.mtu),
                                     .dest_qp_num = greeting->queue_pair,
                                     .rq_psn = greeting->first_sequence,
                                     .max_dest_rd_atomic = own.max_reads,
                                     .min_rnr_timer = VERBS_NOT_READY_DELAY,
                                     .sq_psn = connection->first_sequence,
                                     .max_rd_atomic =
                                         ph_min(own.max_reads, greeting->sender.max_reads),
                                     .timeout = VERBS_ACK_TIMEOUT,
                                     .retry_cnt = VERBS_RETRIES,
                                     .rnr_retry = VERBS_NOT_READY_RETRIES};
    struct ibv_qp *queue_pair = connection->base.queue_pair;
    bool receiving = modify(queue_pair, attributes,
                            IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    attributes.qp_state = IBV_QPS_RTS;
    connection->joined =
        receiving && modify(queue_pair, attributes,
                            IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
                                IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
    if (!connection->joined)
        verbs_end_after(&connection->base, "ibv_modify_qp");
    return connection->joined;
}

/* A greeting that cannot leave is as good as lost. */
static bool greet(const struct greeted_connection *connection)
{
    if (greetings_posted - greetings_retired == VERBS_DATAGRAM_DEPTH)
        return false;
    uint32_t number = VERBS_DATAGRAM_DEPTH + greetings_posted % VERBS_DATAGRAM_DEPTH;
    struct greeting *greeting = &slot(number)->greeting;
    *greeting = (struct greeting){connection->listing.token,
                                  own,
                                  ph_job.rank,
                                  connection->base.queue_pair->qp_num,
                                  connection->first_sequence,
                                  connection->joined};
    struct ibv_send_wr request = {
        .wr_id = verbs_id(VERBS_DATAGRAM, number, 0),
        .opcode = IBV_WR_SEND,
        .sg_list = &(struct ibv_sge){(uintptr_t)greeting, sizeof *greeting, slot_pages->lkey},
        .num_sge = 1,
        .wr.ud = {connection->handle, connection->listing.datagram_queue, QUEUE_KEY}};
    struct ibv_send_wr *refused;
    bool posted = ibv_post_send(datagrams, &request, &refused) == 0;
    greetings_posted += posted;
    return posted;
}

static void handshake_reach(struct verbs_connection *base)
{
    struct greeted_connection *connection = (struct greeted_connection *)base;
    if (ph_now() < connection->greet_at || (prepare(connection) && !greet(connection)))
        return;
    /* Uneven, so that many PEs that greet one do not all come back together. */
    connection->delay = ph_min(ph_max(2 * connection->delay, first_delay), longest_delay);
    connection->greet_at = ph_now() + connection->delay / 2 + ph_random() % connection->delay;
}

static void take_greeting(const struct greeting *greeting)
{
    if (greeting->token != own.token || greeting->rank >= (uint32_t)ph_job.size)
        return;
    struct verbs_connection *base = verbs_connection_to((int)greeting->rank);
    struct greeted_connection *connection = (struct greeted_connection *)base;
    connection->listing = greeting->sender;
    if (!prepare(connection) || !(connection->joined || join(connection, greeting)))
        return;
    if (!greeting->joined) {
        greet(connection);
    } else if (!connection->confirmed) {
        base->usable = true;
        connection->confirmed = verbs_notify(base, VERBS_READY);
    }
}

static bool post_receive(uint32_t number)
{
    struct ibv_recv_wr request = {
        .wr_id = verbs_id(VERBS_DATAGRAM, number, 0),
        .sg_list =
            &(struct ibv_sge){(uintptr_t)slot(number), sizeof(struct slot), slot_pages->lkey},
        .num_sge = 1};
    struct ibv_recv_wr *refused;
    return (errno = ibv_post_recv(datagrams, &request, &refused)) == 0;
}

void verbs_datagram_completed(const struct ibv_wc *completion)
{
    uint32_t number = verbs_id_number(completion->wr_id);
    if (completion->status != IBV_WC_SUCCESS) /* The queue pair has then stopped for good. */
        ph_fatal(PH_ENGINE, "connecting over %s failed: %s; check dmesg, or set PHOTON_IB_CM=on",
                 verbs.backend.description, ibv_wc_status_str(completion->status));
    if (number >= VERBS_DATAGRAM_DEPTH) {
        greetings_retired++;
        return;
    }
    if (completion->byte_len == sizeof(struct slot))
        take_greeting(&slot(number)->greeting);
    post_receive(number);
}

/* Two limited members of a partition cannot talk to each other. */
static uint16_t first_full_partition(void)
{
    for (uint16_t index = 0; index < verbs.port.attributes.pkey_tbl_len; index++) {
        __be16 key;
        if (ibv_query_pkey(verbs.context, verbs.port.number, index, &key) == 0 &&
            ntohs(key) > FULL_MEMBER)
            return index;
    }
    return 0;
}

static bool handshake_listen(struct ph_error *error)
{
    partition = first_full_partition();
    if (!(slot_pages = verbs_pages_create(2 * sizeof(struct slot) * VERBS_DATAGRAM_DEPTH, error)))
        return false;
    struct ibv_qp_init_attr shape = {.send_cq = verbs.completions,
                                     .recv_cq = verbs.completions,
                                     .cap = {VERBS_DATAGRAM_DEPTH, VERBS_DATAGRAM_DEPTH, 1, 1, 0},
                                     .qp_type = IBV_QPT_UD,
                                     .sq_sig_all = true};
    if (!(datagrams = ibv_create_qp(verbs.domain, &shape)))
        return verbs_fail(error, "ibv_create_qp");
    if (!initialize(datagrams) ||
        !modify(datagrams, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, 0) ||
        !modify(datagrams, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN))
        return verbs_fail(error, "ibv_modify_qp");
    for (uint32_t number = 0; number < VERBS_DATAGRAM_DEPTH; number++) {
        if (!post_receive(number))
            return verbs_fail(error, "ibv_post_recv");
    }
    const struct ibv_port_attr *port = &verbs.port.attributes;
    own = (struct listing){.token = ph_random(),
                           .gid = verbs.port.gid.gid,
                           .datagram_queue = datagrams->qp_num,
                           .lid = port->lid,
                           .mtu = port->active_mtu,
                           .max_reads = verbs_max_reads(),
                           .needs_gid = port->link_layer == IBV_LINK_LAYER_ETHERNET ||
                                        port->flags & IBV_QPF_GRH_REQUIRED};
    memcpy(&verbs.backend.address, &own, sizeof own);
    return true;
}

static bool handshake_open_device(const struct ph_settings *, struct ph_error *error)
{
    verbs.context = ibv_open_device(verbs.port.device);
    return verbs.context || verbs_fail(error, "ibv_open_device");
}

static void handshake_learn_address(struct verbs_connection *base,
                                    const struct ph_endpoint_address *address)
{
    memcpy(&((struct greeted_connection *)base)->listing, address, sizeof own);
}

static void handshake_hang_up(struct verbs_connection *base)
{
    struct greeted_connection *connection = (struct greeted_connection *)base;
    if (base->queue_pair)
        ibv_destroy_qp(base->queue_pair);
    if (connection->handle)
        ibv_destroy_ah(connection->handle);
}

static void handshake_stop_listening(void)
{
    if (datagrams)
        ibv_destroy_qp(datagrams);
    verbs_pages_destroy(slot_pages);
}

static void handshake_close_device(void)
{
    if (verbs.context)
        ibv_close_device(verbs.context);
}

const struct verbs_connector verbs_handshake = {
    .connection_size = sizeof(struct greeted_connection),
    .open_device = handshake_open_device,
    .listen = handshake_listen,
    .learn_address = handshake_learn_address,
    .reach = handshake_reach,
    .hang_up = handshake_hang_up,
    .stop_listening = handshake_stop_listening,
    .close_device = handshake_close_device,
};
