#include "transport/api/photon/state.h"

#include "transport/collective/deferred.h"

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
    ph_flush_all();
    bool moved = ph_progress();
    moved |= ph_deferred_progress();
    ph_polled(moved);
    return moved;
}
