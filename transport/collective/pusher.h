/* Writes into neighbours' buffers, through the caches or past them. Between cores that share no
 * cache, a line takes longer to change hands than to go through memory; between near ones, far
 * less. No topology says which holds, least of all in a virtual machine, so this times both. */
#ifndef PH_COLLECTIVE_PUSHER_H
#define PH_COLLECTIVE_PUSHER_H

#include <stddef.h>
#include <stdint.h>

enum { PH_PUSH_SIZES = 12 };

/* Ready when zeroed. */
struct ph_pusher {
    struct ph_push_record {
        uint32_t costs[2]; /* nanoseconds for a MiB, cached and streamed; 0 if not known */
        uint32_t least;    /* in the current series of calls */
        uint16_t calls;
        bool streams;
    } records[PH_PUSH_SIZES], *current;
    size_t bytes;
    uint64_t started;
};

/* These bracket the pushes of one collective, which move that much in all. */
void ph_push_begin(struct ph_pusher *, size_t bytes);
void ph_push_end(struct ph_pusher *);

void ph_push(const struct ph_pusher *, void *to, const void *from, size_t bytes);

#endif
