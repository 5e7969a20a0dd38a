/* scenarios CASE [ARGUMENT...] */
#include "tests/shmem/scenarios/scenarios.h"

static char **arguments;
static int argument_count;

const char *argument(int index)
{
    REQUIRE(index < argument_count);
    return arguments[index];
}

long long number_argument(int index)
{
    return strtoll(argument(index), NULL, 0);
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
