/* A lock for short sections. Free when zeroed; one atomic operation when uncontended. */
#ifndef PH_BASE_LOCK_H
#define PH_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

struct ph_lock {
    atomic_bool held;
    atomic_uint waiters;
};

void ph_lock_contended(struct ph_lock *);

static inline void ph_lock(struct ph_lock *lock)
{
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        ph_lock_contended(lock);
}

/* Defers to threads blocked in ph_lock, which a polling loop would otherwise starve. */
static inline bool ph_try_lock(struct ph_lock *lock)
{
    return !atomic_load_explicit(&lock->waiters, memory_order_relaxed) &&
           !atomic_load_explicit(&lock->held, memory_order_relaxed) &&
           !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline void ph_unlock(struct ph_lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
