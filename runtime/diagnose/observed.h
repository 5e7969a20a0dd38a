/* Under --check or --profile a routine calls observed_NAME in place of NAME, for each name here.
 * That checks and counts, and then calls NAME. */
#ifndef RUNTIME_DIAGNOSE_OBSERVED_H
#define RUNTIME_DIAGNOSE_OBSERVED_H

#include "runtime/atomic.h"
#include "runtime/collective.h"
#include "runtime/context.h"
#include "runtime/heap.h"
#include "runtime/lock.h"

#define OBSERVED(name) typeof(name) observed_##name
OBSERVED(rma_put);
OBSERVED(rma_put_nbi);
OBSERVED(rma_get);
OBSERVED(rma_get_nbi);
OBSERVED(rma_put_signal);
OBSERVED(rma_put_strided);
OBSERVED(rma_get_strided);
OBSERVED(amo_post);
OBSERVED(amo_fetch);
OBSERVED(lock_release);
OBSERVED(context_create);
OBSERVED(context_destroy);
OBSERVED(context_fence);
OBSERVED(context_quiet);
OBSERVED(context_quiet_pes);
OBSERVED(collective_set);
OBSERVED(collective_sync);
OBSERVED(collective_barrier);
OBSERVED(collective_broadcast);
OBSERVED(collective_broadcast_to_others);
OBSERVED(collective_collect);
OBSERVED(collective_fcollect);
OBSERVED(collective_alltoall);
OBSERVED(collective_reduce);
OBSERVED(collective_scan);
OBSERVED(team_split_strided);
OBSERVED(team_split_2d);
OBSERVED(team_destroy);
OBSERVED(heap_allocate);
OBSERVED(heap_allocate_zeroed);
OBSERVED(heap_resize);
OBSERVED(heap_free);

/* For --check, before the last barrier of shmem_finalize or of the process. */
void check_farewell(const char *call);

#endif
