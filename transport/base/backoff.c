#include "transport/base/backoff.h"

#include "transport/base/arithmetic.h"
#include "transport/base/cpu.h"

#include <sched.h>
#include <stdatomic.h>

/* A pause takes a good part of a cache line's trip between cores, so the first rounds have none. */
enum { ROUNDS_BEFORE_PAUSE = 16, ROUNDS_BEFORE_CLOCK = 48, POLLS_BEFORE_CLOCK = 1024 };

/* Longer than a network round trip, so that yielding adds nothing to one. */
constexpr uint64_t spin_time = 30 * PH_MICROSECOND;
/* A yield that takes this long let another thread run. */
constexpr uint64_t switch_time = 2 * PH_MICROSECOND;

/* One that takes this long handed a whole time slice to a thread that never gives way. Sleeping
 * gets the core back sooner then, and is preferred for a while. */
constexpr uint64_t slice_time = PH_MILLISECOND;
constexpr uint64_t distrust_time = 50 * PH_MILLISECOND;
static _Atomic uint64_t distrust_yields_until;

/* Polls that are further apart than this have the program's own work between them. */
constexpr uint64_t longest_poll = 2 * PH_MICROSECOND;

static _Atomic enum ph_crowding crowding;

/* Counting cores cannot see other jobs, containers or the program's own threads; this can. */
static atomic_bool yield_switched;

void ph_backoff_configure(enum ph_crowding value)
{
    crowding = value;
}

enum ph_crowding ph_crowding(void)
{
    return crowding;
}

bool ph_core_is_shared(void)
{
    return atomic_load_explicit(&crowding, memory_order_relaxed) == PH_CROWDED ||
           atomic_load_explicit(&yield_switched, memory_order_relaxed);
}

static void yield_and_learn(uint64_t now, bool was_shared)
{
    ph_tally_wait(true);
    sched_yield();
    if (crowding == PH_CROWDED)
        return;
    uint64_t away = ph_now() - now;
    if (away > slice_time)
        atomic_store_explicit(&distrust_yields_until, now + away + distrust_time,
                              memory_order_relaxed);
    bool switched = away > switch_time && away <= slice_time;
    if (switched != was_shared)
        atomic_store_explicit(&yield_switched, switched, memory_order_relaxed);
}

static bool distrusts_yields(uint64_t now, bool shared)
{
    return !shared && now < atomic_load_explicit(&distrust_yields_until, memory_order_relaxed);
}

bool ph_backoff(struct ph_backoff *backoff)
{
    bool shared = ph_core_is_shared();
    if (!shared && ++backoff->rounds < ROUNDS_BEFORE_CLOCK) {
        if (backoff->rounds > ROUNDS_BEFORE_PAUSE)
            ph_cpu_relax();
        return false;
    }
    uint64_t now = ph_now();
    if (!backoff->since)
        backoff->since = now;
    uint64_t waited = now - backoff->since;
    if (!shared && waited < spin_time)
        return false;

    if (waited > (crowding == PH_RATIONED ? spin_time : 10 * PH_MILLISECOND) ||
        distrusts_yields(now, shared)) {
        ph_sleep(ph_min(waited / 64, 2 * PH_MILLISECOND)); /* adds under 2% to a long wait */
        return false;
    }
    yield_and_learn(now, shared);
    return shared;
}

thread_local unsigned ph_empty_polls;

void ph_yield_if_spinning(void)
{
    static thread_local uint64_t last_look;
    bool shared = ph_core_is_shared();
    unsigned polls = shared ? PH_EMPTY_POLLS_PER_LOOK : POLLS_BEFORE_CLOCK;
    if (ph_empty_polls % polls)
        return;
    uint64_t now = ph_now();
    if (now - last_look < polls * longest_poll && !distrusts_yields(now, shared)) {
        yield_and_learn(now, shared);
        now = ph_now();
    }
    last_look = now;
}
