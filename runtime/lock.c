/* A queue lock (Mellor-Crummey and Scott) in the two halves of the user's word. One PE's first half
 * names the last PE in the queue; each PE's second half is its own place in it, so every PE waits
 * on its own memory. PEs are stored plus one, and an idle lock is all zeros. */
#include "runtime/lock.h"

#include "runtime/atomic.h"
#include "runtime/symmetric.h"
#include "runtime/wait.h"

#include <sched.h>

enum { QUEUED = 1, GRANTED = 2, SUCCESSOR_SHIFT = 2 };

struct lock {
    const char *call;
    uint32_t *tail, *place;
    int home;
    uint32_t me;
    uint32_t predecessor;
};

static struct lock lock_at(const char *call, long *word)
{
    struct target target;
    symmetric_resolve(call, &target, SHMEM_CTX_DEFAULT, word, sizeof *word, ph_job.rank, WRITES);
    /* Spread over the PEs, so that many locks do not all load one. */
    int home = (int)((uint32_t)(target.remote.address / sizeof *word) % (uint32_t)ph_job.size);
    return (struct lock){call, (uint32_t *)word, (uint32_t *)word + 1, home, ph_job.rank + 1, 0};
}

static uint32_t update_tail(const struct lock *lock, enum ph_atomic_op op, uint32_t value,
                            uint32_t expected)
{
    uint32_t old;
    amo_fetch(lock->call, SHMEM_CTX_DEFAULT, lock->tail,
              &(struct ph_atomic){op, sizeof old, value, expected}, &old, lock->home);
    return old;
}

static void tell(const struct lock *lock, uint32_t pe_plus_one, uint32_t news)
{
    amo_post(lock->call, SHMEM_CTX_DEFAULT, lock->place,
             &(struct ph_atomic){PH_ATOMIC_ADD, sizeof news, news, 0}, nullptr,
             (int)pe_plus_one - 1);
}

static uint32_t await_news(const struct lock *lock, uint32_t mask)
{
    struct ph_wait wait = {};
    uint32_t place;
    while (!((place = __atomic_load_n(lock->place, __ATOMIC_ACQUIRE)) & mask) &&
           wait_step(lock->call, &wait))
        continue;
    return place;
}

/* A PE has one place in the queue, so its threads take turns. */
static bool take_place(const struct lock *lock)
{
    return __sync_bool_compare_and_swap(lock->place, 0, QUEUED);
}

static void leave_place(const struct lock *lock)
{
    __atomic_store_n(lock->place, 0, __ATOMIC_RELEASE);
}

static void describe(const void *subject, struct ph_plight *plight)
{
    const struct lock *lock = subject;
    symmetric_describe(lock->tail, sizeof(long), plight);
    if (!lock->predecessor) {
        snprintf(plight->text, sizeof plight->text, ", behind another thread of this PE");
        return;
    }
    plight->company.kind = PH_QUEUE;
    plight->company.id = ph_mix_bytes(0, plight->name, strlen(plight->name));
    plight->company.predecessor = (int)lock->predecessor - 1;
}

void lock_acquire(const char *call, long *word)
{
    struct lock lock = lock_at(call, word);
    PH_WAITING(call, describe, &lock);
    for (struct ph_wait wait = {}; !take_place(&lock) && wait_step(call, &wait);) {
        if (runtime.thread_level != SHMEM_THREAD_MULTIPLE)
            ph_fatal(call,
                     "this PE already holds the lock at %p, or it did not start as 0; clear it "
                     "before setting it again",
                     (void *)word);
    }
    lock.predecessor = update_tail(&lock, PH_ATOMIC_SWAP, lock.me, 0);
    if (lock.predecessor) {
        tell(&lock, lock.predecessor, lock.me << SUCCESSOR_SHIFT);
        await_news(&lock, GRANTED);
    }
}

bool lock_try(const char *call, long *word)
{
    struct lock lock = lock_at(call, word);
    if (!take_place(&lock)) {
        wait_if_spinning(call, word, 0);
        return false;
    }
    if (update_tail(&lock, PH_ATOMIC_COMPARE_SWAP, lock.me, 0) == 0)
        return true;
    leave_place(&lock);
    return false;
}

/* What went to the PE that hears of the release next needs only to stay ahead of that news, which
 * saves a round trip. */
static void complete_before_telling(const struct lock *lock, int pe)
{
    if (!runtime.all_mapped) {
        ph_quiet_others(context_of(lock->call, SHMEM_CTX_DEFAULT)->engine, pe);
        context_fence(lock->call, SHMEM_CTX_DEFAULT);
    }
}

/* The PEs in the queue need this core. If we rejoined at once the queue would never empty, and
 * every hand-over would wait for a context switch. */
static void let_queue_drain(const struct lock *lock)
{
    const uint32_t *tail = symmetric_pointer(lock->call, SHMEM_TEAM_WORLD, lock->tail, lock->home);
    uint64_t deadline = ph_now() + 100 * PH_MICROSECOND;
    do
        sched_yield();
    while (tail && __atomic_load_n(tail, __ATOMIC_RELAXED) && ph_now() < deadline);
}

void lock_release(const char *call, long *word)
{
    struct lock lock = lock_at(call, word);
    uint32_t place = __atomic_load_n(lock.place, __ATOMIC_ACQUIRE);
    if (!(place & QUEUED))
        ph_fatal(call, "this PE does not hold the lock at %p; set it first", (void *)word);
    if (!(place >> SUCCESSOR_SHIFT)) {
        complete_before_telling(&lock, lock.home);
        if (update_tail(&lock, PH_ATOMIC_COMPARE_SWAP, 0, lock.me) != lock.me)
            place = await_news(&lock, ~0U << SUCCESSOR_SHIFT);
    }
    uint32_t successor = place >> SUCCESSOR_SHIFT;
    leave_place(&lock);
    if (successor) {
        complete_before_telling(&lock, (int)successor - 1);
        tell(&lock, successor, GRANTED);
    }
    if (!runtime.all_mapped)
        context_quiet(call, SHMEM_CTX_DEFAULT);
    if (successor && ph_core_is_shared())
        let_queue_drain(&lock);
}
