/* What every benchmark program shares, whatever API it times: cases, timing and test data. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdio.h>
#include <stdlib.h>

/* Every process of the job calls each function of a case, with the same arguments. */
struct bench_case {
    const char *name;
    size_t bytes;
    /* Only run() is timed, and barriers separate the three. The other two may be NULL. */
    void (*prepare)(size_t bytes);
    void (*run)(long iterations, size_t bytes);
    void (*verify)(long iterations, size_t bytes);
    /* Replaces the three above in a case that is not a loop. The largest result is reported. */
    double (*measure)(void);
};

/* Adds cases to the program that this file is linked into. */
#define BENCH_CASES(...) BENCH_CASES_EXPANDED(__LINE__, __VA_ARGS__)
#define BENCH_CASES_EXPANDED(line, ...) BENCH_CASES_AT(line, __VA_ARGS__)
#define BENCH_CASES_AT(line, ...)                                \
    [[gnu::constructor]] static void register_cases_##line(void) \
    {                                                            \
        static const struct bench_case cases[] = {__VA_ARGS__};  \
        bench_register(cases, sizeof cases / sizeof cases[0]);   \
    }
void bench_register(const struct bench_case *cases, size_t count);

/* All that the harness needs from an API. */
struct bench_job {
    int rank, size;
    void (*barrier)(void);
    double (*largest)(double mine); /* over all processes, returned to each */
};

/* Runs the cases named in argv or requested by bench/run. Returns the exit status. */
int bench_main(const struct bench_job *api, int argc, char **argv);

/* Marks the running case as wrong unless the condition holds. */
void bench_expect(bool condition);

/* In a prepare step: unless the condition holds, which it does on all processes or none, the case
 * is absent and does not run. Returns the condition. */
bool bench_can(bool condition);

/* Ends the process with errno's message unless the condition holds. */
static inline void bench_require(bool condition, const char *what)
{
    if (condition)
        return;
    perror(what);
    exit(EXIT_FAILURE);
}

double bench_now_ns(void);
void bench_sleep_ns(double ns);
double bench_median(double *samples, size_t count);
/* Binds the calling thread to the nth CPU that the launcher may use. */
void bench_pin(int nth);

/* Test data differs by rank, position and run, so that stale or misplaced words are caught. */
long bench_word(int rank, size_t index);
void bench_fill(long *words, size_t bytes, int rank);
void bench_expect_filled(const long *words, size_t bytes, int rank);

/* The nth random number of a stream; any process can repeat any stream. */
static inline unsigned long bench_random(long stream, long nth)
{
    unsigned long bits = ((unsigned long)stream << 40 | nth) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return bits ^ bits >> 32;
}

/* Scales a random number's upper half to 0 .. limit - 1, which leaves the lower for another use. */
static inline int bench_below(unsigned long random, int limit)
{
    return (int)((random >> 32) * limit >> 32);
}

/* One fixed shuffle of 0 .. BENCH_SLOTS - 1, the same in every process. */
enum { BENCH_SLOTS = 4096 };
extern unsigned short bench_shuffle[BENCH_SLOTS];

#endif
