/* Copies of a few kilobytes and more. */
#ifndef PH_MEMORY_COPY_H
#define PH_MEMORY_COPY_H

#include <stddef.h>
#include <string.h>

enum { PH_LONG_COPY = 2048 };

void ph_move_long(void *to, const void *from, size_t bytes);

/* memmove, without its slow cases. */
static inline void ph_move(void *to, const void *from, size_t bytes)
{
    if (bytes < PH_LONG_COPY)
        memmove(to, from, bytes);
    else
        ph_move_long(to, from, bytes);
}

/* Writes past the caches where the CPU can. The buffers are apart. Not even a release orders these
 * stores: ph_stream_fence does. */
void ph_stream_copy(void *to, const void *from, size_t bytes);
void ph_stream_fence(void);

#endif
