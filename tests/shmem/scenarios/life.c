/* Starting and ending the library. */
#include "tests/shmem/scenarios/scenarios.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <sys/wait.h>

static bool initialized(void)
{
    int answer = -1;
    shmem_query_initialized(&answer);
    return answer != 0;
}

CASE(hello)
{
    start();
    check_communication();
    printf("PE %d of %d\n", me, npes);
    shmem_finalize();
}

CASE(info_before_init)
{
    int major = 0, minor = 0;
    char name[SHMEM_MAX_NAME_LEN];
    memset(name, 'x', sizeof name);
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    CHECK_EQ(major, SHMEM_MAJOR_VERSION);
    CHECK_EQ(minor, SHMEM_MINOR_VERSION);
    CHECK_BYTES(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
    CHECK(!strstr(name, "open-mpi") && !strstr(name, "osss-ucx") && !strstr(name, "OSHMPI"));
    CHECK(!initialized());
}

CASE(nested_init)
{
    static long word;
    int provided = -1, level = -1;
    start();
    long *block = symmetric_memory(sizeof *block);
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    shmem_query_thread(&level);
    CHECK_EQ(level, provided);
    shmem_init();
    for (int inner = 1; inner <= 2; inner++) {
        if (me == 0)
            usleep(10000);
        shmem_long_p(&word, inner, right);
        shmem_long_atomic_inc(block, right);
        shmem_finalize(); /* a barrier, no more */
        CHECK(initialized());
        CHECK_EQ(word, inner);
        CHECK_EQ(*block, inner);
        shmem_barrier_all();
    }
    shmem_finalize();
    CHECK(!initialized());
}

static int open_files(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++) {
        char path[40];
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        count += access(path, F_OK) == 0;
    }
    return count;
}

/* Each life leaves a block, a team and a context behind for shmem_finalize to release. */
CASE(repeated_init)
{
    static const int levels[] = {SHMEM_THREAD_MULTIPLE, SHMEM_THREAD_SINGLE, SHMEM_THREAD_FUNNELED,
                                 SHMEM_THREAD_SERIALIZED};
    static long survivor = 100, lock;
    int files = 0;
    for (int life = 0; life < (int)LENGTH(levels); life++) {
        describe("life %d", life);
        int provided = -1, earlier_me = me;
        REQUIRE(shmem_init_thread(levels[life], &provided) == 0);
        learn_place();
        CHECK_RANGE(provided, levels[life], SHMEM_THREAD_MULTIPLE);
        CHECK(initialized());
        CHECK(life == 0 || me == earlier_me);
        CHECK_EQ(shmemx_heap_used(), 0);
        check_communication();
        memset(symmetric_memory(8 * MIB), 1, 8 * MIB);
        shmem_team_t team;
        shmem_ctx_t ctx;
        REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, nullptr, 0, &team) == 0);
        REQUIRE(shmem_team_create_ctx(team, 0, &ctx) == 0);
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
        shmem_ctx_long_atomic_inc(ctx, &survivor, right);
        shmem_finalize();
        CHECK(!initialized());
        CHECK_EQ(survivor, 101 + life);
        if (life == 1)
            files = open_files();
    }
    CHECK_RANGE(open_files(), 0, files);
}

CASE(finalize_delivers_everything)
{
    static char inbox[3 * MIB], outbox[3 * MIB];
    static long total;
    start();
    fill_pattern(outbox, sizeof outbox, me);
    shmem_barrier_all();
    if (me == 0)
        usleep(50000);
    shmem_putmem_nbi(inbox, outbox, 2 * MIB, right);
    for (size_t at = 2 * MIB; at < sizeof inbox; at += 64) {
        shmem_putmem_nbi(inbox + at, outbox + at, 64, right);
        shmem_long_atomic_inc(&total, right);
    }
    shmem_finalize();
    CHECK_PATTERN(inbox, sizeof inbox, left);
    CHECK_EQ(total, MIB / 64);
}

/* All PEs but one leave at once, and must still be there when it reads from them. */
static void read_from_leavers(void)
{
    static int word;
    learn_place();
    word = 1 + me;
    shmem_barrier_all();
    if (me != 0)
        return;
    usleep(100000);
    for (int pe = 0; pe < npes; pe++)
        CHECK_EQ(shmem_int_g(&word, pe), 1 + pe);
    puts("read from all");
}

CASE(start_pes_finalizes_at_exit)
{
    start_pes(77);
    start_pes(0);
    read_from_leavers();
}

CASE(start_pes_and_finalize)
{
    start_pes(0);
    start_pes(0);
    read_from_leavers();
    shmem_finalize();
    CHECK(!initialized());
}

CASE(exit_without_finalize)
{
    shmem_init();
    read_from_leavers();
}

[[noreturn]] static void wait_for_ever(void)
{
    static int never;
    shmem_int_wait_until(&never, SHMEM_CMP_NE, 0);
    abort();
}

/* The last PE fails, by exit(ARGUMENT) or by signal -ARGUMENT, while the rest wait for it. */
CASE(one_pe_fails)
{
    int status = number_argument(0);
    start_pes(0);
    learn_place();
    shmem_barrier_all();
    if (me < npes - 1)
        wait_for_ever();
    if (status < 0)
        raise(-status);
    exit(status);
}

static void call_back_into_the_library(void)
{
    printf("handler of PE %d\n", me);
    shmem_barrier_all();
    shmem_free(shmem_malloc(8));
    shmem_finalize();
}

/*
 * global_exit STATUS FOLDER: PE 0 ends the job while the others compute, sleep, wait, or sit in a
 * barrier or a lock. Each has unflushed text in stdout and in a file.
 */
CASE(global_exit)
{
    static long lock;
    char path[4096];
    start();
    snprintf(path, sizeof path, "%s/%d", argument(1), me);
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    fprintf(file, "file of PE %d\n", me);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): the exit must flush the open file. */
    setvbuf(stdout, nullptr, _IOFBF, 4096);
    printf("output of PE %d\n", me);
    if (me == 0)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 0) {
        usleep(20000);
        shmem_global_exit(number_argument(0));
    }
    for (volatile bool computing = me == 1; computing;)
        continue;
    while (me == 2)
        sleep(100);
    if (me == 3)
        shmem_barrier_all();
    else if (me == 4)
        shmem_set_lock(&lock);
    else
        wait_for_ever();
    puts("survived");
}

CASE(global_exit_with_handlers)
{
    start();
    atexit(call_back_into_the_library);
    shmem_barrier_all();
    if (me == npes - 1)
        shmem_global_exit(9);
    wait_for_ever();
}

CASE(global_exit_from_all)
{
    start_pes(0);
    shmem_global_exit(10 + shmem_my_pe());
}

static void *exit_with_6(void *)
{
    puts("leaving");
    shmem_global_exit(6);
}

CASE(global_exit_from_a_thread)
{
    int provided;
    pthread_t thread;
    REQUIRE(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) == 0);
    if (shmem_my_pe() == 0)
        REQUIRE(pthread_create(&thread, nullptr, exit_with_6, nullptr) == 0);
    wait_for_ever();
}

/* As an interpreter does it. */
CASE(finalize_from_an_exit_handler)
{
    start();
    atexit(call_back_into_the_library);
}

static long inherited = 5, touched_by_handler;
static char inherited_array[MIB];

static void touch_in_child(void)
{
    touched_by_handler++;
}

static void check_child(void (*body)(void))
{
    fflush(nullptr);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        body();
        exit(verdict()); /* runs exit handlers, which must leave the job alone */
    }
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

static void grandchild(void)
{
    CHECK_EQ(inherited, 7);
    CHECK_FILLED(inherited_array, MIB, 7);
    inherited = 8;
}

static void child(void)
{
    CHECK_EQ(inherited, 6);
    CHECK_EQ(touched_by_handler, 1);
    CHECK_FILLED(inherited_array, MIB / 2, 6);
    CHECK_FILLED(inherited_array + MIB / 2, MIB / 2, 0);
    inherited = 7;
    memset(inherited_array, 7, MIB);
    check_child(grandchild);
    CHECK_EQ(inherited, 7);
}

static void check_fork(void)
{
    check_child(child);
    CHECK_EQ(inherited, 6);
    CHECK_EQ(touched_by_handler, 0);
    CHECK_EQ(inherited_array[0], 6);
    CHECK_EQ(inherited_array[MIB - 1], 0);
}

/* What the parent writes after the fork must not reach the child. */
static void check_snapshot(void)
{
    int gate[2], status = -1;
    char go = 0;
    REQUIRE(pipe(gate) == 0);
    pid_t reader = fork();
    if (reader == 0)
        _exit(read(gate[0], &go, 1) == 1 && inherited == 6 && inherited_array[MIB - 1] == 0 ? 0
                                                                                            : 1);
    inherited = 9;
    inherited_array[MIB - 1] = 9;
    CHECK_EQ(write(gate[1], &go, 1), 1);
    CHECK_EQ(waitpid(reader, &status, 0), reader);
    CHECK_EQ(status, 0);
    inherited = 6;
    inherited_array[MIB - 1] = 0;
}

CASE(children)
{
    REQUIRE(pthread_atfork(nullptr, nullptr, touch_in_child) == 0);
    start();
    /* Written by the neighbour, so these pages have never been touched by this process. */
    char *sixes = memset(private_memory(MIB / 2), 6, MIB / 2);
    shmem_putmem(inherited_array, sixes, MIB / 2, right);
    shmem_long_p(&inherited, 6, right);
    free(sixes);
    shmem_barrier_all();
    check_fork();
    check_snapshot();

    char line[20] = "";
    /* NOLINTBEGIN(bugprone-command-processor): these calls are the subject. */
    CHECK_EQ(system("exit 3"), 3 << 8);
    FILE *output = popen("echo from a child", "r");
    /* NOLINTEND(bugprone-command-processor) */
    REQUIRE(output);
    CHECK(fgets(line, sizeof line, output) && strcmp(line, "from a child\n") == 0);
    CHECK_EQ(pclose(output), 0);
    check_communication();
    shmem_finalize();
    check_fork();
}

static void do_nothing(void)
{
}

CASE(children_before_init_and_under_start_pes)
{
    inherited = 6;
    memset(inherited_array, 6, MIB / 2);
    REQUIRE(pthread_atfork(nullptr, nullptr, touch_in_child) == 0);
    check_fork();
    start_pes(0);
    learn_place();
    if (me == 0)
        check_child(do_nothing);
    check_communication();
}

/* As a wrapper or a daemon does: the process that joins the job is a child. */
CASE(init_in_a_child)
{
    check_child(hello);
}

/* different_executables FIRST: the PEs below FIRST run one program and the rest another. */
CASE(different_executables)
{
    static long global, sum;
    int boundary = number_argument(0);
    start();
    long *words = symmetric_memory(3 * sizeof *words);
    for (int pe = 0; pe < npes; pe++) {
        describe("PE %d", pe);
        int same = (pe < boundary) == (me < boundary);
        CHECK_EQ(shmem_addr_accessible(words, pe), 1);
        CHECK_EQ(shmem_addr_accessible(&global, pe), same);
        CHECK_EQ(shmem_pe_accessible(pe), same);
        if (!same)
            CHECK(shmem_ptr(&global, pe) == nullptr);
        shmem_long_atomic_add(&words[0], 1 + me, pe);
    }
    shmem_barrier_all();
    sum = npes * (npes + 1) / 2;
    CHECK_EQ(words[0], sum);
    CHECK_EQ(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &words[1], &words[0], 1), 0);
    CHECK_EQ(words[1], npes * sum);
    shmem_set_lock(&words[2]);
    shmem_clear_lock(&words[2]);
    shmem_finalize();
}
