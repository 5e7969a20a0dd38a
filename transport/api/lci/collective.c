/* The LCIX_ collectives go up a binomial tree and down again, in long messages. The engine's
 * collectives do not fit: they cut a reduction into slices, which an LCI_op_t may not survive since
 * its element size is unknown, and they are matched by order where these are matched by tag. */
#include "transport/api/lci/check.h"
#include "transport/api/lci/long.h"
#include "transport/api/lci/memory.h"

enum phase { GATHERING, MEETING_PARENT, SPREADING, FINISHED };

struct LCIX_collective_s {
    const char *call;
    LCI_endpoint_t ep;
    LCI_lbuffer_t buffer;
    LCI_op_t op;
    bool gathers;
    int root;
    struct lci_event event;

    enum phase phase;
    int64_t place;    /* in the tree, whose root is 0 */
    int64_t distance; /* to the next child */
    void *incoming;   /* a child's contribution */
    int pending;
    struct lci_sync done;
};

static int rank_at(LCIX_collective_t coll, int64_t place)
{
    return (int)((place + coll->root) % ph_job.size);
}

static bool has_child(LCIX_collective_t coll, int64_t distance)
{
    return !(coll->place & (2 * distance - 1)) && coll->place + distance < ph_job.size;
}

static struct lci_target expect_event(LCIX_collective_t coll)
{
    coll->pending++;
    return (struct lci_target){LCI_COMPLETION_SYNC, &coll->done};
}

/* Offers wait for their receives, so they cannot pile up, and need not wait for credit. */
static void send_to(LCIX_collective_t coll, int64_t place)
{
    LCI_request_t request = {
        .rank = rank_at(coll, place), .tag = coll->event.request.tag, .data.lbuffer = coll->buffer};
    lci_offer(coll->call, coll->ep, LCI_SEND_COLLECTIVE,
              &(struct lci_event){.target = expect_event(coll), .request = request});
}

static void receive_from(LCIX_collective_t coll, int64_t place, void *address)
{
    lci_post_receive(coll->ep, LCI_SEND_COLLECTIVE, rank_at(coll, place), coll->event.request.tag,
                     &(struct lci_receive){.call = coll->call,
                                           .target = expect_event(coll),
                                           .buffer = {nullptr, address, coll->buffer.length}});
}

static void gather(LCIX_collective_t coll)
{
    if (coll->incoming && coll->buffer.length)
        coll->op(coll->buffer.address, coll->incoming, coll->buffer.length);
    if (!coll->gathers || !has_child(coll, coll->distance)) {
        coll->phase = MEETING_PARENT;
        return;
    }
    if (!coll->incoming)
        coll->incoming = ph_alloc_aligned(PH_CACHE_LINE, coll->buffer.length);
    receive_from(coll, coll->place + coll->distance, coll->incoming);
    coll->distance *= 2;
}

/* The parent answers only once it has pulled our part, so one buffer serves both ways. */
static void meet_parent(LCIX_collective_t coll)
{
    int64_t parent = coll->place & (coll->place - 1);
    if (coll->place && coll->gathers)
        send_to(coll, parent);
    if (coll->place)
        receive_from(coll, parent, coll->buffer.address);
    coll->phase = SPREADING;
}

static void spread(LCIX_collective_t coll)
{
    for (int64_t distance = (int64_t)1 << ph_log2(ph_job.size); distance; distance /= 2) {
        if (has_child(coll, distance))
            send_to(coll, coll->place + distance);
    }
    coll->phase = FINISHED;
}

/* Returns whether it got any further. */
static bool advance(LCIX_collective_t coll)
{
    static void (*const steps[])(LCIX_collective_t) = {gather, meet_parent, spread};
    bool advanced = false;
    for (LCI_request_t done; ph_synchronizer_test(&coll->done.events, &done); coll->pending--) {
        if (done.data.lbuffer.length != coll->buffer.length)
            ph_fatal(coll->call, "rank %d passed a length of %zu, and this rank %zu; pass the same",
                     done.rank, done.data.lbuffer.length, coll->buffer.length);
        advanced = true;
    }
    for (; !coll->pending && coll->phase != FINISHED; advanced = true)
        steps[coll->phase](coll);
    return advanced;
}

LCI_error_t LCIX_coll_progress(LCIX_collective_t *coll)
{
    PH_PROFILED(__func__);
    LCIX_collective_t state = coll ? *coll : nullptr;
    if (!state)
        return LCI_OK;
    lci_check_endpoint(__func__, state->ep);
    bool advanced = advance(state);
    if (state->pending)
        return advanced ? LCI_OK : LCI_ERR_RETRY;
    LCI_device_t device = state->ep->device;
    struct lci_event event = state->event;
    ph_synchronizer_destroy(&state->done.events);
    free(state->incoming);
    free(state);
    *coll = nullptr;
    lci_signal_now(device, &event);
    return LCI_OK;
}

/* The plan has the call's arguments, but for the buffer, which is in the request. */
static LCI_error_t start(struct LCIX_collective_s plan, LCI_request_t request,
                         LCI_comp_t completion, LCIX_collective_t *coll)
{
    lci_check_endpoint(plan.call, plan.ep);
    lci_check_tag(plan.call, request.tag);
    lci_check_rank(plan.call, "root", plan.root);
    lci_check_pointer(plan.call, "coll", coll);
    const LCI_mbuffer_t *medium = &request.data.mbuffer;
    if (request.type == LCI_MEDIUM) {
        lci_check_buffer(plan.call, "the buffer", medium->address, medium->length, LCI_MEDIUM_SIZE);
        plan.buffer = (LCI_lbuffer_t){LCI_SEGMENT_ALL, medium->address, medium->length};
    } else {
        lci_check_lbuffer(plan.call, &request.data.lbuffer);
        plan.buffer = request.data.lbuffer;
    }
    if (plan.gathers && plan.buffer.length)
        lci_check_pointer(plan.call, "op", (void *)plan.op);
    plan.event.target = lci_check_target(plan.call, plan.ep, LCI_PORT_MESSAGE, completion);
    plan.event.request = request;
    plan.place = ((int64_t)ph_job.rank - plan.root + ph_job.size) % ph_job.size;
    plan.distance = 1;
    *coll = ph_alloc(sizeof plan);
    **coll = plan;
    lci_sync_init(&(*coll)->done, 1);
    advance(*coll);
    return LCI_OK;
}

#define START(TYPE, DATA, ...)                                                 \
    start((struct LCIX_collective_s){.call = __func__, .ep = ep, __VA_ARGS__}, \
          (LCI_request_t){LCI_OK, -1, tag, TYPE, {DATA}, user_context}, completion, coll)

LCI_error_t LCIX_barrier(LCI_endpoint_t ep, LCI_tag_t tag, LCI_comp_t completion,
                         void *user_context, LCIX_collective_t *coll)
{
    PH_PROFILED(__func__);
    return START(LCI_MEDIUM, .mbuffer = {}, .gathers = true);
}

LCI_error_t LCIX_bcastm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int root, LCI_tag_t tag,
                        LCI_comp_t completion, void *user_context, LCIX_collective_t *coll)
{
    PH_PROFILED(__func__);
    return START(LCI_MEDIUM, .mbuffer = buffer, .root = root);
}

LCI_error_t LCIX_bcastl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int root, LCI_tag_t tag,
                        LCI_comp_t completion, void *user_context, LCIX_collective_t *coll)
{
    PH_PROFILED(__func__);
    return START(LCI_LONG, .lbuffer = buffer, .root = root);
}

LCI_error_t LCIX_allreducem(LCI_endpoint_t ep, LCI_mbuffer_t buffer, LCI_op_t op, LCI_tag_t tag,
                            LCI_comp_t completion, void *user_context, LCIX_collective_t *coll)
{
    PH_PROFILED(__func__);
    return START(LCI_MEDIUM, .mbuffer = buffer, .op = op, .gathers = true);
}

LCI_error_t LCIX_allreducel(LCI_endpoint_t ep, LCI_lbuffer_t buffer, LCI_op_t op, LCI_tag_t tag,
                            LCI_comp_t completion, void *user_context, LCIX_collective_t *coll)
{
    PH_PROFILED(__func__);
    return START(LCI_LONG, .lbuffer = buffer, .op = op, .gathers = true);
}
