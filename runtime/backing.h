/* The memory behind the heap. Pages arrive as they are touched, at the price of a fault in every PE
 * that touches them. A huge page costs a tenth of that, but shared memory gets one only by asking,
 * which commits it: so the first part of the heap gets them ahead of use, and the rest once it has
 * been filled. All places are offsets in the heap's window. */
#ifndef RUNTIME_BACKING_H
#define RUNTIME_BACKING_H

#include <stddef.h>

/* `share` is the memory that this PE may count on. */
void backing_open(char *base, size_t size, size_t share);
void backing_close(void);

/* For a new block; `heap_used` includes it. */
void backing_prepare(size_t offset, size_t size, size_t heap_used);

void backing_zero(size_t offset, size_t size);

/* Free memory between blocks, and behind the last one. */
void backing_release_hole(size_t offset, size_t size);
void backing_release_tail(size_t offset, size_t size);

/* How much freed memory to keep, so that allocating in a loop does not fault. */
size_t backing_worth_keeping(void);

[[gnu::visibility("hidden")]] extern size_t backing_barriers_to_review;
void backing_review(void);

/* For barriers of all PEs, which is where a program has finished filling its arrays. */
static inline void backing_note_barrier(void)
{
    if (__builtin_expect(!backing_barriers_to_review, 1))
        return;
    if (--backing_barriers_to_review == 0)
        backing_review();
}

#endif
