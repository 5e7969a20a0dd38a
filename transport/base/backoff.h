/* How a thread passes time while it waits: spin, then yield, then sleep. */
#ifndef PH_BASE_BACKOFF_H
#define PH_BASE_BACKOFF_H

#include "transport/base/tally.h"

#include <stdbool.h>
#include <stdint.h>

#define PH_MICROSECOND UINT64_C(1000)
#define PH_MILLISECOND UINT64_C(1000000)
#define PH_SECOND UINT64_C(1000000000)

/* Monotonic nanoseconds. */
uint64_t ph_now(void);
void ph_sleep(uint64_t nanoseconds);

/* What waiting costs the other PEs of the host. */
enum ph_crowding {
    PH_ROOMY,    /* every PE has a core */
    PH_CROWDED,  /* PEs outnumber cores, so a waiter yields at once */
    PH_RATIONED, /* PEs outnumber a CPU quota, which only sleeping saves */
};
void ph_backoff_configure(enum ph_crowding);
enum ph_crowding ph_crowding(void);

/* Whether the calling thread has to take turns on its core. */
bool ph_core_is_shared(void);

/* Zeroed at the start of a wait, and again whenever the waiter finds work. */
struct ph_backoff {
    unsigned rounds;
    uint64_t since;
};
void ph_backoff(struct ph_backoff *);

extern _Thread_local __attribute__((tls_model("initial-exec"))) unsigned ph_empty_polls;
void ph_yield_if_spinning(void);

/* For calls that must not block, but that programs spin on. Such a program still gives way to the
 * threads and PEs that share its core, while one that works between its polls does not. */
enum { PH_EMPTY_POLLS_PER_LOOK = 16 };
static inline void ph_polled(bool found_work)
{
    if (found_work) {
        ph_empty_polls = 0;
        return;
    }
    ph_tally_wait(false);
    if (++ph_empty_polls % PH_EMPTY_POLLS_PER_LOOK == 0)
        ph_yield_if_spinning();
}

/* Starts fetching a cache line that is about to be written. */
static inline void ph_prefetch_for_write(const void *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw %0" : : "m"(*(const char *)address)); /* Compilers would emit a read. */
#else
    __builtin_prefetch(address, 1);
#endif
}

static inline void ph_cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}

#endif
