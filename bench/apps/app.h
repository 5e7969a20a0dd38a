/*
 * What the applications share. Each is timed once in a job, from its first shmem_malloc to its last
 * barrier, and frees no symmetric memory: so all that it allocates is touched for the first time.
 */
#ifndef BENCH_APPS_APP_H
#define BENCH_APPS_APP_H

#include "bench/shmem/job.h"

/* Problems are this many times smaller on a network, where a peer's small call takes 10 µs. */
#ifndef APP_SHRINK
#define APP_SHRINK 1
#endif

/* Both contain a barrier. The second returns the microseconds since the first. */
void app_start(void);
double app_stop(void);

/* Both end the job when memory runs out. The private memory is zeroed and resident. */
void *app_symmetric(size_t count, size_t size);
void *app_private(size_t count, size_t size);

/* Over all PEs. */
double app_sum(double mine);

#endif
