/* Delivery and progress for machine-rdma.h, which includes this. A program that has its own copy of
 * that header includes this one beside it. */
#ifndef MACHINE_RDMA_PROGRESS_H
#define MACHINE_RDMA_PROGRESS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Takes over a message whose buffers have all arrived. */
typedef void (*CmiRdmaRecvDoneFn)(void *charmMsg);

/* Call this before the first CmiIssueRgets. */
void CmiSetRdmaRecvDoneHandler(CmiRdmaRecvDoneFn fn);

/* Delivers messages and runs acknowledgements, with no lock held, and returns how many of both.
 * It does not block. Senders and receivers both call it. */
int CmiRdmaProgress(void);

#ifdef __cplusplus
}
#endif

#endif
