/* work [CASE]: two PEs of one host, with the spy preloaded. Counts the work behind each kind of
 * operation, and checks what RDMA could get wrong and messages could not. */
#include "tests/shmem/common/check.h"
#include "tests/verbs/spy.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { ROUNDS = 100, STREAM = 100000, LARGE = 1024 * 1024 };

/* A late acknowledgement or a lagging target adds to a count now and then; a fault does each time.
 */
enum { TRIES = 5 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static _Atomic long allocations;
static long global, process;
static char *area;

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    allocations++;
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    allocations++;
    return __libc_realloc(ptr, size);
}

static void small_put(long round)
{
    shmem_long_p((long *)area, round, 1);
    shmem_quiet();
}

static void small_get(long)
{
    CHECK_EQ(shmem_long_g((long *)area, 1), ROUNDS - 1);
}

static void global_put_and_get(long round)
{
    shmem_long_p(&global, round, 1);
    shmem_quiet();
    CHECK_EQ(shmem_long_g(&global, 1), round);
}

static void large_put(long round)
{
    area[2 * LARGE - 1] = (char)round;
    shmem_putmem(area + LARGE, area + LARGE, LARGE, 1);
    shmem_quiet();
}

static void large_get(long)
{
    area[2 * LARGE - 1] = 0;
    shmem_getmem(area + LARGE, area + LARGE, LARGE, 1);
    CHECK_EQ(area[2 * LARGE - 1], ROUNDS - 1);
}

static void private_put_and_get(long round)
{
    char sent[40000], back[sizeof sent];
    fill_pattern(sent, sizeof sent, round);
    shmem_putmem(area + KIB, sent, sizeof sent, 1);
    shmem_quiet();
    shmem_getmem(back, area + KIB, sizeof back, 1);
    CHECK_BYTES(back, sent, sizeof sent);
}

static const struct operation {
    const char *name;
    void (*run)(long round);
    long requests;
} operations[] = {{"8-byte put and quiet", small_put, 1},
                  {"8-byte get", small_get, 1},
                  {"put and get of a global", global_put_and_get, 2},
                  {"1 MiB put", large_put, 1},
                  {"1 MiB get", large_get, 1},
                  {"40 kB put and get of private memory", private_put_and_get, 2}};

static void count(const struct operation *operation)
{
    describe("%s", operation->name);
    long requests, allocated, tries = 0;
    do {
        requests = -spy_counts.requests;
        allocated = -allocations;
        for (long round = 0; round < ROUNDS; round++)
            operation->run(round);
        requests += spy_counts.requests;
        allocated += allocations;
    } while ((requests != ROUNDS * operation->requests || allocated) && ++tries < TRIES);
    printf("%d times %s: %ld work requests, %ld allocations\n", ROUNDS, operation->name, requests,
           allocated);
    CHECK_EQ(requests, ROUNDS * operation->requests);
    CHECK_EQ(allocated, 0);
}

static void stop_process(pid_t id)
{
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", id);
    REQUIRE(kill(id, SIGSTOP) == 0);
    while (state != 'T') {
        FILE *in = fopen(path, "r");
        REQUIRE(in && fscanf(in, "%*d %*s %c", &state) == 1 && fclose(in) == 0);
    }
}

CASE(one_request_each_while_the_target_is_stopped)
{
    if (me != 0)
        return;
    pid_t target = (pid_t)shmem_long_g(&process, 1);
    for (size_t i = 0; i < LENGTH(operations); i++) /* The first use of memory fetches its key. */
        operations[i].run(ROUNDS - 1);
    usleep(500000); /* until the last acknowledgements have gone */
    stop_process(target);
    for (size_t i = 0; i < LENGTH(operations); i++)
        count(&operations[i]);
    kill(target, SIGCONT);
}

static void put_stream(long length)
{
    for (long i = 0; i < length; i++)
        shmem_long_p((long *)area + i % 1000, i, 1);
    shmem_quiet();
}

CASE(streams_are_batched)
{
    if (me != 0)
        return;
    put_stream(1000); /* The batch grows to its full size. */
    long requests, allocated, tries = 0;
    do {
        requests = -spy_counts.requests;
        put_stream(STREAM);
        requests += spy_counts.requests;
        /* Messages are queued, in allocated memory, only while the target lags by more than this.
         */
        allocated = -allocations;
        put_stream(4000);
        allocated += allocations;
    } while ((requests >= STREAM / 100 || allocated) && ++tries < TRIES);
    printf("%d 8-byte puts: %ld work requests; 4000 more: %ld allocations\n", STREAM, requests,
           allocated);
    CHECK_RANGE(requests, 1, STREAM / 100 - 1);
    CHECK_EQ(allocated, 0);
}

CASE(small_messages_are_inline_and_seldom_signalled)
{
    if (me != 0)
        return;
    long requests = -spy_counts.requests;
    long inlined = -spy_counts.inlined, signalled = -spy_counts.signalled;
    for (int i = 0; i < ROUNDS; i++)
        shmem_long_atomic_fetch_inc(&global, 1);
    inlined += spy_counts.inlined;
    signalled += spy_counts.signalled;
    requests += spy_counts.requests;
    CHECK(inlined >= ROUNDS);
    CHECK_RANGE(signalled, 1, requests / 10);
}

CASE(new_pages_at_an_old_address_are_the_ones_used)
{
    char *pages = nullptr;
    for (uint64_t round = 0; round < 3 && me == 0; round++) {
        pages = mmap(pages, 2 * (size_t)LARGE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (pages ? MAP_FIXED : 0), -1, 0);
        REQUIRE(pages != MAP_FAILED);
        fill_pattern(pages, LARGE, round);
        shmem_putmem(area, pages, LARGE, 1);
        shmem_quiet();
        shmem_getmem(pages + LARGE, area, LARGE, 1);
        CHECK_PATTERN(pages + LARGE, LARGE, round);
    }
}

CASE(read_only_globals_can_be_fetched)
{
    static const struct {
        const long *pointer; /* so that each PE's copy is its own */
        long number;
    } constant = {&global, 42};
    for (int i = 0; i < 3; i++)
        CHECK_EQ(shmem_long_g(&constant.number, right), 42);
}

CASE(freed_heap_is_reached_again)
{
    for (uint64_t round = 0; round < 2; round++) {
        char *block = shmem_calloc(20, MIB); /* enough for freeing to give pages back */
        REQUIRE(block);
        CHECK_FILLED(block + 19 * MIB, KIB, 0);
        shmem_barrier_all();
        fill_pattern(area, LARGE, round);
        shmem_putmem(block + 19 * MIB, area, LARGE, right);
        shmem_barrier_all();
        CHECK_PATTERN(block + 19 * MIB, LARGE, round);
        shmem_free(block);
    }
}

CASE(a_fork_does_not_take_pages_from_a_transfer)
{
    fill_pattern(area, LARGE, me);
    shmem_barrier_all();
    char *landing = private_memory(LARGE);
    global = 7;
    shmem_getmem_nbi(landing, area, LARGE, right);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        exit(global == 7 ? 0 : 1);
    shmem_quiet();
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_PATTERN(landing, LARGE, right);
    free(landing);
}

int main(int argc, char **argv)
{
    start();
    REQUIRE(npes == 2 && &spy_counts);
    process = getpid();
    area = symmetric_memory(2 * (size_t)LARGE);
    for (const struct test_case *test = test_cases; test; test = test->next) {
        if (argc < 2 || strcmp(argv[1], test->name) == 0)
            run_case(test);
        shmem_barrier_all();
    }
    printf("PE %d: %ld registrations on demand\n", me, spy_counts.on_demand);
    shmem_finalize();
    return verdict();
}
