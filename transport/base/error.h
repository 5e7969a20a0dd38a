/* Messages for users. Each is one line, "call: PE n: cause; remedy", written at once. */
#ifndef PH_BASE_ERROR_H
#define PH_BASE_ERROR_H

#include <stdatomic.h>
#include <stddef.h>

/* Stands in for the call when a fault shows up in the background. */
#define PH_ENGINE "photon"

/* Why something failed, for a caller that decides whether the failure is fatal. */
struct ph_error {
    char text[512];
};

/* Fills in the error and returns false. */
[[gnu::format(printf, 2, 3)]] bool ph_fail(struct ph_error *, const char *format, ...);

[[gnu::format(printf, 2, 3)]] void ph_warn(const char *call, const char *format, ...);

/* Prints the message and ends the job with status 1. */
[[gnu::format(printf, 2, 3), gnu::cold, noreturn]] void ph_fatal(const char *call,
                                                                 const char *format, ...);

/* Gives messages their PE number, and ph_fatal a way to end the other PEs. */
void ph_error_join_job(int rank, void (*end_job)(int status));

/* Of the PEs that share this flag, only the first to fail prints. */
void ph_error_share_flag(atomic_int *flag);

/* For the library's own bookkeeping: these end the job when memory runs out. */
[[gnu::returns_nonnull]] void *ph_alloc(size_t bytes);
[[gnu::returns_nonnull]] void *ph_alloc_zeroed(size_t count, size_t size);
/* Whole multiples of the alignment, so that nothing else shares the last cache line. */
[[gnu::returns_nonnull]] void *ph_alloc_aligned(size_t alignment, size_t bytes);
[[gnu::returns_nonnull]] void *ph_realloc(void *memory, size_t bytes);

#endif
