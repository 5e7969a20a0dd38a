/* The helper thread makes progress when the program does not. Internal to the engine. */
#ifndef PH_PWC_HELPER_H
#define PH_PWC_HELPER_H

#include "transport/base/arithmetic.h"

#include <stdatomic.h>

/* What the program's threads and the helper tell each other. */
extern struct ph_helper_signals {
    /* The helper has no short timer running. Read by every operation, and seldom written. */
    alignas(PH_LINE_PAIR) atomic_bool parked;
    atomic_bool check_due;                        /* whoever next makes progress runs the watch */
    alignas(PH_LINE_PAIR) _Atomic uint64_t polls; /* by the program; increments may be lost */
} ph_helper;

void ph_helper_start(size_t pes_per_core);
void ph_helper_stop(void);
void ph_helper_wake(void);

/* Call after publishing work that must not be forgotten. The helper pays for both sides' barrier
 * when it parks, so this costs one load. */
PH_INLINE void ph_helper_notify(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (ph_unlikely(atomic_load_explicit(&ph_helper.parked, memory_order_relaxed)))
        ph_helper_wake();
}

static inline uint64_t ph_helper_polls(void)
{
    return atomic_load_explicit(&ph_helper.polls, memory_order_relaxed);
}

/* ph_progress, without counting as the program's. */
bool ph_progress_ports(void);

#endif
