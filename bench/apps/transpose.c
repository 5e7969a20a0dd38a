/* Transposes a matrix whose rows are in blocks on the PEs: each piece of a row becomes a piece of a
 * column, by a strided put. */
#include "bench/apps/app.h"

enum { BLOCK = APP_SHRINK > 1 ? 120 : 500 }; /* rows on each PE */

static double transpose(void)
{
    long order = (long)BLOCK * npes, first = (long)BLOCK * me;
    app_start();
    double *matrix = app_symmetric(BLOCK * order, sizeof *matrix);
    double *transposed = app_symmetric(BLOCK * order, sizeof *transposed);
    for (long i = 0; i < BLOCK * order; i++)
        matrix[i] = (double)(first * order + i);
    for (int turn = 0; turn < npes; turn++) {
        int pe = (me + turn) % npes;
        for (long row = 0; row < BLOCK; row++)
            shmem_double_iput(&transposed[first + row], &matrix[row * order + (long)pe * BLOCK],
                              order, 1, BLOCK, pe);
    }
    double elapsed = app_stop();

    for (long row = 0; row < BLOCK; row++)
        for (long column = 0; column < order; column++)
            bench_expect(transposed[row * order + column] ==
                         (double)(column * order + first + row));
    return elapsed;
}

BENCH_CASES({"transpose", .measure = transpose})
