/* Heat spreads around a ring. OpenSHMEM allocates the cells and adds them up; Photon moves the
 * halos, and its ids say when each has arrived, so no step needs a barrier or a flag.
 *
 *     oshcc -O2 photon_halo.c -o halo
 *     oshrun -n 4 ./halo
 */
#include <photon.h>
#include <shmemx.h>
#include <stdio.h>

enum { CELLS = 16, STEPS = 500 };

/* A neighbour may be one step ahead, so odd and even steps have their own row and ids. */
typedef double row[1 + CELLS + 1];

static void send_cell(const double *from, double *to, int pe, int parity)
{
    struct photon_buffer_t local, remote;
    shmemx_photon_buffer(from, sizeof *from, &local);
    shmemx_photon_buffer(to, sizeof *to, &remote);
    photon_cid id = {.u64 = parity};
    photon_put_with_completion(pe, sizeof *from, &local, &remote, id, id, PHOTON_REQ_PWC_NO_LCE);
}

static void await_halos(int parity)
{
    static int arrived[2];
    while (arrived[parity] < 2) {
        int found, source;
        photon_cid id;
        photon_probe_completion(PHOTON_ANY_SOURCE, &found, NULL, &id, &source, NULL,
                                PHOTON_PROBE_LEDGER);
        if (found)
            arrived[id.u64]++;
    }
    arrived[parity] -= 2;
}

static void relax(double *next, const double *now, int first, int last)
{
    for (int i = first; i <= last; i++)
        next[i] = (now[i - 1] + 2 * now[i] + now[i + 1]) / 4;
}

int main(void)
{
    static double heat, total;
    shmem_init();
    if (photon_init(&(struct photon_config_t){0}) != PHOTON_OK)
        shmem_global_exit(1);
    int me = shmem_my_pe(), npes = shmem_n_pes();
    row *rows = shmem_calloc(2, sizeof *rows);
    if (me == 0)
        rows[0][1] = 1000;

    for (int step = 0; step < STEPS; step++) {
        double *now = rows[step % 2], *next = rows[1 - step % 2];
        send_cell(&now[1], &now[CELLS + 1], (me + npes - 1) % npes, step % 2);
        send_cell(&now[CELLS], &now[0], (me + 1) % npes, step % 2);
        relax(next, now, 2, CELLS - 1); /* while the halos travel */
        await_halos(step % 2);
        relax(next, now, 1, 1);
        relax(next, now, CELLS, CELLS);
    }

    for (int i = 1; i <= CELLS; i++)
        heat += rows[STEPS % 2][i];
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &total, &heat, 1);
    if (me == 0)
        printf("total heat %.6f, at the source %.6f\n", total, rows[STEPS % 2][1]);
    photon_finalize();
    shmem_free(rows);
    shmem_finalize();
    return !(total > 999.999 && total < 1000.001); /* A wrong halo would make or lose heat. */
}
