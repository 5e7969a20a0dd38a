#include "tests/shmem/common/check.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>

enum { REPORTS_PER_CASE = 4 };

int me = -1, npes, left, right;
uint64_t seed = 1;
struct test_case *test_cases;

static const char *case_name = "main";
static thread_local char activity[200];
static atomic_int case_failures;
static atomic_bool failed;
static uint64_t case_stream;

void learn_place(void)
{
    me = shmem_my_pe();
    npes = shmem_n_pes();
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
}

void start(void)
{
    shmem_init();
    learn_place();
}

void add_case(struct test_case *test)
{
    struct test_case **link = &test_cases;
    while (*link && strcmp((*link)->name, test->name) < 0)
        link = &(*link)->next;
    test->next = *link;
    *link = test;
}

void describe(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(activity, sizeof activity, format, values);
    va_end(values);
}

void fail(const char *file, int line, const char *format, ...)
{
    failed = true;
    if (case_failures++ >= REPORTS_PER_CASE)
        return;
    char problem[300];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    dprintf(STDERR_FILENO, "FAILED %s: PE %d of %d: %s:%d: %s [%s] (--seed %" PRIu64 ")\n",
            case_name, me, npes, basename(file), line, problem, activity, seed);
}

void give_up(const char *file, int line, const char *what)
{
    case_failures = 0;
    fail(file, line, "%s is false", what);
    _exit(2);
}

static void report_hang(int)
{
    give_up(__FILE__, __LINE__, "\"the case ends\"");
}

unsigned hang_seconds(void)
{
    const char *limit = getenv("TEST_TIME_LIMIT");
    return (limit ? strtoul(limit, nullptr, 10) : 120) * 3 / 4;
}

void run_case(const struct test_case *test)
{
    case_name = test->name;
    case_failures = 0;
    activity[0] = '\0';
    /* Seeded by name, so that a case draws the same numbers when it runs alone. */
    case_stream = seed;
    for (const char *letter = test->name; *letter; letter++)
        case_stream = mix(case_stream, *letter);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, nullptr);
    alarm(hang_seconds());
    test->run();
}

int verdict(void)
{
    return failed;
}

bool check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected)
{
    if (actual != expected)
        fail(file, line, "%s: expected %" PRId64 ", got %" PRId64, what, expected, actual);
    return actual == expected;
}

bool check_range(const char *file, int line, const char *what, int64_t actual, int64_t least,
                 int64_t most)
{
    bool within = least <= actual && actual <= most;
    if (!within)
        fail(file, line, "%s: expected %" PRId64 " to %" PRId64 ", got %" PRId64, what, least, most,
             actual);
    return within;
}

void check_bytes(const char *file, int line, const char *what, const void *actual,
                 const void *expected, size_t bytes)
{
    const unsigned char *got = actual, *wanted = expected;
    if (memcmp(got, wanted, bytes) == 0)
        return;
    size_t i = 0;
    while (i < bytes && got[i] == wanted[i])
        i++;
    if (i == bytes)
        fail(file, line, "%s: the right bytes arrived late", what);
    else
        fail(file, line, "%s: byte %zu of %zu: expected %#x, got %#x", what, i, bytes, wanted[i],
             got[i]);
}

void check_pattern(const char *file, int line, const char *what, const void *actual, size_t bytes,
                   uint64_t key)
{
    void *expected = private_memory(bytes);
    fill_pattern(expected, bytes, key);
    check_bytes(file, line, what, actual, expected, bytes);
    free(expected);
}

void check_filled(const char *file, int line, const char *what, const void *actual, size_t bytes,
                  unsigned char byte)
{
    void *expected = memset(private_memory(bytes), byte, bytes);
    check_bytes(file, line, what, actual, expected, bytes);
    free(expected);
}

uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t x = (a + 1) * 0x9e3779b97f4a7c15U + b;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

uint64_t draw_from(uint64_t *state, uint64_t bound)
{
    *state = mix(*state, 0);
    return *state % bound;
}

uint64_t draw(uint64_t bound)
{
    return draw_from(&case_stream, bound);
}

size_t draw_size(uint64_t *state, size_t most)
{
    size_t power = (size_t)1 << draw_from(state, 64 - __builtin_clzll(most | 1));
    size_t size =
        draw_from(state, 2) ? power - 1 + draw_from(state, 3) : draw_from(state, 2 * power);
    return size < most ? size : most;
}

void fill_pattern(void *memory, size_t bytes, uint64_t key)
{
    unsigned char *next = memory;
    uint64_t word = mix(key, 1);
    for (; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
        memcpy(next, &word, sizeof word);
        word += 0x9e3779b97f4a7c15U;
    }
    memcpy(next, &word, bytes);
}

void *private_memory(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    REQUIRE(memory);
    return memory;
}

void *symmetric_memory(size_t bytes)
{
    void *memory = shmem_calloc(bytes, 1);
    REQUIRE(memory);
    return memory;
}

int64_t memory_figure(const char *name)
{
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    char line[256];
    int64_t kib = -1;
    while (kib < 0 && fgets(line, sizeof line, status))
        if (strncmp(line, name, strlen(name)) == 0)
            kib = strtoll(line + strlen(name) + 1, nullptr, 10);
    fclose(status);
    REQUIRE(kib >= 0);
    return kib * 1024;
}
