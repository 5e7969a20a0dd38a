#include "transport/backend/fabric/fabric.h"

#include "transport/base/arithmetic.h"
#include "transport/base/backoff.h"
#include "transport/base/leaks.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <rdma/fi_rma.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECEIVE_BUFFERS = 32,
    SEND_BUFFERS = 64,
    SENDS_PER_PEER = 8, /* so that a stalled peer cannot hold every buffer */
    MAX_INJECT = 256,
    COMPLETIONS_PER_POLL = 16,
};

struct buffer {
    struct fi_context2 context;
    struct buffer *next_free;
    struct fabric_peer *peer;
    alignas(PH_CACHE_LINE) char data[FABRIC_MAX_MESSAGE];
};

/* In ph_transfer.scratch. */
struct transfer_state {
    struct fi_context2 context;
    struct fid_mr *registration;
};
static_assert(sizeof(struct transfer_state) <= sizeof((struct ph_transfer *)0)->scratch, "room");

static struct fabric fabric;
static struct buffer *buffers; /* the receives, then the sends */
static struct buffer *free_sends, *unposted_receives;
static size_t sends_used, sends_in_flight;
static struct fid_mr *buffers_registration;
static void *buffers_descriptor;

bool fabric_succeeded(const struct fabric *self, struct ph_error *error, const char *call,
                      int result)
{
    return result == 0 ||
           ph_fail(error,
                   "%s failed on %s: %s; check ulimit -l and -n, or set PHOTON_FI_PROVIDER to "
                   "another provider",
                   call, self->backend.description, fi_strerror(-result));
}

static bool has_mode(int mode)
{
    return fabric.info->domain_attr->mr_mode & mode;
}

static int register_memory(void *base, size_t bytes, uint64_t access, struct fid_mr **registration)
{
    /* Where the key is ours to choose, its secrecy is what guards the memory. */
    size_t key_bytes = fabric.info->domain_attr->mr_key_size;
    int result;
    int tries = 0;
    do {
        uint64_t key = ph_random() >> (key_bytes && key_bytes < 8 ? 64 - 8 * key_bytes : 0);
        result = fi_mr_reg(fabric.domain, base, bytes, access, 0, key, 0, registration, nullptr);
    } while (result == -FI_ENOKEY && ++tries < 8);
    if (result || !has_mode(FI_MR_ENDPOINT))
        return result;
    result = fi_mr_bind(*registration, &fabric.receiver->fid, 0);
    result = result ? result : fi_mr_enable(*registration);
    if (result)
        fi_close(&(*registration)->fid);
    return result;
}

static void *fabric_expose(struct ph_backend *self, void *base, size_t bytes,
                           struct ph_remote_key *remote)
{
    struct fid_mr *registration;
    uint64_t access =
        FI_REMOTE_READ | FI_REMOTE_WRITE | (self->registers_local ? FI_READ | FI_WRITE : 0);
    if (register_memory(base, bytes, access, &registration) != 0)
        return nullptr;
    *remote = (struct ph_remote_key){fi_mr_key(registration),
                                     has_mode(FI_MR_VIRT_ADDR) ? (uintptr_t)base : 0};
    return registration;
}

static void fabric_conceal(struct ph_backend *, void *exposure)
{
    fi_close(&((struct fid_mr *)exposure)->fid);
}

static uint64_t fabric_connect(struct ph_backend *, int rank,
                               const struct ph_endpoint_address *address)
{
    return (uintptr_t)fabric.endpoints->find(&fabric, rank, address);
}

static bool is_reachable(struct fabric_peer *peer)
{
    if (ph_unlikely(!peer->endpoint) && fabric.endpoints->reach)
        fabric.endpoints->reach(&fabric, peer);
    return peer->endpoint;
}

static void report_failure(int rank, const char *cause)
{
    fabric.backend.events->failed(fabric.backend.events, rank, cause);
}

static bool was_posted(const struct fabric_peer *peer, ssize_t result)
{
    if (ph_unlikely(result && result != -FI_EAGAIN))
        report_failure(peer->rank, fi_strerror((int)-result));
    return result == 0;
}

static enum ph_post fabric_send(struct ph_backend *self, uint64_t handle, const struct iovec *parts,
                                int count, size_t bytes)
{
    struct fabric_peer *peer = (struct fabric_peer *)(uintptr_t)handle;
    if (!is_reachable(peer))
        return PH_RETRY;
    /* Closing discards what has not left, and only a completion tells that it has. */
    if (!self->leaving && bytes <= ph_min(MAX_INJECT, fabric.info->tx_attr->inject_size)) {
        char small[MAX_INJECT];
        ph_gather(small, parts, count);
        return was_posted(peer, fi_inject(peer->endpoint, small, bytes, peer->address)) ? PH_DONE
                                                                                        : PH_RETRY;
    }

    if (!free_sends && sends_used < SEND_BUFFERS) { /* Buffers never used cost no memory. */
        free_sends = &buffers[RECEIVE_BUFFERS + sends_used++];
        free_sends->next_free = nullptr;
    }
    struct buffer *buffer = free_sends;
    if (!buffer || peer->sends_in_flight == SENDS_PER_PEER)
        return PH_RETRY;
    ph_gather(buffer->data, parts, count);
    if (!was_posted(peer, fi_send(peer->endpoint, buffer->data, bytes, buffers_descriptor,
                                  peer->address, buffer)))
        return PH_RETRY;
    free_sends = buffer->next_free;
    buffer->peer = peer;
    peer->sends_in_flight++;
    sends_in_flight++;
    return PH_DONE;
}

static void end_transfer(struct transfer_state *state)
{
    if (state->registration)
        fi_close(&state->registration->fid);
}

static enum ph_post fabric_transfer(struct ph_backend *, uint64_t handle,
                                    struct ph_transfer *transfer)
{
    struct fabric_peer *peer = (struct fabric_peer *)(uintptr_t)handle;
    if (!is_reachable(peer))
        return PH_RETRY;
    struct transfer_state *state = (struct transfer_state *)transfer->scratch;
    state->registration = nullptr;
    if (has_mode(FI_MR_LOCAL) && !transfer->local_exposure &&
        register_memory(transfer->local, transfer->bytes, transfer->write ? FI_WRITE : FI_READ,
                        &state->registration))
        return PH_DECLINED;
    struct fid_mr *local = state->registration ? state->registration : transfer->local_exposure;
    void *descriptor = local ? fi_mr_desc(local) : nullptr;
    struct fi_msg_rma message = {
        .msg_iov = &(struct iovec){transfer->local, transfer->bytes},
        .desc = &descriptor,
        .iov_count = 1,
        .addr = peer->address,
        .rma_iov =
            &(struct fi_rma_iov){transfer->remote.address, transfer->bytes, transfer->remote.key},
        .rma_iov_count = 1,
        .context = state,
    };
    if (was_posted(peer, transfer->write ? fi_writemsg(peer->endpoint, &message,
                                                       FI_COMPLETION | FI_DELIVERY_COMPLETE)
                                         : fi_readmsg(peer->endpoint, &message, FI_COMPLETION)))
        return PH_PENDING;
    end_transfer(state);
    return PH_RETRY;
}

static void post_receives(void)
{
    while (unposted_receives &&
           fi_recv(fabric.receiver, unposted_receives->data, FABRIC_MAX_MESSAGE, buffers_descriptor,
                   FI_ADDR_UNSPEC, unposted_receives) == 0)
        unposted_receives = unposted_receives->next_free;
}

static void push(struct buffer **list, struct buffer *buffer)
{
    buffer->next_free = *list;
    *list = buffer;
}

static void report_failed_transfer(const struct ph_transfer *transfer, const char *failure)
{
    struct ph_error cause;
    ph_fail(
        &cause,
        "a large transfer failed with %s, as it does when that PE has ended or the key is stale",
        failure);
    report_failure(transfer->rank, cause.text);
}

/* The context tells what an operation was: providers do not all set the flags of a failed one. */
static void complete(void *context, size_t bytes, const char *failure)
{
    struct ph_backend_events *events = fabric.backend.events;
    struct buffer *buffer = context;
    size_t index = ((uintptr_t)context - (uintptr_t)buffers) / sizeof *buffers;
    if (index < RECEIVE_BUFFERS) {
        if (!failure) /* A lost message is for its sender to notice. */
            events->received(events, -1, buffer->data, bytes);
        push(&unposted_receives, buffer);
    } else if (index < RECEIVE_BUFFERS + SEND_BUFFERS) {
        buffer->peer->sends_in_flight--;
        sends_in_flight--;
        push(&free_sends, buffer);
        if (failure)
            report_failure(buffer->peer->rank, failure);
    } else if (context) {
        struct ph_transfer *transfer = ph_container_of(context, struct ph_transfer, scratch);
        end_transfer(context);
        if (failure)
            report_failed_transfer(transfer, failure);
        else
            events->transferred(events, transfer);
    }
}

/* A device's own status says more than the error number that stands for it. */
static void complete_failed(const struct fi_cq_err_entry *failure)
{
    char room[160];
    const char *status = failure->prov_errno ? fi_cq_strerror(fabric.queue, failure->prov_errno,
                                                              failure->err_data, room, sizeof room)
                                             : nullptr;
    struct ph_error cause;
    ph_fail(&cause, "%s (%s)", fi_strerror(failure->err), status ? status : "no detail");
    complete(failure->op_context, 0, cause.text);
}

static bool poll_queue(void)
{
    struct fi_cq_msg_entry entries[COMPLETIONS_PER_POLL];
    ssize_t count = fi_cq_read(fabric.queue, entries, COMPLETIONS_PER_POLL);
    for (ssize_t i = 0; i < count; i++)
        complete(entries[i].op_context, entries[i].len, nullptr);
    if (ph_unlikely(count < 0 && count != -FI_EAGAIN && count != -FI_EAVAIL && count != -FI_EINTR))
        ph_fatal(PH_ENGINE, "fi_cq_read failed on %s: %s; FI_LOG_LEVEL=warn tells more",
                 fabric.backend.description, fi_strerror((int)-count));
    struct fi_cq_err_entry failure = {};
    if (count == -FI_EAVAIL && fi_cq_readerr(fabric.queue, &failure, 0) == 1)
        complete_failed(&failure);
    post_receives();
    return count > 0 || count == -FI_EAVAIL;
}

static bool fabric_poll(struct ph_backend *)
{
    return poll_queue() || (fabric.endpoints->poll && fabric.endpoints->poll(&fabric));
}

static int fabric_arm(struct ph_backend *)
{
    int descriptor = fabric.endpoints->arm(&fabric);
    /* Arming makes the provider progress, which may have completed something. */
    return descriptor >= 0 && poll_queue() ? PH_BACKEND_BUSY : descriptor;
}

static void fabric_close(struct ph_backend *self)
{
    uint64_t deadline = ph_now() + 200 * PH_MILLISECOND;
    while ((fabric_poll(self) || sends_in_flight) && ph_now() < deadline)
        continue;
    /* rxm can crash here (see choice.c), and holds nothing that the kernel does not take back.
     * Other providers have files to remove or threads to stop. */
    if (strcmp(fabric.info->fabric_attr->prov_name, "verbs;ofi_rxm") == 0)
        return;
    if (buffers_registration && has_mode(FI_MR_ENDPOINT))
        fi_close(&buffers_registration->fid);
    fabric.endpoints->close(&fabric);
    if (buffers_registration && !has_mode(FI_MR_ENDPOINT))
        fi_close(&buffers_registration->fid);
    fi_close(&fabric.queue->fid);
    if (fi_close(&fabric.domain->fid) == 0) /* It stays while the program has memory exposed. */
        fi_close(&fabric.fabric->fid);
}

static bool open_buffers(struct ph_error *error)
{
    size_t bytes = (RECEIVE_BUFFERS + SEND_BUFFERS) * sizeof *buffers;
    buffers = aligned_alloc(PH_CACHE_LINE, bytes);
    if (!buffers)
        return ph_fail(error, "out of memory for network buffers; check ulimit -v");
    if (has_mode(FI_MR_LOCAL)) {
        if (!fabric_succeeded(
                &fabric, error, "fi_mr_reg",
                register_memory(buffers, bytes, FI_SEND | FI_RECV, &buffers_registration)))
            return false;
        buffers_descriptor = fi_mr_desc(buffers_registration);
    }
    for (int i = 0; i < RECEIVE_BUFFERS; i++)
        push(&unposted_receives, &buffers[i]);
    post_receives();
    return true;
}

/* rxm sizes its queues for 1024 peers unless told, which is more than some devices allow. */
static void announce_job_size(void)
{
    char size[24];
    snprintf(size, sizeof size, "%zu", ph_max(ph_job.size, 16));
    if (ph_job.size < 1024)
        setenv("FI_UNIVERSE_SIZE", size, 0);
}

struct ph_backend *ph_module_open(const struct ph_settings *settings, struct ph_error *error)
{
    static const struct ph_backend_ops ops = {
        .connect = fabric_connect,
        .send = fabric_send,
        .transfer = fabric_transfer,
        .poll = fabric_poll,
        .arm = fabric_arm,
        .expose = fabric_expose,
        .conceal = fabric_conceal,
        .close = fabric_close,
    };
    announce_job_size();
    struct fi_info *info = fabric.info = fabric_choose(settings, error);
    if (!info)
        return nullptr;
    bool connected = info->ep_attr->type == FI_EP_MSG;
    fabric.endpoints = connected ? &fabric_connected_ops : &fabric_datagram_ops;
    fabric.backend = (struct ph_backend){
        .ops = &ops,
        .max_message = FABRIC_MAX_MESSAGE,
        .max_transfer = info->ep_attr->max_msg_size,
        .pins = has_mode(FI_MR_ALLOCATED | FI_MR_LOCAL),
        .registers_local = has_mode(FI_MR_LOCAL),
        .sends_follow_writes = connected, /* one TCP stream, which one thread reads in order */
    };
    fabric_describe(info, &fabric.backend);
    PH_LEAKS_EXCUSED();
    bool opened = fabric_succeeded(&fabric, error, "fi_fabric",
                                   fi_fabric(info->fabric_attr, &fabric.fabric, nullptr)) &&
                  fabric_succeeded(&fabric, error, "fi_domain",
                                   fi_domain(fabric.fabric, info, &fabric.domain, nullptr)) &&
                  fabric.endpoints->open(&fabric, error) && open_buffers(error);
    return opened ? &fabric.backend : nullptr;
}

[[gnu::destructor]] static void stop_before_libfabric_does(void)
{
    ph_backend_unloading();
}
