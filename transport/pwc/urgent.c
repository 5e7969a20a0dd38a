#include "transport/pwc/urgent.h"

void ph_hurry(struct ph_context *context, int rank)
{
    struct ph_stream *stream = ph_stream_of(context, rank);
    if (ph_pace_continues(&stream->urgent, PH_URGENT_GAP))
        return;
    ph_stream_flush(context, stream);
    ph_pace_sent(&stream->urgent);
}

void ph_send_urgent(struct ph_context *context, int rank, enum ph_service service,
                    const void *header, size_t header_bytes, const void *payload,
                    size_t payload_bytes)
{
    /* On a node, copying this much into a batch costs more than a message of its own. */
    enum { COPY_OUTWEIGHS_SEND = 1024 };
    struct ph_stream *stream = ph_stream_of(context, rank);
    if (ph_pace_continues(&stream->urgent, PH_URGENT_GAP) &&
        (payload_bytes < COPY_OUTWEIGHS_SEND || !stream->peer->port->backend->local)) {
        ph_send(context, rank, service, header, header_bytes, payload, payload_bytes);
        return;
    }
    static const char padding[8];
    uint64_t record = ph_record_word(PH_RECORD_MESSAGE, service, 0, header_bytes + payload_bytes);
    struct iovec parts[] = {{},
                            {&record, sizeof record},
                            {(void *)header, header_bytes},
                            {(void *)payload, payload_bytes},
                            {(void *)padding, ph_padded(payload_bytes) - payload_bytes}};
    if (stream->limit || !ph_stream_bypass(context, stream, parts, parts[4].iov_len ? 5 : 4)) {
        ph_send(context, rank, service, header, header_bytes, payload, payload_bytes);
        ph_stream_flush(context, stream);
    }
    ph_pace_sent(&stream->urgent);
}

void ph_notice_send(struct ph_context *context, struct ph_stream *stream, const uint64_t *records,
                    size_t bytes, bool in_batch)
{
    if (ph_unlikely(in_batch ||
                    !ph_stream_bypass(context, stream,
                                      (struct iovec[]){{}, {(void *)records, bytes}}, 2))) {
        if (!in_batch)
            records = memcpy(ph_stream_reserve(context, stream, bytes), records, bytes);
        ph_stream_commit(stream, records, bytes, false);
        ph_stream_flush(context, stream);
    }
    ph_pace_sent(&stream->urgent);
}
