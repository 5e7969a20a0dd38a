/* What every part of the Photon API shares: its settings, and the checks that begin a call. */
#ifndef PH_PHOTON_STATE_H
#define PH_PHOTON_STATE_H

#include "transport/pwc/guest.h"

#include <photon_pwc.h>

/* The context and the counts outlive photon_finalize, as the engine's connections do. */
extern struct photon_state {
    atomic_int ranks; /* 0 unless Photon is running */
    uint8_t epoch;    /* counts starts, so that a message from before a restart is dropped */
    bool strict;
    bool is_forwarder;
    int guests; /* the ranks after the job's: its forwarders, or a forwarder's client slots */
    uint32_t id_limit, packing_limit;
    int request_limit;
    struct ph_context *context;
    const struct ph_region *regions;
    /* Unreleased requests, by rank. Those that are just a local event waiting for a probe are
     * counted apart, under that queue's lock, which spares the common put any atomic arithmetic. */
    atomic_int *unreleased, *unprobed;
    alignas(PH_LINE_PAIR) atomic_int all_unreleased;
} api;

/* Prints the cause, and is the value for the call to return. */
#define REFUSE(call, ...) (ph_warn(call, __VA_ARGS__), PHOTON_ERROR)

static inline bool api_running(void)
{
    return atomic_load_explicit(&api.ranks, memory_order_acquire) != 0;
}

static inline int api_refuse_early(const char *call)
{
    ph_warn(call, "Photon is not running; call photon_init first");
    return PHOTON_ERROR_NOINIT;
}

[[gnu::cold]] int api_refuse_rank(const char *call, int rank);
[[gnu::cold]] int api_refuse_more_requests(const char *call, int rank);

/* Each check returns PHOTON_OK, which is 0, or the code for the call to return. */
static inline int api_check(const char *call)
{
    return api_running() ? PHOTON_OK : api_refuse_early(call);
}

static inline int api_check_rank(const char *call, int rank)
{
    bool valid = (unsigned)rank < (unsigned)atomic_load_explicit(&api.ranks, memory_order_acquire);
    return ph_likely(valid) ? PHOTON_OK : api_refuse_rank(call, rank);
}

static inline int api_check_source(const char *call, int rank)
{
    return rank == PHOTON_ANY_SOURCE ? api_check(call) : api_check_rank(call, rank);
}

static inline int api_unreleased(int rank)
{
    /* Acquire: a request that has left the first count has entered the second. */
    int count = atomic_load_explicit(&api.unreleased[rank], memory_order_acquire);
    return count + atomic_load_explicit(&api.unprobed[rank], memory_order_relaxed);
}

/* For a call that starts a request towards that rank. */
static inline int api_check_target(const char *call, int rank)
{
    int status = api_check_rank(call, rank);
    if (!status && ph_unlikely(api_unreleased(rank) >= api.request_limit))
        return api_refuse_more_requests(call, rank);
    return status;
}

static inline bool api_is_guest(int rank)
{
    return ph_unlikely(ph_is_guest(rank)) && api_running() && rank - ph_job.size < api.guests;
}

/* Refuses if the rank is a forwarder that has failed, since what was posted to it had no effect.
 * Needs to be called with no lock held. */
int api_check_guest(const char *call, int rank);

static inline int api_check_outcome(const char *call, int rank)
{
    return api_is_guest(rank) ? api_check_guest(call, rank) : PHOTON_OK;
}

/* api_check, and that the call has somewhere to put its result. */
static inline int api_check_result(const char *call, const void *result)
{
    if (!api_running())
        return api_refuse_early(call);
    return result ? PHOTON_OK
                  : REFUSE(call, "a pointer argument is NULL; pass an object's address");
}

static inline void api_count_requests(int rank, int change)
{
    atomic_fetch_add_explicit(&api.unreleased[rank], change, memory_order_release);
    atomic_fetch_add_explicit(&api.all_unreleased, change, memory_order_release);
}

/* What a call that does not block does when it finds nothing. Returns whether anything moved. */
bool api_poll(void);

#endif
