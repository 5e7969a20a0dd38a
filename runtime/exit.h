/* shmem_global_exit: every PE flushes its streams, wherever it is, before any of them ends. */
#ifndef RUNTIME_EXIT_H
#define RUNTIME_EXIT_H

#include "runtime/runtime.h"

[[noreturn]] void exit_everywhere(int status);

/* After the caller's exit handlers have run. */
[[noreturn]] void exit_end_job(int status);

bool exit_is_this_threads(void);

/* True in the exit handlers of the thread that called shmem_global_exit. */
static inline bool exit_in_progress_here(void)
{
    return ph_unlikely(atomic_load_explicit(&runtime.exiting, memory_order_relaxed)) &&
           exit_is_this_threads();
}

#endif
