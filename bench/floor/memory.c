/* The processes, memory, barrier and lock behind floor/shmem.h. BENCH_FLOOR_PES says how many. */
#include "bench/floor/shmem.h"
#include "bench/harness/harness.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool floor_crowded;

static int rank, size;
static char *heap;
static size_t heap_used;
static long *arrivals, *tickets;

static void map_at(char *address, size_t bytes, int memory, off_t offset)
{
    void *mapped =
        mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory, offset);
    bench_require(mapped != MAP_FAILED, "mmap");
}

/* Returns a rank in each child. The parent stands in for a launcher and never returns. */
static int fork_ranks(void)
{
    for (int child = 0; child < size; child++) {
        pid_t pid = fork();
        bench_require(pid >= 0, "fork");
        if (pid == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            return child;
        }
    }
    for (int status; wait(&status) > 0;)
        if (status != 0)
            exit(EXIT_FAILURE);
    exit(EXIT_SUCCESS);
}

void shmem_init(void)
{
    const char *pes = getenv("BENCH_FLOOR_PES");
    size = pes ? (int)strtol(pes, nullptr, 10) : 2;
    cpu_set_t cpus;
    bench_require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "sched_getaffinity");
    floor_crowded = size > CPU_COUNT(&cpus);

    size_t bytes = (size_t)size * FLOOR_HEAP_BYTES;
    int memory = memfd_create("floor", 0);
    bench_require(memory >= 0 && ftruncate(memory, (off_t)bytes) == 0, "memfd");
    heap = mmap(nullptr, FLOOR_HEAP_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bench_require(heap != MAP_FAILED, "mmap");
    rank = fork_ranks();
    map_at(heap, FLOOR_HEAP_BYTES, memory, (off_t)rank * FLOOR_HEAP_BYTES);
    map_at(heap + FLOOR_HEAP_BYTES, bytes, memory, 0);
    close(memory);
    arrivals = shmem_align(128, sizeof *arrivals);
    tickets = shmem_align(128, sizeof *tickets);
}

void shmem_init_thread(int requested, int *provided)
{
    *provided = requested;
    shmem_init();
}

void shmem_finalize(void)
{
    shmem_barrier_all();
}

int shmem_my_pe(void)
{
    return rank;
}

int shmem_n_pes(void)
{
    return size;
}

void *shmem_align(size_t alignment, size_t bytes)
{
    size_t start = (heap_used + alignment - 1) / alignment * alignment;
    heap_used = start + bytes;
    return heap_used <= FLOOR_HEAP_BYTES ? heap + start : nullptr;
}

/* One shared count: the last to arrive never waits, and the others wait for one cache line. */
void shmem_barrier_all(void)
{
    static long everyone;
    everyone += size;
    long *count = floor_remote(arrivals, 0);
    /* Release: pairs with the acquire in shmem_long_test. */
    __atomic_fetch_add(count, 1, __ATOMIC_RELEASE);
    shmem_long_wait_until(count, SHMEM_CMP_GE, everyone);
}

/* A ticket lock, first come, first served as OpenSHMEM's is. There is only one. */
void shmem_set_lock(long *lock)
{
    shmem_long_wait_until(floor_remote(lock, 0), SHMEM_CMP_EQ,
                          shmem_long_atomic_fetch_add(tickets, 1, 0));
}

void shmem_clear_lock(long *lock)
{
    shmem_fence();
    shmem_long_p(lock, shmem_long_g(lock, 0) + 1, 0);
}
