#include "transport/collective/pusher.h"

#include "transport/base/arithmetic.h"
#include "transport/base/clock.h"
#include "transport/memory/copy.h"

enum {
    SMALLEST_LOG = 13,
    /* The first calls after a change pay for where the other way left the lines. */
    SERIES = 4,
    SERIES_BEFORE_CACHING = 16, /* before the way that lost is tried again */
    SERIES_BEFORE_STREAMING = 64,
    /* Memory does not beat a copy this fast, 12 GB/s. */
    FAST_ENOUGH = 87000,
};

void ph_push_begin(struct ph_pusher *pusher, size_t bytes)
{
    pusher->current = nullptr;
    if (bytes >> SMALLEST_LOG == 0)
        return;
    pusher->current = &pusher->records[ph_min(ph_log2(bytes) - SMALLEST_LOG, PH_PUSH_SIZES - 1)];
    pusher->bytes = bytes;
    pusher->started = ph_now();
}

void ph_push(const struct ph_pusher *pusher, void *to, const void *from, size_t bytes)
{
    if (pusher->current && pusher->current->streams)
        ph_stream_copy(to, from, bytes);
    else
        ph_move(to, from, bytes);
}

static bool should_stream(const struct ph_push_record *record)
{
    unsigned series = record->calls / SERIES;
    bool streaming_wins = record->costs[true] < record->costs[false] / 8 * 7;
    if (record->costs[false] < FAST_ENOUGH)
        return false;
    return streaming_wins ? series % SERIES_BEFORE_CACHING != 0
                          : series % SERIES_BEFORE_STREAMING == 0;
}

void ph_push_end(struct ph_pusher *pusher)
{
    struct ph_push_record *record = pusher->current;
    if (!record)
        return;
    if (record->streams)
        ph_stream_fence();
    uint32_t cost = ph_min((ph_now() - pusher->started) * PH_MIB / pusher->bytes, UINT32_MAX);
    record->least = record->calls % SERIES ? ph_min(record->least, cost) : cost;
    if (++record->calls % SERIES)
        return;
    record->costs[record->streams] = record->least;
    record->streams = should_stream(record);
}
