#include "runtime/context.h"

#include "runtime/handles.h"
#include <stdlib.h>

struct photon_shmem_context photon_shmem_default_context;

static struct ph_lock lock; /* for the teams' lists and tables */
static struct handle_pool handles;

void context_not_usable(const char *call, shmem_ctx_t handle)
{
    runtime_require(call);
    ph_fatal(call, "the context %s; pass SHMEM_CTX_DEFAULT or a live context from shmem_ctx_create",
             handle ? "has been destroyed" : "is SHMEM_CTX_INVALID");
}

void context_no_such_pe(const char *call, const struct context *context, int pe)
{
    ph_fatal(call, "PE %d is out of range; pass a PE number from 0 to %d%s", pe,
             context->members.size - 1,
             context->team->handle == SHMEM_TEAM_WORLD ? ""
                                                       : ", counted within the context's team");
}

static const struct photon_shmem_peer *peers_of(struct team *team)
{
    if (team->handle == SHMEM_TEAM_WORLD)
        return runtime.peers;
    if (!team->peers) {
        team->peers = ph_alloc_zeroed(team->members.size, sizeof *team->peers);
        for (int i = 0; i < ph_job.node_size; i++) {
            int pe = members_find(&team->members, ph_job.node_ranks[i]);
            if (pe >= 0)
                team->peers[pe] = runtime.peers[ph_job.node_ranks[i]];
        }
    }
    return team->peers;
}

static struct ph_context *create_engine_context(long options)
{
    return ph_context_create(runtime.thread_level == SHMEM_THREAD_MULTIPLE &&
                             !(options & (SHMEM_CTX_PRIVATE | SHMEM_CTX_SERIALIZED)));
}

static void attach(shmem_ctx_t handle, struct team *team, struct ph_context *engine)
{
    struct context *context = ph_alloc(sizeof *context);
    *context = (struct context){
        .handle = handle, .engine = engine, .members = team->members, .team = team};
    ph_lock(&lock);
    LIST_INSERT_HEAD(&team->contexts, context, in_team);
    *handle = (struct photon_shmem_context){.peers = peers_of(team), .state = context};
    ph_unlock(&lock);
    if (!runtime.inlining)
        return;
    handle->pes = handle->updating_pes = team->members.size;
    handle->all_mapped = runtime.all_mapped;
    /* Otherwise a PE that spins on an atomic must make progress, or give up its core. */
    if (runtime.all_mapped && ph_crowding() == PH_ROOMY)
        handle->polling_pes = handle->pes;
}

void context_open_default(void)
{
    attach(SHMEM_CTX_DEFAULT, SHMEM_TEAM_WORLD->state, create_engine_context(0));
}

int context_create(const char *call, shmem_team_t team_handle, long options, shmem_ctx_t *handle)
{
    struct team *team = team_of(call, team_handle);
    struct ph_context *engine = team ? create_engine_context(options) : nullptr;
    *handle = SHMEM_CTX_INVALID;
    if (!engine)
        return -1;
    *handle = handle_take(&handles, sizeof **handle);
    attach(*handle, team, engine);
    return 0;
}

static void destroy(struct context *context)
{
    session_stop(context->handle);
    session_free(context->session);
    ph_context_destroy(context->engine);
    atomic_thread_fence(memory_order_seq_cst);
    ph_lock(&lock);
    LIST_REMOVE(context, in_team);
    ph_unlock(&lock);
    *context->handle = (struct photon_shmem_context){};
    if (context->handle != SHMEM_CTX_DEFAULT)
        handle_give(&handles, context->handle);
    free(context);
}

void contexts_quiet(const struct team *team)
{
    for (struct context *context = LIST_FIRST(&team->contexts); context;
         context = LIST_NEXT(context, in_team)) {
        session_settle(context->handle);
        ph_quiet(context->engine, PH_ALL_RANKS);
    }
}

void contexts_close(struct team *team)
{
    for (struct context *context = LIST_FIRST(&team->contexts), *next; context; context = next) {
        next = LIST_NEXT(context, in_team);
        destroy(context);
    }
}

void context_destroy(const char *call, shmem_ctx_t handle)
{
    if (handle == SHMEM_CTX_DEFAULT)
        ph_fatal(call,
                 "SHMEM_CTX_DEFAULT cannot be destroyed; pass a context from shmem_ctx_create");
    if (handle)
        destroy(context_of(call, handle));
}

int context_get_team(shmem_ctx_t handle, shmem_team_t *team)
{
    const struct context *context = handle ? handle->state : nullptr;
    *team = context ? context->team->handle : SHMEM_TEAM_INVALID;
    return context ? 0 : -1;
}

void context_await(const char *call, const struct ph_counter *counter, int rank)
{
    PH_WAITING(call, ph_describe_peer, &rank);
    ph_counter_wait(counter);
}

void context_flush(const char *call, shmem_ctx_t handle)
{
    if (handle)
        ph_flush_if_open(context_of(call, handle)->engine);
}

/* Elsewhere than on a node, every context batches all the time. */
void context_start_session(const char *call, shmem_ctx_t handle, long options)
{
    struct context *context = handle ? context_of(call, handle) : nullptr;
    if (!context || !(options & SHMEM_CTX_SESSION_BATCH) || context->engine->shared)
        return;
    if (!context->session)
        context->session = session_create(handle);
    session_start(context->session);
}

void context_stop_session(const char *call, shmem_ctx_t handle)
{
    context_flush(call, handle);
    if (handle && handle->log)
        session_stop(handle);
}

/* Leaves only the engine's operations to be ordered. NULL for SHMEM_CTX_INVALID. */
static struct ph_context *settled_engine(const char *call, shmem_ctx_t handle)
{
    if (!handle)
        return nullptr;
    session_settle(handle);
    return context_of(call, handle)->engine;
}

void context_fence(const char *call, shmem_ctx_t handle)
{
    struct ph_context *engine = settled_engine(call, handle);
    if (engine && !runtime.all_mapped) {
        /* A later store cannot be held back, so a neighbour's records must land now. */
        for (int i = 0; runtime.mixed_paths && i < ph_job.node_size; i++)
            ph_quiet(engine, ph_job.node_ranks[i]);
        ph_enter(engine);
        ph_fence(engine);
        ph_leave(engine);
    }
    atomic_thread_fence(memory_order_release);
}

void context_quiet(const char *call, shmem_ctx_t handle)
{
    struct ph_context *engine = settled_engine(call, handle);
    if (engine && !runtime.all_mapped) {
        static const int all = PH_ALL_RANKS;
        PH_WAITING(call, ph_describe_peer, &all);
        ph_quiet(engine, all);
    }
    atomic_thread_fence(memory_order_seq_cst);
}

void context_quiet_pes(const char *call, shmem_ctx_t handle, const int *pes, size_t count)
{
    if (!settled_engine(call, handle))
        return;
    const struct context *context = context_of(call, handle);
    struct ph_counter counter = PH_COUNTER_INIT;
    ph_enter(context->engine);
    for (size_t i = 0; i < count; i++)
        ph_confirm(context->engine, context_rank(call, context, pes[i]), &counter);
    if (counter.expected)
        ph_flush(context->engine);
    ph_leave(context->engine);
    context_await(call, &counter, PH_ALL_RANKS);
    atomic_thread_fence(memory_order_seq_cst);
}
