/* Tells a stream of operations from a lone one. A stream is a quick run of them to one peer, with
 * no wait or probe between. Internal to the engine. */
#ifndef PH_PWC_PACE_H
#define PH_PWC_PACE_H

#include "transport/base/backoff.h"
#include "transport/pwc/helper.h"

struct ph_pace {
    uint64_t polls_seen, last_look;
    unsigned burst;
};

/* The longest that eight operations of a stream take. */
constexpr uint64_t PH_URGENT_GAP = 4 * PH_MICROSECOND;
constexpr uint64_t PH_DIRECT_GAP = 50 * PH_MICROSECOND;

/* The clock costs as much as an operation, so it is read less often as a stream goes on. */
enum { PH_ALWAYS_SENT = 2, PH_EARLY_INTERVAL = 8, PH_LATE_INTERVAL = 32 };

PH_INLINE bool ph_pace_continues(struct ph_pace *pace, uint64_t gap)
{
    uint64_t polls = ph_helper_polls();
    if (pace->polls_seen != polls) {
        pace->polls_seen = polls;
        pace->burst = 0;
    }
    unsigned position = pace->burst++;
    if (position < PH_ALWAYS_SENT)
        return false;
    unsigned interval =
        position > 2 * PH_LATE_INTERVAL + PH_ALWAYS_SENT ? PH_LATE_INTERVAL : PH_EARLY_INTERVAL;
    if (ph_likely((position & (interval - 1)) != PH_ALWAYS_SENT))
        return true;
    uint64_t previous = pace->last_look;
    pace->last_look = ph_now();
    if (pace->last_look - previous < gap * (interval / PH_EARLY_INTERVAL))
        return true;
    pace->burst = PH_ALWAYS_SENT;
    return false;
}

/* After a lone operation has left: the time spent sending is no gap in the stream. */
static inline void ph_pace_sent(struct ph_pace *pace)
{
    if (pace->burst == PH_ALWAYS_SENT)
        pace->last_look = ph_now();
}

#endif
