/* OpenSHMEM's collectives, as thin faces of transport/collective. Each takes NULL for a team that
 * is not valid, and then returns nonzero. */
#ifndef RUNTIME_COLLECTIVE_H
#define RUNTIME_COLLECTIVE_H

#include "runtime/exit.h"
#include "runtime/rma.h"
#include "runtime/team.h"

/* A thread that is leaving the job gets NULL too, so that its exit handlers do not wait. */
static inline const struct team *collective_team(const char *call, shmem_team_t handle)
{
    return exit_in_progress_here() ? nullptr : team_of(call, handle);
}

/* An active set becomes a team at its first use, and stays one. */
const struct team *collective_set(const char *call, int start, int log_stride, int size,
                                  const long *sync);
void collective_forget_sets(void);

int collective_sync(const char *call, const struct team *);
void collective_barrier(const char *call, const struct team *);

int collective_broadcast(const char *call, const struct team *, void *dest, const void *source,
                         size_t bytes, int root);
void collective_broadcast_to_others(const char *call, const struct team *, void *dest,
                                    const void *source, size_t bytes, int root);
int collective_collect(const char *call, const struct team *, void *dest, const void *source,
                       size_t bytes);
int collective_fcollect(const char *call, const struct team *, void *dest, const void *source,
                        size_t bytes);

/* The strides' count is that of the elements for each PE. */
int collective_alltoall(const char *call, const struct team *, void *dest, const void *source,
                        const struct strides *);
int collective_reduce(const char *call, const struct team *, void *dest, const void *source,
                      size_t count, const struct ph_reduction *);
int collective_scan(const char *call, const struct team *, void *dest, const void *source,
                    size_t count, const struct ph_reduction *, bool exclusive);

/* Leaves in each word its maximum over all PEs. */
void collective_maxima(const char *call, uint64_t *words, size_t count);

#endif
