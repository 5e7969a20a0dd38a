/* LCI and Charm++ beside OpenSHMEM and Photon, started and stopped in several orders. */
#include "tests/charm/messages.h"

#include <photon.h>

static long global[8 * KIB];

static void use_openshmem(void)
{
    static int flag;
    shmem_int_p(&flag, me + 1, right);
    shmem_barrier_all();
    CHECK_EQ(flag, left + 1);
    shmem_barrier_all();
}

static void use_photon(void)
{
    photon_cid id = {.u64 = me}, got;
    photon_put_with_completion(right, 0, nullptr, nullptr, id, id, PHOTON_REQ_PWC_NO_LCE);
    for (int found = 0, source; !found;)
        photon_probe_completion(left, &found, nullptr, &got, &source, nullptr, PHOTON_PROBE_LEDGER);
    CHECK_EQ(got.u64, left);
}

/* Sends the memory, and calls `between` while the offer waits for its receive. */
static void use_lci(void *memory, void (*between)(void))
{
    LCI_comp_t sent = make_queue();
    fill_pattern(memory, sizeof global, me);
    UNTIL_OK(LCI_sendl(LCI_UR_ENDPOINT, (LCI_lbuffer_t){nullptr, memory, sizeof global}, right, 0,
                       sent, nullptr));
    between();
    LCI_recvl(LCI_UR_ENDPOINT, (LCI_lbuffer_t){}, left, 0, LCI_UR_CQ, nullptr);
    LCI_lbuffer_t got = next_event(LCI_UR_CQ).data.lbuffer;
    CHECK_PATTERN(got.address, sizeof global, left);
    LCI_lbuffer_free(got);
    next_event(sent);
    LCI_queue_free(&sent);
    LCI_barrier();
}

static void start_photon(void)
{
    REQUIRE(photon_init(&(struct photon_config_t){}) == PHOTON_OK);
}

static void stop_photon(void)
{
    photon_finalize();
}

CASE(life_mixed_in_any_order)
{
    start();
    start_lci();
    use_lci(global, start_photon);
    void *heap = symmetric_memory(sizeof global);
    use_lci(heap, use_openshmem);
    use_lci(heap, use_photon);
    exchange_messages(heap, sizeof global);
    use_lci(global, shmem_finalize);
    use_lci(global, stop_photon);
    exchange_messages(global, sizeof global);
    use_lci(global, start);
    LCI_finalize();
    use_openshmem();
    start_photon();
    shmem_finalize();
    start_lci();
    use_lci(global, use_photon);
    LCI_finalize();
    use_photon();
    stop_photon();
}

/* No rank calls LCI_progress, and none receives. */
CASE(mixed_flood_stalls_no_other_api)
{
    start();
    start_photon();
    int accepted = 0;
    for (int round = 0; round < 40; round++) {
        while (LCI_sendm(LCI_UR_ENDPOINT, (LCI_mbuffer_t){global, 8 * KIB}, right, 0) == LCI_OK)
            REQUIRE(++accepted < LCI_SERVER_NUM_PKTS);
        use_openshmem();
        use_photon();
    }
    CHECK(accepted > 0);
    stop_photon();
    shmem_finalize();
}
