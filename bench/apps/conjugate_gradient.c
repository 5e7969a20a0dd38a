/* Conjugate gradients on a sparse banded matrix whose rows are in blocks on the PEs. Each step
 * collects the direction vector and makes two global sums. */
#include "bench/apps/app.h"

#include <math.h>

enum { ROWS = 2048 /* on each PE */, BANDS = 3, STEPS = 64, SOLVES = 16 / APP_SHRINK };

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static double *direction, *whole;
static long *sync_words;

/* product = A * direction. A is symmetric, and its diagonal dominates. */
static void multiply(double *product)
{
    static const int offsets[BANDS] = {1, 37, 1021};
    int order = ROWS * npes;
    shmem_fcollect64(whole, direction, ROWS, 0, 0, npes, sync_words);
    for (int i = 0; i < ROWS; i++) {
        int row = me * ROWS + i;
        double sum = (2 * BANDS + 0.5) * whole[row];
        for (int band = 0; band < BANDS; band++) {
            if (row >= offsets[band])
                sum -= whole[row - offsets[band]];
            if (row + offsets[band] < order)
                sum -= whole[row + offsets[band]];
        }
        product[i] = sum;
    }
}

static double dot(const double *left, const double *right)
{
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        sum += left[i] * right[i];
    return app_sum(sum);
}

static double wanted(int solve, int i)
{
    return 1 + bench_below(bench_random(solve, me * ROWS + i), 100);
}

static void solve_for(int solve, double *solution)
{
    double residual[ROWS], product[ROWS];
    for (int i = 0; i < ROWS; i++) {
        solution[i] = 0;
        direction[i] = residual[i] = wanted(solve, i);
    }
    double norm = dot(residual, residual);
    for (int step = 0; step < STEPS; step++) {
        multiply(product);
        double length = norm / dot(direction, product);
        for (int i = 0; i < ROWS; i++) {
            solution[i] += length * direction[i];
            residual[i] -= length * product[i];
        }
        double last_norm = norm;
        norm = dot(residual, residual);
        for (int i = 0; i < ROWS; i++)
            direction[i] = residual[i] + norm / last_norm * direction[i];
    }
}

static double conjugate_gradient(void)
{
    double solution[ROWS], product[ROWS];
    app_start();
    direction = app_symmetric(ROWS, sizeof *direction);
    whole = app_symmetric((size_t)ROWS * npes, sizeof *whole);
    sync_words = app_symmetric(SHMEM_COLLECT_SYNC_SIZE, sizeof *sync_words);
    for (int i = 0; i < SHMEM_COLLECT_SYNC_SIZE; i++)
        sync_words[i] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    for (int solve = 0; solve < SOLVES; solve++)
        solve_for(solve, solution);
    double elapsed = app_stop();

    for (int i = 0; i < ROWS; i++)
        direction[i] = solution[i];
    shmem_barrier_all();
    multiply(product);
    for (int i = 0; i < ROWS; i++)
        bench_expect(fabs(product[i] - wanted(SOLVES - 1, i)) < 1e-6);
    return elapsed;
}

BENCH_CASES({"conjugate-gradient", .measure = conjugate_gradient})
