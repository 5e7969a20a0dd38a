/* A 2-D Jacobi stencil on a ring of strips. Each step puts the edge rows into the neighbours'
 * halos, and waits for theirs. */
#include "bench/apps/app.h"

enum { ROWS = 64, COLUMNS = 128, STEPS = 2048 / APP_SHRINK };

typedef double strip[ROWS + 2][COLUMNS];

/* Every strip starts with the same pattern. */
static void fill(strip cells)
{
    for (int row = 0; row < ROWS + 2; row++)
        for (int column = 0; column < COLUMNS; column++)
            cells[row][column] = bench_below(bench_random((row + ROWS - 1) % ROWS, column), 1000);
}

static void relax(strip next, strip last)
{
    for (int row = 1; row <= ROWS; row++)
        for (int column = 1; column < COLUMNS - 1; column++)
            next[row][column] = 0.25 * (last[row - 1][column] + last[row + 1][column] +
                                        last[row][column - 1] + last[row][column + 1]);
}

/* Solves one strip that wraps round onto itself. */
static void verify(strip result)
{
    strip *cells = app_private(2, sizeof *cells);
    fill(cells[0]);
    fill(cells[1]);
    for (int step = 1; step <= STEPS; step++) {
        double (*next)[COLUMNS] = cells[step % 2];
        relax(next, cells[(step - 1) % 2]);
        for (int column = 0; column < COLUMNS; column++) {
            next[0][column] = next[ROWS][column];
            next[ROWS + 1][column] = next[1][column];
        }
    }
    for (int row = 0; row < ROWS + 2; row++)
        for (int column = 0; column < COLUMNS; column++)
            bench_expect(result[row][column] == cells[STEPS % 2][row][column]);
    free(cells);
}

static double stencil(void)
{
    int above = (me + npes - 1) % npes, below = (me + 1) % npes;
    app_start();
    strip *cells = app_symmetric(2, sizeof *cells);
    long *arrived = app_symmetric(2, sizeof *arrived);
    fill(cells[0]);
    fill(cells[1]);
    arrived[0] = arrived[1] = 0;
    shmem_barrier_all();
    for (int step = 1; step <= STEPS; step++) {
        double (*next)[COLUMNS] = cells[step % 2];
        relax(next, cells[(step - 1) % 2]);
        shmem_double_put(next[ROWS + 1], next[1], COLUMNS, above);
        shmem_double_put(next[0], next[ROWS], COLUMNS, below);
        shmem_fence();
        shmem_long_p(&arrived[0], step, above);
        shmem_long_p(&arrived[1], step, below);
        shmem_long_wait_until(&arrived[0], SHMEM_CMP_GE, step);
        shmem_long_wait_until(&arrived[1], SHMEM_CMP_GE, step);
    }
    double elapsed = app_stop();
    verify(cells[STEPS % 2]);
    return elapsed;
}

BENCH_CASES({"stencil", .measure = stencil})
