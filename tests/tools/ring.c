/* Each PE passes its number to the next, and prints what it got. Valid as C and as C++.
 * With an argument PE 1 then misbehaves, while the others wait in a barrier. */
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int received = -1;

static void misbehave(const char *how)
{
    if (strcmp(how, "global-exit") == 0)
        shmem_global_exit(9);
    if (strcmp(how, "bad-pe") == 0)
        shmem_int_p(&received, 0, shmem_n_pes());
    if (strcmp(how, "die") == 0)
        raise(SIGKILL);
    if (strcmp(how, "vanish") == 0)
        _exit(0);
    sleep(600);
}

int main(int argc, char **argv)
{
    shmem_init();
    int me = shmem_my_pe();
    shmem_int_p(&received, me, (me + 1) % shmem_n_pes());
    shmem_barrier_all();
    printf("%d got %d\n", me, received);
    shmem_barrier_all();
    if (argc > 1 && me == 1)
        misbehave(argv[1]);
    shmem_barrier_all();
    shmem_finalize();
    return 0;
}
