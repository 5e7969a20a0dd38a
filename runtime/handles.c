#include "runtime/handles.h"

#include "transport/base/error.h"

#include <stdlib.h>

enum { HANDLES_KEPT_STALE = 64 };

struct spare_handle {
    struct spare_handle *next;
    void *handle;
};

void *handle_take(struct handle_pool *pool, size_t bytes)
{
    struct spare_handle *spare = nullptr;
    ph_lock(&pool->lock);
    if (pool->count > HANDLES_KEPT_STALE) {
        spare = pool->oldest;
        pool->oldest = spare->next;
        pool->count--;
    }
    ph_unlock(&pool->lock);
    void *handle = spare ? spare->handle : ph_alloc_zeroed(1, bytes);
    free(spare);
    return handle;
}

void handle_give(struct handle_pool *pool, void *handle)
{
    struct spare_handle *spare = ph_alloc(sizeof *spare);
    *spare = (struct spare_handle){.handle = handle};
    ph_lock(&pool->lock);
    *(pool->count++ ? &pool->newest->next : &pool->oldest) = spare;
    pool->newest = spare;
    ph_unlock(&pool->lock);
}
