/* The rest of Photon's families of calls, for the sweep. */
#include "bench/photon/buffers.h"
#include "bench/photon/messages.h"

#include <string.h>
#include <sys/socket.h>

static void run_collective(photon_coll kind, void *in, void *out, size_t bytes)
{
    photon_rid request;
    int count = (int)(bytes / sizeof(long));
    photon_collective_init(PHOTON_COMM_WORLD, kind, (photon_cid){.u64 = kind}, &request, 0);
    photon_collective_join(request, in, out, count, count, photon_long, photon_long, 0,
                           photon_op_sum);
    await_id(PHOTON_PROBE_EVQ, kind);
}

void collective_sum(size_t bytes)
{
    run_collective(PHOTON_COLL_ALLREDUCE, outbox, inbox, bytes);
}

void collective_broadcast(size_t bytes)
{
    run_collective(PHOTON_COLL_BCAST, inbox, nullptr, bytes);
}

void collective_barrier(void)
{
    run_collective(PHOTON_COLL_BARRIER, nullptr, nullptr, 0);
}

static void send_by_rendezvous(size_t word, size_t bytes)
{
    photon_rid match;
    photon_wait_recv_buffer_rdma(1 - rank, bytes, 0, &match);
    photon_post_os_put(match, 1 - rank, outbox + word, bytes, 0, 0);
    photon_send_FIN(match, 1 - rank, 0);
    photon_wait(match);
}

static void receive_by_rendezvous(size_t word, size_t bytes)
{
    photon_rid advert;
    photon_post_recv_buffer_rdma(1 - rank, inbox + word, bytes, 0, &advert);
    photon_wait(advert);
}

static void rendezvous_trips(long iterations, size_t bytes)
{
    messages_bounce(iterations, bytes, send_by_rendezvous, receive_by_rendezvous);
}

static photon_addr address_of(int owner)
{
    return (photon_addr){.blkaddr.blk3 = 100 + owner};
}

static void send_datagram(size_t word, size_t bytes)
{
    photon_rid request;
    photon_addr to = address_of(1 - rank);
    photon_send(&to, outbox + word, bytes, 0, &request);
    photon_wait(request);
}

static void receive_datagram(size_t word, size_t bytes)
{
    struct photon_status_t status;
    photon_addr own = address_of(rank);
    for (int found = 0; !found;)
        photon_probe(&own, &found, &status);
    photon_recv(status.request, inbox + word, bytes, 0);
}

static void prepare_datagrams(size_t bytes)
{
    static bool registered;
    photon_addr own = address_of(rank);
    registered = registered || photon_register_addr(&own, AF_INET6) == PHOTON_OK;
    bench_require(registered, "photon_register_addr");
    messages_prepare(bytes);
    collective_barrier();
}

static void datagram_trips(long iterations, size_t bytes)
{
    messages_bounce(iterations, bytes, send_datagram, receive_datagram);
}

/* For the next three, rank 0 works on rank 1's inbox, which waits for its last id. */
static void prepare_inbox(size_t bytes)
{
    bench_fill(inbox, bytes, rank);
}

static void release_rank_1(void)
{
    (rank == 0 ? message_send : message_receive)(0, 0);
}

static void gets_with_completion(long iterations, size_t bytes)
{
    photon_cid id = {.u64 = 1};
    for (long i = 0; rank == 0 && i < iterations; i++) {
        photon_get_with_completion(1, bytes, &own_outbox, &peers_inbox, id, id,
                                   PHOTON_REQ_PWC_NO_RCE);
        await_id(PHOTON_PROBE_EVQ, id.u64);
    }
    release_rank_1();
}

static void direct_gets(long iterations, size_t bytes)
{
    for (long i = 0; rank == 0 && i < iterations; i++) {
        photon_rid request;
        photon_post_os_get_direct(1, outbox, bytes, &peers_inbox, 0, &request);
        photon_wait(request);
    }
    release_rank_1();
}

static void verify_gets(long, size_t bytes)
{
    if (rank == 0)
        bench_expect_filled(outbox, bytes, 1);
}

static void prepare_sums(size_t bytes)
{
    memset(inbox, 0, bytes);
    for (size_t i = 0; i < bytes / sizeof(long); i++)
        outbox[i] = 1;
}

static void atomic_sums(long iterations, size_t bytes)
{
    struct photon_buffer_t operands = own_outbox;
    operands.size = bytes;
    for (long i = 0; i < iterations; i++) {
        if (rank == 0)
            photon_atomic(1, &operands, &peers_inbox, PHOTON_INT64, PHOTON_ATOMIC_SUM, i, i, 0);
        await_id(rank == 0 ? PHOTON_PROBE_EVQ : PHOTON_PROBE_LEDGER, i);
    }
}

static void verify_sums(long iterations, size_t bytes)
{
    bench_expect(rank == 0 || (inbox[0] == iterations && inbox[bytes / 8 - 1] == iterations));
}

BENCH_CASES({"photon-rendezvous", 8, messages_prepare, .run = rendezvous_trips},
            {"photon-datagram", 8, prepare_datagrams, .run = datagram_trips},
            {"photon-get", 8, prepare_inbox, gets_with_completion, .verify = verify_gets},
            {"photon-direct-get", 8, prepare_inbox, direct_gets, .verify = verify_gets},
            {"photon-atomic", 8, prepare_sums, atomic_sums, .verify = verify_sums})
