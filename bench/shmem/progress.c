/* What happens while a PE makes no calls, and what that service costs when nobody uses it. */
#include "bench/shmem/job.h"

#include <time.h>

enum { MAX_SAMPLES = 64, LONE_PUTS = 3 };
constexpr double ABSENCE_NS = 20e6;
constexpr double GAP_NS = 0.5e6;
constexpr double IDLE_NS = 200e6;

static void compute_ns(double ns)
{
    double end = bench_now_ns() + ns;
    while (bench_now_ns() < end) {
    }
}

static void get(long earlier)
{
    bench_expect(shmem_long_g(&source[earlier], 1) == bench_word(1, earlier));
}

static void fetch_add(long earlier)
{
    bench_expect(shmem_long_atomic_fetch_add(counter, 1, 1) == earlier);
}

/*
 * The median time of operations on PE 1 during its absence. If they need its help, there is one
 * sample, as long as the absence.
 */
static double time_on_absent_pe(void (*operation)(long earlier), void (*absence)(double ns))
{
    prepare_source(MAX_SAMPLES * sizeof(long));
    shmem_barrier_all();
    double samples[MAX_SAMPLES], end = bench_now_ns() + 0.8 * ABSENCE_NS;
    long count = 0;
    if (me == 1)
        absence(ABSENCE_NS);
    if (me != 0)
        return 0;
    do {
        compute_ns(GAP_NS);
        double start = bench_now_ns();
        operation(count);
        samples[count++] = bench_now_ns() - start;
    } while (count < MAX_SAMPLES && bench_now_ns() < end);
    return bench_median(samples, count);
}

static double get_computing(void)
{
    return time_on_absent_pe(get, compute_ns);
}

static double get_asleep(void)
{
    return time_on_absent_pe(get, bench_sleep_ns);
}

static double atomic_computing(void)
{
    return time_on_absent_pe(fetch_add, compute_ns);
}

static double atomic_asleep(void)
{
    return time_on_absent_pe(fetch_add, bench_sleep_ns);
}

/* PE 0 puts the time and goes to sleep. The two PEs must be on one machine, to share a clock. */
static double lone_put(void)
{
    double delays[LONE_PUTS] = {};
    for (int i = 0; i < LONE_PUTS; i++) {
        *flag = 0;
        shmem_barrier_all();
        if (me == 0) {
            compute_ns(GAP_NS);
            *flag = (long)bench_now_ns();
            shmem_long_p(flag, *flag, 1);
            bench_sleep_ns(ABSENCE_NS);
        } else if (me == 1) {
            shmem_long_wait_until(flag, SHMEM_CMP_NE, 0);
            delays[i] = bench_now_ns() - (double)*flag;
            bench_expect(shmem_long_g(flag, 0) == *flag);
        }
        shmem_barrier_all();
    }
    return bench_median(delays, LONE_PUTS);
}

static double cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

/* Percent of one core, over all threads of all PEs, from the moment that they stop calling. */
static double idle_cpu(void)
{
    shmem_barrier_all();
    double start = cpu_ns();
    bench_sleep_ns(IDLE_NS);
    *counter = (long)(cpu_ns() - start);
    shmem_barrier_all();
    double used = 0;
    for (int pe = 0; pe < npes; pe++)
        used += (double)shmem_long_g(counter, pe);
    return 100 * used / IDLE_NS;
}

BENCH_CASES({"get-computing", .measure = get_computing}, {"get-asleep", .measure = get_asleep},
            {"atomic-computing", .measure = atomic_computing},
            {"atomic-asleep", .measure = atomic_asleep}, {"lone-put", .measure = lone_put},
            {"idle-cpu", .measure = idle_cpu})
