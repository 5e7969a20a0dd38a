/* interpreter EXTENSION: knows nothing of OpenSHMEM, and loads an extension while threads run. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_bool stop;
static volatile long counted;
static long mailbox;

/* Fails if loading the library loses a store to the program's data. */
static void *count(void *lost)
{
    for (long expected = 0; !stop; expected++)
        if (counted++ != expected)
            *(int *)lost = 1;
    return NULL;
}

int main(int argc, char **argv)
{
    int lost = 0;
    pthread_t counter;
    if (argc != 2 || pthread_create(&counter, NULL, count, &lost) != 0)
        return 2;
    while (counted == 0)
        continue;
    void *extension = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!extension) {
        fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    int (*run)(long *) = (int (*)(long *))dlsym(extension, "run_extension");
    int status = run(&mailbox);
    stop = 1;
    pthread_join(counter, NULL);
    dlclose(extension);
    if (lost)
        fprintf(stderr, "a store to a global was lost\n");
    return status || lost;
}
