/* Deadlines, in seconds on the monotonic clock. */
#ifndef TOOLS_OSHRUN_CLOCK_H
#define TOOLS_OSHRUN_CLOCK_H

#include <math.h>
#include <time.h>

constexpr double NEVER = INFINITY;

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double earlier(double a, double b)
{
    return a < b ? a : b;
}

/* A timeout for poll, rounded up. A distant deadline takes several waits. */
static inline int milliseconds_until(double deadline)
{
    double seconds = earlier(deadline - now(), 3600);
    return seconds <= 0 ? 0 : (int)(seconds * 1000) + 1;
}

#endif
