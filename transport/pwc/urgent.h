/* Messages that the peer is probably waiting for. A lone one leaves inside its call, without
 * passing through a batch; one of a stream joins the batch. All of this is between ph_enter and
 * ph_leave. */
#ifndef PH_PWC_URGENT_H
#define PH_PWC_URGENT_H

#include "transport/pwc/stream.h"

/* Sends what was just posted, unless it is one of a stream. */
void ph_hurry(struct ph_context *, int rank);

/* ph_send and ph_hurry in one. The header's size is a multiple of 8. */
void ph_send_urgent(struct ph_context *, int rank, enum ph_service, const void *header,
                    size_t header_bytes, const void *payload, size_t payload_bytes);

/* The same for the shortest, which are written where they will lie, from the caller's registers. A
 * notice may start with a put, which is applied before its message arrives. */
enum { PH_NOTICE_PUT_BYTES = 128, PH_NOTICE_WORDS = 6 };

struct ph_notice {
    struct ph_stream *stream;
    bool streaming;
    uint64_t *start, *end;
    uint64_t
        lone[(sizeof(struct ph_access_record) + PH_NOTICE_PUT_BYTES) / 8 + 1 + PH_NOTICE_WORDS];
};

void ph_notice_send(struct ph_context *, struct ph_stream *, const uint64_t *records, size_t bytes,
                    bool in_batch);

/* Where the back end is one-sided, a lone put is better made by ph_put. */
PH_INLINE bool ph_notice_takes_puts(struct ph_context *context, int rank)
{
    return ph_stream_of(context, rank)->always_batched;
}

/* Returns where the message's words go, which is all that is left before ph_notice_end. */
PH_INLINE uint64_t *ph_notice_begin(struct ph_notice *notice, struct ph_context *context,
                                    const struct ph_address *to, const void *source, size_t bytes,
                                    enum ph_service service, size_t words)
{
    struct ph_stream *stream = notice->stream = ph_stream_of(context, to->rank);
    size_t put_words = bytes ? (sizeof(struct ph_access_record) + ph_padded(bytes)) / 8 : 0;
    notice->streaming = ph_pace_continues(&stream->urgent, PH_URGENT_GAP);
    uint64_t *place = notice->start =
        notice->streaming || stream->limit
            ? ph_stream_reserve(context, stream, 8 * (put_words + 1 + words))
            : notice->lone;
    if (bytes) {
        ph_write_put(place, to, source, bytes);
        place += put_words;
    }
    *place++ = ph_record_word(PH_RECORD_MESSAGE, service, 0, 8 * words);
    notice->end = place + words;
    return place;
}

PH_INLINE void ph_notice_end(const struct ph_notice *notice, struct ph_context *context)
{
    size_t bytes = 8 * (notice->end - notice->start);
    if (notice->streaming)
        ph_stream_commit(notice->stream, notice->start, bytes, false);
    else
        ph_notice_send(context, notice->stream, notice->start, bytes,
                       notice->start != notice->lone);
}

#endif
