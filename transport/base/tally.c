/* Reading the clock twice would cost more than most calls do. So of a routine that has been quick,
 * a random one call in several is timed and stands for the others. Waits and large transfers
 * start the clock themselves, and are always timed. */
#include "transport/base/tally.h"

#include "transport/base/backoff.h"
#include "transport/base/error.h"
#include "transport/base/lock.h"

#include <pthread.h>

enum { SAMPLE_BITS = 6, TIMED_AFTER_SLOW = 64, LARGE_TRANSFER = 16 * 1024 };
constexpr uint64_t slow_call = 2 * PH_MICROSECOND;

struct thread {
    struct ph_call_tally *outermost, *latest; /* of the calls under way */
    bool idle;
    uint64_t started, waiting_since, random;
    struct thread *next;
    atomic_bool in_use;
    struct sampling {
        uint8_t quick_run; /* of timed calls */
        uint8_t untimed;   /* calls to go before the next timed one */
    } sampling[PH_MOST_CALLS];
    struct ph_tally tally;
};

bool ph_profiling;
[[gnu::tls_model("initial-exec")]] thread_local struct ph_tally_calls ph_tally_calls;
[[gnu::tls_model("initial-exec")]] static thread_local struct thread *self;

static struct ph_lock lock;
static struct thread *threads;
static pthread_key_t thread_end;
static const char *names[PH_MOST_CALLS] = {nullptr};
static int name_count; /* They start at 1. */

enum { RECIPROCAL_BITS = 54 };
static uint64_t band_reciprocal; /* Dividing would cost as much as the rest. */
static unsigned counted_ranks;
static uint64_t first_tick, first_nanosecond, slow_ticks, reading_ticks;

static inline uint64_t ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return ph_now();
#endif
}

static double nanoseconds_per_tick(void)
{
    return (double)(ph_now() - first_nanosecond) / (double)(ticks() - first_tick);
}

static void release_thread(void *thread)
{
    ((struct thread *)thread)->in_use = false;
    self = nullptr;
    ph_tally_calls = (struct ph_tally_calls){};
}

void ph_tally_start(int pes_per_band)
{
    enum { READINGS = 256 };
    band_reciprocal = ((uint64_t)1 << RECIPROCAL_BITS) / pes_per_band + 1;
    counted_ranks = PH_MOST_BANDS * pes_per_band;
    pthread_key_create(&thread_end, release_thread);
    first_nanosecond = ph_now();
    first_tick = ticks();
    reading_ticks = UINT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        uint64_t before = ticks();
        reading_ticks = ph_min(reading_ticks, ticks() - before);
    }
    ph_sleep(100 * PH_MICROSECOND);
    slow_ticks = (uint64_t)((double)slow_call / nanoseconds_per_tick());
    ph_profiling = true;
}

/* A new thread carries on the tally of one that has ended. */
[[gnu::noinline]] static struct thread *adopt_thread(void)
{
    ph_lock(&lock);
    struct thread *thread = threads;
    while (thread && thread->in_use)
        thread = thread->next;
    if (!thread) {
        thread = ph_alloc_zeroed(1, sizeof *thread);
        thread->next = threads;
        threads = thread;
    }
    thread->in_use = true;
    ph_unlock(&lock);
    pthread_setspecific(thread_end, thread);
    return self = thread;
}

static inline struct thread *own_thread(void)
{
    return ph_likely(self) ? self : adopt_thread();
}

[[gnu::noinline]] static int number_call(atomic_int *index, const char *call)
{
    ph_lock(&lock);
    if (!*index && name_count + 1 < PH_MOST_CALLS) {
        names[++name_count] = call;
        *index = name_count;
    }
    ph_unlock(&lock);
    return *index;
}

const char *ph_tally_call_name(int index)
{
    return names[index];
}

static void begin_call(struct thread *thread, int number)
{
    thread->latest = &thread->tally.calls[number];
    thread->latest->count++;
    if (!ph_tally_calls.depth++) { /* A callback's calls are part of the outer one's time. */
        thread->outermost = thread->latest;
        thread->idle = false;
    }
}

/* A timed call stands for itself and the untimed ones that follow it. */
static unsigned draw_weight(struct thread *thread, struct sampling *sampling)
{
    if (sampling->quick_run < TIMED_AFTER_SLOW)
        return 1;
    thread->random = thread->random * 6364136223846793005U + 1442695040888963407U;
    sampling->untimed = thread->random >> (64 - SAMPLE_BITS);
    return sampling->untimed + 1;
}

[[gnu::noinline]] static void enter_slowly(atomic_int *index, const char *call)
{
    struct thread *thread = own_thread();
    int number = *index ? *index : number_call(index, call);
    begin_call(thread, number);
    if (ph_tally_calls.depth == 1) {
        ph_tally_calls.weight = draw_weight(thread, &thread->sampling[number]);
        thread->started = ticks();
    }
}

void ph_tally_enter(atomic_int *index, const char *call)
{
    struct thread *thread = self;
    int number = atomic_load_explicit(index, memory_order_relaxed);
    if (ph_unlikely(!thread || !number || !thread->sampling[number].untimed)) {
        enter_slowly(index, call);
        return;
    }
    thread->sampling[number].untimed--;
    begin_call(thread, number);
}

static void stop_clock(struct thread *thread)
{
    uint64_t now = ticks();
    struct ph_call_tally *call = thread->outermost;
    uint64_t time = now - thread->started;
    time = (int64_t)time > (int64_t)reading_ticks ? time - reading_ticks : 0;
    uint64_t waiting = thread->waiting_since ? ph_min(now - thread->waiting_since, time) : 0;
    struct sampling *sampling = &thread->sampling[call - thread->tally.calls];
    bool slow = time - waiting > slow_ticks;
    sampling->quick_run += sampling->quick_run < TIMED_AFTER_SLOW;
    if (slow)
        *sampling = (struct sampling){};
    time *= slow ? 1 : ph_tally_calls.weight;
    call->time += time;
    call->waiting += thread->idle ? time : waiting;
    ph_tally_calls.weight = 0;
    thread->waiting_since = 0;
}

void ph_tally_leave_slowly(void)
{
    struct thread *thread = self;
    thread->latest = thread->outermost;
    if (!ph_tally_calls.depth)
        stop_clock(thread);
}

static void time_exactly(struct thread *thread, uint64_t now)
{
    if (!ph_tally_calls.weight)
        thread->started = now;
    ph_tally_calls.weight = 1;
}

void ph_tally_note_wait(bool blocks)
{
    struct thread *thread = self;
    if (!ph_tally_calls.depth || thread->waiting_since)
        return;
    thread->idle = !blocks;
    if (blocks)
        time_exactly(thread, thread->waiting_since = ticks());
}

static void add(struct ph_flow *flow, uint64_t count, uint64_t amount)
{
    flow->count += count;
    flow->amount += amount;
}

static unsigned class_of(size_t size)
{
    return size <= 1 ? size : ph_log2(size - 1) + 2;
}

static inline void add_transfer(struct thread *thread, int rank, size_t bytes)
{
    unsigned band = (unsigned)rank * band_reciprocal >> RECIPROCAL_BITS;
    if (ph_likely((unsigned)rank < counted_ranks)) {
        add(&thread->tally.traffic[band], 1, bytes);
        add(&thread->tally.sizes[class_of(bytes)], 1, bytes);
    }
    if (ph_likely(ph_tally_calls.depth))
        thread->latest->bytes += bytes;
}

[[gnu::noinline]] static void add_transfer_slowly(int rank, size_t bytes)
{
    struct thread *thread = own_thread();
    add_transfer(thread, rank, bytes);
    if (ph_tally_calls.depth && bytes >= LARGE_TRANSFER)
        time_exactly(thread, ticks());
}

void ph_tally_add_transfer(int rank, size_t bytes)
{
    if (ph_likely(self && bytes < LARGE_TRANSFER))
        add_transfer(self, rank, bytes);
    else
        add_transfer_slowly(rank, bytes);
}

void ph_tally_add_batch(size_t operations)
{
    add(&own_thread()->tally.batches[class_of(operations)], 1, operations);
}

static void move_flows(struct ph_flow *to, struct ph_flow *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add(&to[i], from[i].count, from[i].amount);
        from[i] = (struct ph_flow){};
    }
}

void ph_tally_take(struct ph_tally *total)
{
    if (ph_tally_calls.depth && ph_tally_calls.weight) /* the call that finalizes */
        stop_clock(self);
    double scale = nanoseconds_per_tick();
    ph_lock(&lock);
    for (struct thread *thread = threads; thread; thread = thread->next) {
        struct ph_tally *part = &thread->tally;
        for (int i = 1; i <= name_count; i++) {
            total->calls[i].count += part->calls[i].count;
            total->calls[i].bytes += part->calls[i].bytes;
            total->calls[i].time += (uint64_t)((double)part->calls[i].time * scale);
            total->calls[i].waiting += (uint64_t)((double)part->calls[i].waiting * scale);
            part->calls[i] = (struct ph_call_tally){};
        }
        move_flows(total->traffic, part->traffic, PH_MOST_BANDS);
        move_flows(total->sizes, part->sizes, PH_SIZE_CLASSES);
        move_flows(total->batches, part->batches, PH_SIZE_CLASSES);
    }
    ph_unlock(&lock);
}
