/* Rare states in which a job could hang. */
#include "tests/shmem/scenarios/scenarios.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

static void exit_with_3(int)
{
    exit(3); /* NOLINT(bugprone-signal-handler): programs do it, so the library must cope */
}

/* The library reads the protected page while it sends, and so holds its lock at the signal. */
CASE(exit_from_a_signal_handler)
{
    static char dest[MIB];
    start();
    char *trap = mmap(nullptr, sizeof dest, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = exit_with_3}, nullptr);
    if (me == 0)
        shmem_putmem(dest, trap, sizeof dest, 1);
    shmem_barrier_all();
}

static void shrink_datagram_sockets(void)
{
    for (int descriptor = 0, type; descriptor < 256; descriptor++) {
        if (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
            type == SOCK_DGRAM)
            setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){}, sizeof(int));
    }
}

/* A wake-up takes room in its sender's socket until it is read. The usual room is for some 280;
 * with the least, a few stopped PEs fill it. */
CASE(more_sleepers_than_the_doorbell_holds)
{
    static long flag;
    start();
    pid_t *pids = symmetric_memory(npes * sizeof *pids);
    shmem_int_p(&pids[me], getpid(), 0);
    shmem_barrier_all();
    if (me == 0) {
        shrink_datagram_sockets();
        usleep(300000); /* Their helper threads park. */
        for (int pe = 1; pe < npes; pe++)
            stop_process(pids[pe]);
        for (int pe = 1; pe < npes; pe++)
            shmem_long_atomic_set(&flag, 1, pe);
        shmem_long_test(&flag, SHMEM_CMP_EQ, 1); /* sends the batches */
        for (int pe = 1; pe < npes; pe++)
            kill(pids[pe], SIGCONT);
    }
    while (me != 0 && !__atomic_load_n(&flag, __ATOMIC_ACQUIRE))
        usleep(10000);
    shmem_finalize();
}
