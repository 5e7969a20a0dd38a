/* The observed forms of transfers, atomics and the calls that order them. */
#include "runtime/diagnose/bounds.h"
#include "runtime/diagnose/observed.h"
#include "runtime/diagnose/usage.h"

static inline int rank_of(const char *call, shmem_ctx_t handle, int pe)
{
    /* A bad PE is for the call itself to report. */
    if (ph_likely(handle == SHMEM_CTX_DEFAULT && !runtime.checking))
        return pe;
    return context_rank(call, context_of(call, handle), pe);
}

/* Returns the target's rank. */
static inline int observe_target(const char *call, shmem_ctx_t handle, size_t bytes, int pe)
{
    int rank = rank_of(call, handle, pe);
    ph_tally_transfer(rank, bytes);
    if (ph_unlikely(runtime.checking))
        usage_check_thread(call, handle);
    return rank;
}

static inline void observe_copy(const char *call, shmem_ctx_t handle, const void *dest,
                                const void *source, size_t bytes, int pe, bool puts)
{
    if (!bytes)
        return;
    int rank = observe_target(call, handle, bytes, pe);
    if (ph_unlikely(runtime.checking)) {
        bounds_check((struct argument){call, "dest", dest, puts ? rank : ph_job.rank}, bytes);
        bounds_check((struct argument){call, "source", source, puts ? ph_job.rank : rank}, bytes);
    }
}

void observed_rma_put(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                      size_t bytes, int pe)
{
    observe_copy(call, handle, dest, source, bytes, pe, true);
    rma_put(call, handle, dest, source, bytes, pe);
}

void observed_rma_put_nbi(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                          size_t bytes, int pe)
{
    observe_copy(call, handle, dest, source, bytes, pe, true);
    rma_put_nbi(call, handle, dest, source, bytes, pe);
    if (runtime.checking && bytes)
        usage_note_put(call, handle, source, bytes, pe);
}

void observed_rma_get(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                      size_t bytes, int pe)
{
    observe_copy(call, handle, dest, source, bytes, pe, false);
    rma_get(call, handle, dest, source, bytes, pe);
}

void observed_rma_get_nbi(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                          size_t bytes, int pe)
{
    observe_copy(call, handle, dest, source, bytes, pe, false);
    rma_get_nbi(call, handle, dest, source, bytes, pe);
}

static void observe_word(const char *call, shmem_ctx_t handle, const char *name,
                         const void *address, size_t width, int pe)
{
    int rank = observe_target(call, handle, width, pe);
    if (runtime.checking)
        bounds_check((struct argument){call, name, address, rank}, width);
}

void observed_rma_put_signal(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                             size_t bytes, const struct signal_update *signal)
{
    observe_copy(call, handle, dest, source, bytes, signal->pe, true);
    observe_word(call, handle, "sig_addr", signal->address, sizeof *signal->address, signal->pe);
    rma_put_signal(call, handle, dest, source, bytes, signal);
    if (runtime.checking && bytes && !signal->blocking)
        usage_note_put(call, handle, source, bytes, signal->pe);
}

static void observe_strided(const char *call, shmem_ctx_t handle, const void *dest,
                            const void *source, const struct strides *strides, int pe, bool puts)
{
    size_t bytes = rma_bytes(strides->count, rma_bytes(strides->block, strides->width));
    if (!bytes)
        return;
    int rank = observe_target(call, handle, bytes, pe);
    if (runtime.checking) {
        bounds_check_strided((struct argument){call, "dest", dest, puts ? rank : ph_job.rank},
                             strides, strides->dest);
        bounds_check_strided((struct argument){call, "source", source, puts ? ph_job.rank : rank},
                             strides, strides->source);
    }
}

void observed_rma_put_strided(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                              const struct strides *strides, int pe)
{
    observe_strided(call, handle, dest, source, strides, pe, true);
    rma_put_strided(call, handle, dest, source, strides, pe);
}

void observed_rma_get_strided(const char *call, shmem_ctx_t handle, void *dest, const void *source,
                              const struct strides *strides, int pe)
{
    observe_strided(call, handle, dest, source, strides, pe, false);
    rma_get_strided(call, handle, dest, source, strides, pe);
}

void observed_amo_post(const char *call, shmem_ctx_t handle, const void *address,
                       const struct ph_atomic *atomic, void *fetched, int pe)
{
    observe_word(call, handle, "the variable", address, atomic->width, pe);
    amo_post(call, handle, address, atomic, fetched, pe);
}

void observed_amo_fetch(const char *call, shmem_ctx_t handle, const void *address,
                        const struct ph_atomic *atomic, void *fetched, int pe)
{
    observe_word(call, handle, "the variable", address, atomic->width, pe);
    amo_fetch(call, handle, address, atomic, fetched, pe);
}

static void check_quiet(const char *call, shmem_ctx_t handle, const int *pes, size_t pe_count)
{
    if (runtime.checking) {
        usage_check_thread(call, handle);
        usage_complete(call, handle, pes, pe_count);
    }
}

void observed_lock_release(const char *call, long *lock)
{
    check_quiet(call, SHMEM_CTX_DEFAULT, nullptr, 0);
    lock_release(call, lock);
}

int observed_context_create(const char *call, shmem_team_t team, long options, shmem_ctx_t *handle)
{
    int status = context_create(call, team, options, handle);
    if (runtime.checking && status == 0)
        usage_open(*handle, team, options & SHMEM_CTX_PRIVATE);
    return status;
}

void observed_context_destroy(const char *call, shmem_ctx_t handle)
{
    check_quiet(call, handle, nullptr, 0);
    context_destroy(call, handle);
}

void observed_context_fence(const char *call, shmem_ctx_t handle)
{
    if (runtime.checking)
        usage_check_thread(call, handle);
    context_fence(call, handle);
}

void observed_context_quiet(const char *call, shmem_ctx_t handle)
{
    check_quiet(call, handle, nullptr, 0);
    context_quiet(call, handle);
}

void observed_context_quiet_pes(const char *call, shmem_ctx_t handle, const int *pes,
                                size_t pe_count)
{
    if (pe_count)
        check_quiet(call, handle, pes, pe_count);
    context_quiet_pes(call, handle, pes, pe_count);
}
