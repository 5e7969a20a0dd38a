/* scenarios CASE [ARGUMENT...] */
#include "tests/shmem/scenarios/scenarios.h"

#include <signal.h>

static char **arguments;
static int argument_count;

const char *argument(int index)
{
    REQUIRE(index < argument_count);
    return arguments[index];
}

long long number_argument(int index)
{
    return strtoll(argument(index), nullptr, 0);
}

void check_communication(void)
{
    static long global, round;
    long *on_heap = symmetric_memory(sizeof *on_heap);
    round++;
    shmem_long_p(&global, round + me, right);
    shmem_long_p(on_heap, round + me, right);
    shmem_barrier_all();
    CHECK_EQ(global, round + left);
    CHECK_EQ(*on_heap, round + left);
    shmem_free(on_heap);
}

static char process_state(pid_t pid)
{
    char path[40], state = '?';
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    REQUIRE(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
    fclose(file);
    return state;
}

void stop_process(pid_t pid)
{
    REQUIRE(kill(pid, SIGSTOP) == 0);
    while (process_state(pid) != 'T')
        usleep(1000);
}

int main(int argc, char **argv)
{
    for (const struct test_case *test = test_cases; test && argc > 1; test = test->next) {
        if (strcmp(test->name, argv[1]) == 0) {
            arguments = argv + 2;
            argument_count = argc - 2;
            run_case(test);
            return verdict();
        }
    }
    fprintf(stderr, "usage: %s CASE [ARGUMENT...], with one of these cases:\n", argv[0]);
    for (const struct test_case *test = test_cases; test; test = test->next)
        fprintf(stderr, "  %s\n", test->name);
    return 2;
}
