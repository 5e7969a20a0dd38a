/* Heat spreads over a square plate whose top edge is hot. Each rank owns a band of rows, and hands
 * a snapshot of it to the I/O forwarder every so many steps.
 *
 *   mkdir out && photon-forwarder --dir out --assemble &
 *   oshcc photon_heat.c -o heat && oshrun -n 4 ./heat [HOST/PORT]
 *
 * out/heat.dat then holds FRAMES arrays of SIDE by SIDE doubles. */
#include <photon.h>
#include <photon_io.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 256, FRAMES = 10, STEPS_PER_FRAME = 20 };

typedef double row[SIDE];

static void must(int status)
{
    if (status != PHOTON_OK) /* The library has said why. */
        shmem_global_exit(1);
}

static int first_row(int rank)
{
    return SIDE * rank / shmem_n_pes();
}

/* Rows 1 to `rows` are this rank's; the two around them are its neighbours', or the plate's edge.
 */
static void step(row *now, row *next, int rows)
{
    int rank = shmem_my_pe();
    for (int y = 1; y <= rows; y++) {
        for (int x = 1; x < SIDE - 1; x++)
            next[y][x] = (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]) / 4;
    }
    if (rank > 0)
        shmem_double_put(next[first_row(rank) - first_row(rank - 1) + 1], next[1], SIDE, rank - 1);
    if (rank < shmem_n_pes() - 1)
        shmem_double_put(next[0], next[rows], SIDE, rank + 1);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    char *forwarder = argc > 1 ? argv[1] : "127.0.0.1/5006";
    struct photon_config_t config = {.forwarder = {1, &forwarder}};
    shmem_init();
    must(photon_init(&config));
    int first = first_row(config.address);
    int rows = first_row(config.address + 1) - first;
    must(photon_io_init_subarray("heat.dat", 2, (int[]){SIDE, SIDE}, (int[]){rows, SIDE},
                                 (int[]){first, 0}, PHOTON_IO_ORDER_C, sizeof(double), FRAMES));

    static row plates[2][SIDE + 2], snapshot[SIDE];
    for (int x = 0; config.address == 0 && x < SIDE; x++)
        plates[0][0][x] = plates[1][0][x] = 100;
    size_t bytes = rows * sizeof(row);
    must(photon_register_buffer(snapshot, bytes));
    photon_rid request = 0;
    for (int frame = 0, steps = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < STEPS_PER_FRAME; i++, steps++)
            step(plates[steps % 2], plates[(steps + 1) % 2], rows);
        if (request) /* The last snapshot has left during those steps. */
            must(photon_wait(request));
        memcpy(snapshot, plates[steps % 2][1], bytes);
        must(photon_wait_recv_buffer_rdma(config.nproc, PHOTON_ANY_SIZE, frame, &request));
        must(photon_post_os_put(request, config.nproc, snapshot, bytes, frame, 0));
        must(photon_send_FIN(request, config.nproc, 0));
    }
    must(photon_wait(request));
    must(photon_io_finalize());
    if (config.address == 0)
        printf("%d frames of %d by %d doubles are in heat.dat\n", FRAMES, SIDE, SIDE);
    must(photon_finalize());
    shmem_finalize();

    int wrong = 0; /* The heat has come down one row with each step. */
    for (int y = 0; y < rows; y++)
        wrong += (snapshot[y][SIDE / 2] > 0) != (first + y < FRAMES * STEPS_PER_FRAME);
    return wrong != 0;
}
