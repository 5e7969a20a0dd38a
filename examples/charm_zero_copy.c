/* Each PE sends the next a message of three large arrays. Only their description travels, in an LCI
 * put; the receiver pulls the arrays straight from the sender's memory.
 *
 *     cc -O2 charm_zero_copy.c $(pkg-config --cflags --libs liblci photon) -o zero-copy
 *     oshrun -n 3 ./zero-copy
 */
#include <lci.h>
#include <machine-rdma.h>

enum { BUFFERS = 3, LENGTH = 100000, BYTES = LENGTH * sizeof(double) };

struct metadata {
    void *acks[BUFFERS];
    char descriptor[];
};

struct message {
    int sender;
    double arrays[BUFFERS][LENGTH];
};

static int acknowledged;
static struct message *delivered;

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        abort();
    return memory;
}

/* The receiver has this array now. */
static void release(void *array)
{
    free(array);
    acknowledged++;
}

static void deliver(void *message)
{
    delivered = message;
}

static void send_arrays(int to)
{
    size_t bytes = sizeof(struct metadata) + CmiGetRdmaInfoSize(BUFFERS);
    struct metadata *metadata = allocate(bytes);
    CmiSetRdmaInfo(metadata->descriptor, to, BUFFERS);
    char *slot = metadata->descriptor + CmiGetRdmaGenInfoSize();
    for (int i = 0; i < BUFFERS; i++, slot += CmiGetRdmaOpInfoSize()) {
        double *array = allocate(BYTES);
        for (int j = 0; j < LENGTH; j++)
            array[j] = LCI_RANK + i * j;
        CmiSetRdmaOpInfo(slot, array, BYTES);
        metadata->acks[i] = CmiSetRdmaAck(release, array);
    }
    while (LCI_putma(LCI_UR_ENDPOINT, (LCI_mbuffer_t){metadata, bytes}, to, 0,
                     LCI_DEFAULT_COMP_REMOTE) == LCI_ERR_RETRY)
        LCI_progress(LCI_UR_DEVICE);
    free(metadata);
}

static void pull_arrays(int sender, struct metadata *metadata)
{
    struct message *message = allocate(sizeof *message);
    message->sender = sender;
    char *recv = allocate(CmiGetRdmaRecvInfoSize(BUFFERS)); /* freed by the library */
    CmiSetRdmaRecvInfo(recv, BUFFERS, message, metadata->descriptor);
    char *slot = recv + CmiGetRdmaGenRecvInfoSize();
    for (int i = 0; i < BUFFERS; i++, slot += CmiGetRdmaOpRecvInfoSize())
        CmiSetRdmaRecvOpInfo(slot, message->arrays[i], metadata->acks[i], BYTES, i,
                             metadata->descriptor);
    CmiIssueRgets(recv, sender);
}

int main(void)
{
    LCI_initialize();
    CmiSetRdmaRecvDoneHandler(deliver);
    send_arrays((LCI_RANK + 1) % LCI_NUM_PROCESSES);
    while (!delivered || acknowledged < BUFFERS) {
        LCI_request_t event;
        LCI_progress(LCI_UR_DEVICE);
        if (LCI_queue_pop(LCI_UR_CQ, &event) == LCI_OK) {
            pull_arrays(event.rank, event.data.mbuffer.address);
            LCI_mbuffer_free(event.data.mbuffer);
        }
        CmiRdmaProgress();
    }
    int wrong = 0;
    for (int i = 0; i < BUFFERS; i++) {
        for (int j = 0; j < LENGTH; j++)
            wrong += delivered->arrays[i][j] != delivered->sender + i * j;
    }
    if (!wrong)
        printf("PE %d got %d buffers from PE %d, and its own %d were acknowledged\n", LCI_RANK,
               BUFFERS, delivered->sender, acknowledged);
    free(delivered);
    LCI_finalize();
    return wrong != 0;
}
