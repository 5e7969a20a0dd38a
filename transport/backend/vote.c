/* Each host's first PE counts that host, and PE 0 counts the hosts, so no PE asks after all others.
 */
#include "transport/backend/vote.h"

#include "transport/boot/boot.h"

static struct ph_ballot fetch(enum ph_topic topic, int rank)
{
    struct ph_ballot ballot;
    ph_boot_fetch(topic, rank, &ballot, sizeof ballot);
    return ballot;
}

static int host_leader(int rank)
{
    return ph_job.host_leaders ? ph_job.host_leaders[rank] : 0;
}

static struct ph_ballot graver(struct ph_ballot earlier, struct ph_ballot later)
{
    return later.objection > earlier.objection ? later : earlier;
}

struct ph_ballot ph_vote(enum ph_objection objection, uint64_t network)
{
    struct ph_ballot tally = {network, ph_job.rank, objection};
    ph_boot_publish(PH_TOPIC_BALLOT, &tally, sizeof tally);
    struct ph_ballot first = fetch(PH_TOPIC_BALLOT, 0);
    if (first.objection == PH_REFUSAL) /* A cluster with no RDMA pays for one round only. */
        return first;

    for (int rank = ph_job.rank; rank < ph_job.size; rank++) {
        if (host_leader(rank) != ph_job.rank)
            continue;
        struct ph_ballot ballot = fetch(PH_TOPIC_BALLOT, rank);
        if (ballot.objection != PH_REFUSAL && ballot.network != first.network)
            ballot.objection = PH_OTHER_NETWORK;
        tally = graver(tally, ballot);
    }
    ph_boot_publish(PH_TOPIC_HOST_BALLOT,
                    host_leader(ph_job.rank) == ph_job.rank ? &tally : nullptr, sizeof tally);
    for (int rank = 1; ph_job.rank == 0 && rank < ph_job.size; rank++) {
        if (host_leader(rank) == rank)
            tally = graver(tally, fetch(PH_TOPIC_HOST_BALLOT, rank));
    }
    ph_boot_publish(PH_TOPIC_VERDICT, ph_job.rank == 0 ? &tally : nullptr, sizeof tally);
    return fetch(PH_TOPIC_VERDICT, 0);
}
