/* Bucket sort: a PE reserves room on each owner, sends its keys there, and sorts what it got. */
#include "bench/apps/app.h"

enum { KEYS = (1 << 19) / APP_SHRINK, RANGE = 1 << 14 /* of one PE's bucket */, ROOM = 2 * KEYS };

static void counting_sort(int *keys, long count)
{
    int *tally = app_private(RANGE, sizeof *tally);
    for (long i = 0; i < count; i++)
        tally[keys[i] % RANGE]++;
    for (int key = 0; key < RANGE; key++)
        for (int copy = 0; copy < tally[key]; copy++)
            *keys++ = me * RANGE + key;
    free(tally);
}

static double digest(const int *keys, long count)
{
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum += bench_below(bench_random(0, keys[i]), 1 << 20);
    return app_sum(sum);
}

static double bucket_sort(void)
{
    int *keys = app_private(KEYS, sizeof *keys);
    long *place = app_private(npes, sizeof *place);
    for (long i = 0; i < KEYS; i++)
        keys[i] = bench_below(bench_random(me, i), RANGE * npes);

    app_start();
    int *bucket = app_symmetric(ROOM, sizeof *bucket);
    long *filled = app_symmetric(1, sizeof *filled);
    *filled = 0;
    for (long i = 0; i < KEYS; i++)
        place[keys[i] / RANGE]++;
    shmem_barrier_all();
    for (int pe = 0; pe < npes; pe++)
        place[pe] = shmem_long_atomic_fetch_add(filled, place[pe], pe);
    for (long i = 0; i < KEYS; i++) {
        int owner = keys[i] / RANGE;
        shmem_int_p(&bucket[place[owner]++], keys[i], owner);
    }
    shmem_barrier_all();
    counting_sort(bucket, *filled);
    double elapsed = app_stop();

    for (long i = 1; i < *filled; i++)
        bench_expect(bucket[i - 1] <= bucket[i]);
    double before = digest(keys, KEYS);
    bench_expect(digest(bucket, *filled) == before);
    free(keys);
    free(place);
    return elapsed;
}

BENCH_CASES({"bucket-sort", .measure = bucket_sort})
