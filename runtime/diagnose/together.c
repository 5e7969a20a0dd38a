/* The observed forms of the collective calls, those on teams and the heap included. */
#include "runtime/diagnose/agreement.h"
#include "runtime/diagnose/bounds.h"
#include "runtime/diagnose/observed.h"
#include "runtime/diagnose/usage.h"

static void check_own(const char *call, const char *name, const void *address, size_t bytes)
{
    bounds_check((struct argument){call, name, address, ph_job.rank}, bytes);
}

/* Counts this PE's part of the data, and returns whether the call is to be checked. */
static bool observe(const struct team *team, size_t bytes)
{
    ph_tally_transfer(PH_NO_TARGET, bytes);
    return runtime.checking && team;
}

static void check_sized(const char *call, const struct team *team, const void *dest,
                        size_t dest_bytes, const void *source, size_t bytes)
{
    agreement_check(call, team, " with %zu bytes", bytes);
    check_own(call, "dest", dest, dest_bytes);
    check_own(call, "source", source, bytes);
}

/* The library never writes to a pSync, so whatever is in it is the program's. */
const struct team *observed_collective_set(const char *call, int start, int log_stride, int size,
                                           const long *sync)
{
    const struct team *team = collective_set(call, start, log_stride, size, sync);
    if (!runtime.checking || !team)
        return team;
    if (!sync)
        ph_fatal(call, "pSync is NULL; pass a symmetric array of SHMEM_SYNC_SIZE longs");
    check_own(call, "pSync", sync, SHMEM_SYNC_SIZE * sizeof *sync);
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++) {
        if (sync[i] != SHMEM_SYNC_VALUE)
            ph_fatal(call, "pSync[%d] is %ld; set every element to SHMEM_SYNC_VALUE before use", i,
                     sync[i]);
    }
    return team;
}

int observed_collective_sync(const char *call, const struct team *team)
{
    if (runtime.checking)
        agreement_check(call, team, "%s", "");
    return collective_sync(call, team);
}

void observed_collective_barrier(const char *call, const struct team *team)
{
    if (runtime.checking && team) {
        usage_complete(call, SHMEM_CTX_DEFAULT, nullptr, 0);
        agreement_check(call, team, "%s", "");
    }
    collective_barrier(call, team);
}

static void observe_broadcast(const char *call, const struct team *team, const void *dest,
                              const void *source, size_t bytes, int root)
{
    if (!observe(team, bytes))
        return;
    agreement_check(call, team, " with %zu bytes and root %d", bytes, root);
    check_own(call, team->me == root ? "source" : "dest", team->me == root ? source : dest, bytes);
}

int observed_collective_broadcast(const char *call, const struct team *team, void *dest,
                                  const void *source, size_t bytes, int root)
{
    observe_broadcast(call, team, dest, source, bytes, root);
    return collective_broadcast(call, team, dest, source, bytes, root);
}

void observed_collective_broadcast_to_others(const char *call, const struct team *team, void *dest,
                                             const void *source, size_t bytes, int root)
{
    observe_broadcast(call, team, dest, source, bytes, root);
    collective_broadcast_to_others(call, team, dest, source, bytes, root);
}

int observed_collective_collect(const char *call, const struct team *team, void *dest,
                                const void *source, size_t bytes)
{
    if (observe(team, bytes)) {
        agreement_check(call, team, "%s", "");
        size_t total = bytes;
        ph_allreduce(team->group, call, &total, &total, 1,
                     ph_reduction(PH_UNSIGNED, sizeof total, PH_SUM));
        check_own(call, "source", source, bytes);
        check_own(call, "dest", dest, total);
    }
    return collective_collect(call, team, dest, source, bytes);
}

int observed_collective_fcollect(const char *call, const struct team *team, void *dest,
                                 const void *source, size_t bytes)
{
    if (observe(team, bytes))
        check_sized(call, team, dest, rma_bytes(bytes, team->members.size), source, bytes);
    return collective_fcollect(call, team, dest, source, bytes);
}

int observed_collective_alltoall(const char *call, const struct team *team, void *dest,
                                 const void *source, const struct strides *strides)
{
    size_t bytes = rma_bytes(strides->count, strides->width);
    if (observe(team, bytes)) {
        agreement_check(call, team, " with %zu bytes and strides %td and %td", bytes, strides->dest,
                        strides->source);
        struct strides all = *strides;
        all.count = rma_bytes(all.count, team->members.size);
        bounds_check_strided((struct argument){call, "dest", dest, ph_job.rank}, &all, all.dest);
        bounds_check_strided((struct argument){call, "source", source, ph_job.rank}, &all,
                             all.source);
    }
    return collective_alltoall(call, team, dest, source, strides);
}

static void observe_reduction(const char *call, const struct team *team, const void *dest,
                              const void *source, size_t bytes)
{
    if (observe(team, bytes))
        check_sized(call, team, dest, bytes, source, bytes);
}

int observed_collective_reduce(const char *call, const struct team *team, void *dest,
                               const void *source, size_t count,
                               const struct ph_reduction *reduction)
{
    observe_reduction(call, team, dest, source, rma_bytes(count, reduction->width));
    return collective_reduce(call, team, dest, source, count, reduction);
}

int observed_collective_scan(const char *call, const struct team *team, void *dest,
                             const void *source, size_t count, const struct ph_reduction *reduction,
                             bool exclusive)
{
    observe_reduction(call, team, dest, source, rma_bytes(count, reduction->width));
    return collective_scan(call, team, dest, source, count, reduction, exclusive);
}

int observed_team_split_strided(const char *call, shmem_team_t parent, struct ph_members triplet,
                                struct team_order order)
{
    if (runtime.checking)
        agreement_check(call, collective_team(call, parent),
                        " with start %d, stride %d and size %d", triplet.start, triplet.stride,
                        triplet.size);
    return team_split_strided(call, parent, triplet, order);
}

int observed_team_split_2d(const char *call, shmem_team_t parent, int xrange, struct team_order x,
                           struct team_order y)
{
    if (runtime.checking)
        agreement_check(call, collective_team(call, parent), " with xrange %d", xrange);
    return team_split_2d(call, parent, xrange, x, y);
}

void observed_team_destroy(const char *call, shmem_team_t team)
{
    if (runtime.checking && team)
        usage_complete_team(call, team);
    team_destroy(call, team);
}

/* A heap call is a barrier too, and compares the pointers itself. */
static void check_heap_call(const char *call, size_t size)
{
    const struct team *world = collective_team(call, SHMEM_TEAM_WORLD);
    if (world)
        usage_complete(call, SHMEM_CTX_DEFAULT, nullptr, 0);
    if (size)
        agreement_check(call, world, " with %zu bytes", size);
    else
        agreement_check(call, world, "%s", "");
}

void *observed_heap_allocate(const char *call, size_t size, size_t alignment)
{
    if (!runtime.checking || !size)
        return heap_allocate(call, size, alignment);
    check_heap_call(call, size);
    void *allocation = heap_allocate(call, bounds_padded(size), alignment);
    bounds_add(allocation, size);
    return allocation;
}

void *observed_heap_allocate_zeroed(const char *call, size_t count, size_t size)
{
    size_t bytes = rma_bytes(count, size);
    if (!runtime.checking || !bytes)
        return heap_allocate_zeroed(call, count, size);
    check_heap_call(call, bytes);
    void *allocation = heap_allocate_zeroed(call, 1, bounds_padded(bytes));
    bounds_add(allocation, bytes);
    return allocation;
}

void *observed_heap_resize(const char *call, void *pointer, size_t size)
{
    if (!runtime.checking || (!pointer && !size))
        return heap_resize(call, pointer, size);
    check_heap_call(call, size);
    void *allocation = heap_resize(call, pointer, bounds_padded(size));
    if (allocation || !size)
        bounds_remove(pointer);
    bounds_add(allocation, size);
    return allocation;
}

void observed_heap_free(const char *call, void *pointer)
{
    bool checking = runtime.checking && pointer && runtime.initialized;
    if (checking)
        check_heap_call(call, 0);
    heap_free(call, pointer);
    if (checking)
        bounds_remove(pointer);
}

void check_farewell(const char *call)
{
    if (strcmp(call, "exit") != 0) /* By then main's variables are gone. */
        usage_complete_team(call, SHMEM_TEAM_INVALID);
    agreement_check("shmem_finalize", SHMEM_TEAM_WORLD->state, "%s", "");
    bounds_forget_all();
}
