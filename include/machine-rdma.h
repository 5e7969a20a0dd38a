/* Charm++'s zero-copy messages. The sender describes its buffers in a small message that travels by
 * any means; the receiver pulls them, and each is acknowledged. The calls are in libphoton, and
 * work once shmem_init, photon_init or LCI_initialize has returned. Any thread may make them. */
#ifndef _MACHINE_RDMA_H_
#define _MACHINE_RDMA_H_

#include "machine-rdma-progress.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*RdmaAckHandlerFn)(void *token);

typedef struct _cmi_rdma_ack {
    RdmaAckHandlerFn fnPtr;
    void *token;
} CmiRdmaAck;

/* ---- The sender. Its descriptor is a general part, then a slot for each buffer. It may have any
 * alignment, and is copied as bytes. ---- */

int CmiGetRdmaGenInfoSize(void);
int CmiGetRdmaOpInfoSize(void);
int CmiGetRdmaInfoSize(int numOps);
void CmiSetRdmaInfo(void *dest, int destPE, int numOps);
/* `dest` is the buffer's slot. The buffer must stay as it is until it is acknowledged. */
void CmiSetRdmaOpInfo(void *dest, void *ptr, int size);
/* One for each buffer; send the pointer's value along. The library frees it after fn(token). */
void *CmiSetRdmaAck(RdmaAckHandlerFn fn, void *token);

/* ---- The receiver. Its descriptor has the same shape, and comes from malloc. `rdmaInfo` is the
 * start of the sender's descriptor, and is not needed after these calls. ---- */

int CmiGetRdmaGenRecvInfoSize(void);
int CmiGetRdmaOpRecvInfoSize(void);
int CmiGetRdmaRecvInfoSize(int numOps);
void CmiSetRdmaRecvInfo(void *dest, int numOps, void *charmMsg, void *rdmaInfo);
/* `dest` is the buffer's slot, and `src_ref` the value that CmiSetRdmaAck gave the sender. */
void CmiSetRdmaRecvOpInfo(void *dest, void *buffer, void *src_ref, int size, int opIndex,
                          void *rdmaInfo);
/* Starts to pull from the sender, `pe`. The library frees the descriptor at delivery. */
void CmiIssueRgets(void *recv, int pe);

/* ---- The same calls under the machine layer's names. ---- */

int LrtsGetRdmaGenInfoSize(void);
int LrtsGetRdmaOpInfoSize(void);
int LrtsGetRdmaInfoSize(int numOps);
void LrtsSetRdmaInfo(void *dest, int destPE, int numOps);
void LrtsSetRdmaOpInfo(void *dest, void *ptr, int size);
int LrtsGetRdmaGenRecvInfoSize(void);
int LrtsGetRdmaOpRecvInfoSize(void);
int LrtsGetRdmaRecvInfoSize(int numOps);
void LrtsSetRdmaRecvInfo(void *dest, int numOps, void *charmMsg, void *rdmaInfo);
void LrtsSetRdmaRecvOpInfo(void *dest, void *buffer, void *src_ref, int size, int opIndex,
                           void *rdmaInfo);
void LrtsIssueRgets(void *recv, int pe);

#ifdef __cplusplus
}
#endif

#endif
