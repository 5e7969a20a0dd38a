/* Jacobi steps on a grid that wraps around, with a band of rows on each PE. Edge rows travel with a
 * signal, so a PE waits for its two neighbours only, and no step needs a barrier.
 *
 *     oshcc -O2 stencil.c -o stencil && oshrun -n 4 ./stencil */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 64, ROWS_PER_PE = 16, STEPS = 100 };
enum { ABOVE, BELOW };

typedef double row[WIDTH];

/* A neighbour may be one step ahead, so odd and even steps have their own band. Rows 1 to
 * ROWS_PER_PE are this PE's, and the two around them are copies of its neighbours'. */
static row bands[2][1 + ROWS_PER_PE + 1];
/* For each band, the last step whose row has come from each side. */
static uint64_t arrived[2][2];

static double first_value(int y, int x)
{
    return (y * 31 + x * 17) % 101;
}

static void relax(row next, const row above, const row now, const row below)
{
    for (int x = 0; x < WIDTH; x++)
        next[x] = (above[x] + below[x] + now[(x + WIDTH - 1) % WIDTH] + now[(x + 1) % WIDTH]) / 4;
}

static void relax_rows(row *next, row *now, int first, int last)
{
    for (int y = first; y <= last; y++)
        relax(next[y], now[y - 1], now[y], now[y + 1]);
}

static void take_step(int step, int up, int down)
{
    row *now = bands[step % 2], *next = bands[1 - step % 2];
    uint64_t *signals = arrived[step % 2];
    shmem_put_signal(now[ROWS_PER_PE + 1], now[1], WIDTH, &signals[BELOW], step + 1,
                     SHMEM_SIGNAL_SET, up);
    shmem_put_signal(now[0], now[ROWS_PER_PE], WIDTH, &signals[ABOVE], step + 1, SHMEM_SIGNAL_SET,
                     down);
    relax_rows(next, now, 2, ROWS_PER_PE - 1); /* while the edges travel */
    shmem_signal_wait_until(&signals[ABOVE], SHMEM_CMP_EQ, step + 1);
    relax_rows(next, now, 1, 1);
    shmem_signal_wait_until(&signals[BELOW], SHMEM_CMP_EQ, step + 1);
    relax_rows(next, now, ROWS_PER_PE, ROWS_PER_PE);
}

/* Does the whole grid alone, and counts the cells in which this PE's band differs. */
static int count_wrong(int me, int pes)
{
    int height = pes * ROWS_PER_PE, wrong = 0;
    row(*grids)[height] = calloc(2, sizeof *grids);
    if (!grids)
        shmem_global_exit(1);
    for (int i = 0; i < height * WIDTH; i++)
        grids[0][i / WIDTH][i % WIDTH] = first_value(i / WIDTH, i % WIDTH);
    for (int step = 0; step < STEPS; step++) {
        row *now = grids[step % 2], *next = grids[1 - step % 2];
        for (int y = 0; y < height; y++)
            relax(next[y], now[(y + height - 1) % height], now[y], now[(y + 1) % height]);
    }
    for (int y = 0; y < ROWS_PER_PE; y++) {
        for (int x = 0; x < WIDTH; x++)
            wrong += bands[STEPS % 2][1 + y][x] != grids[STEPS % 2][me * ROWS_PER_PE + y][x];
    }
    free(grids);
    return wrong;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();
    for (int y = 0; y < ROWS_PER_PE; y++) {
        for (int x = 0; x < WIDTH; x++)
            bands[0][1 + y][x] = first_value(me * ROWS_PER_PE + y, x);
    }
    for (int step = 0; step < STEPS; step++)
        take_step(step, (me + pes - 1) % pes, (me + 1) % pes);

    static int wrong;
    wrong = count_wrong(me, pes);
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("after %d steps on %d PEs, %d cells differ from a serial run\n", STEPS, pes, wrong);
    shmem_finalize();
    return wrong != 0;
}
