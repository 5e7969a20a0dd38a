/*
 * suite [--seed N] [--threads] [--verbose] [PREFIX...]
 *
 * Runs, in one job, the cases whose names begin with a PREFIX, or all of them. --threads asks for
 * SHMEM_THREAD_MULTIPLE, without which the threads_ cases are left out. --verbose times each case.
 */
#include "tests/shmem/suite/suite.h"

#include <getopt.h>
#include <time.h>

static alignas(64) char global_areas[AREAS][AREA_BYTES];
static char *heap_areas;

void *area(enum memory memory, int index)
{
    return memory == HEAP ? heap_areas + index * AREA_BYTES : global_areas[index];
}

const char *memory_name(enum memory memory)
{
    return memory == HEAP ? "heap" : "globals";
}

static bool begins_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool runnable(const struct test_case *test, const char *prefix, bool threads)
{
    return begins_with(test->name, prefix) && (threads || !begins_with(test->name, "threads_"));
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void run_cases(const char *prefix, bool threads, bool verbose)
{
    int matches = 0;
    for (const struct test_case *test = test_cases; test; test = test->next) {
        if (!runnable(test, prefix, threads))
            continue;
        matches++;
        double began = seconds();
        run_case(test);
        shmem_barrier_all();
        if (verbose && me == 0)
            dprintf(STDOUT_FILENO, "%6.2f s  %s\n", seconds() - began, test->name);
    }
    describe("cases that begin with \"%s\"", prefix);
    REQUIRE(matches > 0);
}

int main(int argc, char **argv)
{
    int threads = 0, verbose = 0, provided;
    const struct option options[] = {{"seed", required_argument, nullptr, 's'},
                                     {"threads", no_argument, &threads, 1},
                                     {"verbose", no_argument, &verbose, 1},
                                     {}};
    for (int option; (option = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        if (option == '?')
            return 2;
        if (option == 's')
            seed = strtoull(optarg, nullptr, 0);
    }
    if (threads) {
        REQUIRE(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
        REQUIRE(provided == SHMEM_THREAD_MULTIPLE);
        learn_place();
    } else {
        start();
    }
    REQUIRE(npes <= MOST_PES);
    heap_areas = shmem_align(64, AREAS * AREA_BYTES);
    REQUIRE(heap_areas);

    if (optind == argc)
        run_cases("", threads, verbose);
    for (int i = optind; i < argc; i++)
        run_cases(argv[i], threads, verbose);
    shmem_free(heap_areas);
    shmem_finalize();
    return verdict();
}
