/* Photon's ranks are MPI's, an id leaves without a further call, and MPI outlives Photon. */
#include <mpi.h>
#include <photon.h>

int main(int argc, char **argv)
{
    struct photon_config_t config = {.meta_exch = PHOTON_EXCH_MPI};
    int rank, size, source = -1, right_answers = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (photon_init(&config) != PHOTON_OK || config.address != rank || config.nproc != size)
        MPI_Abort(MPI_COMM_WORLD, 1);

    enum { STREAM = 100 };
    photon_cid id = {.u64 = 0};
    for (; rank == 0 && id.u64 < STREAM; id.u64++)
        photon_put_with_completion(size - 1, 0, NULL, NULL, id, id, PHOTON_REQ_PWC_NO_LCE);
    for (int flag; rank == size - 1 && id.u64 != STREAM - 1;)
        photon_probe_completion(PHOTON_ANY_SOURCE, &flag, NULL, &id, &source, NULL,
                                PHOTON_PROBE_LEDGER);
    MPI_Barrier(MPI_COMM_WORLD);
    photon_finalize();

    int right = rank != size - 1 || source == 0;
    MPI_Allreduce(&right, &right_answers, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return right_answers != size;
}
