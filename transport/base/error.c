#include "transport/base/error.h"

#include "transport/base/arithmetic.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int own_rank = -1;
static void (*job_ender)(int status);
static atomic_int reported_here;
static atomic_int *_Atomic reported = &reported_here;

void ph_error_join_job(int rank, void (*end_job)(int status))
{
    own_rank = rank;
    job_ender = end_job;
}

void ph_error_share_flag(atomic_int *flag)
{
    reported = flag;
}

bool ph_fail(struct ph_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

[[gnu::format(printf, 2, 0)]] static void report(const char *call, const char *format,
                                                 va_list arguments)
{
    char cause[1024];
    vsnprintf(cause, sizeof cause, format, arguments);
    if (own_rank >= 0)
        dprintf(STDERR_FILENO, "%s: PE %d: %s\n", call, own_rank, cause);
    else
        dprintf(STDERR_FILENO, "%s: %s\n", call, cause);
}

void ph_warn(const char *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(call, format, arguments);
    va_end(arguments);
}

void ph_fatal(const char *call, const char *format, ...)
{
    fflush(stdout);
    if (atomic_exchange(reported, 1) == 0) {
        va_list arguments;
        va_start(arguments, format);
        report(call, format, arguments);
        va_end(arguments);
        if (job_ender)
            job_ender(EXIT_FAILURE);
    } else {
        sleep(2); /* Leaving now could end the job before the first PE's line is out. */
    }
    _exit(EXIT_FAILURE);
}

static void *checked(void *memory, size_t bytes)
{
    if (!memory)
        ph_fatal(PH_ENGINE, "out of memory allocating %zu bytes; check ulimit -v and free memory",
                 bytes);
    return memory;
}

void *ph_alloc(size_t bytes)
{
    return checked(malloc(bytes ? bytes : 1), bytes);
}

void *ph_alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count * size);
}

void *ph_alloc_aligned(size_t alignment, size_t bytes)
{
    return checked(aligned_alloc(alignment, ph_round_up(bytes ? bytes : 1, alignment)), bytes);
}

void *ph_realloc(void *memory, size_t bytes)
{
    return checked(realloc(memory, bytes), bytes);
}
