/* For the routines' bodies only, where `observed` is a constant: see observed.h. */
#ifndef RUNTIME_DIAGNOSE_DETOURS_H
#define RUNTIME_DIAGNOSE_DETOURS_H

#include "runtime/diagnose/observed.h"

#define DETOUR(name) (observed ? observed_##name : name)
#define rma_put DETOUR(rma_put)
#define rma_put_nbi DETOUR(rma_put_nbi)
#define rma_get DETOUR(rma_get)
#define rma_get_nbi DETOUR(rma_get_nbi)
#define rma_put_signal DETOUR(rma_put_signal)
#define rma_put_strided DETOUR(rma_put_strided)
#define rma_get_strided DETOUR(rma_get_strided)
#define amo_post DETOUR(amo_post)
#define amo_fetch DETOUR(amo_fetch)
#define lock_release DETOUR(lock_release)
#define context_create DETOUR(context_create)
#define context_destroy DETOUR(context_destroy)
#define context_fence DETOUR(context_fence)
#define context_quiet DETOUR(context_quiet)
#define context_quiet_pes DETOUR(context_quiet_pes)
#define collective_set DETOUR(collective_set)
#define collective_sync DETOUR(collective_sync)
#define collective_barrier DETOUR(collective_barrier)
#define collective_broadcast DETOUR(collective_broadcast)
#define collective_broadcast_to_others DETOUR(collective_broadcast_to_others)
#define collective_collect DETOUR(collective_collect)
#define collective_fcollect DETOUR(collective_fcollect)
#define collective_alltoall DETOUR(collective_alltoall)
#define collective_reduce DETOUR(collective_reduce)
#define collective_scan DETOUR(collective_scan)
#define team_split_strided DETOUR(team_split_strided)
#define team_split_2d DETOUR(team_split_2d)
#define team_destroy DETOUR(team_destroy)
#define heap_allocate DETOUR(heap_allocate)
#define heap_allocate_zeroed DETOUR(heap_allocate_zeroed)
#define heap_resize DETOUR(heap_resize)
#define heap_free DETOUR(heap_free)

#endif
