#include "transport/api/photon/state.h"

#include "transport/collective/deferred.h"

#include <sched.h>

/* A loop of polls gives up its core this often: after a microsecond or two where that is known to
 * be shared, and otherwise seldom enough to cost nothing. A network poll is a system call. */
enum { IDLE_WHEN_SHARED = 128, IDLE_WHEN_ALONE = 4096, NETWORK_POLL_WEIGHT = 32 };

struct photon_state api;

int api_refuse_rank(const char *call, int rank)
{
    if (!api_running())
        return api_refuse_early(call);
    return REFUSE(call, "rank %d is not in the job; pass one from 0 to %d", rank, ph_job.size - 1);
}

int api_refuse_more_requests(const char *call, int rank)
{
    static atomic_bool reported; /* once, since a program may simply try again */
    if (!atomic_exchange(&reported, true))
        ph_warn(call,
                "%d requests towards rank %d are unreleased; probe or test for them, or raise "
                "cap.max_rd",
                api.request_limit, rank);
    api_poll();
    return PHOTON_ERROR;
}

bool api_poll(void)
{
    static _Thread_local unsigned idle __attribute__((tls_model("initial-exec")));
    ph_flush_all();
    bool moved = ph_progress();
    if (ph_deferred_progress() || moved) {
        idle = 0;
        return true;
    }
    unsigned weight = ph_job.node_size < ph_job.size ? NETWORK_POLL_WEIGHT : 1;
    idle += weight;
    if (idle % IDLE_WHEN_SHARED == 0 && (idle >= IDLE_WHEN_ALONE || ph_core_is_shared())) {
        idle = 0;
        sched_yield();
    }
    return false;
}
