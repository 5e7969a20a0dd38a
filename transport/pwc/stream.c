#include "transport/pwc/stream.h"

#include "transport/pwc/outbox.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 512,
    FULL_BATCH = 63 * 1024, /* with all headers, the most that the kernel sends as one packet */
    CONTEXT_BUDGET = 16 * 1024 * 1024, /* for all of a context's buffers */
};

alignas(PH_LINE_PAIR) atomic_int ph_open_contexts;

/* A shared context's owner holds the lock already. */
static void lock_as_owner(struct ph_context *context)
{
    if (!context->shared)
        ph_lock(&context->lock);
}

static void unlock_as_owner(struct ph_context *context)
{
    if (!context->shared)
        ph_unlock(&context->lock);
}

struct ph_stream *ph_stream_create(struct ph_context *context, int rank)
{
    struct ph_stream *stream = ph_alloc_zeroed(1, sizeof *stream);
    struct ph_port *port = ph_port_of(rank);
    size_t max_payload = ph_port_max_payload(port);
    stream->full = ph_min(max_payload, FULL_BATCH);
    stream->max_batched = port->backend->max_batched ? port->backend->max_batched : max_payload;
    stream->always_batched = port->backend->one_sided ? 0 : stream->max_batched;
    ph_lock(&port->lock);
    stream->peer = ph_peer_get(rank);
    ph_peer_set_channel(stream->peer, context->channel, &stream->requests);
    ph_unlock(&port->lock);
    SLIST_INSERT_HEAD(&context->all, stream, in_all);
    return context->streams[rank] = stream;
}

void ph_streams_free(struct ph_context *context)
{
    for (struct ph_stream *stream; (stream = SLIST_FIRST(&context->all));) {
        SLIST_REMOVE_HEAD(&context->all, in_all);
        ph_lock(&stream->peer->port->lock);
        ph_peer_set_channel(stream->peer, context->channel, nullptr);
        ph_unlock(&stream->peer->port->lock);
        ph_requests_free(&stream->requests);
        free(stream->buffer);
        free(stream);
    }
}

void ph_stream_mark_dirty(struct ph_context *context, struct ph_stream *stream)
{
    if (!stream->dirty) {
        stream->dirty = true;
        SLIST_INSERT_HEAD(&context->dirty, stream, in_dirty);
    }
}

/* The records are counted here, so that appending one costs nothing more without a profile. */
static void tally_batch(const char *next, const char *end)
{
    size_t records = 0;
    for (; next < end; records++)
        next += ph_record_length((const struct ph_record *)next);
    ph_tally_add_batch(records);
}

static bool send_batch(struct ph_stream *stream)
{
    size_t used = atomic_load_explicit(&stream->used, memory_order_acquire);
    if (used == stream->sent)
        return false;
    if (ph_unlikely(ph_profiling))
        tally_batch(stream->buffer + stream->sent, stream->buffer + used);
    /* This may include the next record's share, which the next batch then lacks. */
    size_t answer_bytes = atomic_load_explicit(&stream->answer_bytes, memory_order_relaxed);
    struct ph_peer *peer = stream->peer;
    ph_lock(&peer->port->lock);
    /* The credit has usually come, and looking for it is cheaper than queueing a copy. */
    if (ph_unlikely(!ph_link_has_credit(&peer->link)))
        ph_port_progress(peer->port);
    ph_outbox_send(peer, stream->buffer + stream->sent, used - stream->sent,
                   answer_bytes - stream->answer_bytes_sent);
    ph_unlock(&peer->port->lock);
    stream->sent = used;
    stream->answer_bytes_sent = answer_bytes;
    return true;
}

/* Only the owner may reuse the buffer. The next record then goes through ph_stream_make_room. */
static bool send_and_close(struct ph_context *context, struct ph_stream *stream)
{
    bool sent = send_batch(stream);
    atomic_store_explicit(&stream->used, 0, memory_order_relaxed);
    atomic_store_explicit(&stream->answer_bytes, 0, memory_order_relaxed);
    stream->sent = stream->answer_bytes_sent = stream->limit = 0;
    context->congested |= ph_outbox_congested(stream->peer);
    return sent;
}

static void update_openness(struct ph_context *context)
{
    bool open = !SLIST_EMPTY(&context->open);
    if (open == atomic_load_explicit(&context->has_open_batches, memory_order_relaxed))
        return;
    atomic_store_explicit(&context->has_open_batches, open, memory_order_relaxed);
    atomic_fetch_add_explicit(&ph_open_contexts, open ? 1 : -1, memory_order_relaxed);
}

static void unlist_first(struct ph_context *context)
{
    SLIST_FIRST(&context->open)->listed_open = false;
    SLIST_REMOVE_HEAD(&context->open, in_open);
}

bool ph_streams_flush(struct ph_context *context, bool as_owner)
{
    bool sent = false;
    struct ph_stream *stream = SLIST_FIRST(&context->open);
    if (!as_owner) {
        for (; stream; stream = SLIST_NEXT(stream, in_open))
            sent |= send_batch(stream);
        return sent;
    }
    for (; stream; stream = SLIST_FIRST(&context->open)) {
        sent |= send_and_close(context, stream);
        unlist_first(context);
    }
    update_openness(context);
    return sent;
}

void ph_flush(struct ph_context *context)
{
    if (!atomic_load_explicit(&context->has_open_batches, memory_order_relaxed))
        return;
    lock_as_owner(context);
    ph_streams_flush(context, true);
    unlock_as_owner(context);
}

void ph_stream_flush(struct ph_context *context, struct ph_stream *stream)
{
    lock_as_owner(context);
    send_and_close(context, stream);
    if (SLIST_FIRST(&context->open) == stream) { /* Elsewhere in the list it can stay, empty. */
        unlist_first(context);
        update_openness(context);
    }
    unlock_as_owner(context);
}

static void free_all_buffers(struct ph_context *context)
{
    ph_streams_flush(context, true);
    for (struct ph_stream *stream = SLIST_FIRST(&context->all); stream;
         stream = SLIST_NEXT(stream, in_all)) {
        free(stream->buffer);
        stream->buffer = nullptr;
        stream->capacity = 0;
    }
    context->buffer_bytes = context->buffer_count = 0;
}

static void grow(struct ph_context *context, struct ph_stream *stream, size_t capacity)
{
    if (context->buffer_bytes + capacity > CONTEXT_BUDGET)
        free_all_buffers(context);
    context->buffer_bytes += capacity - stream->capacity;
    context->buffer_count += !stream->buffer;
    stream->buffer = ph_realloc(stream->buffer, capacity);
    stream->capacity = capacity;
}

/* A buffer grows with its traffic, up to a full message or a fair share of the budget. */
static void find_room(struct ph_context *context, struct ph_stream *stream, size_t bytes)
{
    size_t allowed = ph_min(stream->full, CONTEXT_BUDGET / 2 / (context->buffer_count + 1));
    size_t needed = atomic_load_explicit(&stream->used, memory_order_relaxed) + bytes;
    if (needed > allowed) {
        send_and_close(context, stream);
        needed = bytes;
    }
    if (needed > stream->capacity)
        grow(context, stream, ph_max(ph_min(2 * needed, allowed), ph_max(needed, FIRST_CAPACITY)));
}

static void note_records(struct ph_context *context, struct ph_stream *stream)
{
    ph_stream_mark_dirty(context, stream);
    if (!stream->records_loose) {
        stream->records_loose = true;
        stream->loose_since = context->fences;
    }
}

void ph_stream_make_room(struct ph_context *context, struct ph_stream *stream, size_t bytes)
{
    lock_as_owner(context);
    if (atomic_load_explicit(&stream->used, memory_order_relaxed) + bytes > stream->capacity)
        find_room(context, stream, bytes);
    stream->limit = stream->capacity;
    if (!stream->listed_open) {
        stream->listed_open = true;
        SLIST_INSERT_HEAD(&context->open, stream, in_open);
        update_openness(context);
    }
    unlock_as_owner(context);
    note_records(context, stream);
}

bool ph_stream_bypass(struct ph_context *context, struct ph_stream *stream, struct iovec *parts,
                      int count)
{
    struct ph_port *port = stream->peer->port;
    ph_lock(&port->lock);
    bool sent = ph_outbox_bypass(stream->peer, parts, count);
    ph_unlock(&port->lock);
    if (sent && ph_unlikely(ph_profiling))
        ph_tally_add_batch(1);
    if (sent) {
        stream->unconfirmed = true;
        note_records(context, stream);
    }
    return sent;
}

void ph_stream_ask(struct ph_context *context, struct ph_stream *stream, const void *record,
                   size_t bytes, struct ph_request request)
{
    size_t answer_bytes = ph_stream_expect(stream, ph_answer_room(request.bytes), request);
    ph_stream_commit(stream, record, bytes, true);
    if (answer_bytes >= stream->full)
        ph_stream_flush(context, stream);
}
