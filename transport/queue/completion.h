/* Where the end of an operation lands. The engine signals from whichever thread makes progress,
 * with a lock held, so a signal only counts or queues: it never posts, waits or calls a user. */
#ifndef PH_QUEUE_COMPLETION_H
#define PH_QUEUE_COMPLETION_H

#include <stdatomic.h>
#include <stdint.h>

/* Embedded in the caller's own record of the operation. */
struct ph_completion {
    void (*signal)(struct ph_completion *);
};

static inline void ph_complete(struct ph_completion *completion)
{
    if (completion)
        completion->signal(completion);
}

/* Counts operations. Its owner adds to `expected` for each one that it leaves pending. */
struct ph_counter {
    struct ph_completion completion;
    _Atomic uint64_t signalled;
    uint64_t expected;
};

void ph_counter_signal(struct ph_completion *);
#define PH_COUNTER_INIT {{ph_counter_signal}, 0, 0}

static inline bool ph_counter_done(const struct ph_counter *counter)
{
    /* Acquire: pairs with the release in ph_counter_signal, so fetched data is in place. */
    return atomic_load_explicit(&counter->signalled, memory_order_acquire) >= counter->expected;
}

#endif
