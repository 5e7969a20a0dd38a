#include "transport/api/photon/state.h"

#include "transport/api/forwarding.h"
#include "transport/collective/deferred.h"

struct photon_state api;

int api_refuse_rank(const char *call, int rank)
{
    if (!api_running())
        return api_refuse_early(call);
    if (api_is_guest(rank))
        return REFUSE(call, "rank %d is a forwarder; match its buffers, and put or get", rank);
    return REFUSE(call, "rank %d is not in the job; pass one from 0 to %d", rank, ph_job.size - 1);
}

int api_check_guest(const char *call, int rank)
{
    struct ph_error error;
    return api.is_forwarder || forwarder_is_sound(rank, &error) ? PHOTON_OK
                                                                : REFUSE(call, "%s", error.text);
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
