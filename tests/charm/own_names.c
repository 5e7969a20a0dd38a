/* Charm++'s own header defines CmiSetRdmaAck, so the library never sees the ack being made. */
#include <machine-rdma.h>
#include <shmem.h>
#include <stdlib.h>

static int acks, deliveries;

void *CmiSetRdmaAck(RdmaAckHandlerFn fn, void *token)
{
    CmiRdmaAck *ack = malloc(sizeof *ack);
    if (ack)
        *ack = (CmiRdmaAck){fn, token};
    return ack;
}

static void count(void *counter)
{
    ++*(int *)counter;
}

int main(void)
{
    shmem_init();
    char descriptor[256];
    long source = 42, dest = 0;
    LrtsSetRdmaInfo(descriptor, 0, 1);
    LrtsSetRdmaOpInfo(descriptor + LrtsGetRdmaGenInfoSize(), &source, sizeof source);
    char *recv = malloc(LrtsGetRdmaRecvInfoSize(1));
    LrtsSetRdmaRecvInfo(recv, 1, &deliveries, descriptor);
    LrtsSetRdmaRecvOpInfo(recv + LrtsGetRdmaGenRecvInfoSize(), &dest, CmiSetRdmaAck(count, &acks),
                          sizeof dest, 0, descriptor);
    CmiSetRdmaRecvDoneHandler(count);
    LrtsIssueRgets(recv, 0);
    while (!acks || !deliveries)
        CmiRdmaProgress();
    shmem_finalize();
    return dest != source || acks != 1 || deliveries != 1;
}
