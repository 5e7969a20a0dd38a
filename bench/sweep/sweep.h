/* What the sweep's cases share. */
#ifndef BENCH_SWEEP_SWEEP_H
#define BENCH_SWEEP_SWEEP_H

#include "bench/shmem/job.h"

#include <stdint.h>

/* Made at the first call, which is in a warm-up run. */
shmem_ctx_t private_context(void);

/* Define a run step, in which PE 0 repeats the statements and then completes them. */
#define STREAM(NAME, ...)                                  \
    static void NAME(long iterations, size_t bytes)        \
    {                                                      \
        (void)bytes;                                       \
        for (long i = 0; me == 0 && i < iterations; i++) { \
            __VA_ARGS__;                                   \
        }                                                  \
        shmem_quiet();                                     \
    }
#define CONTEXT_STREAM(NAME, CONTEXT, ...)                 \
    static void NAME(long iterations, size_t bytes)        \
    {                                                      \
        (void)bytes;                                       \
        shmem_ctx_t context = CONTEXT();                   \
        for (long i = 0; me == 0 && i < iterations; i++) { \
            __VA_ARGS__;                                   \
        }                                                  \
        shmem_ctx_quiet(context);                          \
    }

/* Defines a run step in which every PE repeats them. */
#define TOGETHER(NAME, ...)                         \
    static void NAME(long iterations, size_t bytes) \
    {                                               \
        (void)bytes;                                \
        for (long i = 0; i < iterations; i++) {     \
            __VA_ARGS__;                            \
        }                                           \
    }

/* Defines a verify step. */
#define CHECK_STEP(NAME, ...)                       \
    static void NAME(long iterations, size_t bytes) \
    {                                               \
        (void)iterations;                           \
        (void)bytes;                                \
        __VA_ARGS__;                                \
    }

#endif
