/* A wavefront pipeline: a cell depends on those above and to its left, and each PE has a band of
 * columns. It hands on the end of each row, and the last PE feeds the corner back to the first. */
#include "bench/apps/app.h"

enum { ROWS = 1024, COLUMNS = 64, SWEEPS = 64 / APP_SHRINK };

static double wavefront(void)
{
    double (*cells)[COLUMNS + 1] = app_private(ROWS + 1, sizeof *cells);
    for (int column = 0; column <= COLUMNS; column++)
        cells[0][column] = me * COLUMNS + column;
    for (int row = 1; me == 0 && row <= ROWS; row++)
        cells[row][0] = row;

    app_start();
    double *edge = app_symmetric(ROWS + 1, sizeof *edge);
    long *rows_ready = app_symmetric(1, sizeof *rows_ready);
    *rows_ready = 0;
    shmem_barrier_all();
    for (long sweep = 0; sweep < SWEEPS; sweep++) {
        if (me == 0 && sweep > 0) {
            shmem_long_wait_until(rows_ready, SHMEM_CMP_GE, sweep);
            cells[0][0] = -edge[0];
        }
        for (int row = 1; row <= ROWS; row++) {
            if (me > 0) {
                shmem_long_wait_until(rows_ready, SHMEM_CMP_GE, sweep * ROWS + row);
                cells[row][0] = edge[row];
            }
            for (int column = 1; column <= COLUMNS; column++)
                cells[row][column] =
                    cells[row - 1][column] - cells[row - 1][column - 1] + cells[row][column - 1];
            if (me < npes - 1) {
                shmem_double_p(&edge[row], cells[row][COLUMNS], me + 1);
                shmem_fence();
                shmem_long_p(rows_ready, sweep * ROWS + row, me + 1);
            }
        }
        if (me == npes - 1) {
            shmem_double_p(&edge[0], cells[ROWS][COLUMNS], 0);
            shmem_fence();
            shmem_long_p(rows_ready, sweep + 1, 0);
        }
    }
    double elapsed = app_stop();

    if (me == npes - 1)
        bench_expect(cells[ROWS][COLUMNS] == (double)SWEEPS * (ROWS + npes * COLUMNS));
    free(cells);
    return elapsed;
}

BENCH_CASES({"wavefront", .measure = wavefront})
