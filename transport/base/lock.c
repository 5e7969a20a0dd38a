#include "transport/base/lock.h"

#include "transport/base/backoff.h"
#include "transport/base/error.h"
#include "transport/base/system.h"

/* Ending a favour takes microseconds and interrupts the other threads, so each time that one of
 * the program's does it, the next takes twice the streak. */
enum { FIRST_STREAK = 256, MAX_UPSETS = 14 };

[[gnu::tls_model("initial-exec")]] static thread_local bool shuns_favour;

void ph_lock_shun_favour(void)
{
    shuns_favour = true;
}

static void end_favour(struct ph_lock *lock)
{
    if (!atomic_load_explicit(&lock->favoured, memory_order_relaxed))
        return;
    atomic_store_explicit(&lock->favoured, false, memory_order_relaxed);
    lock->upsets += !shuns_favour && lock->upsets < MAX_UPSETS;
    if (!ph_barrier_on_all_threads())
        ph_fatal(PH_ENGINE, "membarrier has stopped working; let the process's filter allow it");
}

/* Acquire: pairs with the favourite's release in ph_unlock. */
static bool favourite_is_inside(const struct ph_lock *lock)
{
    return atomic_load_explicit(&lock->inside, memory_order_acquire);
}

static void count_streak(struct ph_lock *lock)
{
    uintptr_t self = ph_thread_identity();
    lock->streak = lock->last_holder == self ? lock->streak + 1 : 0;
    lock->last_holder = self;
    if (ph_likely(lock->streak != (uint32_t)FIRST_STREAK << lock->upsets))
        return;
    uintptr_t favourite = atomic_load_explicit(&lock->favourite, memory_order_relaxed);
    if ((favourite && favourite != self) || shuns_favour || !ph_has_barrier_on_all_threads())
        return;
    lock->streak = 0;
    atomic_store_explicit(&lock->favourite, self, memory_order_relaxed);
    atomic_store_explicit(&lock->favoured, true, memory_order_relaxed);
}

void ph_lock_across_processes(struct ph_lock *lock)
{
    if (!atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        return;
    struct ph_backoff backoff = {};
    atomic_fetch_add_explicit(&lock->waiters, 1, memory_order_relaxed);
    while (atomic_load_explicit(&lock->held, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        ph_backoff(&backoff);
    atomic_fetch_sub_explicit(&lock->waiters, 1, memory_order_relaxed);
}

void ph_lock_ordinarily(struct ph_lock *lock)
{
    ph_lock_across_processes(lock);
    end_favour(lock);
    for (struct ph_backoff backoff = {}; favourite_is_inside(lock);)
        ph_backoff(&backoff);
    count_streak(lock);
}

bool ph_try_lock_ordinarily(struct ph_lock *lock)
{
    if (atomic_load_explicit(&lock->waiters, memory_order_relaxed) || ph_lock_is_taken(lock) ||
        atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        return false;
    end_favour(lock);
    if (favourite_is_inside(lock)) {
        atomic_store_explicit(&lock->held, false, memory_order_release);
        return false;
    }
    count_streak(lock);
    return true;
}
