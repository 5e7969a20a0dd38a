/* Named cases, checks that report and carry on, and seeded random numbers. */
#ifndef TESTS_SHMEM_CHECK_H
#define TESTS_SHMEM_CHECK_H

#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr size_t KIB = (size_t)1 << 10;
constexpr size_t MIB = (size_t)1 << 20;
constexpr size_t GIB = (size_t)1 << 30;
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* This PE, the size of the job, and the neighbours in a ring. */
extern int me, npes, left, right;
extern uint64_t seed;

/* shmem_init, then learn_place. */
void start(void);
/* Sets me, npes, left and right. */
void learn_place(void);

struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
};
extern struct test_case *test_cases;
void add_case(struct test_case *test);
/* Less than the harness gives the whole job, so that a case that hangs is named. */
unsigned hang_seconds(void);
/* Ends the process, naming the case, if it hangs. */
void run_case(const struct test_case *test);
/* The exit status: 1 if a check has failed on this PE. */
int verdict(void);

#define CASE(name)                                             \
    static void name(void);                                    \
    [[gnu::constructor]] static void add_##name(void)          \
    {                                                          \
        static struct test_case test = {#name, name, nullptr}; \
        add_case(&test);                                       \
    }                                                          \
    static void name(void)

/* Says what this thread is doing; a failure or a hang repeats it. */
[[gnu::format(printf, 1, 2)]] void describe(const char *format, ...);
[[gnu::format(printf, 3, 4)]] void fail(const char *file, int line, const char *format, ...);
bool check_range(const char *file, int line, const char *what, int64_t actual, int64_t least,
                 int64_t most);
bool check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected);
void check_bytes(const char *file, int line, const char *what, const void *actual,
                 const void *expected, size_t bytes);
void check_pattern(const char *file, int line, const char *what, const void *actual, size_t bytes,
                   uint64_t key);
void check_filled(const char *file, int line, const char *what, const void *actual, size_t bytes,
                  unsigned char byte);
[[noreturn]] void give_up(const char *file, int line, const char *what);

#define CHECK(condition) check_equal(__FILE__, __LINE__, #condition, (condition) != 0, 1)
#define CHECK_EQ(actual, expected) check_equal(__FILE__, __LINE__, #actual, actual, expected)
#define CHECK_RANGE(actual, ...) check_range(__FILE__, __LINE__, #actual, actual, __VA_ARGS__)
#define CHECK_BYTES(actual, ...) check_bytes(__FILE__, __LINE__, #actual, actual, __VA_ARGS__)
#define CHECK_PATTERN(actual, ...) check_pattern(__FILE__, __LINE__, #actual, actual, __VA_ARGS__)
#define CHECK_FILLED(actual, ...) check_filled(__FILE__, __LINE__, #actual, actual, __VA_ARGS__)
/* For what the rest of the case cannot do without. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

/* A hash of two numbers. Data made from it can be predicted by any PE. */
uint64_t mix(uint64_t a, uint64_t b);
/* The next number below `bound` in the stream `state`. */
uint64_t draw_from(uint64_t *state, uint64_t bound);
/* The same from the case's own stream, which all PEs share as long as they draw in step. */
uint64_t draw(uint64_t bound);
/* A size from 0 to `most`: every magnitude is as likely, and powers of two are grazed. */
size_t draw_size(uint64_t *state, size_t most);
void fill_pattern(void *memory, size_t bytes, uint64_t key);

/* Zeroed memory, private or symmetric; never NULL. */
void *private_memory(size_t bytes);
void *symmetric_memory(size_t bytes);
/* A line of /proc/self/status, such as VmRSS, in bytes. */
int64_t memory_figure(const char *name);

#endif
