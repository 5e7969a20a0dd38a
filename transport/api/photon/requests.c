#include "transport/api/photon/requests.h"

#include "transport/api/photon/datagram.h"
#include "transport/collective/deferred.h"

#include <inttypes.h>

/* The record may be the program's own, and then has no handle of ours. */
struct finished {
    photonRequest foreign;
    photon_rid id;
};

struct ph_lock requests_lock;
struct ph_queue finished_requests;

static struct ph_table handles;
static photon_rid last_handle;
static size_t collectives_under_way;

/* Complete and not yet reported: [0] locally, [1] by a FIN. */
static TAILQ_HEAD(complete_list, request) complete[] = {TAILQ_HEAD_INITIALIZER(complete[0]),
                                                        TAILQ_HEAD_INITIALIZER(complete[1])};

static bool is_complete(const struct request *request)
{
    return request->started && !request->pending;
}

static void set_listed(struct request *request, bool listed)
{
    struct complete_list *list = &complete[request->kind == REQUEST_ADVERT];
    if (listed && !request->listed)
        TAILQ_INSERT_TAIL(list, request, in_complete);
    if (!listed && request->listed)
        TAILQ_REMOVE(list, request, in_complete);
    request->listed = listed;
}

static void destroy(struct request *request)
{
    api_count_requests(request->public.proc, -1);
    event_free(&request->event);
    free(request);
}

static void kill_handle(struct ph_entry *entry)
{
    struct request *request = ph_container_of(entry, struct request, entry);
    set_listed(request, false);
    request->released = true;
    if (request->kind == REQUEST_COLLECTIVE)
        collectives_under_way -= request->pending;
    /* A FIN finds its request by the handle, so nothing else refers to an advert. */
    if (!request->pending || request->kind == REQUEST_ADVERT)
        destroy(request);
}

void request_release(struct request *request)
{
    ph_table_remove(&handles, &request->entry);
    kill_handle(&request->entry);
}

void requests_release_all(void)
{
    ph_lock(&requests_lock);
    ph_table_clear(&handles, kill_handle);
    ph_unlock(&requests_lock);
    ph_queue_clear(&finished_requests);
}

static void add_finished(photonRequest foreign, photon_rid id)
{
    ph_queue_push(&finished_requests, &(struct finished){foreign, id}, sizeof(struct finished));
}

static void announce_completion(struct request *request)
{
    if (request->released)
        destroy(request);
    else if (request->kind != REQUEST_COLLECTIVE)
        set_listed(request, true);
    else if (request->event.silent)
        request_release(request);
    else
        add_finished(nullptr, request->public.id);
}

void request_add_parts(struct request *request, size_t parts)
{
    request->started = true;
    request->reported = false;
    request->pending += parts;
    if (request->kind == REQUEST_COLLECTIVE)
        collectives_under_way += parts;
    set_listed(request, !request->pending);
}

void request_end_part(struct request *request)
{
    if (request->kind == REQUEST_COLLECTIVE && !request->released)
        collectives_under_way--;
    if (--request->pending == 0)
        announce_completion(request);
}

bool requests_await_collective(void)
{
    ph_lock(&requests_lock);
    bool any = collectives_under_way;
    ph_unlock(&requests_lock);
    return any;
}

static void part_ended(struct ph_completion *completion)
{
    ph_lock(&requests_lock);
    request_end_part(ph_container_of(completion, struct request, completion));
    ph_unlock(&requests_lock);
}

static photon_rid add_handle(struct request *request, enum request_kind kind, int rank, int tag,
                             uint64_t size)
{
    api_count_requests(rank, 1);
    request->public = (struct photon_req_t){++last_handle, rank, tag};
    request->kind = kind;
    request->size = size;
    request->completion.signal = part_ended;
    request->event.local = true;
    if (kind != REQUEST_COLLECTIVE)
        request->event.number = last_handle;
    ph_table_add(&handles, &request->entry, last_handle);
    return last_handle;
}

photon_rid request_open(struct request *request, enum request_kind kind, int rank, int tag,
                        uint64_t size)
{
    ph_lock(&requests_lock);
    photon_rid id = add_handle(request, kind, rank, tag, size);
    ph_unlock(&requests_lock);
    return id;
}

struct request *request_start(enum request_kind kind, int rank, int tag, uint64_t size,
                              size_t parts, photon_rid *handle)
{
    struct request *request = ph_alloc_zeroed(1, sizeof *request);
    ph_lock(&requests_lock);
    *handle = add_handle(request, kind, rank, tag, size);
    request_add_parts(request, parts);
    ph_unlock(&requests_lock);
    return request;
}

struct request *request_find(photon_rid id)
{
    struct ph_entry *entry = ph_table_find(&handles, id);
    return entry ? ph_container_of(entry, struct request, entry) : nullptr;
}

void request_fill_status(photonStatus status, int rank, photon_rid id, int tag, uint64_t size)
{
    if (status)
        *status = (struct photon_status_t){datagram_port_address(rank), id, size, tag, 1, 0};
}

static void report(struct request *request)
{
    request->reported = true;
    set_listed(request, false);
    if (!request->owes_fin && request->kind != REQUEST_COLLECTIVE)
        request_release(request);
}

enum outcome { UNKNOWN, NOT_STARTED, UNDER_WAY, COMPLETE, FAILED };

static enum outcome examine(const char *call, photon_rid id, int *type, photonStatus status)
{
    int rank = 0;
    ph_lock(&requests_lock);
    struct request *request = request_find(id);
    enum outcome outcome = UNKNOWN;
    if (request) {
        outcome = is_complete(request) ? COMPLETE : request->started ? UNDER_WAY : NOT_STARTED;
        bool datagram = request->kind == REQUEST_SEND || request->kind == REQUEST_MESSAGE;
        if (type)
            *type = datagram ? 2 : request->kind == REQUEST_ADVERT;
    }
    if (outcome == COMPLETE) {
        rank = request->public.proc;
        request_fill_status(status, rank, id, request->public.tag, request->size);
        report(request);
    }
    ph_unlock(&requests_lock);
    return api_check_outcome(call, rank) ? FAILED : outcome;
}

int photon_test(photon_rid request, int *flag, int *type, photonStatus status)
{
    PH_PROFILED(__func__);
    int refusal = api_check_result(__func__, flag);
    if (refusal && flag)
        *flag = -1;
    if (refusal)
        return refusal == PHOTON_ERROR_NOINIT ? refusal : -1;
    enum outcome outcome = examine(__func__, request, type, status);
    if ((outcome == NOT_STARTED || outcome == UNDER_WAY) && api_poll())
        outcome = examine(__func__, request, type, status);
    *flag = outcome == UNKNOWN || outcome == FAILED ? -1 : outcome == COMPLETE;
    return outcome == FAILED ? -1 : outcome == UNKNOWN;
}

int photon_wait(photon_rid request)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    if (status)
        return status;
    enum outcome outcome = examine(__func__, request, nullptr, nullptr);
    if (outcome == UNKNOWN)
        return request_refuse_unknown(__func__, request, "a live handle");
    if (outcome == NOT_STARTED)
        return REFUSE(__func__,
                      "request %" PRIu64 " has not been started, so this would never return; post "
                      "its transfer, FIN, join or receive first",
                      request);
    /* If it vanishes, another thread has reaped it or it has freed itself. */
    for (struct ph_wait wait = {}; outcome == UNDER_WAY;
         outcome = examine(__func__, request, nullptr, nullptr))
        ph_deferred_wait_step(&wait);
    return outcome == FAILED ? PHOTON_ERROR : PHOTON_OK;
}

static int wait_any(const char *call, struct complete_list *list, int *rank, photon_rid *id)
{
    for (struct ph_wait wait = {}; api_running(); ph_deferred_wait_step(&wait)) {
        ph_lock(&requests_lock);
        struct request *request = TAILQ_FIRST(list);
        struct photon_req_t found = request ? request->public : (struct photon_req_t){};
        if (request)
            report(request);
        ph_unlock(&requests_lock);
        if (!found.id)
            continue;
        if (rank)
            *rank = found.proc;
        if (id)
            *id = found.id;
        return api_check_outcome(call, found.proc);
    }
    return api_refuse_early(call);
}

int photon_wait_any(int *ret_proc, photon_rid *ret_req)
{
    PH_PROFILED(__func__);
    return wait_any(__func__, &complete[0], ret_proc, ret_req);
}

int photon_wait_any_ledger(int *ret_proc, photon_rid *ret_req)
{
    PH_PROFILED(__func__);
    return wait_any(__func__, &complete[1], ret_proc, ret_req);
}

int photon_cancel(photon_rid request, int flags)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    if (status)
        return status;
    if (flags & PHOTON_SHUTDOWN) {
        requests_release_all();
        return PHOTON_OK;
    }
    ph_lock(&requests_lock);
    struct request *found = request_find(request);
    bool known = found;
    if (known)
        request_release(found);
    ph_unlock(&requests_lock);
    return known ? PHOTON_OK : request_refuse_unknown(__func__, request, "a live handle");
}

photonRequest photon_lookup_request(photon_rid request)
{
    ph_lock(&requests_lock);
    struct request *found = request_find(request);
    ph_unlock(&requests_lock);
    return (photonRequest)found;
}

int photon_pwc_add_req(photonRequest req)
{
    PH_PROFILED(__func__);
    int status = api_check_result(__func__, req);
    if (!status)
        add_finished(photon_lookup_request(req->id) == req ? nullptr : req, req->id);
    return status;
}

photonRequest photon_pwc_pop_req(int)
{
    photonRequest request = nullptr;
    for (struct finished next; !request && ph_queue_pop(&finished_requests, &next, sizeof next);)
        request = next.foreign ? next.foreign : photon_lookup_request(next.id);
    return request;
}

bool requests_take_event(struct event *event)
{
    bool found = false;
    for (struct finished next; !found && ph_queue_pop(&finished_requests, &next, sizeof next);) {
        *event = (struct event){.local = true, .number = next.id};
        ph_lock(&requests_lock);
        struct request *request = next.foreign ? nullptr : request_find(next.id);
        found = next.foreign || request;
        if (request) {
            *event = request->event;
            request->event.id_bytes = 0; /* The bytes have a new owner. */
            request_release(request);
        }
        ph_unlock(&requests_lock);
    }
    return found;
}
