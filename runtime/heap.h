/* The symmetric heap. Address space is reserved at start-up; memory is used only when touched. */
#ifndef RUNTIME_HEAP_H
#define RUNTIME_HEAP_H

#include <stddef.h>

/* Collective. Each PE may allocate at least `floor` bytes. */
void heap_open(const char *call, size_t floor);
void heap_close(void);

void *heap_allocate(const char *call, size_t size, size_t alignment);
void *heap_allocate_zeroed(const char *call, size_t count, size_t size);
void *heap_resize(const char *call, void *pointer, size_t size);
void heap_free(const char *call, void *pointer);

size_t heap_limit(void);
size_t heap_used(void);

/* For reports on hangs: notes the return address of the call that made an allocation, which may be
 * NULL, and returns the allocation. */
void *heap_attribute(void *allocation, const void *origin);

/* What was noted for the allocation around an address in the heap, or NULL. */
const void *heap_origin_of(const void *address, size_t *offset_within);

#endif
