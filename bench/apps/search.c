/* Breadth-first search of a random graph, level by level. A vertex of the frontier offers itself
 * as the parent of each neighbour, on the neighbour's PE. */
#include "bench/apps/app.h"

enum { VERTICES = (1 << 16) / APP_SHRINK /* on each PE */, DEGREE = 8, NONE = -1 };

static int neighbour(int vertex, int edge)
{
    return bench_below(bench_random(edge, vertex), VERTICES * npes);
}

/* Repeats the search on this PE alone. */
static void verify(const int *parents, const int *levels)
{
    int *depths = app_private((size_t)VERTICES * npes, sizeof *depths); /* the level, plus one */
    int *queue = app_private((size_t)VERTICES * npes, sizeof *queue);
    depths[0] = 1;
    for (int head = 0, tail = 1; head < tail; head++) {
        for (int edge = 0; edge < DEGREE; edge++) {
            int next = neighbour(queue[head], edge);
            if (!depths[next]) {
                depths[next] = depths[queue[head]] + 1;
                queue[tail++] = next;
            }
        }
    }
    for (int i = 0; i < VERTICES; i++) {
        int vertex = me * VERTICES + i;
        bool linked = levels[i] <= 0;
        for (int edge = 0; !linked && edge < DEGREE; edge++)
            linked = neighbour(parents[i], edge) == vertex && depths[parents[i]] == levels[i];
        bench_expect(linked && levels[i] == depths[vertex] - 1);
    }
    free(depths);
    free(queue);
}

static double search(void)
{
    int (*edges)[DEGREE] = app_private(VERTICES, sizeof *edges);
    int *parents = app_private(VERTICES, sizeof *parents);
    int *levels = app_private(VERTICES, sizeof *levels);
    int *frontier = app_private(VERTICES, sizeof *frontier);
    for (int i = 0; i < VERTICES; i++)
        for (int edge = 0; edge < DEGREE; edge++)
            edges[i][edge] = neighbour(me * VERTICES + i, edge);

    app_start();
    int *offers = app_symmetric(VERTICES, sizeof *offers);
    for (int i = 0; i < VERTICES; i++)
        offers[i] = levels[i] = NONE;
    if (me == 0)
        offers[0] = 0;
    for (int level = 0;; level++) {
        int found = 0;
        for (int i = 0; i < VERTICES; i++) {
            if (offers[i] != NONE && levels[i] == NONE) {
                parents[i] = offers[i];
                levels[i] = level;
                frontier[found++] = i;
            }
        }
        if (app_sum(found) == 0)
            break;
        for (int i = 0; i < found; i++) {
            for (int edge = 0; edge < DEGREE; edge++) {
                int next = edges[frontier[i]][edge];
                shmem_int_atomic_set(&offers[next % VERTICES], me * VERTICES + frontier[i],
                                     next / VERTICES);
            }
        }
        shmem_barrier_all();
    }
    double elapsed = app_stop();

    verify(parents, levels);
    free(edges);
    free(parents);
    free(levels);
    free(frontier);
    return elapsed;
}

BENCH_CASES({"breadth-first", .measure = search})
