#include "transport/base/lock.h"

#include "transport/base/backoff.h"

void ph_lock_contended(struct ph_lock *lock)
{
    struct ph_backoff backoff = {0};
    atomic_fetch_add_explicit(&lock->waiters, 1, memory_order_relaxed);
    while (atomic_load_explicit(&lock->held, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        ph_backoff(&backoff);
    atomic_fetch_sub_explicit(&lock->waiters, 1, memory_order_relaxed);
}
