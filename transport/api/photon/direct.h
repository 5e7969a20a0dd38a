/* Transfers that end a part of a request. */
#ifndef PH_PHOTON_DIRECT_H
#define PH_PHOTON_DIRECT_H

#include "transport/api/photon/transfer.h"

struct piece {
    void *local;
    uint64_t size;
    struct place place;
};

/* Checks both buffers. */
int direct_prepare(const char *call, int rank, void *local, uint64_t size,
                   const struct photon_buffer_t *remote, struct piece *);

/* Signals once, when the piece is locally complete. */
void direct_move(enum direction, const struct piece *, struct ph_completion *);

#endif
