#include "runtime/allocator.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"

#include <stdlib.h>

enum { CLASSES_PER_DOUBLING = 8, NEAR_FITS_TRIED = 8 };

/* Blocks tile the range; two free ones are never neighbours. */
struct block {
    struct ph_entry entry; /* while live */
    struct block *previous, *next;
    LIST_ENTRY(block) in_class; /* while free, except for the top */
    size_t offset, size;
    size_t unreturned;
    const void *origin; /* while live */
    bool is_free;
};

static unsigned class_of(size_t size)
{
    unsigned log = ph_log2(size);
    return log * CLASSES_PER_DOUBLING + (size >> (log - 3)) % CLASSES_PER_DOUBLING;
}

static void file(struct allocator *allocator, struct block *block)
{
    block->is_free = true;
    allocator->unreturned += block->unreturned;
    if (!block->next) {
        allocator->top = block;
        return;
    }
    unsigned class = class_of(block->size);
    LIST_INSERT_HEAD(&allocator->free[class], block, in_class);
    allocator->nonempty[class / 64] |= (uint64_t)1 << class % 64;
}

static void unfile(struct allocator *allocator, struct block *block)
{
    block->is_free = false;
    allocator->unreturned -= block->unreturned;
    if (!block->next)
        return;
    unsigned class = class_of(block->size);
    LIST_REMOVE(block, in_class);
    if (LIST_EMPTY(&allocator->free[class]))
        allocator->nonempty[class / 64] &= ~((uint64_t)1 << class % 64);
}

/* Keeps `size` bytes in the block, and returns a new one with the rest. */
static struct block *split(struct block *block, size_t size)
{
    struct block *rest = ph_alloc(sizeof *rest);
    size_t kept_unreturned = ph_min(block->unreturned, size);
    *rest = (struct block){.previous = block,
                           .next = block->next,
                           .offset = block->offset + size,
                           .size = block->size - size,
                           .unreturned = block->unreturned - kept_unreturned};
    if (rest->next)
        rest->next->previous = rest;
    block->next = rest;
    block->size = size;
    block->unreturned = kept_unreturned;
    return rest;
}

static void absorb_next(struct block *block)
{
    struct block *next = block->next;
    block->size += next->size;
    block->unreturned += next->unreturned;
    block->next = next->next;
    if (block->next)
        block->next->previous = block;
    free(next);
}

static size_t padding(const struct block *block, size_t alignment)
{
    return ph_round_up(block->offset, alignment) - block->offset;
}

static struct block *find_fit(const struct allocator *allocator, size_t size, size_t alignment)
{
    struct block *block = LIST_FIRST(&allocator->free[class_of(size)]);
    for (int tried = 0; block && tried < NEAR_FITS_TRIED;
         tried++, block = LIST_NEXT(block, in_class)) {
        if (block->size >= size + padding(block, alignment))
            return block;
    }
    /* Any block of a higher class than this is large enough. */
    unsigned class = class_of(size + alignment - ALLOCATOR_GRANULE) + 1;
    for (; class < ALLOCATOR_CLASSES; class = (class / 64 + 1) * 64) {
        uint64_t higher = allocator->nonempty[class / 64] >> class % 64;
        if (higher)
            return LIST_FIRST(&allocator->free[class + __builtin_ctzll(higher)]);
    }
    return allocator->top;
}

/* Makes an unfiled block live, at that size. */
static void settle(struct allocator *allocator, struct block *block, size_t size)
{
    if (block->size > size)
        file(allocator, split(block, size));
    allocator->used += size;
    allocator->high_water = ph_max(allocator->high_water, block->offset + size);
}

/* Takes a live block out of use, together with a free one behind it. */
static void unsettle(struct allocator *allocator, struct block *block)
{
    allocator->used -= block->size;
    block->unreturned = block->size;
    if (block->next->is_free) {
        unfile(allocator, block->next);
        absorb_next(block);
    }
}

size_t allocator_take(struct allocator *allocator, size_t size, size_t alignment)
{
    size = ph_round_up(size, ALLOCATOR_GRANULE);
    alignment = ph_max(alignment, ALLOCATOR_GRANULE);
    ph_lock(&allocator->changing);
    struct block *block = find_fit(allocator, size, alignment);
    unfile(allocator, block);
    if (padding(block, alignment)) {
        struct block *gap = block;
        block = split(gap, padding(gap, alignment));
        file(allocator, gap);
    }
    settle(allocator, block, size);
    block->origin = nullptr;
    ph_table_add(&allocator->live, &block->entry, block->offset);
    ph_unlock(&allocator->changing);
    return block->offset;
}

static struct block *live_block(const struct allocator *allocator, size_t offset)
{
    return (struct block *)ph_table_find(&allocator->live, offset);
}

void allocator_give(struct allocator *allocator, size_t offset)
{
    struct block *block = live_block(allocator, offset);
    ph_lock(&allocator->changing);
    ph_table_remove(&allocator->live, &block->entry);
    unsettle(allocator, block);
    if (block->previous && block->previous->is_free) {
        block = block->previous;
        unfile(allocator, block);
        absorb_next(block);
    }
    file(allocator, block);
    ph_unlock(&allocator->changing);
}

size_t allocator_size_of(const struct allocator *allocator, size_t offset)
{
    const struct block *block = live_block(allocator, offset);
    return block ? block->size : 0;
}

bool allocator_resize(struct allocator *allocator, size_t offset, size_t size)
{
    struct block *block = live_block(allocator, offset);
    size = ph_round_up(size, ALLOCATOR_GRANULE);
    if (size > block->size + (block->next->is_free ? block->next->size : 0))
        return false;
    ph_lock(&allocator->changing);
    unsettle(allocator, block);
    settle(allocator, block, size);
    ph_unlock(&allocator->changing);
    return true;
}

void allocator_set_origin(struct allocator *allocator, size_t offset, const void *origin)
{
    __atomic_store_n(&live_block(allocator, offset)->origin, origin, __ATOMIC_RELAXED);
}

const void *allocator_origin_of(struct allocator *allocator, size_t offset, size_t *start)
{
    if (!ph_try_lock(&allocator->changing))
        return nullptr;
    const struct block *block = allocator->top;
    while (block->offset > offset)
        block = block->previous;
    const void *origin =
        block->is_free ? nullptr : __atomic_load_n(&block->origin, __ATOMIC_RELAXED);
    *start = block->offset;
    ph_unlock(&allocator->changing);
    return origin;
}

size_t allocator_end(const struct allocator *allocator)
{
    return allocator->top->offset;
}

void allocator_trim(struct allocator *allocator, size_t min_size,
                    void (*release)(size_t offset, size_t size))
{
    for (unsigned class = class_of(min_size); class < ALLOCATOR_CLASSES; class++) {
        for (struct block *block = LIST_FIRST(&allocator->free[class]); block;
             block = LIST_NEXT(block, in_class)) {
            if (block->unreturned)
                release(block->offset, block->size);
            allocator->unreturned -= block->unreturned;
            block->unreturned = 0;
        }
    }
    struct block *top = allocator->top;
    release(top->offset, allocator->high_water - top->offset);
    allocator->high_water = top->offset;
    allocator->unreturned -= top->unreturned;
    top->unreturned = 0;
}

void allocator_open(struct allocator *allocator)
{
    *allocator = (struct allocator){};
    struct block *all = ph_alloc(sizeof *all);
    *all = (struct block){.size = (size_t)1 << 62};
    file(allocator, all);
}

void allocator_close(struct allocator *allocator)
{
    ph_table_clear(&allocator->live, nullptr);
    for (struct block *block = allocator->top, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
}
