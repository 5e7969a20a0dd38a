/* with_mpi FIRST_TO_START FIRST_TO_END, each "mpi" or "shmem". */
#include "tests/shmem/common/check.h"

#include <mpi.h>

static void use_shmem(void)
{
    static long total, uses;
    shmem_long_atomic_add(&total, 1, right);
    shmem_barrier_all();
    CHECK_EQ(total, ++uses);
    shmem_barrier_all();
}

static void use_mpi(void)
{
    int size = 0, one = 1, sum = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, size);
}

/* PE 0 works on PEs that sit inside MPI, then MPI sends from symmetric memory. */
static void use_both(void)
{
    static int word;
    int rank = -1, size = -1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK_EQ(rank, me);
    CHECK_EQ(size, npes);
    for (int pe = 0; me == 0 && pe < npes; pe++)
        CHECK_EQ(shmem_int_atomic_swap(&word, 5, pe), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(word, 5);
    char *block = symmetric_memory(2 * MIB);
    fill_pattern(block, MIB, me);
    MPI_Sendrecv(block, MIB, MPI_CHAR, right, 0, block + MIB, MIB, MPI_CHAR, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_PATTERN(block + MIB, MIB, left);
    shmem_free(block);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    bool mpi_starts = strcmp(argv[1], "mpi") == 0, mpi_ends = strcmp(argv[2], "mpi") == 0;
    if (mpi_starts)
        MPI_Init(nullptr, nullptr);
    start();
    use_shmem();
    if (!mpi_starts)
        MPI_Init(nullptr, nullptr);
    use_both();
    if (mpi_ends) {
        MPI_Finalize();
        use_shmem();
    }
    shmem_finalize();
    if (!mpi_ends) {
        use_mpi();
        MPI_Finalize();
    }
    return verdict();
}
