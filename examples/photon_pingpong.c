/* Two ranks bounce a counter with put with completion, and time the round trip.
 *
 *     cc -O2 photon_pingpong.c $(pkg-config --cflags --libs photon) -o pingpong
 *     oshrun -n 2 ./pingpong
 */
#include <photon.h>
#include <stdio.h>
#include <time.h>

enum { TRIPS = 10000, KEYS_TAG = 1 };

/* Each rank advertises its buffer, and takes the other's address and keys from its advert. */
static struct photon_buffer_t swap_descriptors(int peer, void *buffer, uint64_t size)
{
    struct photon_buffer_t remote;
    photon_rid mine, theirs;
    photon_post_recv_buffer_rdma(peer, buffer, size, KEYS_TAG, &mine);
    photon_wait_recv_buffer_rdma(peer, PHOTON_ANY_SIZE, KEYS_TAG, &theirs);
    photon_get_buffer_remote(theirs, &remote);
    photon_send_FIN(theirs, peer, PHOTON_REQ_COMPLETED);
    photon_wait(mine);
    return remote;
}

static double microseconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(void)
{
    struct photon_config_t config = {0};
    if (photon_init(&config) != PHOTON_OK)
        return 1;
    if (config.nproc != 2) {
        fprintf(stderr, "run this with 2 ranks\n");
        return 1;
    }
    int peer = 1 - config.address;
    long counter = 0;
    photon_register_buffer(&counter, sizeof counter);
    struct photon_buffer_t local = {.addr = (uintptr_t)&counter};
    struct photon_buffer_t remote = swap_descriptors(peer, &counter, sizeof counter);

    double start = microseconds();
    for (int hop = 0; hop < 2 * TRIPS; hop++) {
        photon_cid id = {.u64 = hop};
        if (hop % 2 == config.address) {
            counter++;
            /* The reply shows that the source is free, so no local event is needed. */
            photon_put_with_completion(peer, sizeof counter, &local, &remote, id, id,
                                       PHOTON_REQ_PWC_NO_LCE);
            continue;
        }
        /* The id arrives only once the data has. */
        for (int found = 0, source; !found;)
            photon_probe_completion(peer, &found, NULL, &id, &source, NULL, PHOTON_PROBE_LEDGER);
    }
    if (config.address == 0)
        printf("%ld hops, %.2f microseconds a round trip\n", counter,
               (microseconds() - start) / TRIPS);
    photon_finalize();
    return counter != 2 * TRIPS;
}
