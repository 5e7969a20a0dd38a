/* A lock for short sections. Free when zeroed; one atomic operation when uncontended.
 *
 * Most programs call from one thread, and the atomic operations would be a third of a short
 * message's cost. So a thread that has had a lock to itself for a while is favoured: it then enters
 * with a plain store. Another thread first ends the favour, and pays for both sides' barrier. */
#ifndef PH_BASE_LOCK_H
#define PH_BASE_LOCK_H

#include "transport/base/arithmetic.h"
#include "transport/base/cpu.h"

#include <stdatomic.h>

struct ph_lock {
    /* The first thread to be favoured, and so the only one that may be; only it writes `inside`. */
    _Atomic uintptr_t favourite;
    atomic_bool favoured, inside;
    atomic_bool held; /* in the ordinary way, which covers the next three */
    uint8_t upsets;
    uint32_t streak;
    uintptr_t last_holder;
    atomic_uint waiters;
};

void ph_lock_ordinarily(struct ph_lock *);
bool ph_try_lock_ordinarily(struct ph_lock *);

/* The only way to take a lock that lies in shared memory: the barrier reaches just one process. */
void ph_lock_across_processes(struct ph_lock *);

/* For the helper thread, which is never favoured, and whose visits do not count against others. */
void ph_lock_shun_favour(void);

PH_INLINE bool ph_lock_is_favourite(const struct ph_lock *lock)
{
    return atomic_load_explicit(&lock->favourite, memory_order_relaxed) == ph_thread_identity();
}

PH_INLINE bool ph_lock_by_favour(struct ph_lock *lock)
{
    if (!ph_lock_is_favourite(lock) ||
        !atomic_load_explicit(&lock->favoured, memory_order_relaxed) ||
        atomic_load_explicit(&lock->inside, memory_order_relaxed))
        return false;
    atomic_store_explicit(&lock->inside, true, memory_order_relaxed);
    /* With the barrier in end_favour(): either that thread sees us inside, or we see it. */
    atomic_signal_fence(memory_order_seq_cst);
    if (ph_likely(atomic_load_explicit(&lock->favoured, memory_order_acquire)))
        return true;
    atomic_store_explicit(&lock->inside, false, memory_order_release);
    return false;
}

PH_INLINE void ph_lock(struct ph_lock *lock)
{
    if (ph_unlikely(!ph_lock_by_favour(lock)))
        ph_lock_ordinarily(lock);
}

/* Defers to threads blocked in ph_lock, which a polling loop would otherwise starve. */
PH_INLINE bool ph_try_lock(struct ph_lock *lock)
{
    return ph_likely(ph_lock_by_favour(lock)) || ph_try_lock_ordinarily(lock);
}

PH_INLINE void ph_unlock(struct ph_lock *lock)
{
    if (ph_likely(ph_lock_is_favourite(lock) &&
                  atomic_load_explicit(&lock->inside, memory_order_relaxed)))
        atomic_store_explicit(&lock->inside, false, memory_order_release);
    else
        atomic_store_explicit(&lock->held, false, memory_order_release);
}

static inline bool ph_lock_is_taken(const struct ph_lock *lock)
{
    return atomic_load_explicit(&lock->held, memory_order_relaxed) ||
           atomic_load_explicit(&lock->inside, memory_order_relaxed);
}

#endif
