/* Posts work requests and handles their completions. Nothing here can overrun: a post waits for
 * room in its send queue and in the budget, and the completion queue holds the budget and every
 * receive. */
#include "transport/backend/verbs/verbs.h"
#include "transport/base/arithmetic.h"
#include "transport/boot/boot.h"
#include "transport/memory/atomic.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

enum {
    SIGNAL_INTERVAL = VERBS_SEND_DEPTH / 4,
    BUFFERS_PER_PEER = 16, /* so that a stalled peer cannot hold them all */
    COMPLETIONS_PER_POLL = 16,
};
constexpr size_t max_pinned_for_transfers = 64 * PH_MIB;

static struct ibv_mr *receive_pages;
static unsigned outstanding; /* work requests, on all connections */
static size_t pinned_for_transfers;

/* A transfer's own registration, if it has one. */
static struct ibv_mr **registration_of(struct ph_transfer *transfer)
{
    return (struct ibv_mr **)transfer->scratch;
}

static bool has_room(const struct verbs_connection *connection)
{
    return connection->posted - connection->retired < VERBS_SEND_DEPTH &&
           outstanding < VERBS_SEND_BUDGET;
}

static bool can_post(struct verbs_connection *connection)
{
    if (ph_unlikely(!connection->usable && !connection->ended))
        verbs.connector->reach(connection);
    return connection->usable && has_room(connection);
}

static struct verbs_buffer *take_buffer(struct verbs_connection *connection, size_t bytes)
{
    struct verbs_buffer *buffer =
        connection->buffers_held < BUFFERS_PER_PEER ? verbs_buffer_take(bytes) : nullptr;
    connection->buffers_held += buffer != nullptr;
    return buffer;
}

static void release(struct verbs_connection *connection, struct verbs_work work)
{
    if (work.buffer) {
        connection->buffers_held--;
        verbs_buffer_give(work.buffer);
    }
    if (work.transfer && *registration_of(work.transfer)) {
        pinned_for_transfers -= work.transfer->bytes;
        verbs_unpin(*registration_of(work.transfer));
    }
}

/* Only a later completion frees the place of an unsignalled request, and none may follow it. So
 * these get at most half of the budget. */
static bool may_go_unsignalled(const struct verbs_connection *connection, struct verbs_work work)
{
    return !work.buffer && !work.transfer &&
           connection->posted - connection->signalled < SIGNAL_INTERVAL &&
           outstanding < VERBS_SEND_BUDGET / 2;
}

static bool post(struct verbs_connection *connection, struct ibv_send_wr *request,
                 struct verbs_work work)
{
    request->wr_id = verbs_id(VERBS_SENT, connection->rank, connection->posted);
    if (!may_go_unsignalled(connection, work))
        request->send_flags |= IBV_SEND_SIGNALED;
    /* A write or a message may otherwise pass an earlier read. */
    if (connection->direct_reads && request->opcode != IBV_WR_RDMA_READ)
        request->send_flags |= IBV_SEND_FENCE;
    struct ibv_send_wr *refused;
    int result = ibv_post_send(connection->queue_pair, request, &refused);
    if (ph_unlikely(result)) {
        release(connection, work);
        verbs_end(connection, "ibv_post_send failed: %s", strerror(result));
        return false;
    }
    connection->work[connection->posted++ % VERBS_SEND_DEPTH] = work;
    if (request->send_flags & IBV_SEND_SIGNALED)
        connection->signalled = connection->posted;
    outstanding++;
    return true;
}

bool verbs_notify(struct verbs_connection *connection, enum verbs_notice notice)
{
    /* A write of no bytes needs no key. */
    struct ibv_send_wr request = {.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
                                  .send_flags = IBV_SEND_SIGNALED,
                                  .imm_data = htonl((uint32_t)ph_job.rank << 1 | notice)};
    return has_room(connection) && post(connection, &request, (struct verbs_work){});
}

enum ph_post verbs_send(struct ph_backend *, uint64_t peer, const struct iovec *parts, int count,
                        size_t bytes)
{
    struct verbs_connection *connection = verbs.connections[peer];
    if (!can_post(connection))
        return PH_RETRY;
    char small[VERBS_MAX_INLINE];
    struct verbs_buffer *buffer = nullptr;
    if (bytes > verbs.max_inline && !(buffer = take_buffer(connection, bytes)))
        return PH_RETRY;
    char *data = buffer ? buffer->data : small;
    ph_gather(data, parts, count);
    struct ibv_send_wr request = {
        .opcode = IBV_WR_SEND,
        .send_flags = buffer ? 0 : IBV_SEND_INLINE,
        .sg_list = &(struct ibv_sge){(uintptr_t)data, bytes, buffer ? buffer->key : 0},
        .num_sge = 1};
    return post(connection, &request, (struct verbs_work){buffer, nullptr}) ? PH_DONE : PH_RETRY;
}

/* The program may free or remap such memory at any time after, so nothing is kept for later. */
static enum ph_post register_once(struct ph_transfer *transfer, struct ibv_sge *local)
{
    if (pinned_for_transfers >= max_pinned_for_transfers)
        return PH_RETRY;
    unsigned access = transfer->write ? 0 : IBV_ACCESS_LOCAL_WRITE;
    struct ibv_mr *registration = verbs_pin(transfer->local, transfer->bytes, access);
    if (!registration)
        return PH_DECLINED;
    *registration_of(transfer) = registration;
    pinned_for_transfers += transfer->bytes;
    local->lkey = registration->lkey;
    return PH_PENDING;
}

/* Gives the device a way to the transfer's local side; PH_PENDING means that it has one. */
static enum ph_post prepare_local_side(struct verbs_connection *connection,
                                       struct ibv_send_wr *request, struct verbs_work *work)
{
    struct ph_transfer *transfer = work->transfer;
    struct ibv_sge *local = request->sg_list;
    if (transfer->write && transfer->bytes <= verbs.max_inline) {
        request->send_flags = IBV_SEND_INLINE;
    } else if (transfer->local_exposure) {
        local->lkey = ((const struct verbs_exposure *)transfer->local_exposure)->registration->lkey;
    } else if (transfer->bytes > VERBS_LARGE_BUFFER) { /* Below this, copying is cheaper. */
        return register_once(transfer, local);
    } else {
        if (!(work->buffer = take_buffer(connection, transfer->bytes)))
            return PH_RETRY;
        if (transfer->write)
            ph_copy(work->buffer->data, transfer->local, transfer->bytes);
        local->addr = (uintptr_t)work->buffer->data;
        local->lkey = work->buffer->key;
    }
    return PH_PENDING;
}

static bool is_direct_read(const struct ph_transfer *transfer)
{
    return transfer && transfer->direct && !transfer->write;
}

enum ph_post verbs_transfer(struct ph_backend *, uint64_t peer, struct ph_transfer *transfer)
{
    struct verbs_connection *connection = verbs.connections[peer];
    if (!can_post(connection))
        return PH_RETRY;
    struct ibv_send_wr request = {
        .opcode = transfer->write ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
        .sg_list = &(struct ibv_sge){(uintptr_t)transfer->local, transfer->bytes, 0},
        .num_sge = 1,
        .wr.rdma = {transfer->remote.address, transfer->remote.key}};
    struct verbs_work work = {.transfer = transfer};
    *registration_of(transfer) = nullptr;
    enum ph_post result = prepare_local_side(connection, &request, &work);
    if (result != PH_PENDING)
        return result;
    if (!post(connection, &request, work))
        return PH_RETRY;
    connection->direct_reads += is_direct_read(transfer);
    return PH_PENDING;
}

static const char *hint_for(enum ibv_wc_status status)
{
    if (status == IBV_WC_REM_ACCESS_ERR)
        return ", as when that PE is ending or has unregistered the memory";
    if (status == IBV_WC_WR_FLUSH_ERR) /* as a connection's first error */
        return ", as when that PE has tried to reach memory that is unregistered here";
    return "";
}

/* A completion stands for the unsignalled requests before it too. Of a failed one, only the id and
 * the status are valid. */
static void sent(const struct ibv_wc *completion)
{
    struct verbs_connection *connection = verbs.connections[verbs_id_number(completion->wr_id)];
    uint32_t position = (uint32_t)completion->wr_id;
    struct verbs_work work = connection->work[position % VERBS_SEND_DEPTH];
    outstanding -= position + 1 - connection->retired;
    connection->retired = position + 1;
    connection->direct_reads -= is_direct_read(work.transfer);
    bool succeeded = completion->status == IBV_WC_SUCCESS;
    if (succeeded && work.buffer && work.transfer && !work.transfer->write)
        ph_copy(work.transfer->local, work.buffer->data, work.transfer->bytes);
    release(connection, work);
    if (!succeeded)
        verbs_end(connection, "%s (verbs status %d, vendor code %#x)%s",
                  ibv_wc_status_str(completion->status), completion->status, completion->vendor_err,
                  hint_for(completion->status));
    else if (work.transfer)
        verbs.backend.events->transferred(verbs.backend.events, work.transfer);
}

static char *receive_buffer(uint32_t number)
{
    return (char *)receive_pages->addr + (size_t)number * VERBS_MAX_MESSAGE;
}

static int post_receive(uint32_t number)
{
    struct ibv_recv_wr request = {.wr_id = verbs_id(VERBS_RECEIVED, number, 0),
                                  .sg_list =
                                      &(struct ibv_sge){(uintptr_t)receive_buffer(number),
                                                        VERBS_MAX_MESSAGE, receive_pages->lkey},
                                  .num_sge = 1};
    struct ibv_recv_wr *refused;
    return ibv_post_srq_recv(verbs.receive_queues[number / VERBS_RECEIVE_DEPTH], &request,
                             &refused);
}

static void take_notice(uint32_t immediate)
{
    uint32_t rank = immediate >> 1;
    struct verbs_connection *connection =
        rank < (uint32_t)ph_job.size ? verbs.connections[rank] : nullptr;
    if (connection && (immediate & 1) == VERBS_FAREWELL)
        verbs_end(connection, "it closed the connection");
    else if (connection)
        connection->usable = !connection->ended;
}

/* A message that was lost is for its sender to notice. */
static void received(const struct ibv_wc *completion)
{
    uint32_t number = verbs_id_number(completion->wr_id);
    if (completion->status == IBV_WC_SUCCESS && completion->opcode == IBV_WC_RECV)
        verbs.backend.events->received(verbs.backend.events, -1, receive_buffer(number),
                                       completion->byte_len);
    else if (completion->status == IBV_WC_SUCCESS)
        take_notice(ntohl(completion->imm_data));
    int result = post_receive(number);
    if (ph_unlikely(result))
        ph_fatal(PH_ENGINE, "ibv_post_srq_recv failed on %s: %s; check dmesg",
                 verbs.backend.description, strerror(result));
}

bool verbs_complete(void)
{
    struct ibv_wc completions[COMPLETIONS_PER_POLL];
    int count = ibv_poll_cq(verbs.completions, COMPLETIONS_PER_POLL, completions);
    if (ph_unlikely(count < 0))
        ph_fatal(PH_ENGINE, "ibv_poll_cq failed on %s; check dmesg", verbs.backend.description);
    for (const struct ibv_wc *completion = completions; completion < completions + count;
         completion++) {
        enum verbs_kind kind = verbs_id_kind(completion->wr_id);
        if (kind == VERBS_SENT)
            sent(completion);
        else if (kind == VERBS_RECEIVED)
            received(completion);
        else
            verbs_datagram_completed(completion);
    }
    return count > 0;
}

bool verbs_receives_open(struct ph_error *error)
{
    uint32_t count = verbs.receive_queue_count * VERBS_RECEIVE_DEPTH;
    if (!(receive_pages = verbs_pages_create((size_t)count * VERBS_MAX_MESSAGE, error)))
        return false;
    for (unsigned i = 0; i < verbs.receive_queue_count; i++) {
        struct ibv_srq_init_attr shape = {.attr = {.max_wr = VERBS_RECEIVE_DEPTH, .max_sge = 1}};
        if (!(verbs.receive_queues[i] = ibv_create_srq(verbs.domain, &shape)))
            return verbs_fail(error, "ibv_create_srq");
    }
    for (uint32_t number = 0; number < count; number++) {
        if ((errno = post_receive(number)))
            return verbs_fail(error, "ibv_post_srq_recv");
    }
    return true;
}

void verbs_receives_close(void)
{
    for (unsigned i = 0; i < verbs.receive_queue_count && verbs.receive_queues[i]; i++)
        ibv_destroy_srq(verbs.receive_queues[i]);
    verbs_pages_destroy(receive_pages);
}
