#include "bench/harness/harness.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_CASES = 1024, MAX_GROWTH = 16 };

static struct entry {
    struct bench_case spec;
    long iterations; /* what filled the slice last time; 0 before the first */
} entries[MAX_CASES];
static size_t entry_count;

static const struct bench_job *job;
static double slice_ns = 100e6;
static unsigned limit_s; /* 0: none */
static long runs;
static bool wrong, absent;

unsigned short bench_shuffle[BENCH_SLOTS];

void bench_register(const struct bench_case *cases, size_t count)
{
    errno = ENOBUFS;
    bench_require(entry_count + count <= MAX_CASES, "registering cases");
    for (size_t i = 0; i < count; i++)
        entries[entry_count++].spec = cases[i];
}

void bench_expect(bool condition)
{
    if (!condition)
        wrong = true;
}

bool bench_can(bool condition)
{
    if (!condition)
        absent = true;
    return condition;
}

double bench_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void bench_sleep_ns(double ns)
{
    struct timespec left = {(long)ns / 1000000000, (long)ns % 1000000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

void bench_pin(int nth)
{
    /* The parent's set, because the launcher may have narrowed ours to one core. */
    cpu_set_t allowed, chosen;
    bench_require(sched_getaffinity(getppid(), sizeof allowed, &allowed) == 0, "sched_getaffinity");
    nth %= CPU_COUNT(&allowed);
    CPU_ZERO(&chosen);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0)
            CPU_SET(cpu, &chosen);
    bench_require(sched_setaffinity(0, sizeof chosen, &chosen) == 0, "sched_setaffinity");
}

long bench_word(int rank, size_t index)
{
    return (runs << 40) + ((long)rank << 28) + (long)index;
}

void bench_fill(long *words, size_t bytes, int rank)
{
    long first = bench_word(rank, 0);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = first + (long)i;
}

void bench_expect_filled(const long *words, size_t bytes, int rank)
{
    long first = bench_word(rank, 0), difference = 0;
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        difference |= words[i] ^ (first + (long)i);
    bench_expect(difference == 0);
}

static void make_shuffle(void)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < BENCH_SLOTS; i++) {
        long other = nrand48(seed) % (i + 1);
        bench_shuffle[i] = bench_shuffle[other];
        bench_shuffle[other] = i;
    }
}

/* One verified run. Returns the slowest process's time, so that all decide alike what is next. */
static double time_run(const struct bench_case *spec, long iterations)
{
    runs++;
    if (spec->prepare)
        spec->prepare(spec->bytes);
    if (absent)
        return slice_ns;
    job->barrier();
    double start = bench_now_ns();
    spec->run(iterations, spec->bytes);
    double elapsed = bench_now_ns() - start;
    job->barrier();
    if (spec->verify)
        spec->verify(iterations, spec->bytes);
    return job->largest(elapsed);
}

/* Nanoseconds per iteration, from the first run that takes a good part of the slice. */
static double time_loop(struct entry *entry)
{
    /* Other programs have had the caches since the last sample. */
    time_run(&entry->spec, entry->iterations / 8 + 1);
    for (;;) {
        long iterations = entry->iterations + 1;
        double elapsed = time_run(&entry->spec, iterations);
        double growth = elapsed * MAX_GROWTH < slice_ns ? MAX_GROWTH : slice_ns / elapsed;
        entry->iterations = (long)((double)iterations * growth);
        if (elapsed >= slice_ns / 2)
            return elapsed / (double)iterations;
    }
}

static struct entry *find_case(const char *name)
{
    for (size_t i = 0; i < entry_count; i++)
        if (strcmp(entries[i].spec.name, name) == 0)
            return &entries[i];
    return nullptr;
}

/* NAME/SIZE, such as put/64k, is the case NAME with that many bytes. */
static struct entry *add_sized_case(const char *name)
{
    char *base = strndup(name, strcspn(name, "/")), *unit;
    const struct entry *model = base ? find_case(base) : nullptr;
    free(base);
    if (!model)
        return nullptr;
    struct bench_case spec = model->spec;
    spec.name = strdup(name);
    spec.bytes = strtoul(strchr(name, '/') + 1, &unit, 10);
    spec.bytes <<= *unit == 'k' ? 10 : *unit == 'm' ? 20 : 0;
    bench_register(&spec, 1);
    return &entries[entry_count - 1];
}

/* Prints "NAME VALUE", "NAME wrong" or "NAME absent". Returns whether there was a value. */
static bool sample(const char *name, FILE *out)
{
    struct entry *entry = find_case(name);
    if (!entry)
        entry = add_sized_case(name);
    char result[32] = "absent";
    if (entry) {
        /* A hung process must not outlive its launcher and spin for ever. */
        alarm(limit_s);
        wrong = absent = false;
        runs++;
        double value = entry->spec.measure ? job->largest(entry->spec.measure()) : time_loop(entry);
        wrong = job->largest(wrong) > 0;
        if (!absent)
            snprintf(result, sizeof result, wrong ? "wrong" : "%.6g", value);
        alarm(0);
    }
    if (out) {
        fprintf(out, "%s %s\n", name, result);
        fflush(out);
    }
    return entry && !wrong && !absent;
}

static FILE *open_pipe(const char *directory, const char *name, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *pipe = fopen(path, mode);
    bench_require(pipe != nullptr, path);
    return pipe;
}

/*
 * Between requests every process sleeps in read(), so the jobs of all implementations can stay up
 * and take turns. Each process replies, so that none is still spinning when the next turn starts.
 */
static void serve(const char *directory)
{
    char name[128];
    snprintf(name, sizeof name, "request.%d", job->rank);
    FILE *requests = open_pipe(directory, name, "r");
    FILE *replies = open_pipe(directory, "reply", "w");
    job->barrier();
    fputs("start ready\n", replies);
    fflush(replies);
    while (fscanf(requests, "%127s", name) == 1)
        sample(name, replies);
    fclose(requests);
    fclose(replies);
    alarm(limit_s);
}

int bench_main(const struct bench_job *api, int argc, char **argv)
{
    job = api;
    const char *directory = nullptr;
    bool usable = job->size >= 2;
    for (int option; (option = getopt(argc, argv, "d:l:ps:")) != -1;) {
        if (option == 'd')
            directory = optarg;
        else if (option == 'l')
            limit_s = strtoul(optarg, nullptr, 10);
        else if (option == 'p')
            bench_pin(job->rank);
        else if (option == 's')
            slice_ns = strtod(optarg, nullptr) * 1e6;
        else
            usable = false;
    }
    if (!usable || !(slice_ns > 0) || (!directory && optind == argc)) {
        if (job->rank == 0)
            fprintf(stderr, "usage, on 2 or more PEs: %s [-p] [-s MS] [-l SECONDS] CASE...\n",
                    *argv);
        return 2;
    }
    make_shuffle();
    if (directory)
        serve(directory);
    bool all_right = true;
    for (int i = optind; i < argc; i++)
        all_right &= sample(argv[i], job->rank == 0 ? stdout : nullptr);
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
