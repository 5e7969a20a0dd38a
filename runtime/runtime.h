/* The state that all of the OpenSHMEM runtime shares. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "transport/pwc/context.h"

#ifndef PHOTON_SHMEM_NO_INLINE
#define PHOTON_SHMEM_NO_INLINE
#endif
#include <shmem.h>

[[gnu::visibility("hidden")]] extern struct runtime {
    atomic_bool initialized;
    atomic_bool exiting; /* a thread of this PE has called shmem_global_exit */
    int thread_level;
    bool any_pe_multithreaded;
    bool checking;    /* for --check */
    bool observed;    /* the routines take the detours in diagnose/ */
    bool inlining;    /* no tool needs to see the calls */
    bool all_mapped;  /* every PE's symmetric memory, so the engine carries nothing */
    bool mixed_paths; /* some PE is reached both by stores and through the engine */
    uint64_t epoch;   /* how many times the library has started */
    struct photon_shmem_peer *peers;
    uint64_t *programs; /* by PE, which executable it runs; NULL if all run the same */
} runtime;

[[noreturn]] void runtime_not_initialized(const char *call);

static inline void runtime_require(const char *call)
{
    if (ph_unlikely(!atomic_load_explicit(&runtime.initialized, memory_order_relaxed)))
        runtime_not_initialized(call);
}

#endif
