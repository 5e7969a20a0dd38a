#include "runtime/atomic.h"

#include "runtime/far.h"
#include "runtime/symmetric.h"
#include "runtime/wait.h"

[[gnu::noinline]] static void post(const char *call, shmem_ctx_t handle, const void *address,
                                   const struct ph_atomic *atomic, void *fetched, int pe)
{
    struct target target;
    symmetric_resolve_word(call, &target, handle, address, atomic, pe);
    if (target.mapped) {
        uint64_t old = ph_atomic_apply(target.mapped, atomic);
        if (fetched)
            ph_word_store(fetched, atomic->width, old);
        return;
    }
    ph_enter(target.context->engine);
    ph_atomic(target.context->engine, &target.remote, atomic, fetched, nullptr);
    context_leave(target.context, target.remote.rank);
}

void amo_post(const char *call, shmem_ctx_t handle, const void *address,
              const struct ph_atomic *atomic, void *fetched, int pe)
{
    struct ph_address remote;
    struct ph_context *engine =
        fetched || atomic->width != 8 ? nullptr : far_word(handle, address, pe, &remote);
    if (!engine || !ph_word_update(engine, &remote, 8, atomic->op, atomic->operand))
        post(call, handle, address, atomic, fetched, pe);
}

void amo_fetch(const char *call, shmem_ctx_t handle, const void *address,
               const struct ph_atomic *atomic, void *fetched, int pe)
{
    struct target target;
    symmetric_resolve_word(call, &target, handle, address, atomic, pe);
    if (target.mapped) {
        uint64_t old = ph_atomic_apply(target.mapped, atomic);
        ph_word_store(fetched, atomic->width, old);
        wait_if_spinning(call, target.mapped, old);
        return;
    }
    struct ph_counter counter = PH_COUNTER_INIT;
    counter.expected = 1;
    ph_enter(target.context->engine);
    ph_atomic(target.context->engine, &target.remote, atomic, fetched, &counter.completion);
    ph_flush(target.context->engine);
    context_leave(target.context, target.remote.rank);
    context_await(call, &counter, target.remote.rank);
}
