/* Put and get with completion. Part of <photon.h>. */
#ifndef PHOTON_WC_H
#define PHOTON_WC_H

#include "photon_buffer.h"

#define PHOTON_ANY_SOURCE (-1)

#define PHOTON_REQ_NIL 0
#define PHOTON_REQ_COMPLETED 1  /* for photon_send_FIN: release the request now */
#define PHOTON_REQ_PWC_NO_LCE 2 /* no local event */
#define PHOTON_REQ_PWC_NO_RCE 4 /* no remote event */

#define PHOTON_PROBE_EVQ 1    /* local events */
#define PHOTON_PROBE_LEDGER 2 /* remote events */
#define PHOTON_PROBE_ANY 0xffff

/* A completion id: `u64` if `size` is 0, and else that many bytes at `data`. */
typedef struct {
    __extension__ union {
        uint64_t u64;
        void *data;
    };
    uint32_t size;
} photon_cid;

/* `local` arrives here once the source is free; `remote` at `proc` once the data is there. */
PHOTON_API int photon_put_with_completion(int proc, uint64_t size, photonBuffer lbuf,
                                          photonBuffer rbuf, photon_cid local, photon_cid remote,
                                          int flags);

/* `local` arrives here once the data has; `remote` at `proc` once its buffer has been read. */
PHOTON_API int photon_get_with_completion(int proc, uint64_t size, photonBuffer lbuf,
                                          photonBuffer rbuf, photon_cid local, photon_cid remote,
                                          int flags);

/* Delivers at most one event, first to `cb` and then in `*comp`. An id's bytes stay valid until
 * this thread probes again. `*remaining` counts the unreleased requests towards `proc`. */
PHOTON_API int photon_probe_completion(int proc, int *flag, int *remaining, photon_cid *comp,
                                       int *src, void (*cb)(photon_cid), int flags);

#endif
