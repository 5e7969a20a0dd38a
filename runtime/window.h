/* A stretch of symmetric memory: mapped by the neighbours, and open to the engine for the rest. */
#ifndef RUNTIME_WINDOW_H
#define RUNTIME_WINDOW_H

#include "runtime/runtime.h"

struct window {
    enum ph_window key;
    char *base;
    size_t size;
    char **mappings; /* by node index; NULL for a PE that has no segment */
    size_t *mapped_sizes;
};

/* Collective over the node. The segment, or -1, is what lies behind base. */
void window_open(const char *call, struct window *, int segment);
void window_open_unmapped(struct window *);
void window_close(struct window *);

#endif
