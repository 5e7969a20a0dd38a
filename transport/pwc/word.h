/* The short way for the commonest operations: on one aligned word of a window, in a batch that is
 * already open. Each call returns false, having done nothing, if the operation is not of that kind.
 * Those of context.h try this first; on a private context these need no ph_enter. */
#ifndef PH_PWC_WORD_H
#define PH_PWC_WORD_H

#include "transport/pwc/stream.h"

PH_INLINE bool ph_word_fits(const struct ph_stream *stream, const struct ph_address *where,
                            size_t width)
{
    return stream && width - 1 < 8 && !((where->address | width) & (width - 1)) &&
           where->key - PH_WINDOW_HEAP < 2 &&
           where->address >> __builtin_ctzll(width) <= UINT32_MAX &&
           atomic_load_explicit(&stream->used, memory_order_relaxed) + 16 <= stream->limit;
}

/* On a one-sided back end a put or get is a record only behind other records. */
PH_INLINE bool ph_word_is_batched(const struct ph_stream *stream)
{
    return ph_likely(stream->always_batched) || !ph_stream_records_applied(stream);
}

PH_INLINE uint64_t ph_word_record(enum ph_record_kind kind, const struct ph_address *where,
                                  size_t width, enum ph_atomic_op op, uint16_t channel)
{
    unsigned scale = __builtin_ctzll(width);
    uint64_t form =
        (where->key - PH_WINDOW_HEAP) | scale << PH_FORM_WIDTH_SHIFT | op << PH_FORM_OP_SHIFT;
    return ph_record_word(kind, form, channel, where->address >> scale);
}

PH_INLINE char *ph_word_place(const struct ph_stream *stream)
{
    return stream->buffer + atomic_load_explicit(&stream->used, memory_order_relaxed);
}

/* The first store after a fence may be a flag, which has to be hurried. */
PH_INLINE bool ph_word_append(const struct ph_context *context, struct ph_stream *stream,
                              const struct ph_address *where, size_t width, enum ph_atomic_op op,
                              uint64_t operand)
{
    if (stream->fences_seen != context->fences)
        return false;
    uint64_t unused_bits = width == 8 ? 0 : UINT64_MAX << 8 * width;
    bool large = ((operand + 0x8000) & ~unused_bits) > UINT16_MAX;
    char *place = ph_word_place(stream);
    ph_word_store(place, 8,
                  ph_word_record(PH_RECORD_WORD_SMALL + large, where, width, op, operand));
    ph_word_store(place + 8, 8, operand);
    ph_stream_commit(stream, place, 8 << large, false);
    return true;
}

PH_INLINE bool ph_word_update(struct ph_context *context, const struct ph_address *where,
                              size_t width, enum ph_atomic_op op, uint64_t operand)
{
    struct ph_stream *stream = context->streams[where->rank];
    return ph_word_fits(stream, where, width) &&
           ph_word_append(context, stream, where, width, op, operand);
}

PH_INLINE bool ph_word_put(struct ph_context *context, const struct ph_address *to,
                           const void *source, size_t bytes)
{
    struct ph_stream *stream = context->streams[to->rank];
    if (!ph_word_fits(stream, to, bytes) || !ph_word_is_batched(stream))
        return false;
    uint16_t two;
    uint64_t value = bytes >= 4   ? ph_word_load(source, bytes)
                     : bytes == 2 ? (memcpy(&two, source, 2), two)
                                  : *(const unsigned char *)source;
    return ph_word_append(context, stream, to, bytes, PH_ATOMIC_SET, value);
}

PH_INLINE bool ph_word_get(struct ph_context *context, const struct ph_address *from, void *dest,
                           size_t bytes, struct ph_completion *completion)
{
    struct ph_stream *stream = context->streams[from->rank];
    if (!ph_word_fits(stream, from, bytes) || !ph_word_is_batched(stream) ||
        atomic_load_explicit(&stream->answer_bytes, memory_order_relaxed) + 8 >= stream->full)
        return false;
    char *place = ph_word_place(stream);
    ph_word_store(
        place, 8,
        ph_word_record(PH_RECORD_WORD_GET, from, bytes, PH_ATOMIC_FETCH, context->channel));
    ph_stream_expect(stream, 8, (struct ph_request){dest, bytes, completion});
    ph_stream_commit(stream, place, 8, true);
    return true;
}

#endif
