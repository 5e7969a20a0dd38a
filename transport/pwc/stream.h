/* A stream is one context's traffic to one peer. Its owner appends records with no lock and
 * publishes how far it has got; any thread that holds the context's lock may send up to there.
 * Internal to the engine. */
#ifndef PH_PWC_STREAM_H
#define PH_PWC_STREAM_H

#include "transport/pwc/context.h"
#include "transport/pwc/pace.h"
#include "transport/pwc/port.h"

struct ph_stream {
    char *buffer;
    atomic_size_t used;
    size_t limit;          /* 0 while the batch is closed */
    size_t full;           /* a batch leaves at this size, or when its answers would reach it */
    size_t max_batched;    /* larger puts and gets are transfers */
    size_t always_batched; /* the same, or 0 on a one-sided back end */
    bool unconfirmed;      /* the last record gets no answer */
    atomic_size_t answer_bytes;
    struct ph_requests requests;

    /* Under the context's lock. */
    size_t capacity, sent, answer_bytes_sent;
    bool listed_open;
    struct ph_peer *peer;

    atomic_uint transfers; /* unfinished */
    bool dirty, transferring;
    bool records_loose;   /* records have been posted that no gate covers, ... */
    uint64_t loose_since; /* ... starting after this many fences */
    bool transfers_loose; /* likewise for transfers */
    uint64_t transfers_loose_since;

    uint64_t fences_seen;
    struct ph_pace urgent, direct;

    SLIST_ENTRY(ph_stream) in_all, in_open, in_dirty, in_transferring;
};

/* The owner's calls, between ph_enter and ph_leave. */
struct ph_stream *ph_stream_create(struct ph_context *, int rank);
void ph_stream_make_room(struct ph_context *, struct ph_stream *, size_t bytes);
void ph_stream_flush(struct ph_context *, struct ph_stream *);
void ph_stream_mark_dirty(struct ph_context *, struct ph_stream *);

/* While the batch is closed: sends a record that gets no answer from where it lies, or returns
 * false. parts[0] is left free. */
bool ph_stream_bypass(struct ph_context *, struct ph_stream *, struct iovec *parts, int count);

PH_INLINE struct ph_stream *ph_stream_of(struct ph_context *context, int rank)
{
    struct ph_stream *stream = context->streams[rank];
    return ph_likely(stream) ? stream : ph_stream_create(context, rank);
}

PH_INLINE void ph_write_access(uint64_t *place, uint64_t head, const struct ph_address *where)
{
    place[0] = head;
    place[1] = where->key;
    place[2] = where->address;
}

/* Padding is zeroed, so that no stale bytes leave the process. */
PH_INLINE void ph_write_put(uint64_t *place, const struct ph_address *to, const void *source,
                            size_t bytes)
{
    place[2 + ph_padded(bytes) / 8] = 0;
    ph_write_access(place, ph_record_word(PH_RECORD_PUT, 0, 0, bytes), to);
    if (bytes == 8)
        memcpy(place + 3, source, 8);
    else
        ph_copy(place + 3, source, bytes);
}

PH_INLINE void *ph_stream_reserve(struct ph_context *context, struct ph_stream *stream,
                                  size_t bytes)
{
    if (ph_unlikely(atomic_load_explicit(&stream->used, memory_order_relaxed) + bytes >
                    stream->limit))
        ph_stream_make_room(context, stream, bytes);
    return stream->buffer + atomic_load_explicit(&stream->used, memory_order_relaxed);
}

PH_INLINE void ph_stream_commit(struct ph_stream *stream, const void *record, size_t bytes,
                                bool answered)
{
    stream->unconfirmed = !answered;
    /* Release: the record is whole. Pairs with the acquire in send_batch(). */
    atomic_store_explicit(&stream->used, (const char *)record - stream->buffer + bytes,
                          memory_order_release);
    ph_helper_notify();
}

/* Before the commit of a record that gets an answer. Returns the batch's total of answers. */
PH_INLINE size_t ph_stream_expect(struct ph_stream *stream, size_t room, struct ph_request request)
{
    size_t total = atomic_load_explicit(&stream->answer_bytes, memory_order_relaxed) + room;
    atomic_store_explicit(&stream->answer_bytes, total, memory_order_relaxed);
    ph_requests_add(&stream->requests, request);
    return total;
}

/* Does both, and sends the batch if its answers would fill a message. */
void ph_stream_ask(struct ph_context *, struct ph_stream *, const void *record, size_t bytes,
                   struct ph_request);

PH_INLINE bool ph_stream_records_applied(const struct ph_stream *stream)
{
    return !stream->unconfirmed && !ph_requests_outstanding(&stream->requests);
}

/* With the context's lock held. As the owner it also closes the batches. */
bool ph_streams_flush(struct ph_context *, bool as_owner);
void ph_streams_free(struct ph_context *);

#endif
