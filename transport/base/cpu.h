/* What C has no words for. */
#ifndef PH_BASE_CPU_H
#define PH_BASE_CPU_H

#include <pthread.h>
#include <stdint.h>

/* Read afresh each time. Compilers take it for a constant, but the stack of a nonblocking
 * collective moves between threads. */
static inline uintptr_t ph_thread_identity(void)
{
    uintptr_t self;
#if defined(__x86_64__)
    __asm__ volatile("mov %%fs:0, %0" : "=r"(self));
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(self));
#else
    pthread_t (*volatile ask)(void) = pthread_self;
    self = (uintptr_t)ask();
#endif
    return self;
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
