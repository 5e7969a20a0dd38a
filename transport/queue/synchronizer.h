/* A synchronizer gathers events of one size, and gives them out `threshold` at a time, oldest
 * first. Any thread may signal or test, and whoever takes the last events may free it at once. */
#ifndef PH_QUEUE_SYNCHRONIZER_H
#define PH_QUEUE_SYNCHRONIZER_H

#include "transport/base/lock.h"

#include <stddef.h>

struct ph_synchronizer {
    struct ph_lock lock;
    atomic_size_t count;
    size_t threshold, event_bytes;
    size_t first, capacity; /* in events */
    char *events;
    alignas(8) char own_room[64]; /* so that the usual one needs no allocation */
};

void ph_synchronizer_init(struct ph_synchronizer *, size_t threshold, size_t event_bytes);
void ph_synchronizer_destroy(struct ph_synchronizer *);
void ph_synchronizer_signal(struct ph_synchronizer *, const void *event);

/* Takes nothing unless there are enough. With NULL `events` they are discarded. */
bool ph_synchronizer_test(struct ph_synchronizer *, void *events);

#endif
