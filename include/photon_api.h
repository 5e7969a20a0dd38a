/* Start and stop, rendezvous, direct transfers, requests and datagrams. Part of <photon.h>. */
#ifndef PHOTON_API_H
#define PHOTON_API_H

#include "photon_config.h"

/* All but the last mean the launcher's PMIx. */
#define PHOTON_EXCH_TCP 0
#define PHOTON_EXCH_MPI 1
#define PHOTON_EXCH_PMI 2
#define PHOTON_EXCH_XSP 4
#define PHOTON_EXCH_EXTERNAL 8

#define PHOTON_SHUTDOWN 8 /* for photon_cancel: every request */

#define PHOTON_SEND_LEDGER 0
#define PHOTON_RECV_LEDGER 1

#define PHOTON_ANY_TAG (-1)
#define PHOTON_ANY_SIZE (-1)

typedef union photon_addr_t {
    uint8_t raw[16];
    unsigned long s_addr;
    struct {
        uint64_t prefix, proc_id;
    } global;
    struct {
        uint32_t blk0, blk1, blk2, blk3;
    } blkaddr;
} photon_addr;

struct photon_status_t {
    union photon_addr_t src_addr; /* the peer's rank is in global.proc_id */
    photon_rid request;
    uint64_t size;
    int tag, count, error;
};

typedef union photon_addr_t *photonAddr;
typedef struct photon_status_t *photonStatus;

/* Collective. A second call does nothing. */
PHOTON_API int photon_init(photonConfig cfg);

/* Returns 1 or 0. */
PHOTON_API int photon_initialized(void);

/* Local. Sends what is pending, and drops every event, request and registration. */
PHOTON_API int photon_finalize(void);

/* ---- Rendezvous. One side advertises a buffer; that request completes on the peer's FIN. ---- */

/* With PHOTON_ANY_SOURCE these wait for a photon_post_send_request_rdma with that tag. */
PHOTON_API int photon_post_recv_buffer_rdma(int proc, void *ptr, uint64_t size, int tag,
                                            photon_rid *request);
PHOTON_API int photon_post_send_buffer_rdma(int proc, void *ptr, uint64_t size, int tag,
                                            photon_rid *request);
PHOTON_API int photon_post_send_request_rdma(int proc, uint64_t size, int tag, photon_rid *request);

/* Block for the oldest match. A negative tag matches any; only the send form compares sizes. */
PHOTON_API int photon_wait_recv_buffer_rdma(int proc, uint64_t size, int tag, photon_rid *request);
PHOTON_API int photon_wait_send_buffer_rdma(int proc, uint64_t size, int tag, photon_rid *request);
PHOTON_API int photon_wait_send_request_rdma(int tag);

/* Shows the oldest advert and leaves it. If there is none, returns PHOTON_ERROR with `*flag` 0. */
PHOTON_API int photon_probe_ledger(int proc, int *flag, int type, photonStatus status);

/* Move bytes at `r_offset` in the matched buffer. */
PHOTON_API int photon_post_os_put(photon_rid request, int proc, void *ptr, uint64_t size, int tag,
                                  uint64_t r_offset);
PHOTON_API int photon_post_os_get(photon_rid request, int proc, void *ptr, uint64_t size, int tag,
                                  uint64_t r_offset);

/* Follows the request's transfers. Releases it if a test or wait has reported it complete. */
PHOTON_API int photon_send_FIN(photon_rid request, int proc, int flags);

/* ---- Transfers with no handshake and no remote event. ---- */

PHOTON_API int photon_post_os_put_direct(int proc, void *ptr, uint64_t size, photonBuffer rbuf,
                                         int flags, photon_rid *request);
PHOTON_API int photon_post_os_get_direct(int proc, void *ptr, uint64_t size, photonBuffer rbuf,
                                         int flags, photon_rid *request);
PHOTON_API int photon_post_os_putv_direct(int proc, void *ptr[], uint64_t size[],
                                          photonBuffer rbuf[], int nbuf, int flags,
                                          photon_rid *request);
PHOTON_API int photon_post_os_getv_direct(int proc, void *ptr[], uint64_t size[],
                                          photonBuffer rbuf[], int nbuf, int flags,
                                          photon_rid *request);

/* ---- Requests. One that is reported complete is released, unless it still owes a FIN. ---- */

/* Returns 0, or 1 with `*flag` -1 for an unknown handle, or -1 on error. `*type` is 0 for a local
 * transfer, 1 for a request that waits for a FIN and 2 for a datagram. */
PHOTON_API int photon_test(photon_rid request, int *flag, int *type, photonStatus status);
PHOTON_API int photon_wait(photon_rid request);

/* Block for any request that completes locally; for any that a FIN completes. */
PHOTON_API int photon_wait_any(int *ret_proc, photon_rid *ret_req);
PHOTON_API int photon_wait_any_ledger(int *ret_proc, photon_rid *ret_req);

/* Releases the handle once its transfers have ended. */
PHOTON_API int photon_cancel(photon_rid request, int flags);

/* ---- Datagrams: reliable messages of any size, in any memory, to the holders of an address. -- */

PHOTON_API int photon_register_addr(photonAddr addr, int af);
PHOTON_API int photon_unregister_addr(photonAddr addr, int af);
PHOTON_API int photon_send(photonAddr addr, void *ptr, uint64_t size, int flags,
                           photon_rid *request);

/* Claims the oldest message for that address, or for any if it is zero. photon_recv copies it. */
PHOTON_API int photon_probe(photonAddr addr, int *flag, photonStatus status);
PHOTON_API int photon_recv(photon_rid request, void *ptr, uint64_t size, int flags);

/* With AF_INET, the host's IPv4 address. Otherwise an address that only this rank holds. */
PHOTON_API int photon_get_dev_addr(int af, photonAddr addr);
PHOTON_API int photon_get_dev_name(char **dev_name);

#endif
