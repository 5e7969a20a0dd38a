/* Turns an init and its join into a call of the shared collectives. */
#include "transport/api/photon/communicators.h"
#include "transport/api/photon/datatype.h"
#include "transport/api/photon/requests.h"
#include "transport/collective/deferred.h"

#include <inttypes.h>

#undef photon_collective_init
#undef photon_collective_init_new_comm
#undef photon_collective_join

static const char join_call[] = "photon_collective_join";

struct arguments {
    void *in, *out;
    int in_count, out_count;
    photonDatatype in_type, out_type;
    int root;
    photonOp op;
};

struct collective {
    struct request request;
    struct ph_deferred deferred;
    const struct communicator *communicator;
    photon_coll kind;
    bool blocks;

    /* From the join. `out` is NULL on a rank that gets no result. */
    void *in, *out;
    size_t count, bytes; /* of one rank's part */
    int root;
    const struct ph_reduction *reduction;
};

static bool reduces(photon_coll kind)
{
    return kind == PHOTON_COLL_REDUCE || kind == PHOTON_COLL_ALLREDUCE || kind == PHOTON_COLL_SCAN;
}

static bool gathers(photon_coll kind)
{
    return kind == PHOTON_COLL_GATHER || kind == PHOTON_COLL_ALLGATHER;
}

/* The shared code gives every member the result, so those that want none lend it scratch. */
static void combine_or_gather(const struct collective *call, struct ph_group *group)
{
    size_t parts = gathers(call->kind) ? call->communicator->size : 1;
    void *scratch = call->out ? nullptr : ph_alloc(parts * call->bytes);
    void *out = call->out ? call->out : scratch;
    const void *in = call->in == PHOTON_IN_PLACE ? out : call->in;
    if (call->kind == PHOTON_COLL_SCAN) {
        ph_scan(group, join_call, out, in, call->count, call->reduction, false);
    } else if (reduces(call->kind)) {
        ph_allreduce(group, join_call, out, in, call->count, call->reduction);
    } else {
        if (call->in == PHOTON_IN_PLACE && call->out)
            in = scratch = memcpy(ph_alloc(call->bytes),
                                  (char *)out + call->communicator->me * call->bytes, call->bytes);
        ph_allgather(group, join_call, out, in, call->bytes);
    }
    free(scratch);
}

static void run(struct ph_deferred *deferred, struct ph_group *group)
{
    const struct collective *call = ph_container_of(deferred, struct collective, deferred);
    if (call->kind == PHOTON_COLL_BARRIER)
        ph_barrier(group, join_call);
    else if (call->kind == PHOTON_COLL_BCAST)
        ph_broadcast(group, join_call, call->root == call->communicator->me ? nullptr : call->in,
                     call->in, call->bytes, call->root);
    else
        combine_or_gather(call, group);
}

static photon_coll blocking_form(photon_coll kind)
{
    switch (kind) {
    case PHOTON_COLL_IBARRIER:
        return PHOTON_COLL_BARRIER;
    case PHOTON_COLL_IALLREDUCE:
        return PHOTON_COLL_ALLREDUCE;
    case PHOTON_COLL_ISCAN:
        return PHOTON_COLL_SCAN;
    default:
        return kind;
    }
}

static int init(const char *call, photonComm handle, photon_coll kind, photon_cid local,
                photon_rid *request, int flags)
{
    bool silent = flags & PHOTON_REQ_PWC_NO_LCE;
    int status = api_check_result(call, request);
    if (status || (!silent && (status = events_check_id(call, "local", &local))))
        return status;
    const struct communicator *communicator = communicator_of(handle);
    if (!communicator)
        return REFUSE(call, "this rank is in no such communicator; pass PHOTON_COMM_WORLD, or one "
                            "whose list has this rank");
    if (kind < PHOTON_COLL_BARRIER || kind >= PHOTON_COLL_MAXVAL)
        return REFUSE(call, "%d is no collective; pass one of the PHOTON_COLL_ kinds", kind);

    struct collective *made = ph_alloc(sizeof *made);
    *made = (struct collective){.request.event.silent = silent,
                                .deferred = {.run = run, .completion = &made->request.completion},
                                .communicator = communicator,
                                .kind = blocking_form(kind),
                                .blocks = blocking_form(kind) == kind};
    if (!silent)
        event_set_id(&made->request.event, &local);
    *request = request_open(&made->request, REQUEST_COLLECTIVE, ph_job.rank, 0, 0);
    return PHOTON_OK;
}

int photon_collective_init(photonComm comm, photon_coll ctype, photon_cid local,
                           photon_rid *request, int flags)
{
    PH_PROFILED(__func__);
    return init(__func__, comm, ctype, local, request, flags);
}

int photon_collective_init_v1(photon_coll ctype, photon_cid local, photon_rid *request, int flags)
{
    PH_PROFILED(__func__);
    return photon_collective_init(PHOTON_COMM_WORLD, ctype, local, request, flags);
}

int photon_collective_init_new_comm(void *active, int num_active, int total, photon_coll ctype,
                                    photon_cid local, photon_rid *request, int flags, photonComm *c)
{
    PH_PROFILED(__func__);
    photonComm made = nullptr;
    int status = communicator_create(__func__, active, num_active, total, c, &made);
    if (c)
        *c = made;
    return status ? status : init(__func__, made, ctype, local, request, flags);
}

int photon_collective_init_new_comm_v1(void *active, int num_active, int total, photon_coll ctype,
                                       photon_cid local, photon_rid *request, int flags)
{
    PH_PROFILED(__func__);
    return photon_collective_init_new_comm(active, num_active, total, ctype, local, request, flags,
                                           nullptr);
}

static uintptr_t type_of(photonDatatype handle)
{
    return (uintptr_t)handle - 1;
}

static const struct ph_reduction *reduction_of(photonDatatype type, photonOp op)
{
    static const enum ph_operator by_handle[] = {PH_SUM, PH_MIN, PH_MAX, PH_PROD,
                                                 PH_OR,  PH_AND, PH_XOR};
    uintptr_t index = (uintptr_t)op - 1;
    return index < PH_OPERATORS ? datatype_reduction(type_of(type), by_handle[index]) : nullptr;
}

/* As in MPI, a gather in place is described by its receiving side. */
static int measure(struct collective *call, const struct arguments *given, bool receives)
{
    bool by_out = (given->in == PHOTON_IN_PLACE && gathers(call->kind)) || !given->in_type;
    int count = by_out ? given->out_count : given->in_count;
    photonDatatype type = by_out ? given->out_type : given->in_type;
    if (count < 0 || !datatype_width(type_of(type)))
        return REFUSE(join_call,
                      "%d elements of type %p are no data; pass a count of 0 or more and a "
                      "handle such as photon_int",
                      count, type);
    call->count = count;
    call->bytes = count * datatype_width(type_of(type));
    if (gathers(call->kind) && receives &&
        (size_t)given->out_count * datatype_width(type_of(given->out_type)) != call->bytes)
        return REFUSE(join_call,
                      "each rank sends %zu bytes, but rcount and rtype say otherwise; describe "
                      "one rank's part with both",
                      call->bytes);
    if (reduces(call->kind) && !(call->reduction = reduction_of(type, given->op)))
        return REFUSE(join_call, "the operation is unknown, or not defined for this type; pass a "
                                 "sum, or another that suits it");
    return PHOTON_OK;
}

static int accept_arguments(struct collective *call, const struct arguments *given)
{
    photon_coll kind = call->kind;
    if (kind == PHOTON_COLL_BARRIER)
        return PHOTON_OK;
    const struct communicator *communicator = call->communicator;
    bool rooted =
        kind == PHOTON_COLL_REDUCE || kind == PHOTON_COLL_GATHER || kind == PHOTON_COLL_BCAST;
    if (rooted && (unsigned)given->root >= (unsigned)communicator->size)
        return REFUSE(join_call, "root %d is not in the communicator; pass one from 0 to %d",
                      given->root, communicator->size - 1);
    bool receives = kind != PHOTON_COLL_BCAST && (!rooted || given->root == communicator->me);
    int status = measure(call, given, receives);
    if (status)
        return status;
    call->root = given->root;
    call->in = given->in;
    call->out = receives ? given->out : nullptr;
    if (given->in == PHOTON_IN_PLACE && !receives) /* Its own part is still in `out`. */
        call->in = given->out;
    if (call->bytes && (!call->in || (receives && !call->out)))
        return REFUSE(join_call, "a buffer that this rank needs is NULL; pass `in`%s",
                      receives ? " and `out`" : "");
    return PHOTON_OK;
}

static int join(photon_rid id, const struct arguments *given)
{
    int status = api_check(join_call);
    if (status)
        return status;
    ph_lock(&requests_lock);
    struct request *request = request_find(id);
    struct collective *call = (struct collective *)request;
    if (!request || request->kind != REQUEST_COLLECTIVE || request->started)
        status = request_refuse_unknown(join_call, id, "a new one from photon_collective_init");
    else if (!(status = accept_arguments(call, given)))
        request_add_parts(request, 1);
    ph_unlock(&requests_lock);
    if (!status)
        (call->blocks ? ph_call_in_turn : ph_defer)(call->communicator->group, &call->deferred);
    return status;
}

int photon_collective_join(photon_rid request, void *in, void *out, int scount, int rcount,
                           photonDatatype stype, photonDatatype rtype, int root, photonOp op)
{
    PH_PROFILED(__func__);
    return join(request, &(struct arguments){in, out, scount, rcount, stype, rtype, root, op});
}

int photon_collective_join_v1(photon_rid request, void *in, void *out, int count,
                              photon_datatype datatype, void *op)
{
    PH_PROFILED(__func__);
    /* The four operations have the same numbers as their handles. */
    uintptr_t number = op ? *(const photon_coll_op *)op : 0;
    photonDatatype type = PHOTON_DATATYPE(datatype);
    return photon_collective_join(request, in, out, count, count, type, type, 0,
                                  number < PHOTON_COLL_TYPE ? (photonOp)number : PHOTON_OP_NULL);
}
