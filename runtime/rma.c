#include "runtime/rma.h"

#include "runtime/far.h"
#include "runtime/symmetric.h"
#include "transport/pwc/urgent.h"

static inline void put(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                       size_t bytes, int pe, bool blocking)
{
    if (!bytes)
        return;
    struct target to;
    symmetric_resolve(call, &to, handle, dest, bytes, pe, WRITES);
    if (to.mapped) {
        ph_copy(to.mapped, source, bytes);
        return;
    }
    struct ph_counter counter = PH_COUNTER_INIT;
    ph_enter(to.context->engine);
    counter.expected = !ph_put(to.context->engine, &to.remote, source, bytes,
                               blocking ? &counter.completion : nullptr);
    context_leave(to.context, to.remote.rank);
    if (blocking && counter.expected)
        context_await(call, &counter, to.remote.rank);
}

static inline void get(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                       size_t bytes, int pe, bool blocking)
{
    if (!bytes)
        return;
    struct target from;
    symmetric_resolve(call, &from, handle, source, bytes, pe, READS);
    if (from.mapped) {
        ph_copy(dest, from.mapped, bytes);
        if (blocking)
            rma_complete_get();
        return;
    }
    struct ph_counter counter = PH_COUNTER_INIT;
    counter.expected = 1;
    ph_enter(from.context->engine);
    ph_get(from.context->engine, &from.remote, dest, bytes,
           blocking ? &counter.completion : nullptr);
    if (blocking)
        ph_flush(from.context->engine);
    context_leave(from.context, from.remote.rank);
    if (blocking)
        context_await(call, &counter, from.remote.rank);
}

/* Apart, so that the short way saves no registers. */
[[gnu::noinline]] static void put_blocking(const char *call, shmem_ctx_t handle, void *dest,
                                           const void *source, size_t bytes, int pe)
{
    put(call, handle, dest, source, bytes, pe, true);
}

[[gnu::noinline]] static void put_nonblocking(const char *call, shmem_ctx_t handle, void *dest,
                                              const void *source, size_t bytes, int pe)
{
    put(call, handle, dest, source, bytes, pe, false);
}

[[gnu::noinline]] static void get_nonblocking(const char *call, shmem_ctx_t handle, void *dest,
                                              const void *source, size_t bytes, int pe)
{
    get(call, handle, dest, source, bytes, pe, false);
}

PH_INLINE bool put_far_word(shmem_ctx_t handle, void *dest, const void *source, size_t bytes,
                            int pe)
{
    struct ph_address to;
    struct ph_context *engine = bytes == 8 ? far_word(handle, dest, pe, &to) : nullptr;
    return engine && ph_word_put(engine, &to, source, 8);
}

void rma_put(const char *call, shmem_ctx_t handle, void *dest, const void *source, size_t bytes,
             int pe)
{
    if (!put_far_word(handle, dest, source, bytes, pe))
        put_blocking(call, handle, dest, source, bytes, pe);
}

void rma_put_nbi(const char *call, shmem_ctx_t handle, void *dest, const void *source, size_t bytes,
                 int pe)
{
    if (!put_far_word(handle, dest, source, bytes, pe))
        put_nonblocking(call, handle, dest, source, bytes, pe);
}

void rma_get(const char *call, shmem_ctx_t handle, void *dest, const void *source, size_t bytes,
             int pe)
{
    get(call, handle, dest, source, bytes, pe, true);
}

void rma_get_nbi(const char *call, shmem_ctx_t handle, void *dest, const void *source, size_t bytes,
                 int pe)
{
    struct ph_address from;
    struct ph_context *engine = bytes == 8 ? far_word(handle, source, pe, &from) : nullptr;
    if (!engine || !ph_word_get(engine, &from, dest, 8, nullptr))
        get_nonblocking(call, handle, dest, source, bytes, pe);
}

void rma_put_signal(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                    size_t bytes, const struct signal_update *signal)
{
    if (signal->op != SHMEM_SIGNAL_SET && signal->op != SHMEM_SIGNAL_ADD)
        ph_fatal(call, "%d is no signal operator; pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
                 signal->op);
    struct ph_atomic update = {.op = signal->op == SHMEM_SIGNAL_SET ? PH_ATOMIC_SET : PH_ATOMIC_ADD,
                               .width = sizeof *signal->address,
                               .operand = signal->value};
    struct target flag;
    struct target data;
    symmetric_resolve_word(call, &flag, handle, signal->address, &update, signal->pe);
    struct ph_context *engine = flag.context->engine;
    int rank = flag.remote.rank;
    if (bytes)
        symmetric_resolve(call, &data, handle, dest, bytes, signal->pe, WRITES);
    if (bytes && data.mapped)
        ph_copy(data.mapped, source, bytes);
    bool data_travels = bytes && !data.mapped;
    if (flag.mapped) {
        if (data_travels) {
            rma_put(call, handle, dest, source, bytes, signal->pe);
            ph_quiet(engine, rank);
        }
        ph_atomic_apply(flag.mapped, &update);
        return;
    }

    struct ph_counter counter = PH_COUNTER_INIT;
    ph_enter(engine);
    if (data_travels && !ph_put(engine, &data.remote, source, bytes,
                                signal->blocking ? &counter.completion : nullptr)) {
        counter.expected = signal->blocking;
        ph_order(engine, rank);
    }
    ph_atomic(engine, &flag.remote, &update, nullptr, nullptr);
    ph_hurry(engine, rank);
    context_leave(flag.context, rank);
    ph_counter_wait(&counter);
}
