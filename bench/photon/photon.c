/* A message is a put with completion, and both of its ids are probed for. OpenSHMEM carries the
 * keys and runs the harness. */
#include "bench/photon/buffers.h"
#include "bench/photon/messages.h"
#include "bench/shmem/job.h"

#include <shmemx.h>

enum { REGION_BYTES = 64, PROBES = 200000 };

struct photon_buffer_t own_outbox, peers_inbox;

void await_id(int kind, uint64_t expected)
{
    photon_cid id;
    for (int found = 0, from; !found;)
        photon_probe_completion(PHOTON_ANY_SOURCE, &found, nullptr, &id, &from, nullptr, kind);
    if (id.u64 != expected)
        bench_expect(false);
}

void message_send(size_t word, size_t bytes)
{
    struct photon_buffer_t from = own_outbox, to = peers_inbox;
    from.addr += word * sizeof(long);
    to.addr += word * sizeof(long);
    photon_cid id = {.u64 = word};
    photon_put_with_completion(1 - rank, bytes, &from, &to, id, id, PHOTON_REQ_NIL);
    await_id(PHOTON_PROBE_EVQ, word);
}

void message_receive(size_t word, size_t)
{
    await_id(PHOTON_PROBE_LEDGER, word);
}

static struct photon_buffer_t registered(long **memory)
{
    const struct photon_buffer_priv_t *keys;
    *memory = aligned_alloc(4096, MESSAGE_LIMIT);
    bench_require(photon_register_buffer(*memory, MESSAGE_LIMIT) == PHOTON_OK &&
                      photon_get_buffer_private(*memory, MESSAGE_LIMIT, &keys) == PHOTON_OK,
                  "photon_register_buffer");
    return (struct photon_buffer_t){(uintptr_t)*memory, MESSAGE_LIMIT, *keys};
}

static void use_memory(bool symmetric)
{
    static struct photon_buffer_t private_outbox, private_inbox;
    if (!private_outbox.addr) {
        private_outbox = registered(&outbox);
        private_inbox = registered(&inbox);
        shmem_barrier_all();
    }
    outbox = symmetric ? source : (long *)private_outbox.addr;
    inbox = symmetric ? dest : (long *)private_inbox.addr;
    own_outbox = private_outbox;
    shmem_getmem(&peers_inbox, &private_inbox, sizeof peers_inbox, rank ? 0 : 1);
    if (symmetric) {
        shmemx_photon_buffer(source, MESSAGE_LIMIT, &own_outbox);
        shmemx_photon_buffer(dest, MESSAGE_LIMIT, &peers_inbox);
    }
}

static void prepare_on_heap(size_t bytes)
{
    use_memory(true);
    messages_prepare(bytes);
}

static void verify_on_heap(long iterations, size_t bytes)
{
    messages_verify_stream(iterations, bytes);
    use_memory(false);
}

/* The other ranks sleep, so this also runs with more ranks than cores. */
static double empty_probe(void)
{
    if (rank != 0) {
        bench_sleep_ns(2e8);
        return 0;
    }
    bench_sleep_ns(2e7);
    int events = 0;
    double start = bench_now_ns();
    for (int i = 0, found, from; i < PROBES; i++) {
        photon_probe_completion(PHOTON_ANY_SOURCE, &found, nullptr, &(photon_cid){}, &from, nullptr,
                                PHOTON_PROBE_ANY);
        events += found;
    }
    bench_expect(events == 0);
    return (bench_now_ns() - start) / PROBES;
}

/* For the next three, a case's size is its number of regions. */
static char *regions;

static void register_regions(size_t count)
{
    regions = malloc(count * REGION_BYTES);
    for (size_t i = 0; rank == 0 && i < count; i++)
        bench_expect(photon_register_buffer(regions + i * REGION_BYTES, REGION_BYTES) == PHOTON_OK);
}

static void find_regions(long iterations, size_t count)
{
    int faults = 0;
    const struct photon_buffer_priv_t *keys;
    for (long i = 0; rank == 0 && i < iterations; i++) {
        size_t scattered = (uint64_t)(uint32_t)(i * 2654435761U) * count >> 32;
        faults |= photon_get_buffer_private(regions + scattered * REGION_BYTES + 8, 8, &keys);
    }
    bench_expect(!faults);
}

static void unregister_regions(long, size_t count)
{
    for (size_t i = 0; rank == 0 && i < count; i++)
        photon_unregister_buffer(regions + i * REGION_BYTES, REGION_BYTES);
    free(regions);
}

BENCH_CASES({"photon-heap-1m", MESSAGE_LIMIT, prepare_on_heap, messages_stream,
             .verify = verify_on_heap},
            {"photon-probe", .measure = empty_probe},
            {"photon-find-10", 10, register_regions, find_regions, .verify = unregister_regions},
            {"photon-find-100k", 100000, register_regions, find_regions,
             .verify = unregister_regions})

int main(int argc, char **argv)
{
    shmem_init();
    struct bench_job job = job_start();
    rank = job.rank;
    bench_require(photon_init(&(struct photon_config_t){.cap.small_pwc_size = -1}) == PHOTON_OK,
                  "photon_init");
    use_memory(false);
    int status = bench_main(&job, argc, argv);
    photon_finalize();
    shmem_finalize();
    return status;
}
