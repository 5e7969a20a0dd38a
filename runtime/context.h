/* Contexts, and ordering on them. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "runtime/session.h"
#include "runtime/team.h"

struct context {
    shmem_ctx_t handle;
    struct ph_context *engine;
    struct ph_members members; /* the team's, one load nearer */
    struct team *team;
    struct session *session; /* once there has been one */
    LIST_ENTRY(context) in_team;
};

void context_open_default(void);

void contexts_quiet(const struct team *);

/* Destroys the team's contexts. */
void contexts_close(struct team *);

[[noreturn]] void context_not_usable(const char *call, shmem_ctx_t);
[[noreturn]] void context_no_such_pe(const char *call, const struct context *, int pe);

static inline struct context *context_of(const char *call, shmem_ctx_t handle)
{
    if (ph_unlikely(!handle || !handle->state))
        context_not_usable(call, handle);
    return handle->state;
}

/* The world PE that a PE number means on this context. */
static inline int context_rank(const char *call, const struct context *context, int pe)
{
    if (ph_unlikely((unsigned)pe >= (unsigned)context->members.size))
        context_no_such_pe(call, context, pe);
    return ph_member_rank(&context->members, pe);
}

/* ph_leave, then waits if that peer is not keeping up. */
static inline void context_leave(const struct context *context, int rank)
{
    if (ph_unlikely(ph_leave(context->engine)))
        ph_relieve(rank);
}

/* Waits for operations that went to that PE, or to PH_ALL_RANKS. */
void context_await(const char *call, const struct ph_counter *, int rank);

int context_create(const char *call, shmem_team_t, long options, shmem_ctx_t *);
void context_destroy(const char *call, shmem_ctx_t);
int context_get_team(shmem_ctx_t, shmem_team_t *);

/* These ignore SHMEM_CTX_INVALID. */
void context_flush(const char *call, shmem_ctx_t);
void context_fence(const char *call, shmem_ctx_t);
void context_quiet(const char *call, shmem_ctx_t);
void context_quiet_pes(const char *call, shmem_ctx_t, const int *pes, size_t count);
void context_start_session(const char *call, shmem_ctx_t, long options);
void context_stop_session(const char *call, shmem_ctx_t);

/* Quiets the default context, as far as the release in a barrier does not. */
static inline void context_quiet_for_barrier(const char *call)
{
    if (!runtime.all_mapped || SHMEM_CTX_DEFAULT->log)
        context_quiet(call, SHMEM_CTX_DEFAULT);
}

#endif
