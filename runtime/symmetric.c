#include "runtime/symmetric.h"

#include "runtime/globals.h"
#include "runtime/heap.h"

static bool runs_this_program(int rank)
{
    return !runtime.programs || runtime.programs[rank] == runtime.programs[ph_job.rank];
}

static char *mapped_static(const void *address, enum static_kind kind, int rank)
{
    /* Constants with no pointers in them are the same in every copy of the program. */
    if (rank == ph_job.rank || kind == STATIC_CONSTANT)
        return (char *)address;
    char *data = runtime.peers[rank].data;
    return data ? data + ((intptr_t)address - (intptr_t)photon_shmem_layout.data_start) : nullptr;
}

void symmetric_resolve_static(const char *call, struct target *target, const void *address,
                              size_t bytes, enum access access)
{
    int rank = target->remote.rank;
    enum static_kind kind = globals_classify(address, bytes);
    if (ph_unlikely(kind == STATIC_NONE)) {
        if (symmetric_in_heap(address, 1) || globals_classify(address, 1) != STATIC_NONE)
            ph_fatal(call,
                     "%zu bytes at %p are not symmetric: they run past the end of the %s; check"
                     " the count and the strides",
                     bytes, address, symmetric_in_heap(address, 1) ? "heap" : "globals");
        ph_fatal(call,
                 "%p (%zu bytes) is not symmetric; pass a global, a static or live memory from "
                 "shmem_malloc",
                 address, bytes);
    }
    if (ph_unlikely(kind != STATIC_VARIABLE && access == WRITES))
        ph_fatal(call, "%p is read-only; pass a variable that is not const", address);
    if (ph_unlikely(!runs_this_program(rank)))
        ph_fatal(call,
                 "%p is not symmetric, since PE %d runs another executable; use memory from "
                 "shmem_malloc",
                 address, rank);
    target->mapped = mapped_static(address, kind, rank);
    target->remote.key = PH_WINDOW_GLOBALS;
    target->remote.address = globals_offset(address);
}

void symmetric_describe(const void *address, unsigned width, struct ph_plight *plight)
{
    plight->variable = address;
    plight->width = width;
    bool heap = symmetric_in_heap(address, 1);
    if (heap)
        plight->origin = heap_origin_of(address, &plight->offset);
    snprintf(plight->name, sizeof plight->name, "%s+%zu", heap ? "heap" : "globals",
             (size_t)(heap ? (uintptr_t)address - photon_shmem_layout.heap_start
                           : globals_offset(address)));
}

bool symmetric_pe_accessible(const char *call, int pe)
{
    runtime_require(call);
    return pe >= 0 && pe < ph_job.size && runs_this_program(pe);
}

bool symmetric_accessible(const char *call, const void *address, int pe)
{
    runtime_require(call);
    return pe >= 0 && pe < ph_job.size &&
           (symmetric_in_heap(address, 1) ||
            (globals_classify(address, 1) != STATIC_NONE && runs_this_program(pe)));
}

void *symmetric_pointer(const char *call, shmem_team_t handle, const void *address, int pe)
{
    const struct team *team = team_of(call, handle);
    if (!team || pe < 0 || pe >= team->members.size)
        return nullptr;
    int rank = ph_member_rank(&team->members, pe);
    if (!ph_on_node(rank) || !symmetric_accessible(call, address, rank))
        return nullptr;
    struct target target;
    symmetric_resolve(call, &target, SHMEM_CTX_DEFAULT, address, 1, rank, READS);
    return target.mapped;
}
