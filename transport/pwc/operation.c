/* Turns each operation into a record in its stream's batch, or into a transfer. */
#include "transport/pwc/order.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/transfer.h"
#include "transport/pwc/urgent.h"
#include "transport/pwc/word.h"

static void start_transfer(struct ph_context *context, struct ph_stream *stream,
                           struct ph_large_copy copy)
{
    ph_order_before_transfer(context, stream);
    atomic_fetch_add_explicit(&stream->transfers, 1, memory_order_relaxed);
    copy.unfinished = &stream->transfers;
    struct ph_peer *peer = stream->peer;
    ph_lock(&peer->port->lock);
    ph_transfer_start(peer, &copy);
    ph_unlock(&peer->port->lock);
    context->congested |= ph_outbox_congested(peer);
    ph_helper_notify();
}

/* A lone put or get spares the target's CPU, unless it would overtake records that wait there. */
static bool sent_directly(struct ph_context *context, struct ph_stream *stream,
                          struct ph_large_copy copy)
{
    /* A wait that the helper has satisfied leaves no poll behind, but it ends a stream too. */
    if (!atomic_load_explicit(&stream->transfers, memory_order_relaxed))
        stream->direct.burst = 0;
    if (ph_pace_continues(&stream->direct, PH_DIRECT_GAP))
        return false;
    copy.unfinished = &stream->transfers;
    struct ph_peer *peer = stream->peer;
    ph_lock(&peer->port->lock);
    bool sent = ph_transfer_directly(peer, &copy);
    ph_unlock(&peer->port->lock);
    ph_pace_sent(&stream->direct);
    ph_stream_mark_dirty(context, stream);
    return sent;
}

/* A word written straight after a fence, behind data for the same peer, is a flag for that data. */
static void commit_store(struct ph_context *context, struct ph_stream *stream, const void *record,
                         size_t length)
{
    ph_stream_commit(stream, record, length, false);
    if (ph_likely(stream->fences_seen == context->fences))
        return;
    stream->fences_seen = context->fences;
    if (length <= sizeof(struct ph_access_record) + 8 &&
        (record != stream->buffer || stream->transfers_loose || !stream->always_batched))
        ph_hurry(context, stream->peer->rank);
}

bool ph_put(struct ph_context *context, const struct ph_address *to, const void *source,
            size_t bytes, struct ph_completion *completion)
{
    if (ph_word_put(context, to, source, bytes))
        return true;
    struct ph_stream *stream = ph_stream_of(context, to->rank);
    if (ph_unlikely(bytes > stream->always_batched)) {
        struct ph_large_copy copy = {true,  (char *)source, to->key, to->address,
                                     bytes, nullptr,        nullptr};
        if (bytes > stream->max_batched) {
            copy.completion = completion;
            start_transfer(context, stream, copy);
            return false;
        }
        if (ph_stream_records_applied(stream) && sent_directly(context, stream, copy))
            return true;
    }
    size_t length = sizeof(struct ph_access_record) + ph_padded(bytes);
    uint64_t *record = ph_stream_reserve(context, stream, length);
    ph_write_put(record, to, source, bytes);
    commit_store(context, stream, record, length);
    return true;
}

void ph_get(struct ph_context *context, const struct ph_address *from, void *dest, size_t bytes,
            struct ph_completion *completion)
{
    if (ph_word_get(context, from, dest, bytes, completion))
        return;
    struct ph_stream *stream = ph_stream_of(context, from->rank);
    if (ph_unlikely(bytes > stream->always_batched)) {
        struct ph_large_copy copy = {false, dest,    from->key, from->address,
                                     bytes, nullptr, completion};
        if (bytes > stream->max_batched) {
            start_transfer(context, stream, copy);
            return;
        }
        if (ph_stream_records_applied(stream) && sent_directly(context, stream, copy))
            return;
    }
    uint64_t *record = ph_stream_reserve(context, stream, sizeof(struct ph_access_record));
    ph_write_access(record, ph_record_word(PH_RECORD_GET, 0, context->channel, bytes), from);
    ph_stream_ask(context, stream, record, sizeof(struct ph_access_record),
                  (struct ph_request){dest, bytes, completion});
}

void ph_atomic(struct ph_context *context, const struct ph_address *where,
               const struct ph_atomic *atomic, void *fetched, struct ph_completion *completion)
{
    if (!fetched && ph_word_update(context, where, atomic->width, atomic->op, atomic->operand))
        return;
    struct ph_stream *stream = ph_stream_of(context, where->rank);
    size_t length =
        fetched ? sizeof(struct ph_atomic_record) : offsetof(struct ph_atomic_record, compare);
    struct ph_atomic_record *record = ph_stream_reserve(context, stream, length);
    ph_write_access((uint64_t *)record,
                    ph_record_word(fetched ? PH_RECORD_FETCH_ATOMIC : PH_RECORD_ATOMIC, atomic->op,
                                   context->channel, atomic->width),
                    where);
    record->operand = atomic->operand;
    if (fetched) {
        record->compare = atomic->compare;
        ph_stream_ask(context, stream, record, length,
                      (struct ph_request){fetched, atomic->width, completion});
    } else {
        commit_store(context, stream, record, length);
    }
}

void ph_send(struct ph_context *context, int rank, enum ph_service service, const void *header,
             size_t header_bytes, const void *payload, size_t payload_bytes)
{
    struct ph_stream *stream = ph_stream_of(context, rank);
    size_t bytes = header_bytes + payload_bytes;
    size_t length = sizeof(struct ph_record) + ph_padded(bytes);
    uint64_t *record = ph_stream_reserve(context, stream, length);
    record[length / 8 - 1] = 0; /* the padding */
    record[0] = ph_record_word(PH_RECORD_MESSAGE, service, 0, bytes);
    ph_copy(record + 1, header, header_bytes);
    ph_copy((char *)(record + 1) + header_bytes, payload, payload_bytes);
    ph_stream_commit(stream, record, length, false);
}

size_t ph_max_payload(int rank)
{
    return ph_port_max_payload(ph_port_of(rank));
}

bool ph_congested(int rank)
{
    const struct ph_peer *peer = ph_peer_find(rank);
    return peer && ph_outbox_congested(peer);
}

void ph_relieve(int rank)
{
    /* Open batches stay open: sending them half full would only add to the queue. */
    for (struct ph_wait wait = {.flushed = true}; ph_congested(rank);)
        ph_wait_step(&wait);
}
