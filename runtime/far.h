/* The first thing tried for an 8-byte word on another node, before the general checks. */
#ifndef RUNTIME_FAR_H
#define RUNTIME_FAR_H

#include "runtime/context.h"
#include "transport/pwc/word.h"

/* The engine's context, if it is private, the arguments are good, and the word lies in a heap that
 * is not mapped. Otherwise NULL. */
PH_INLINE struct ph_context *far_word(shmem_ctx_t handle, const void *address, int pe,
                                      struct ph_address *remote)
{
    const struct context *context = handle ? handle->state : nullptr;
    size_t offset = (uintptr_t)address - photon_shmem_layout.heap_start;
    /* The heap's size is a multiple of 8, and word.h refuses a misaligned offset. */
    if (!context || (unsigned)pe >= (unsigned)context->members.size ||
        offset >= __atomic_load_n(&photon_shmem_layout.heap_size, __ATOMIC_RELAXED))
        return nullptr;
    /* A branch, which spares the usual context the wait for its table. */
    int rank = ph_likely(handle == SHMEM_CTX_DEFAULT) ? pe : ph_member_rank(&context->members, pe);
    *remote = (struct ph_address){rank, PH_WINDOW_HEAP, offset};
    return runtime.peers[rank].heap || context->engine->shared ? nullptr : context->engine;
}

#endif
