#include "runtime/session.h"

#include "runtime/combiner.h"

#include <stdlib.h>

enum {
    SHORT_RUN = 16, /* putting off fewer updates than this costs more than it saves */
    SHORT_RUNS_BORNE = 16,
};

struct session {
    struct photon_shmem_log log;

    /* The owner's. */
    shmem_ctx_t handle;
    struct photon_shmem_context inlined; /* the handle while nothing is put off */
    bool is_unsettled;
    unsigned short_runs; /* in a row */
    LIST_ENTRY(session) in_unsettled;

    /* Any thread may apply the updates, and the helper does if the owner never calls again. */
    struct ph_lock lock;
    size_t taken; /* from the log */
    size_t run;   /* updates taken since the log was opened */
    struct combiner combiner;
};

static struct ph_lock lock;
static LIST_HEAD(, session) unsettled;
static atomic_bool any_unsettled;

static size_t waiting_in_log(const struct session *session)
{
    /* Acquire: the updates are whole. Pairs with the release in photon_shmem_put_off. */
    return __atomic_load_n(&session->log.count, __ATOMIC_ACQUIRE) - session->taken;
}

static void take(struct session *session,
                 void (*taker)(struct combiner *, const struct photon_shmem_update *, size_t))
{
    size_t count = waiting_in_log(session);
    taker(&session->combiner, session->log.updates + session->taken, count);
    session->taken += count;
    session->run += count;
}

/* A closed log has a limit of 0, so that the next update brings its owner in to open it. */
static void apply_and_close(struct session *session)
{
    __atomic_store_n(&session->log.limit, 0, __ATOMIC_RELAXED);
    take(session, combiner_finish);
}

/* The owner may miss our closing the log while we miss its update. But we then report work, so the
 * helper looks again after the membarrier with which it parks. */
static bool flush_for_owner(struct session *session)
{
    if (!ph_try_lock(&session->lock))
        return true;
    bool has_work = session->log.limit || waiting_in_log(session);
    if (has_work)
        apply_and_close(session);
    ph_unlock(&session->lock);
    return has_work;
}

static bool flush_all(void)
{
    if (!atomic_load_explicit(&any_unsettled, memory_order_relaxed))
        return false;
    if (!ph_try_lock(&lock))
        return true;
    bool found = false;
    for (struct session *session = LIST_FIRST(&unsettled); session;
         session = LIST_NEXT(session, in_unsettled))
        found |= flush_for_owner(session);
    ph_unlock(&lock);
    return found;
}

static void set_unsettled(struct session *session, bool is_unsettled)
{
    session->is_unsettled = is_unsettled;
    ph_lock(&lock);
    if (is_unsettled)
        LIST_INSERT_HEAD(&unsettled, session, in_unsettled);
    else
        LIST_REMOVE(session, in_unsettled);
    atomic_store_explicit(&any_unsettled, !LIST_EMPTY(&unsettled), memory_order_relaxed);
    ph_unlock(&lock);
    session->handle->pes = is_unsettled ? 0 : session->inlined.pes;
    session->handle->polling_pes = is_unsettled ? 0 : session->inlined.polling_pes;
    session->handle->all_mapped = is_unsettled ? 0 : session->inlined.all_mapped;
}

/* The log is full, or it is closed. */
void photon_shmem_log_reached_limit(struct photon_shmem_log *log)
{
    struct session *session = ph_container_of(log, struct session, log);
    if (!session->is_unsettled)
        set_unsettled(session, true);
    ph_lock(&session->lock);
    if (!log->limit) {
        session->short_runs = session->run < SHORT_RUN ? session->short_runs + 1 : 0;
        session->run = 0;
    }
    if (log->count == PHOTON_SHMEM_LOG_SIZE) {
        take(session, combiner_add);
        log->count = session->taken = 0;
    }
    log->limit = PHOTON_SHMEM_LOG_SIZE;
    ph_unlock(&session->lock);
    ph_flush_soon();
    if (session->short_runs > SHORT_RUNS_BORNE)
        session_stop(session->handle);
}

void session_settle_log(struct photon_shmem_log *log)
{
    struct session *session = ph_container_of(log, struct session, log);
    if (!session->is_unsettled)
        return;
    ph_lock(&session->lock);
    apply_and_close(session);
    log->count = session->taken = 0;
    ph_unlock(&session->lock);
    set_unsettled(session, false);
}

struct session *session_create(shmem_ctx_t handle)
{
    struct session *session = ph_alloc_zeroed(1, sizeof *session);
    session->handle = handle;
    session->inlined = *handle;
    ph_flush_also(flush_all);
    return session;
}

void session_free(struct session *session)
{
    if (session)
        combiner_close(&session->combiner);
    free(session);
}

void session_start(struct session *session)
{
    session->short_runs = 0;
    session->handle->log = &session->log;
}

void session_stop(shmem_ctx_t handle)
{
    session_settle(handle);
    handle->log = nullptr;
}
