/* Strided puts and gets. Between nodes each block is a record, and the engine batches them. */
#include "runtime/rma.h"
#include "runtime/symmetric.h"

enum { BLOCKS_PER_TURN = 256 }; /* between chances for flow control and for other threads */

/* Inlined with a constant size, each copy is one load and one store. */
static inline void copy_blocks(char *dest, const char *source, const struct strides *strides,
                               size_t bytes)
{
    ptrdiff_t dest_step = strides->dest * (ptrdiff_t)strides->width;
    ptrdiff_t source_step = strides->source * (ptrdiff_t)strides->width;
#pragma GCC unroll 4
    for (size_t left = strides->count; left; left--, dest += dest_step, source += source_step)
        ph_move(dest, source, bytes);
}

void rma_copy_strided(void *dest, const void *source, const struct strides *strides)
{
    size_t bytes = strides->block * strides->width;
    if (bytes == 8)
        copy_blocks(dest, source, strides, 8);
    else if (bytes == 4)
        copy_blocks(dest, source, strides, 4);
    else if (bytes == 16)
        copy_blocks(dest, source, strides, 16);
    else if (bytes == 2)
        copy_blocks(dest, source, strides, 2);
    else if (bytes == 1)
        copy_blocks(dest, source, strides, 1);
    else
        copy_blocks(dest, source, strides, bytes);
}

/* Checks the whole span of the blocks, and aims the target at the first. */
static void resolve_span(const char *call, struct target *target, shmem_ctx_t handle,
                         const char *first, const struct strides *strides, int pe,
                         enum access access)
{
    size_t before;
    size_t span = rma_span(strides, access == WRITES ? strides->dest : strides->source, &before);
    symmetric_resolve(call, target, handle, (void *)((uintptr_t)first - before), span, pe, access);
    target->remote.address += before;
    if (target->mapped)
        target->mapped += before;
}

static void post_blocks(struct target *target, char *local, const struct strides *strides,
                        enum access access)
{
    ptrdiff_t width = (ptrdiff_t)strides->width;
    ptrdiff_t local_step = (access == WRITES ? strides->source : strides->dest) * width;
    ptrdiff_t remote_step = (access == WRITES ? strides->dest : strides->source) * width;
    size_t bytes = strides->block * strides->width;
    size_t per_turn = bytes > 1024 ? 1 : BLOCKS_PER_TURN;
    struct ph_context *engine = target->context->engine;
    struct ph_counter counter = PH_COUNTER_INIT;
    for (size_t left = strides->count; left;) {
        ph_enter(engine);
        for (size_t turn = ph_min(left, per_turn); turn; turn--, left--) {
            if (access == READS)
                ph_get(engine, &target->remote, local, bytes, &counter.completion);
            if (access == READS ||
                !ph_put(engine, &target->remote, local, bytes, &counter.completion))
                counter.expected++;
            local += local_step;
            target->remote.address += remote_step;
        }
        if (!left && access == READS)
            ph_flush(engine);
        context_leave(target->context, target->remote.rank);
    }
    ph_counter_wait(&counter);
}

static void transfer(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                     const struct strides *strides, int pe, enum access access)
{
    if (!strides->count || !strides->block)
        return;
    if (strides->dest == strides->source && (size_t)strides->dest == strides->block) {
        size_t bytes = rma_bytes(strides->count, rma_bytes(strides->block, strides->width));
        (access == WRITES ? rma_put : rma_get)(call, handle, dest, source, bytes, pe);
        return;
    }
    struct target target;
    resolve_span(call, &target, handle, access == WRITES ? dest : source, strides, pe, access);
    if (!target.mapped)
        post_blocks(&target, access == WRITES ? (void *)source : dest, strides, access);
    else if (access == WRITES)
        rma_copy_strided(target.mapped, source, strides);
    else
        rma_copy_strided(dest, target.mapped, strides);
    if (access == READS)
        rma_complete_get();
}

void rma_put_strided(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                     const struct strides *strides, int pe)
{
    transfer(call, handle, dest, source, strides, pe, WRITES);
}

void rma_get_strided(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                     const struct strides *strides, int pe)
{
    transfer(call, handle, dest, source, strides, pe, READS);
}
