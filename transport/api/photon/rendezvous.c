#include "transport/api/photon/rendezvous.h"

#include "transport/api/forwarding.h"
#include "transport/api/photon/direct.h"
#include "transport/api/photon/requests.h"
#include "transport/api/photon/wire.h"
#include "transport/collective/deferred.h"

#include <inttypes.h>

/* Beside PHOTON_SEND_LEDGER and PHOTON_RECV_LEDGER. Forwarders' buffers are kept apart, so
 * that PHOTON_ANY_SOURCE never takes one. */
enum { ANNOUNCEMENTS = 2, FORWARDERS, LEDGERS };
enum { MAX_FORWARDER_OFFERS = 4 * PH_MAX_GUESTS };

struct advert {
    struct wire_header header;
    int ledger, tag;
    photon_rid request;
    struct photon_buffer_t buffer;
};

struct fin {
    struct wire_header header;
    photon_rid request;
};

/* An advert that has arrived. Matching turns it into a request. */
struct offer {
    struct request request;
    struct advert advert;
    int rank;
    struct ph_entry by_rank;
    TAILQ_ENTRY(offer) by_age;
};

/* Under the requests' lock. */
static struct ledger {
    TAILQ_HEAD(, offer) by_age;
    struct ph_table by_rank;
} ledgers[LEDGERS] = {{.by_age = TAILQ_HEAD_INITIALIZER(ledgers[0].by_age)},
                      {.by_age = TAILQ_HEAD_INITIALIZER(ledgers[1].by_age)},
                      {.by_age = TAILQ_HEAD_INITIALIZER(ledgers[2].by_age)},
                      {.by_age = TAILQ_HEAD_INITIALIZER(ledgers[3].by_age)}};

struct pattern {
    int ledger, rank, tag;
    uint64_t size;
};

static const char matched[] = "one from photon_wait_recv_buffer_rdma or _send_buffer_rdma";

static struct ledger *ledger_of(int kind, int rank)
{
    return &ledgers[ph_is_guest(rank) && kind == PHOTON_RECV_LEDGER ? FORWARDERS : kind];
}

void rendezvous_receive_advert(int rank, const struct wire_header *header, size_t)
{
    struct offer *offer = ph_alloc(sizeof *offer);
    *offer = (struct offer){.advert = *(const struct advert *)header, .rank = rank};
    struct ledger *ledger = ledger_of(offer->advert.ledger, rank);
    ph_lock(&requests_lock);
    TAILQ_INSERT_TAIL(&ledger->by_age, offer, by_age);
    ph_table_add(&ledger->by_rank, &offer->by_rank, rank);
    ph_unlock(&requests_lock);
}

void rendezvous_receive_fin(int rank, const struct wire_header *header, size_t)
{
    ph_lock(&requests_lock);
    struct request *request = request_find(((const struct fin *)header)->request);
    if (request && request->kind == REQUEST_ADVERT && request->pending &&
        request->public.proc == rank)
        request_end_part(request);
    ph_unlock(&requests_lock);
}

bool rendezvous_receive_from_guest(int rank, const void *data, size_t bytes)
{
    const struct advert *advert = data;
    if (bytes == sizeof(struct fin) && advert->header.kind == WIRE_FIN) {
        rendezvous_receive_fin(rank, data, bytes);
        return true;
    }
    ph_lock(&requests_lock);
    bool allowed = !api.is_forwarder && bytes == sizeof *advert &&
                   advert->header.kind == WIRE_ADVERT && advert->ledger == PHOTON_RECV_LEDGER &&
                   ledgers[FORWARDERS].by_rank.count < MAX_FORWARDER_OFFERS;
    ph_unlock(&requests_lock);
    if (allowed)
        rendezvous_receive_advert(rank, data, bytes);
    return allowed;
}

static void free_offer(struct ph_entry *entry)
{
    free(ph_container_of(entry, struct offer, by_rank));
}

void rendezvous_close(void)
{
    ph_lock(&requests_lock);
    for (struct ledger *ledger = ledgers; ledger < ledgers + LEDGERS; ledger++) {
        ph_table_clear(&ledger->by_rank, free_offer);
        TAILQ_INIT(&ledger->by_age);
    }
    ph_unlock(&requests_lock);
}

/* The oldest offer from that rank or any, or the one after `offer`. */
static struct offer *next_offer(struct ledger *ledger, int rank, struct offer *offer)
{
    if (rank == PHOTON_ANY_SOURCE)
        return offer ? TAILQ_NEXT(offer, by_age) : TAILQ_FIRST(&ledger->by_age);
    struct ph_entry *entry =
        offer ? ph_table_next(&offer->by_rank) : ph_table_find(&ledger->by_rank, rank);
    return entry ? ph_container_of(entry, struct offer, by_rank) : nullptr;
}

static bool matches(const struct pattern *pattern, const struct advert *advert)
{
    return (pattern->tag < 0 || pattern->tag == advert->tag) &&
           (pattern->size == (uint64_t)PHOTON_ANY_SIZE || pattern->size == advert->buffer.size);
}

static struct offer *take_offer(struct pattern pattern)
{
    struct ledger *ledger = ledger_of(pattern.ledger, pattern.rank);
    ph_lock(&requests_lock);
    struct offer *offer = next_offer(ledger, pattern.rank, nullptr);
    while (offer && !matches(&pattern, &offer->advert))
        offer = next_offer(ledger, pattern.rank, offer);
    if (offer) {
        TAILQ_REMOVE(&ledger->by_age, offer, by_age);
        ph_table_remove(&ledger->by_rank, &offer->by_rank);
    }
    ph_unlock(&requests_lock);
    return offer;
}

static struct offer *await_offer(struct pattern pattern)
{
    struct offer *offer;
    for (struct ph_wait wait = {}; !(offer = take_offer(pattern));)
        ph_deferred_wait_step(&wait);
    return offer;
}

/* NULL, after a message, if it cannot come. */
static struct offer *await_forwarder(const char *call, struct pattern pattern)
{
    struct ph_error error;
    for (struct ph_wait wait = {}; forwarder_will_offer(pattern.rank, pattern.tag, &error);
         ph_deferred_wait_step(&wait)) {
        struct offer *offer = take_offer(pattern);
        if (offer)
            return offer;
    }
    ph_warn(call, "%s", error.text);
    return nullptr;
}

void rendezvous_settle_guest(int rank)
{
    ph_quiet(api.context, rank);
    struct pattern any = {PHOTON_RECV_LEDGER, rank, PHOTON_ANY_TAG, PHOTON_ANY_SIZE};
    for (struct offer *offer; (offer = take_offer(any));)
        free(offer);
}

/* Returns the sender. */
static int await_announcement(int tag)
{
    struct offer *offer =
        await_offer((struct pattern){ANNOUNCEMENTS, PHOTON_ANY_SOURCE, tag, PHOTON_ANY_SIZE});
    int rank = offer->rank;
    free(offer);
    return rank;
}

static int advertise(const char *call, int ledger, int rank, void *base, uint64_t size, int tag,
                     photon_rid *handle)
{
    struct advert advert = {{.kind = WIRE_ADVERT}, ledger, tag, .buffer.size = size};
    bool announces = ledger == ANNOUNCEMENTS;
    int status = api_check_result(call, handle);
    bool to_client = api.is_forwarder && api_is_guest(rank) && ledger == PHOTON_RECV_LEDGER;
    if (!status && !to_client && (rank != PHOTON_ANY_SOURCE || announces))
        status = api_check_target(call, rank);
    if (!status && !announces)
        status = buffers_describe(call, base, size, &advert.buffer);
    if (status)
        return status;
    if (rank == PHOTON_ANY_SOURCE)
        rank = await_announcement(tag);
    if (to_client)
        ph_guest_share(rank, advert.buffer.priv.key0);
    request_start(announces ? REQUEST_LOCAL : REQUEST_ADVERT, rank, tag, size, !announces,
                  &advert.request);
    *handle = advert.request;
    wire_post(rank, &advert.header, sizeof advert, nullptr, 0);
    return PHOTON_OK;
}

int photon_post_recv_buffer_rdma(int proc, void *ptr, uint64_t size, int tag, photon_rid *request)
{
    PH_PROFILED(__func__);
    return advertise(__func__, PHOTON_RECV_LEDGER, proc, ptr, size, tag, request);
}

int photon_post_send_buffer_rdma(int proc, void *ptr, uint64_t size, int tag, photon_rid *request)
{
    PH_PROFILED(__func__);
    return advertise(__func__, PHOTON_SEND_LEDGER, proc, ptr, size, tag, request);
}

int photon_post_send_request_rdma(int proc, uint64_t size, int tag, photon_rid *request)
{
    PH_PROFILED(__func__);
    return advertise(__func__, ANNOUNCEMENTS, proc, nullptr, size, tag, request);
}

static int match(const char *call, struct pattern pattern, photon_rid *handle)
{
    bool forwarded =
        api_is_guest(pattern.rank) && !api.is_forwarder && pattern.ledger == PHOTON_RECV_LEDGER;
    int status = forwarded ? PHOTON_OK : api_check_source(call, pattern.rank);
    if (status || (status = api_check_result(call, handle)))
        return status;
    struct offer *offer = forwarded ? await_forwarder(call, pattern) : await_offer(pattern);
    if (!offer)
        return PHOTON_ERROR;
    offer->request.owes_fin = true;
    *handle = request_open(&offer->request, REQUEST_MATCH, offer->rank, offer->advert.tag,
                           offer->advert.buffer.size);
    return PHOTON_OK;
}

int photon_wait_recv_buffer_rdma(int proc, uint64_t, int tag, photon_rid *request)
{
    PH_PROFILED(__func__);
    return match(__func__, (struct pattern){PHOTON_RECV_LEDGER, proc, tag, PHOTON_ANY_SIZE},
                 request);
}

int photon_wait_send_buffer_rdma(int proc, uint64_t size, int tag, photon_rid *request)
{
    PH_PROFILED(__func__);
    return match(__func__, (struct pattern){PHOTON_SEND_LEDGER, proc, tag, size}, request);
}

int photon_wait_send_request_rdma(int tag)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    if (!status)
        await_announcement(tag);
    return status;
}

static bool peek(struct ledger *ledger, int rank, photonStatus status)
{
    ph_lock(&requests_lock);
    const struct offer *offer = next_offer(ledger, rank, nullptr);
    if (offer)
        request_fill_status(status, offer->rank, offer->advert.request, offer->advert.tag,
                            offer->advert.buffer.size);
    ph_unlock(&requests_lock);
    return offer;
}

int photon_probe_ledger(int proc, int *flag, int type, photonStatus status)
{
    PH_PROFILED(__func__);
    if (flag)
        *flag = 0;
    int refusal =
        api_is_guest(proc) ? api_check_guest(__func__, proc) : api_check_source(__func__, proc);
    if (refusal || (refusal = api_check_result(__func__, flag)))
        return refusal;
    if (type != PHOTON_SEND_LEDGER && type != PHOTON_RECV_LEDGER)
        return REFUSE(__func__, "%d is no ledger; pass PHOTON_SEND_LEDGER or PHOTON_RECV_LEDGER",
                      type);
    struct ledger *ledger = ledger_of(type, proc);
    *flag = peek(ledger, proc, status) || (api_poll() && peek(ledger, proc, status));
    return *flag ? PHOTON_OK : PHOTON_ERROR;
}

/* With the lock held. */
static struct offer *find_match(photon_rid id)
{
    struct request *request = request_find(id);
    return request && request->kind == REQUEST_MATCH ? (struct offer *)request : nullptr;
}

int photon_get_buffer_remote(photon_rid request, photonBuffer ret_buf)
{
    PH_PROFILED(__func__);
    int status = api_check_result(__func__, ret_buf);
    if (status)
        return status;
    ph_lock(&requests_lock);
    const struct offer *offer = find_match(request);
    if (!offer)
        status = request_refuse_unknown(__func__, request, matched);
    else if (offer->request.reported)
        status = REFUSE(__func__, "request %" PRIu64 " is complete; ask before that", request);
    else
        *ret_buf = offer->advert.buffer;
    ph_unlock(&requests_lock);
    return status;
}

/* With the lock held: checks that the match is with that rank, and that its FIN has not gone. */
static int check_open(const char *call, const struct offer *offer, photon_rid id, int rank)
{
    if (!offer)
        return request_refuse_unknown(call, id, matched);
    if (offer->rank != rank)
        return REFUSE(call, "request %" PRIu64 " is with rank %d, not %d; pass that rank", id,
                      offer->rank, rank);
    if (!offer->request.owes_fin)
        return REFUSE(call, "the FIN for request %" PRIu64 " has been sent; send it last, once",
                      id);
    return PHOTON_OK;
}

static int prepare(const char *call, const struct offer *offer, void *local, uint64_t size,
                   uint64_t offset, struct piece *piece)
{
    struct photon_buffer_t remote = offer->advert.buffer;
    if (!ph_within(offset, size, remote.size))
        return REFUSE(call,
                      "%" PRIu64 " bytes at offset %" PRIu64 " overrun the %" PRIu64
                      " that rank %d advertised; check the size and the offset",
                      size, offset, remote.size, offer->rank);
    remote.addr += offset;
    return direct_prepare(call, offer->rank, local, size, &remote, piece);
}

static int move(const char *call, enum direction direction, photon_rid id, int rank, void *local,
                uint64_t size, int tag, uint64_t offset)
{
    int status = api_check(call);
    if (status)
        return status;
    struct piece piece;
    ph_lock(&requests_lock);
    struct offer *offer = find_match(id);
    status = check_open(call, offer, id, rank);
    if (!status && !(status = prepare(call, offer, local, size, offset, &piece))) {
        offer->request.public.tag = tag;
        offer->request.size = size;
        request_add_parts(&offer->request, 1);
    }
    ph_unlock(&requests_lock);
    if (!status)
        direct_move(direction, &piece, &offer->request.completion);
    return status;
}

int photon_post_os_put(photon_rid request, int proc, void *ptr, uint64_t size, int tag,
                       uint64_t r_offset)
{
    PH_PROFILED(__func__);
    return move(__func__, PUT, request, proc, ptr, size, tag, r_offset);
}

int photon_post_os_get(photon_rid request, int proc, void *ptr, uint64_t size, int tag,
                       uint64_t r_offset)
{
    PH_PROFILED(__func__);
    return move(__func__, GET, request, proc, ptr, size, tag, r_offset);
}

int photon_send_FIN(photon_rid request, int proc, int flags)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    if (status)
        return status;
    struct fin fin = {.header.kind = WIRE_FIN};
    ph_lock(&requests_lock);
    struct offer *offer = find_match(request);
    status = check_open(__func__, offer, request, proc);
    if (!status) {
        fin.request = offer->advert.request;
        offer->request.owes_fin = false;
        if (offer->request.reported || flags & PHOTON_REQ_COMPLETED)
            request_release(&offer->request);
        else
            request_add_parts(&offer->request, 0);
    }
    ph_unlock(&requests_lock);
    if (status)
        return status;
    ph_enter(api.context);
    ph_order(api.context, proc);
    wire_send(proc, &fin.header, sizeof fin, nullptr, 0);
    wire_leave(proc);
    return PHOTON_OK;
}
