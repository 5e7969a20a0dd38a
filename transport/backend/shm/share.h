/* A large copy between two processes, cut into chunks that either of them may take. The kernel's
 * copy is bound by one core, so a peer that is polling anyway nearly doubles its speed. The origin
 * never waits for the peer to start. */
#ifndef PH_BACKEND_SHM_SHARE_H
#define PH_BACKEND_SHM_SHARE_H

#include "transport/base/arithmetic.h"

#include <stdatomic.h>
#include <sys/types.h>

/* In shared memory; one for each origin, which makes one copy at a time. Idle when zeroed. */
struct ph_share {
    /* The peer's node index in the high half, and the chunks that nobody has taken in the low. */
    alignas(PH_LINE_PAIR) _Atomic uint64_t offer;
    atomic_uint unfinished;
    atomic_bool failed;
    bool write; /* as the origin sees it */
    char *at_origin, *at_peer;
    size_t bytes, chunk;
    uint32_t taken[2]; /* by the peer, and by the origin */
};

enum { PH_SHARE_MIN_BYTES = 128 * 1024 };

/* One process_vm_readv or process_vm_writev. */
bool ph_copy_across(pid_t, bool write, void *local, void *remote, size_t bytes);

/* The origin opens, tells the peer, and finishes, which fails if either could not copy a chunk. */
void ph_share_open(struct ph_share *, int peer_index, bool write, void *local, void *remote,
                   size_t bytes);
bool ph_share_finish(struct ph_share *, int peer_index, pid_t peer);

/* Takes chunks while there are any for this peer. Returns false if the kernel refused one. */
bool ph_share_help(struct ph_share *, int own_index, pid_t origin);

#endif
