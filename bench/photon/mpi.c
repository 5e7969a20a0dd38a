/* The peer of put with completion: MPI_Send and MPI_Recv. */
#include "bench/photon/messages.h"

#include <mpi.h>

void message_send(size_t word, size_t bytes)
{
    MPI_Send(outbox + word, (int)bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
}

void message_receive(size_t word, size_t bytes)
{
    MPI_Recv(inbox + word, (int)bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void collective_sum(size_t bytes)
{
    MPI_Allreduce(outbox, inbox, (int)(bytes / sizeof(long)), MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

void collective_broadcast(size_t bytes)
{
    MPI_Bcast(inbox, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

void collective_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static double largest(double mine)
{
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return mine;
}

BENCH_CASES({"photon-rendezvous", 8, messages_prepare, .run = messages_trips},
            {"photon-datagram", 8, messages_prepare, .run = messages_trips})

int main(int argc, char **argv)
{
    struct bench_job job = {.barrier = collective_barrier, .largest = largest};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.size);
    rank = job.rank;
    outbox = aligned_alloc(4096, MESSAGE_LIMIT);
    inbox = aligned_alloc(4096, MESSAGE_LIMIT);
    int status = bench_main(&job, argc, argv);
    MPI_Finalize();
    return status;
}
