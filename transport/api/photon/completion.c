/* Put and get with completion. */
#include "transport/api/photon/completion.h"

#include "transport/api/photon/events.h"
#include "transport/api/photon/transfer.h"
#include "transport/api/photon/wire.h"

/* Each public call gets a copy of the functions that take this, with its constants folded in. */
struct operation {
    const char *call;
    enum direction direction;
    int rank;
    uint64_t size;
    const struct photon_buffer_t *lbuf, *rbuf;
    photon_cid local, remote;
    int flags;
    pwc_cid_type class;
    pwc_command command;
};

/* A local event whose transfer is still under way. */
struct pending {
    struct ph_completion completion;
    bool wanted;
    struct event event;
};

/* Under the context's lock. The engine says only afterwards whether it has kept a completion. */
static struct pending *spare;

static void transferred(struct ph_completion *completion)
{
    struct pending *pending = (struct pending *)completion;
    const struct event *event = &pending->event;
    if (pending->wanted) {
        *events_begin_local(event->silent) = *event;
        events_end_local(event->silent, event->rank, true);
    } else {
        api_count_requests(event->rank, -1);
    }
    free(pending);
}

PH_INLINE int check_local(const char *call, const struct photon_buffer_t *buffer, uint64_t size,
                          bool packed)
{
    if (ph_unlikely(!buffer || !buffer->addr))
        return REFUSE(call, "the local buffer is NULL; pass one, or a size of 0");
    return packed ? PHOTON_OK : buffers_check_local(call, buffer, size);
}

int completion_check_source(const char *call, const struct photon_buffer_t *buffer, uint64_t size)
{
    return check_local(call, buffer, size, size <= api.packing_limit);
}

static void send_id_with_payload(int rank, struct wire_header *header, const void *id,
                                 const void *payload, size_t bytes)
{
    size_t start = ph_round_up(header->id_bytes, 8);
    char *body = ph_alloc_zeroed(1, start + bytes);
    memcpy(body, id, header->id_bytes);
    memcpy(body + start, payload, bytes);
    wire_send(rank, header, sizeof *header, body, start + bytes);
    free(body);
}

/* A small put may ride with an id that is a number; `riding` is then its place. */
PH_INLINE void leave_with_id(const struct operation *op, bool with_payload,
                             const struct ph_address *riding)
{
    uint64_t number = op->remote.u64;
    struct wire_header header = {.kind = WIRE_ID,
                                 .class = op->class,
                                 .command = op->command,
                                 .id_bytes = op->remote.size ? op->remote.size : sizeof number};
    if (riding) {
        wire_leave_with_number(riding, (void *)op->lbuf->addr, op->size, header, number);
    } else if (!with_payload && !op->remote.size) {
        wire_leave_with_number(&(struct ph_address){.rank = op->rank}, nullptr, 0, header, number);
    } else {
        struct wire_header head = header; /* The other must not need an address. */
        const void *id = op->remote.size ? op->remote.data : &(uint64_t){number};
        if (with_payload)
            send_id_with_payload(op->rank, &head, id, (void *)op->lbuf->addr, op->size);
        else
            wire_send(op->rank, &head, sizeof head, id, head.id_bytes);
        wire_leave(op->rank);
    }
}

PH_INLINE bool wants_local_event(const struct operation *op)
{
    return !(op->flags & PHOTON_REQ_PWC_NO_LCE) ||
           atomic_load_explicit(&class_handlers[op->class], memory_order_relaxed);
}

PH_INLINE void fill_local_event(const struct operation *op, struct event *event)
{
    *event = (struct event){.rank = op->rank,
                            .class = op->class,
                            .command = op->command,
                            .local = true,
                            .silent = (op->flags & PHOTON_REQ_PWC_NO_LCE) != 0,
                            .id_bytes = op->local.size,
                            .number = op->local.u64};
    if (op->local.size)
        event_fill(event, op->local.data, op->local.size);
}

PH_INLINE void add_local_event(const struct operation *op)
{
    bool silent = op->flags & PHOTON_REQ_PWC_NO_LCE;
    fill_local_event(op, events_begin_local(silent));
    events_end_local(silent, op->rank, false);
}

/* Returns whether the transfer is locally complete; if not, the event has gone with it. */
PH_INLINE bool move(const struct operation *op, const struct place *place, bool wanted)
{
    void *local = (void *)op->lbuf->addr;
    if (op->direction == PUT && op->size <= PH_MAX_HEADER) /* Every back end copies these. */
        return transfer_start(PUT, local, place, op->size, nullptr);
    if (ph_unlikely(!spare))
        spare = ph_alloc(sizeof *spare);
    *spare = (struct pending){{transferred}, wanted, .event.rank = op->rank};
    if (wanted)
        fill_local_event(op, &spare->event);
    if (transfer_start(op->direction, local, place, op->size, &spare->completion)) {
        event_free(&spare->event);
        return true;
    }
    spare = nullptr;
    api_count_requests(op->rank, 1);
    return false;
}

PH_INLINE int check(const struct operation *op, bool packed, bool lent, struct place *place)
{
    int status = api_check_target(op->call, op->rank);
    if (!status && wants_local_event(op))
        status = events_check_id(op->call, "local", &op->local);
    if (!status && !(op->flags & PHOTON_REQ_PWC_NO_RCE))
        status = events_check_id(op->call, "remote", &op->remote);
    if (!status && op->size)
        status = check_local(op->call, op->lbuf, op->size, packed);
    if (!status && op->size && !lent)
        status = buffers_locate(op->call, op->rank, op->rbuf, op->size, place);
    return status;
}

PH_INLINE int post(const struct operation *op)
{
    bool notifies = !(op->flags & PHOTON_REQ_PWC_NO_RCE);
    bool packed = op->direction == PUT && op->size <= api.packing_limit;
    bool lent = packed && notifies && op->size && op->class == PWC_CTYPE_COLL;
    struct place place = {};
    int status = check(op, packed, lent, &place);
    if (status || (!op->size && !notifies))
        return status;
    ph_tally_transfer(op->rank, op->size);
    notifies &= op->class != PWC_CTYPE_INTERNAL;

    bool wanted = wants_local_event(op);
    bool complete = true;
    bool travels = op->size && !lent && !place.mapped;
    if (place.mapped)
        transfer_directly(op->direction, (void *)op->lbuf->addr, &place, op->size);
    if (travels || notifies) {
        ph_enter(api.context);
        bool rides = travels && notifies && op->direction == PUT &&
                     op->size <= PH_NOTICE_PUT_BYTES && !op->remote.size &&
                     ph_notice_takes_puts(api.context, op->rank);
        if (travels && !rides)
            complete = move(op, &place, wanted);
        if (notifies && (api.strict || !complete))
            ph_order(api.context, op->rank);
        if (notifies)
            leave_with_id(op, lent, rides ? &place.address : nullptr);
        else
            wire_leave(op->rank);
    }
    if (complete && wanted)
        add_local_event(op);
    return PHOTON_OK;
}

int photon_put_with_completion(int proc, uint64_t size, photonBuffer lbuf, photonBuffer rbuf,
                               photon_cid local, photon_cid remote, int flags)
{
    PH_PROFILED(__func__);
    return post(&(struct operation){__func__, PUT, proc, size, lbuf, rbuf, local, remote, flags,
                                    PWC_CTYPE_USER, PWC_COMMAND_NULL});
}

int photon_get_with_completion(int proc, uint64_t size, photonBuffer lbuf, photonBuffer rbuf,
                               photon_cid local, photon_cid remote, int flags)
{
    PH_PROFILED(__func__);
    return post(&(struct operation){__func__, GET, proc, size, lbuf, rbuf, local, remote, flags,
                                    PWC_CTYPE_USER, PWC_COMMAND_NULL});
}

static int post_in_class(const struct operation *op)
{
    if (!api_running())
        return api_refuse_early(op->call);
    if (op->class == PWC_CTYPE_NULL || (unsigned)op->class >= PWC_CTYPE_MAX)
        return REFUSE(op->call, "class %d cannot be sent; pass PWC_CTYPE_USER, _INTERNAL or _COLL",
                      op->class);
    if ((unsigned)op->command > UINT8_MAX)
        return REFUSE(op->call, "%d is no command; pass one from 0 to 255", op->command);
    return post(op);
}

int _photon_put_with_completion(int proc, uint64_t size, photonBuffer lbuf, photonBuffer rbuf,
                                photon_cid local, photon_cid remote, int flags, pwc_cid_type type,
                                pwc_command cmd)
{
    PH_PROFILED(__func__);
    return post_in_class(&(struct operation){__func__, PUT, proc, size, lbuf, rbuf, local, remote,
                                             flags, type, cmd});
}

int _photon_get_with_completion(int proc, uint64_t size, photonBuffer lbuf, photonBuffer rbuf,
                                photon_cid local, photon_cid remote, int flags, pwc_cid_type type,
                                pwc_command cmd)
{
    PH_PROFILED(__func__);
    return post_in_class(&(struct operation){__func__, GET, proc, size, lbuf, rbuf, local, remote,
                                             flags, type, cmd});
}

void completion_follow(int rank, uint64_t local, uint64_t remote, int flags)
{
    struct operation op = {.rank = rank,
                           .local.u64 = local,
                           .remote.u64 = remote,
                           .flags = flags,
                           .class = PWC_CTYPE_USER};
    if (!(flags & PHOTON_REQ_PWC_NO_RCE))
        leave_with_id(&op, false, nullptr);
    else
        wire_leave(rank);
    if (wants_local_event(&op))
        add_local_event(&op);
}
