#include "runtime/diagnose/bounds.h"

#include "runtime/heap.h"
#include "transport/diagnose/variables.h"

#include <stdlib.h>

enum { GAP = 64 };

/* A freed one is remembered until its memory is used again. */
struct allocation {
    uintptr_t start;
    size_t size;
    bool freed;
};

static struct ph_lock lock;
static struct allocation *allocations; /* ascending */
static size_t count;

size_t bounds_padded(size_t size)
{
    return size && ph_within(heap_used() + 2 * GAP, size, heap_limit()) ? size + GAP : size;
}

/* How many start at or below the address. */
static size_t count_up_to(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (allocations[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void bounds_add(const void *allocation, size_t size)
{
    uintptr_t start = (uintptr_t)allocation;
    if (!start)
        return;
    ph_lock(&lock);
    size_t first = count_up_to(start - 1);
    size_t end = count_up_to(start + size - 1);
    /* The last of the freed ones that it covers may reach further. */
    struct allocation rest = end ? allocations[end - 1] : (struct allocation){};
    uintptr_t rest_start = start + size + GAP;
    bool has_rest =
        rest.freed && rest.start + rest.size > rest_start && count_up_to(rest_start) == end;
    allocations = ph_realloc(allocations, (count + 2) * sizeof *allocations);
    memmove(allocations + first + 1 + has_rest, allocations + end,
            (count - end) * sizeof *allocations);
    count = count - (end - first) + 1 + has_rest;
    allocations[first] = (struct allocation){start, size, false};
    if (has_rest)
        allocations[first + 1] =
            (struct allocation){rest_start, rest.start + rest.size - rest_start, true};
    ph_unlock(&lock);
}

void bounds_remove(const void *allocation)
{
    ph_lock(&lock);
    size_t below = count_up_to((uintptr_t)allocation);
    if (below && allocations[below - 1].start == (uintptr_t)allocation)
        allocations[below - 1].freed = true;
    ph_unlock(&lock);
}

void bounds_forget_all(void)
{
    ph_lock(&lock);
    free(allocations);
    allocations = nullptr;
    count = 0;
    ph_unlock(&lock);
}

[[noreturn]] static void overrun(struct argument argument, size_t bytes, const char *object,
                                 uintptr_t start, size_t size)
{
    ph_fatal(argument.call,
             "%s on PE %d runs past the end of %s, which has %zu bytes: it covers %zu bytes from "
             "offset %zu; check the count, the index and the strides",
             argument.name, argument.rank, object, size, bytes,
             (size_t)((uintptr_t)argument.address - start));
}

/* Returns false if the address is not in the part of the heap that has been in use. */
static bool check_in_heap(struct argument argument, size_t bytes)
{
    uintptr_t address = (uintptr_t)argument.address;
    ph_lock(&lock);
    size_t below = count_up_to(address);
    struct allocation found = below ? allocations[below - 1] : (struct allocation){};
    bool in_heap = below && (below < count || address - found.start < found.size + GAP);
    ph_unlock(&lock);
    if (in_heap && found.freed)
        ph_fatal(argument.call,
                 "%s on PE %d (%zu bytes at %p) is in memory that has been freed; pass live "
                 "memory from shmem_malloc",
                 argument.name, argument.rank, bytes, argument.address);
    if (in_heap && !ph_within(address - found.start, bytes, found.size))
        overrun(argument, bytes, "its allocation", found.start, found.size);
    return in_heap;
}

void bounds_check(struct argument argument, size_t bytes)
{
    if (!bytes || check_in_heap(argument, bytes))
        return;
    const struct ph_variable *variable = ph_variable_at(argument.address);
    if (!variable ||
        ph_within((uintptr_t)argument.address - variable->start, bytes, variable->size))
        return;
    char name[128];
    ph_variable_name(argument.address, 0, name, sizeof name);
    overrun(argument, bytes, name, variable->start, variable->size);
}

void bounds_check_strided(struct argument argument, const struct strides *strides, ptrdiff_t stride)
{
    if (!strides->count || !strides->block)
        return;
    size_t before;
    size_t span = rma_span(strides, stride, &before);
    argument.address = (const void *)((uintptr_t)argument.address - before);
    bounds_check(argument, span);
}
