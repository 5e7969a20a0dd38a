#include "transport/backend/shm/share.h"

#include "transport/base/backoff.h"
#include "transport/base/sanitizer.h"

#include <sys/uio.h>

/* Small enough to split evenly and to be waited for, large enough to hide the system call. */
enum { MIN_CHUNK = PH_SHARE_MIN_BYTES / 2, MAX_CHUNK = 1024 * 1024, USUAL_CHUNKS = 8 };

bool ph_copy_across(pid_t process, bool write, void *local, void *remote, size_t bytes)
{
    struct iovec here = {local, bytes};
    struct iovec there = {remote, bytes};
    return (write ? process_vm_writev : process_vm_readv)(process, &here, 1, &there, 1, 0) ==
           (ssize_t)bytes;
}

static uint32_t chunks_of(const struct ph_share *share)
{
    return (uint32_t)((share->bytes - 1) / share->chunk + 1);
}

void ph_share_open(struct ph_share *share, int peer_index, bool write, void *local, void *remote,
                   size_t bytes)
{
    share->write = write;
    share->at_origin = local;
    share->at_peer = remote;
    share->bytes = bytes;
    share->chunk = ph_min(ph_max(ph_round_up(bytes / USUAL_CHUNKS, 4096), MIN_CHUNK), MAX_CHUNK);
    share->taken[0] = share->taken[1] = 0;
    atomic_store_explicit(&share->failed, false, memory_order_relaxed);
    atomic_store_explicit(&share->unfinished, chunks_of(share), memory_order_relaxed);
    /* Release: the description is whole. Pairs with the exchange in take(). */
    atomic_store_explicit(&share->offer, (uint64_t)peer_index << 32 | chunks_of(share),
                          memory_order_release);
}

/* After success the description stays as it is until the chunk is finished. */
static bool take(struct ph_share *share, int peer_index)
{
    uint64_t offer = atomic_load_explicit(&share->offer, memory_order_relaxed);
    do {
        if (offer >> 32 != (uint64_t)peer_index || !(uint32_t)offer)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&share->offer, &offer, offer - 1,
                                                    memory_order_acquire, memory_order_relaxed));
    return true;
}

/* The two work from opposite ends, so a buffer that is used again meets the same caches. */
static bool work(struct ph_share *share, int peer_index, pid_t other, bool as_origin)
{
    bool copied = true;
    while (take(share, peer_index)) {
        uint32_t turn = share->taken[as_origin]++;
        size_t offset = (as_origin ? turn : chunks_of(share) - 1 - turn) * share->chunk;
        char *ends[] = {share->at_peer + offset, share->at_origin + offset};
        copied =
            copied && ph_copy_across(other, share->write == as_origin, ends[as_origin],
                                     ends[!as_origin], ph_min(share->chunk, share->bytes - offset));
        if (!copied)
            atomic_store_explicit(&share->failed, true, memory_order_relaxed);
        /* Release: the chunk is in place. Pairs with the acquire in ph_share_finish. */
        atomic_fetch_sub_explicit(&share->unfinished, 1, memory_order_release);
    }
    return copied;
}

bool ph_share_finish(struct ph_share *share, int peer_index, pid_t peer)
{
    work(share, peer_index, peer, true);
    for (struct ph_backoff backoff = {};
         atomic_load_explicit(&share->unfinished, memory_order_acquire);)
        ph_backoff(&backoff);
    return !atomic_load_explicit(&share->failed, memory_order_relaxed);
}

bool ph_share_help(struct ph_share *share, int own_index, pid_t origin)
{
    ph_peer_access_begin();
    bool copied = work(share, own_index, origin, false);
    ph_peer_access_end();
    return copied;
}
