/* The symmetric memory that the OpenSHMEM cases work on. */
#ifndef BENCH_SHMEM_JOB_H
#define BENCH_SHMEM_JOB_H

#include "bench/harness/harness.h"

#include <shmem.h>

#define HAS_SHMEM_1_5 (SHMEM_MAJOR_VERSION * 100 + SHMEM_MINOR_VERSION >= 105)
#define HAS_SHMEM_1_6 (SHMEM_MAJOR_VERSION * 100 + SHMEM_MINOR_VERSION >= 106)

#ifndef BUFFER_MIB
#define BUFFER_MIB 8
#endif
enum { KIB = 1024, MIB = 1024 * KIB, BUFFER_BYTES = BUFFER_MIB * MIB };

extern int me, npes;
extern long *source, *dest;         /* BUFFER_BYTES each */
extern long *flag, *counter, *lock; /* a word each, in cache lines of their own */

/* Allocates the above. Call it after shmem_init. */
struct bench_job job_start(void);

/* A prepare step: fills source with this PE's test data, and zeroes flag and counter. */
void prepare_source(size_t bytes);

#endif
