/* The executable's globals and statics as symmetric memory. */
#ifndef RUNTIME_GLOBALS_H
#define RUNTIME_GLOBALS_H

#include "transport/memory/region.h"

enum static_kind {
    STATIC_NONE,
    STATIC_VARIABLE,
    STATIC_RELOCATED, /* constant, but it holds pointers that differ between PEs */
    STATIC_CONSTANT,
};

enum static_kind globals_classify(const void *address, size_t bytes);

/* The window that holds the range, or 0. */
enum ph_window globals_window(const void *address, size_t bytes);

/* In the globals' window. */
uint64_t globals_offset(const void *address);

/* Equal for PEs that run the same executable. */
uint64_t globals_identity(void);

/* Collective, once runtime.programs is known. */
void globals_open(const char *call);
void globals_close(void);

#endif
