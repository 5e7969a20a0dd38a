#include "transport/pwc/order.h"

#include "transport/pwc/outbox.h"

static bool transfers_unfinished(const struct ph_stream *stream)
{
    /* Acquire: a finished read's data is in place. */
    return atomic_load_explicit(&stream->transfers, memory_order_acquire) != 0;
}

static void add_gate(struct ph_stream *stream, enum ph_gate kind, struct ph_completion *completion)
{
    struct ph_port *port = stream->peer->port;
    ph_lock(&port->lock);
    ph_outbox_gate(stream->peer, kind, completion);
    ph_unlock(&port->lock);
}

static void gate_what_was_fenced(const struct ph_context *context, struct ph_stream *stream)
{
    stream->records_loose &= !ph_stream_records_applied(stream);
    stream->transfers_loose &= transfers_unfinished(stream);
    if (stream->records_loose && stream->loose_since != context->fences) {
        add_gate(stream, PH_GATE_EVERYTHING, nullptr);
        stream->records_loose = stream->transfers_loose = false;
    } else if (stream->transfers_loose && stream->transfers_loose_since != context->fences) {
        add_gate(stream, PH_GATE_TRANSFERS, nullptr);
        stream->transfers_loose = false;
    }
}

void ph_order_before_transfer(struct ph_context *context, struct ph_stream *stream)
{
    ph_stream_flush(context, stream);
    /* Where order is kept, the gate that the fence itself has left is enough. */
    if (!stream->peer->port->backend->keeps_order)
        gate_what_was_fenced(context, stream);
    if (!stream->transfers_loose) {
        stream->transfers_loose = true;
        stream->transfers_loose_since = context->fences;
    }
    if (!stream->transferring) {
        stream->transferring = true;
        SLIST_INSERT_HEAD(&context->transferring, stream, in_transferring);
    }
    ph_stream_mark_dirty(context, stream);
}

void ph_order(struct ph_context *context, int rank)
{
    struct ph_stream *stream = context->streams[rank];
    if (stream && transfers_unfinished(stream))
        add_gate(stream, PH_GATE_BEFORE_RECORDS, nullptr);
}

void ph_fence(struct ph_context *context)
{
    context->fences++;
    for (struct ph_stream *stream; (stream = SLIST_FIRST(&context->transferring));) {
        SLIST_REMOVE_HEAD(&context->transferring, in_transferring);
        stream->transferring = false;
        ph_order(context, stream->peer->rank);
    }
}

/* Returns false if there is nothing to wait for. */
static bool confirm_stream(struct ph_context *context, struct ph_stream *stream,
                           struct ph_counter *counter)
{
    uint64_t expected = counter->expected;
    if (!ph_stream_records_applied(stream)) {
        struct ph_record *sync = ph_stream_reserve(context, stream, sizeof *sync);
        *sync = (struct ph_record){.kind = PH_RECORD_SYNC, .channel = context->channel};
        counter->expected++;
        ph_stream_ask(context, stream, sync, sizeof *sync,
                      (struct ph_request){.completion = &counter->completion});
    }
    if (transfers_unfinished(stream)) {
        ph_stream_flush(context, stream); /* The sync need not wait behind the gate. */
        counter->expected++;
        add_gate(stream, PH_GATE_TRANSFERS, &counter->completion);
    }
    return counter->expected != expected;
}

static void confirm_all_but(struct ph_context *context, int spared_rank, struct ph_counter *counter)
{
    /* A stream leaves the list only once it is seen to be clean, since another thread may ask while
     * this one still waits. It must be closed by then, so that its next record lists it again. */
    for (struct ph_stream **link = &SLIST_FIRST(&context->dirty), *stream; (stream = *link);) {
        if (stream->peer->rank == spared_rank || confirm_stream(context, stream, counter)) {
            link = &SLIST_NEXT(stream, in_dirty);
            continue;
        }
        if (stream->limit)
            ph_stream_flush(context, stream);
        stream->dirty = false;
        *link = SLIST_NEXT(stream, in_dirty);
    }
}

void ph_confirm(struct ph_context *context, int rank, struct ph_counter *counter)
{
    if (rank == PH_ALL_RANKS)
        confirm_all_but(context, rank, counter);
    else if (context->streams[rank])
        confirm_stream(context, context->streams[rank], counter);
}

void ph_counter_wait(const struct ph_counter *counter)
{
    for (struct ph_wait wait = {}; !ph_counter_done(counter);)
        ph_wait_step(&wait);
}

static void quiet(struct ph_context *context, int rank,
                  void (*confirm)(struct ph_context *, int rank, struct ph_counter *))
{
    struct ph_counter counter = PH_COUNTER_INIT;
    ph_enter(context);
    confirm(context, rank, &counter);
    if (counter.expected)
        ph_flush(context);
    ph_leave(context);
    ph_counter_wait(&counter);
}

void ph_quiet(struct ph_context *context, int rank)
{
    quiet(context, rank, ph_confirm);
}

void ph_quiet_others(struct ph_context *context, int spared_rank)
{
    quiet(context, spared_rank, confirm_all_but);
}
