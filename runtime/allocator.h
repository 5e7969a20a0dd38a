/* Hands out offsets in an endless range. The same calls give the same offsets on every PE, and the
 * bookkeeping is private, so no stray put can damage it. Taking and giving take constant time. */
#ifndef RUNTIME_ALLOCATOR_H
#define RUNTIME_ALLOCATOR_H

#include "transport/base/lock.h"
#include "transport/base/table.h"

#include <sys/queue.h>

enum {
    ALLOCATOR_GRANULE = 64, /* Separate allocations never share a cache line. */
    ALLOCATOR_CLASSES = 512,
};
constexpr size_t ALLOCATOR_MAX_REQUEST = (size_t)1 << 56;

struct allocator {
    struct block *top; /* the free block that has no end */
    struct ph_table live;
    LIST_HEAD(, block) free[ALLOCATOR_CLASSES];
    uint64_t nonempty[ALLOCATOR_CLASSES / 64];
    size_t used;
    size_t unreturned; /* about how many free bytes still hold memory */
    size_t high_water;
    struct ph_lock changing; /* only for allocator_origin_of, which any thread may call */
};

void allocator_open(struct allocator *);
void allocator_close(struct allocator *);

/* The size is from 1 to ALLOCATOR_MAX_REQUEST; the alignment a power of two up to that. */
size_t allocator_take(struct allocator *, size_t size, size_t alignment);
void allocator_give(struct allocator *, size_t offset);

/* 0 unless a live block starts there. */
size_t allocator_size_of(const struct allocator *, size_t offset);

/* In place; shrinking always works. */
bool allocator_resize(struct allocator *, size_t offset, size_t size);

/* Remembers which code asked for a live block. */
void allocator_set_origin(struct allocator *, size_t offset, const void *origin);

/* Of the live block around that offset, and where it starts. NULL if there is none, or while the
 * blocks are changing. It takes linear time, and is safe in a signal handler. */
const void *allocator_origin_of(struct allocator *, size_t offset, size_t *start);

/* Where the last live block ends. */
size_t allocator_end(const struct allocator *);

/* Reports the free ranges, of at least that size, that have been in use since the last time. */
void allocator_trim(struct allocator *, size_t min_size,
                    void (*release)(size_t offset, size_t size));

#endif
