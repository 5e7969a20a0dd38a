/* Applies logged atomic updates. Those that keep falling on the same words are first combined in a
 * private shadow of that memory; the others have their cache lines fetched ahead. Updates of one
 * word take effect in their order. */
#ifndef RUNTIME_COMBINER_H
#define RUNTIME_COMBINER_H

#include "runtime/runtime.h"

/* Empty when zeroed. */
struct combiner {
    struct shadow *shadow;
    unsigned rest; /* calls of combiner_add that will not try to combine */
};

/* May hold the updates back. */
void combiner_add(struct combiner *, const struct photon_shmem_update *, size_t count);

/* Applies those held back, and then these. */
void combiner_finish(struct combiner *, const struct photon_shmem_update *, size_t count);

void combiner_close(struct combiner *);

#endif
