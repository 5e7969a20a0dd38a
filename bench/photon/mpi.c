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

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static double largest(double mine)
{
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return mine;
}

int main(int argc, char **argv)
{
    struct bench_job job = {.barrier = barrier, .largest = largest};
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
