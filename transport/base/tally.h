/* The counts and times behind --profile. Each hook costs one test while that is off. */
#ifndef PH_BASE_TALLY_H
#define PH_BASE_TALLY_H

#include "transport/base/arithmetic.h"

#include <stdatomic.h>

enum {
    PH_MOST_CALLS = 4096, /* distinct routines, of all APIs */
    PH_MOST_BANDS = 256,  /* runs of consecutive PEs, between which traffic is counted */
    PH_SIZE_CLASSES = 66, /* 0, 1, 2, up to 4, up to 8, ... */
    PH_NO_TARGET = -1,
};

struct ph_call_tally {
    uint64_t count, bytes, time, waiting;
};

struct ph_flow {
    uint64_t count, amount;
};

struct ph_tally {
    struct ph_call_tally calls[PH_MOST_CALLS];
    struct ph_flow traffic[PH_MOST_BANDS];   /* operations and bytes, by target */
    struct ph_flow sizes[PH_SIZE_CLASSES];   /* the same, by size */
    struct ph_flow batches[PH_SIZE_CLASSES]; /* messages and operations, by operations in each */
};

/* Of the calls under way in one thread. */
struct ph_tally_calls {
    unsigned depth;
    unsigned weight; /* how many calls the outermost one's time stands for; 0 if it is not timed */
};

extern bool ph_profiling;
[[gnu::tls_model("initial-exec")]] extern thread_local struct ph_tally_calls ph_tally_calls;

void ph_tally_start(int pes_per_band);

/* Moves all that has been counted into a zeroed tally, with times in nanoseconds. */
void ph_tally_take(struct ph_tally *);
const char *ph_tally_call_name(int index);

/* `index` is the routine's own, and starts as 0. */
void ph_tally_enter(atomic_int *index, const char *call);
void ph_tally_leave_slowly(void);
void ph_tally_add_transfer(int rank, size_t bytes);
void ph_tally_add_batch(size_t operations);
void ph_tally_note_wait(bool blocks);

static inline void ph_tally_leave_if(const bool *entered)
{
    if (ph_unlikely(*entered) && (--ph_tally_calls.depth || ph_tally_calls.weight))
        ph_tally_leave_slowly();
}

/* Counts the rest of the block as one call of that routine. */
#define PH_PROFILED(call)                                                   \
    static atomic_int tally_index_;                                         \
    [[gnu::cleanup(ph_tally_leave_if), maybe_unused]] const bool tallied_ = \
        ph_unlikely(ph_profiling) && (ph_tally_enter(&tally_index_, call), true)

/* A collective's bytes have no target. */
static inline void ph_tally_transfer(int rank, size_t bytes)
{
    if (ph_unlikely(ph_profiling))
        ph_tally_add_transfer(rank, bytes);
}

/* The current call waits from here on; or, if it does not block, has found nothing. */
static inline void ph_tally_wait(bool blocks)
{
    if (ph_unlikely(ph_profiling))
        ph_tally_note_wait(blocks);
}

#endif
