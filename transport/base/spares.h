/* Blocks of one size, kept for reuse so that a steady path allocates nothing. Empty when zeroed;
 * not locked. */
#ifndef PH_BASE_SPARES_H
#define PH_BASE_SPARES_H

#include "transport/base/error.h"

#include <stdlib.h>

enum { PH_MAX_SPARES = 128 };

struct ph_spares {
    size_t count;
    void *blocks[PH_MAX_SPARES];
};

static inline void *ph_spare_take(struct ph_spares *spares, size_t bytes)
{
    return spares->count ? spares->blocks[--spares->count] : ph_alloc(bytes);
}

static inline void ph_spare_give(struct ph_spares *spares, void *block)
{
    if (spares->count < PH_MAX_SPARES)
        spares->blocks[spares->count++] = block;
    else
        free(block);
}

#endif
