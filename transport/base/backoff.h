/* How a thread passes time while it waits: spin, then yield, then sleep. */
#ifndef PH_BASE_BACKOFF_H
#define PH_BASE_BACKOFF_H

#include "transport/base/clock.h"
#include "transport/base/tally.h"

#include <stdint.h>

/* What waiting costs the other PEs of the host. */
enum ph_crowding {
    PH_ROOMY,    /* every PE has a core */
    PH_CROWDED,  /* PEs outnumber cores, so a waiter yields at once */
    PH_RATIONED, /* PEs outnumber a CPU quota, which only sleeping saves */
};
void ph_backoff_configure(enum ph_crowding);
enum ph_crowding ph_crowding(void);

/* Whether the calling thread has to take turns on its core. */
bool ph_core_is_shared(void);

/* Zeroed at the start of a wait, and again whenever the waiter finds work. */
struct ph_backoff {
    unsigned rounds;
    uint64_t since;
};

/* Returns whether it let others have a turn on the core. */
bool ph_backoff(struct ph_backoff *);

[[gnu::tls_model("initial-exec")]] extern thread_local unsigned ph_empty_polls;
void ph_yield_if_spinning(void);

/* For calls that must not block, but that programs spin on. Such a program still gives way to the
 * threads and PEs that share its core, while one that works between its polls does not. */
enum { PH_EMPTY_POLLS_PER_LOOK = 16 };
static inline void ph_polled(bool found_work)
{
    if (found_work) {
        ph_empty_polls = 0;
        return;
    }
    ph_tally_wait(false);
    if (++ph_empty_polls % PH_EMPTY_POLLS_PER_LOOK == 0)
        ph_yield_if_spinning();
}

#endif
