/* Handles are recycled, oldest first, and never freed, so that using a stale one is an error
 * message and not a wild pointer. */
#ifndef RUNTIME_HANDLES_H
#define RUNTIME_HANDLES_H

#include "transport/base/lock.h"

/* Empty when zeroed. */
struct handle_pool {
    struct ph_lock lock;
    struct spare_handle *oldest, *newest;
    size_t count;
};
void *handle_take(struct handle_pool *, size_t bytes);
void handle_give(struct handle_pool *, void *handle);

#endif
