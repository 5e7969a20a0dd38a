/* with_mpi FORWARDER: 4 ranks write each basic type in both orders, by the forwarder into its
 * directory and by MPI-IO into ./mpi. Then views that must be refused. */
#include <photon.h>
#include <photon_xsp_forwarder.h>
#include <stdio.h>

enum { FRAMES = 3, RANKS = 4, LARGEST_BLOCK = 8192 };

#define MUST(condition) ((condition) || (puts("failed: " #condition), MPI_Abort(MPI_COMM_WORLD, 1)))

static unsigned char block[LARGEST_BLOCK];
static int rank;

/* Uneven blocks of a 7 x 5 x 6 array; with a margin, they leave holes. */
static MPI_Datatype view_of(MPI_Datatype element, int order, int margin, int *count)
{
    int subsizes[] = {rank / 2 ? 4 : 3, 5 - 2 * margin, rank % 2 ? 4 : 2};
    int starts[] = {rank / 2 * 3, margin, rank % 2 * 2};
    MPI_Datatype view;
    MPI_Type_create_subarray(3, (int[]){7, 5, 6}, subsizes, starts, order, element, &view);
    MPI_Type_commit(&view);
    *count = subsizes[0] * subsizes[1] * subsizes[2];
    return view;
}

static void write_both_ways(MPI_Datatype element, int order, int number)
{
    int count, size;
    MPI_Datatype view = view_of(element, order, number % 5 == 0, &count);
    MPI_Type_size(element, &size);
    char path[32];
    snprintf(path, sizeof path, "mpi/%d", number);
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY;
    MUST(MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_view(file, 0, element, view, "native", MPI_INFO_NULL);
    MUST(photon_io_init(path + 4, mode, view, FRAMES) == PHOTON_OK);
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < count * size; i++)
            block[i] = (i * 7 + frame * 31 + rank * 61) % 251 + 1;
        MUST(MPI_File_write_all(file, block, count, element, MPI_STATUS_IGNORE) == MPI_SUCCESS);
        photon_rid match;
        MUST(!photon_wait_recv_buffer_rdma(RANKS, PHOTON_ANY_SIZE, frame, &match) &&
             !photon_post_os_put(match, RANKS, block, count * size, frame, 0) &&
             !photon_send_FIN(match, RANKS, 0) && !photon_wait(match));
    }
    MUST(photon_io_finalize() == PHOTON_OK);
    MPI_File_close(&file);
    MPI_Type_free(&view);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct photon_config_t config = {.forwarder = {1, argv + 1}, .meta_exch = PHOTON_EXCH_MPI};
    MUST(!photon_init(&config) && config.nproc == RANKS);
    MUST(!photon_register_buffer(block, sizeof block));
    rank = config.address;
    MPI_Datatype types[] = {MPI_CHAR,
                            MPI_SIGNED_CHAR,
                            MPI_UNSIGNED_CHAR,
                            MPI_BYTE,
                            MPI_SHORT,
                            MPI_UNSIGNED_SHORT,
                            MPI_INT,
                            MPI_UNSIGNED,
                            MPI_LONG,
                            MPI_UNSIGNED_LONG,
                            MPI_LONG_LONG,
                            MPI_UNSIGNED_LONG_LONG,
                            MPI_INT8_T,
                            MPI_INT16_T,
                            MPI_INT32_T,
                            MPI_INT64_T,
                            MPI_UINT8_T,
                            MPI_UINT16_T,
                            MPI_UINT32_T,
                            MPI_UINT64_T,
                            MPI_FLOAT,
                            MPI_DOUBLE,
                            MPI_LONG_DOUBLE,
                            MPI_C_FLOAT_COMPLEX,
                            MPI_C_DOUBLE_COMPLEX,
                            MPI_C_LONG_DOUBLE_COMPLEX,
                            MPI_INTEGER,
                            MPI_REAL,
                            MPI_DOUBLE_PRECISION,
                            MPI_COMPLEX,
                            MPI_DOUBLE_COMPLEX};
    for (int i = 0; i < 2 * (int)(sizeof types / sizeof *types); i++)
        write_both_ways(types[i / 2], i % 2 ? MPI_ORDER_FORTRAN : MPI_ORDER_C, i);

    int count;
    MPI_Datatype vector;
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &vector);
    MUST(photon_io_init("no", 0, vector, 1) == PHOTON_ERROR);
    MUST(photon_io_init("no", 0, view_of(vector, MPI_ORDER_C, 0, &count), 1) == PHOTON_ERROR);
    MPI_Datatype good = view_of(MPI_INT, MPI_ORDER_C, 0, &count);
    MUST(photon_io_init("no", MPI_MODE_APPEND, good, 1) == PHOTON_ERROR);
    MUST(photon_io_init("no", 0, good, 0) == PHOTON_ERROR);
    photon_io_print_info(&(PhotonIOInfo){"shown", 5, 7, {12, 2, (int[]){8, 9}, 0, NULL, 0, NULL}});
    MUST(photon_finalize() == PHOTON_OK);
    return MPI_Finalize();
}
