/* Puts, gets and signals: a copy where the target is mapped, and the engine where it is not. */
#ifndef RUNTIME_RMA_H
#define RUNTIME_RMA_H

#include "runtime/runtime.h"

#include <stdckdint.h>

/* Saturates, so that an overflow fails the range check. */
static inline size_t rma_bytes(size_t count, size_t width)
{
    size_t bytes;
    return ckd_mul(&bytes, count, width) ? SIZE_MAX : bytes;
}

typedef void rma_function(const char *call, shmem_ctx_t, void *dest, const void *source,
                          size_t bytes, int pe);
rma_function rma_put, rma_put_nbi, rma_get, rma_get_nbi;

struct signal_update {
    uint64_t *address;
    uint64_t value;
    int op, pe;
    bool blocking;
};
void rma_put_signal(const char *call, shmem_ctx_t, void *dest, const void *source, size_t bytes,
                    const struct signal_update *);

/* `count` blocks of `block` elements; strides count elements, and may be zero or negative. */
struct strides {
    ptrdiff_t dest, source;
    size_t width, block, count;
};
typedef void rma_strided_function(const char *call, shmem_ctx_t, void *dest, const void *source,
                                  const struct strides *, int pe);
rma_strided_function rma_put_strided, rma_get_strided;

/* The bytes that one or more blocks at that stride span, and how many of them precede the first. */
static inline size_t rma_span(const struct strides *strides, ptrdiff_t stride, size_t *before)
{
    size_t step = rma_bytes(stride < 0 ? -(size_t)stride : (size_t)stride, strides->width);
    size_t reach = rma_bytes(strides->count - 1, step);
    size_t span;
    if (ckd_add(&span, reach, rma_bytes(strides->block, strides->width)))
        span = SIZE_MAX;
    *before = stride < 0 ? reach : 0;
    return span;
}

/* Within this process. */
void rma_copy_strided(void *dest, const void *source, const struct strides *);

/* A blocking get is complete on return, so no later access may pass its loads. */
static inline void rma_complete_get(void)
{
    atomic_thread_fence(memory_order_acquire);
}

#endif
