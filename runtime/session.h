/* Batch sessions on a node. Inlined atomics that fetch nothing go into a private log, to be applied
 * later and together. While any are waiting, the context's other calls come into the library, which
 * settles before it touches mapped memory. */
#ifndef RUNTIME_SESSION_H
#define RUNTIME_SESSION_H

#include "runtime/runtime.h"

/* A context keeps one from its first session on. */
struct session *session_create(shmem_ctx_t);
void session_free(struct session *);

/* The rest is for the thread that is using the context. A session also stops by itself once it is
 * plain that its updates come too few at a time. */
void session_start(struct session *);
void session_stop(shmem_ctx_t);

void session_settle_log(struct photon_shmem_log *);

/* Applies the updates that have been put off. */
static inline void session_settle(shmem_ctx_t handle)
{
    if (ph_unlikely(handle->log))
        session_settle_log(handle->log);
}

#endif
