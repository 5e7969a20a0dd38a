/* PE 1 pulls four buffers at a time from PE 0: as a Charm++ message, and with the engine's bare
 * gets on memory that is already registered. OpenSHMEM carries the descriptor. */
#include "bench/shmem/job.h"
#include "transport/pwc/loan.h"

#include <machine-rdma.h>

enum { BUFFERS = 4, WINDOW = 2, DESCRIPTOR_BYTES = 512 };

static struct metadata {
    void *acks[BUFFERS];
    char descriptor[DESCRIPTOR_BYTES];
} inbox[WINDOW];
static struct ph_loan loan;
static char *buffers; /* private memory, as a chare's is */
static long acknowledged, delivered;

static void count(void *counter_of_events)
{
    ++*(long *)counter_of_events;
}

static void send_message(long turn, size_t bytes)
{
    struct metadata metadata;
    CmiSetRdmaInfo(metadata.descriptor, 1, BUFFERS);
    for (int i = 0; i < BUFFERS; i++) {
        CmiSetRdmaOpInfo(metadata.descriptor + CmiGetRdmaInfoSize(i), buffers + i * bytes,
                         (int)bytes);
        metadata.acks[i] = CmiSetRdmaAck(count, &acknowledged);
    }
    shmem_putmem_signal(&inbox[turn % WINDOW], &metadata, sizeof metadata, (uint64_t *)flag,
                        turn + 1, SHMEM_SIGNAL_SET, 1);
}

static void receive_message(long turn, size_t bytes)
{
    shmem_long_wait_until(flag, SHMEM_CMP_GT, turn);
    struct metadata *metadata = &inbox[turn % WINDOW];
    char *recv = malloc(CmiGetRdmaRecvInfoSize(BUFFERS));
    CmiSetRdmaRecvInfo(recv, BUFFERS, &delivered, metadata->descriptor);
    for (int i = 0; i < BUFFERS; i++)
        CmiSetRdmaRecvOpInfo(recv + CmiGetRdmaRecvInfoSize(i), buffers + i * bytes,
                             metadata->acks[i], (int)bytes, i, metadata->descriptor);
    CmiIssueRgets(recv, 0);
    while (delivered <= turn)
        CmiRdmaProgress();
}

static void await_acks(long messages)
{
    while (acknowledged < messages * BUFFERS)
        CmiRdmaProgress();
}

static void messages(long iterations, size_t bytes)
{
    for (long turn = 0; me == 0 && turn < iterations; turn++) {
        await_acks(turn + 1 - WINDOW);
        send_message(turn, bytes);
    }
    if (me == 0)
        await_acks(iterations);
    for (long turn = 0; me == 1 && turn < iterations; turn++)
        receive_message(turn, bytes);
}

static void gets_of_the_engine(long iterations, size_t bytes)
{
    static struct ph_context *context;
    if (!context)
        context = ph_context_create(false);
    for (long turn = 0; me == 1 && turn < iterations; turn++) {
        for (int i = 0; i < BUFFERS; i++)
            ph_get(context, &(struct ph_address){0, loan.key, loan.address + i * bytes},
                   buffers + i * bytes, bytes, nullptr);
        ph_quiet(context, 0);
    }
}

static void prepare(size_t bytes)
{
    bench_fill((long *)buffers, BUFFERS * bytes, me);
    *flag = acknowledged = delivered = 0;
}

static void prepare_loan(size_t bytes)
{
    prepare(bytes);
    if (me == 0) {
        loan = ph_loan_open("bench", buffers, BUFFERS * bytes);
        shmem_putmem(&loan, &loan, sizeof loan, 1);
    }
}

static void verify(long, size_t bytes)
{
    if (me == 1)
        bench_expect_filled((long *)buffers, BUFFERS * bytes, 0);
}

static void verify_and_close_loan(long iterations, size_t bytes)
{
    verify(iterations, bytes);
    if (me == 0)
        ph_loan_close(&loan);
}

BENCH_CASES({"charm-4x1m", MIB, prepare, messages, .verify = verify},
            {"engine-get-4x1m", MIB, prepare_loan, gets_of_the_engine,
             .verify = verify_and_close_loan})

BENCH_CASES({"charm", MIB, prepare, messages, .verify = verify},
            {"engine-get", MIB, prepare_loan, gets_of_the_engine, .verify = verify_and_close_loan})

[[gnu::constructor]] static void set_up(void)
{
    buffers = aligned_alloc(4096, BUFFERS * MIB);
    bench_require(buffers && CmiGetRdmaInfoSize(BUFFERS) <= DESCRIPTOR_BYTES, "making buffers");
    CmiSetRdmaRecvDoneHandler(count);
}
