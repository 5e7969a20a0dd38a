/* Turns a symmetric address and a PE into a pointer, or into an address for the engine. */
#ifndef RUNTIME_SYMMETRIC_H
#define RUNTIME_SYMMETRIC_H

#include "runtime/context.h"

struct target {
    struct context *context;
    char *mapped; /* NULL if it has to go through the engine */
    struct ph_address remote;
};

enum access { READS, WRITES };

static inline bool symmetric_in_heap(const void *address, size_t bytes)
{
    return ph_within((uintptr_t)address - photon_shmem_layout.heap_start, bytes,
                     __atomic_load_n(&photon_shmem_layout.heap_size, __ATOMIC_RELAXED));
}

/* Globals, constants, and everything that is an error. */
void symmetric_resolve_static(const char *call, struct target *, const void *address, size_t bytes,
                              enum access);

/* There is at least one byte. Ends the job if an argument is bad. */
static inline void symmetric_resolve(const char *call, struct target *target, shmem_ctx_t handle,
                                     const void *address, size_t bytes, int pe, enum access access)
{
    target->context = context_of(call, handle);
    int rank = target->remote.rank = context_rank(call, target->context, pe);
    size_t offset = (uintptr_t)address - photon_shmem_layout.heap_start;
    if (!symmetric_in_heap(address, bytes)) {
        symmetric_resolve_static(call, target, address, bytes, access);
    } else {
        char *heap = runtime.peers[rank].heap;
        target->mapped = heap ? heap + offset : nullptr;
        target->remote.key = PH_WINDOW_HEAP;
        target->remote.address = offset;
    }
    if (target->mapped)
        session_settle(handle);
}

static inline void symmetric_resolve_word(const char *call, struct target *target,
                                          shmem_ctx_t handle, const void *address,
                                          const struct ph_atomic *atomic, int pe)
{
    symmetric_resolve(call, target, handle, address, atomic->width, pe,
                      atomic->op == PH_ATOMIC_FETCH ? READS : WRITES);
    if (ph_unlikely((uintptr_t)address & (atomic->width - 1)))
        ph_fatal(call, "%p is misaligned; align it to %u bytes", address, atomic->width);
}

/* Ends the job unless this PE's own object is symmetric. */
static inline void symmetric_require(const char *call, const void *address, size_t bytes)
{
    struct target target;
    if (!symmetric_in_heap(address, bytes) &&
        !ph_within((uintptr_t)address - photon_shmem_layout.data_start, bytes,
                   photon_shmem_layout.data_size))
        symmetric_resolve(call, &target, SHMEM_CTX_DEFAULT, address, bytes, ph_job.rank, READS);
}

/* Notes which variable a thread waits for. */
void symmetric_describe(const void *address, unsigned width, struct ph_plight *);

bool symmetric_pe_accessible(const char *call, int pe);
bool symmetric_accessible(const char *call, const void *address, int pe);
void *symmetric_pointer(const char *call, shmem_team_t, const void *address, int pe);

#endif
