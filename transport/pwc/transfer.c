#include "transport/pwc/transfer.h"

#include "transport/pwc/grant.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/watch.h"

struct job {
    struct ph_item item;
    struct ph_peer *peer;
    struct ph_large_copy rest; /* what has not been issued yet */
    unsigned holds;            /* the outbox, and each part or request in flight */
    size_t lent;               /* bytes of a write that have not been seen to leave the source */
    bool in_pieces, confirming, awaiting_grant;
    struct ph_grant grant;
    struct ph_completion granted, answered;
};

struct part {
    struct ph_transfer transfer;
    struct job *job;
    struct ph_known_grant *borrowed;
};

static void release(struct job *job)
{
    if (--job->holds)
        return;
    atomic_fetch_sub_explicit(job->rest.unfinished, 1, memory_order_release);
    ph_complete(job->rest.completion);
    ph_spare_give(&job->peer->port->spare_jobs, job);
}

static void retire(struct ph_item *item)
{
    release((struct job *)item);
}

static void issued(struct job *job, size_t bytes)
{
    job->rest.local += bytes;
    job->rest.address += bytes;
    job->rest.bytes -= bytes;
}

static unsigned *in_flight(const struct job *job)
{
    return job->rest.write ? &job->peer->writes_in_flight : &job->peer->reads_in_flight;
}

static void part_started(struct job *job)
{
    job->holds++;
    ++*in_flight(job);
    ph_watch(job->peer);
}

static void part_ended(struct job *job)
{
    --*in_flight(job);
    job->peer->advanced = true;
    release(job);
}

static void drop_part(struct part *part)
{
    struct ph_port *port = part->job->peer->port;
    if (part->borrowed)
        ph_grant_return(port, part->borrowed);
    ph_spare_give(&port->spare_parts, part);
}

void ph_transfer_left_source(struct ph_transfer *transfer)
{
    struct job *job = ((struct part *)transfer)->job;
    job->lent -= transfer->bytes;
    if (job->lent)
        return;
    ph_complete(job->rest.completion);
    job->rest.completion = nullptr;
}

void ph_transfer_finished(struct ph_transfer *transfer)
{
    struct part *part = (struct part *)transfer;
    struct job *job = part->job;
    drop_part(part);
    part_ended(job);
}

static void answered(struct ph_completion *completion)
{
    part_ended(ph_container_of(completion, struct job, answered));
}

static struct ph_access_record access_record(const struct job *job, enum ph_record_kind kind,
                                             size_t bytes)
{
    return (struct ph_access_record){
        {.kind = kind, .size = bytes}, job->rest.key, job->rest.address};
}

static bool issue_piece(struct job *job)
{
    size_t bytes = ph_min(job->rest.bytes, ph_port_max_payload(job->peer->port));
    bool write = job->rest.write;
    struct ph_access_record record =
        access_record(job, write ? PH_RECORD_PUT : PH_RECORD_GET, bytes);
    struct ph_request request = {job->rest.local, bytes, &job->answered};
    if (!ph_outbox_try(job->peer, &record, sizeof record, job->rest.local, write ? bytes : 0,
                       write ? nullptr : &request))
        return false;
    if (write)
        job->confirming = true;
    else
        part_started(job);
    issued(job, bytes);
    return true;
}

static void granted(struct ph_completion *completion)
{
    struct job *job = ph_container_of(completion, struct job, granted);
    ph_grant_remember(job->peer, job->rest.key, job->rest.address, &job->grant);
    job->awaiting_grant = false;
}

/* The grant for the next byte, or NULL while it is being fetched. */
static const struct ph_grant *find_grant(struct job *job)
{
    struct ph_peer *peer = job->peer;
    if (!peer->port->backend->ops->expose) {
        job->grant = (struct ph_grant){
            job->rest.address, job->rest.bytes, {job->rest.key, job->rest.address}, true};
        return &job->grant;
    }
    if (job->awaiting_grant)
        return nullptr;
    const struct ph_grant *grant = ph_grant_recall(peer, job->rest.key, job->rest.address);
    if (!grant) {
        /* Naming the whole rest lets the target refuse an overrun before any byte moves. */
        struct ph_access_record record =
            access_record(job, PH_RECORD_KEY, ph_min(job->rest.bytes, UINT32_MAX));
        struct ph_request request = {&job->grant, sizeof job->grant, &job->granted};
        job->awaiting_grant = ph_outbox_try(peer, &record, sizeof record, nullptr, 0, &request);
    }
    return grant;
}

static enum ph_post post_part(struct job *job, const struct ph_grant *grant, bool direct)
{
    if (!grant->usable || job->peer->exited)
        return PH_DECLINED;
    struct ph_port *port = job->peer->port;
    struct ph_backend *backend = port->backend;
    uint64_t offset = job->rest.address - grant->start;
    struct part *part = ph_spare_take(&port->spare_parts, sizeof *part);
    *part =
        (struct part){.transfer = {.write = job->rest.write,
                                   .direct = direct,
                                   .rank = job->peer->rank,
                                   .local = job->rest.local,
                                   .bytes = ph_min(ph_min(job->rest.bytes, grant->size - offset),
                                                   backend->max_transfer),
                                   .remote = {grant->remote.key, grant->remote.address + offset}},
                      .job = job};
    if (backend->registers_local && !direct)
        part->borrowed = ph_grant_borrow(port, &part->transfer);
    enum ph_post result = backend->ops->transfer(backend, job->peer->handle, &part->transfer);
    if (result == PH_DONE || result == PH_PENDING)
        issued(job, part->transfer.bytes);
    if (result == PH_PENDING)
        part_started(job);
    else
        drop_part(part);
    return result;
}

static bool issue_part(struct job *job)
{
    const struct ph_grant *grant = find_grant(job);
    if (!grant)
        return false;
    enum ph_post result = post_part(job, grant, false);
    job->in_pieces = result == PH_DECLINED;
    return result != PH_RETRY;
}

static bool advance(struct ph_peer *peer, struct ph_item *item)
{
    struct job *job = (struct job *)item;
    while (job->rest.bytes) {
        if (!(job->in_pieces ? issue_piece(job) : issue_part(job)))
            return false;
    }
    if (job->confirming) {
        struct ph_record sync = {.kind = PH_RECORD_SYNC};
        if (!ph_outbox_try(peer, &sync, sizeof sync, nullptr, 0,
                           &(struct ph_request){.completion = &job->answered}))
            return false;
        part_started(job);
    }
    return true;
}

static struct job *make_job(struct ph_peer *peer, const struct ph_large_copy *copy)
{
    struct job *job = ph_spare_take(&peer->port->spare_jobs, sizeof *job);
    *job = (struct job){.item = {.weight = sizeof *job, .advance = advance, .retire = retire},
                        .peer = peer,
                        .rest = *copy,
                        .holds = 1,
                        .lent = copy->bytes,
                        .granted = {granted},
                        .answered = {answered}};
    return job;
}

void ph_transfer_start(struct ph_peer *peer, const struct ph_large_copy *copy)
{
    ph_outbox_add(peer, &make_job(peer, copy)->item);
}

bool ph_transfer_directly(struct ph_peer *peer, const struct ph_large_copy *copy)
{
    /* An open request of the engine's own may stand for pieces that still wait at the target. */
    if (!STAILQ_EMPTY(&peer->outbox) || ph_requests_outstanding(&peer->own_requests) ||
        peer->exited)
        return false;
    const struct ph_grant *grant = ph_grant_recall(peer, copy->key, copy->address);
    if (!grant)
        ph_grant_ask(peer, copy->key, copy->address);
    if (!grant || !ph_within(copy->address - grant->start, copy->bytes, grant->size))
        return false;
    struct job *job = make_job(peer, copy);
    post_part(job, grant, true);
    if (job->rest.bytes) {
        ph_spare_give(&peer->port->spare_jobs, job);
        return false;
    }
    atomic_fetch_add_explicit(copy->unfinished, 1, memory_order_relaxed);
    release(job);
    return true;
}
