/* For --check: whether a range stays within one live allocation or variable. */
#ifndef RUNTIME_DIAGNOSE_BOUNDS_H
#define RUNTIME_DIAGNOSE_BOUNDS_H

#include "runtime/rma.h"

/* The size to allocate, with a gap behind it so that an overrun misses the next allocation. */
size_t bounds_padded(size_t size);

/* Both ignore NULL. */
void bounds_add(const void *allocation, size_t size);
void bounds_remove(const void *allocation);

void bounds_forget_all(void);

/* An argument of a call, and the PE whose memory it means. */
struct argument {
    const char *call, *name;
    const void *address;
    int rank;
};

/* These end the job if it does not. Memory that is not symmetric passes. */
void bounds_check(struct argument, size_t bytes);
void bounds_check_strided(struct argument, const struct strides *, ptrdiff_t stride);

#endif
