/* Moves the bytes of a put or get. */
#ifndef PH_PHOTON_TRANSFER_H
#define PH_PHOTON_TRANSFER_H

#include "transport/api/photon/buffers.h"

enum direction { GET, PUT };

/* For a place that is mapped. Needs no lock. */
static inline void transfer_directly(enum direction direction, void *local,
                                     const struct place *place, size_t bytes)
{
    if (direction == PUT)
        ph_copy(place->mapped, local, bytes);
    else
        ph_copy(local, place->mapped, bytes);
}

/* For one that is not, between ph_enter and wire_leave. Returns true if the transfer is locally
 * complete, and then never signals. */
static inline bool transfer_start(enum direction direction, void *local, const struct place *place,
                                  size_t bytes, struct ph_completion *completion)
{
    if (direction == PUT)
        return ph_put(api.context, &place->address, local, bytes, completion);
    ph_get(api.context, &place->address, local, bytes, completion);
    return false;
}

#endif
