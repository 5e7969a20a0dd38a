/* Waiting for, and testing, this PE's own variables. */
#ifndef RUNTIME_WAIT_H
#define RUNTIME_WAIT_H

#include "runtime/runtime.h"

struct condition {
    const char *call;
    const void *variables, *values;
    const int *excluded; /* may be NULL */
    size_t count;
    int comparison;
    unsigned width;
    bool is_signed;
    bool value_each; /* else one value serves all */
    bool blocks;     /* else it only tests */
};

bool wait_one(const struct condition *);
bool wait_all(const struct condition *);
size_t wait_any(const struct condition *);
size_t wait_some(size_t *indices, const struct condition *);

/* Waits for one variable, and returns the value that satisfied the condition. */
uint64_t wait_value(const struct condition *);

uint64_t wait_fetch_signal(const char *call, const uint64_t *);

/* Tells of a value that the program has just read. If it keeps reading the same, it is waiting,
 * so this makes progress and lets other PEs run. */
void wait_if_spinning(const char *call, const void *address, uint64_t value);

/* One step of any wait in the runtime. False if this thread is leaving and must not wait. */
bool wait_step(const char *call, struct ph_wait *);

#endif
