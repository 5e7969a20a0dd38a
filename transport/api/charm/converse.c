/* The names that Charm++ calls. A program that defines them itself reaches the same Lrts calls. */
#include "transport/api/charm/layer.h"

void *CmiSetRdmaAck(RdmaAckHandlerFn fn, void *token)
{
    CmiRdmaAck *ack = ph_alloc(sizeof *ack);
    *ack = (CmiRdmaAck){fn, token};
    charm_expect_ack(ack);
    return ack;
}

int CmiGetRdmaGenInfoSize(void)
{
    return LrtsGetRdmaGenInfoSize();
}

int CmiGetRdmaOpInfoSize(void)
{
    return LrtsGetRdmaOpInfoSize();
}

int CmiGetRdmaInfoSize(int numOps)
{
    return LrtsGetRdmaInfoSize(numOps);
}

void CmiSetRdmaInfo(void *dest, int destPE, int numOps)
{
    LrtsSetRdmaInfo(dest, destPE, numOps);
}

void CmiSetRdmaOpInfo(void *dest, void *ptr, int size)
{
    LrtsSetRdmaOpInfo(dest, ptr, size);
}

int CmiGetRdmaGenRecvInfoSize(void)
{
    return LrtsGetRdmaGenRecvInfoSize();
}

int CmiGetRdmaOpRecvInfoSize(void)
{
    return LrtsGetRdmaOpRecvInfoSize();
}

int CmiGetRdmaRecvInfoSize(int numOps)
{
    return LrtsGetRdmaRecvInfoSize(numOps);
}

void CmiSetRdmaRecvInfo(void *dest, int numOps, void *charmMsg, void *rdmaInfo)
{
    LrtsSetRdmaRecvInfo(dest, numOps, charmMsg, rdmaInfo);
}

void CmiSetRdmaRecvOpInfo(void *dest, void *buffer, void *src_ref, int size, int opIndex,
                          void *rdmaInfo)
{
    LrtsSetRdmaRecvOpInfo(dest, buffer, src_ref, size, opIndex, rdmaInfo);
}

void CmiIssueRgets(void *recv, int pe)
{
    LrtsIssueRgets(recv, pe);
}
