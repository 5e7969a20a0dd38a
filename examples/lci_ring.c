/* Passes a token around a ring with LCI's sends and receives, and a completion queue.
 *
 *     cc -O2 lci_ring.c $(pkg-config --cflags --libs liblci) -o ring
 *     oshrun -n 3 ./ring
 */
#include <lci.h>

enum { LAPS = 100, TAG = 0 };

static void pass_on(long hops)
{
    hops++;
    LCI_mbuffer_t token = {&hops, sizeof hops}; /* copied by the call */
    while (LCI_sendm(LCI_UR_ENDPOINT, token, (LCI_RANK + 1) % LCI_NUM_PROCESSES, TAG) ==
           LCI_ERR_RETRY)
        LCI_progress(LCI_UR_DEVICE);
}

static long await_token(void)
{
    long hops = 0;
    int previous = (LCI_RANK + LCI_NUM_PROCESSES - 1) % LCI_NUM_PROCESSES;
    LCI_recvm(LCI_UR_ENDPOINT, (LCI_mbuffer_t){&hops, sizeof hops}, previous, TAG, LCI_UR_CQ, NULL);
    LCI_request_t event;
    while (LCI_queue_pop(LCI_UR_CQ, &event) == LCI_ERR_RETRY)
        LCI_progress(LCI_UR_DEVICE);
    return hops;
}

int main(void)
{
    LCI_initialize();
    long hops = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        if (LCI_RANK == 0)
            pass_on(hops);
        hops = await_token();
        if (LCI_RANK != 0)
            pass_on(hops);
    }
    if (LCI_RANK == 0)
        printf("the token made %ld hops\n", hops);
    LCI_finalize();
    return LCI_RANK == 0 && hops != (long)LAPS * LCI_NUM_PROCESSES;
}
