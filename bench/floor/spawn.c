/* The floor of a whole job: starts BENCH_FLOOR_PES copies of an empty program and waits. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1)
        return EXIT_SUCCESS;
    const char *pes = getenv("BENCH_FLOOR_PES");
    long count = pes ? strtol(pes, nullptr, 10) : 2;
    char *child[] = {argv[0], "empty", nullptr};
    for (long i = 0; i < count; i++)
        if (posix_spawn(nullptr, argv[0], nullptr, nullptr, child, environ) != 0)
            return EXIT_FAILURE;
    long finished = 0;
    for (int status; wait(&status) > 0;)
        finished += status == 0;
    printf("pes %ld\n", finished);
    return EXIT_SUCCESS;
}
