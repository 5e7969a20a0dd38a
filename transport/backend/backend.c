#include "transport/backend/backend.h"

#include "transport/base/arithmetic.h"

#include <stdatomic.h>
#include <string.h>

void ph_gather(void *to, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++) {
        const char *from = parts[i].iov_base;
        size_t bytes = parts[i].iov_len;
        if (bytes > PH_CACHE_LINE || bytes % 8) {
            to = mempcpy(to, from, bytes);
            continue;
        }
        /* Headers: a call would cost more, and its wide loads would stall on their fresh stores. */
        for (const char *end = from + bytes; from != end; from += 8) {
            to = (char *)memcpy(to, from, 8) + 8;
            atomic_signal_fence(memory_order_seq_cst); /* or the compiler makes it a call again */
        }
    }
}
