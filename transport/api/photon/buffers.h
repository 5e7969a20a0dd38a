/* Registered memory, and what a descriptor stands for. */
#ifndef PH_PHOTON_BUFFERS_H
#define PH_PHOTON_BUFFERS_H

#include "transport/api/photon/state.h"

/* Drops the program's registrations. */
void buffers_close(void);

/* Fills in the keys of a range that must be registered. */
int buffers_describe(const char *call, void *base, uint64_t size, struct photon_buffer_t *);

/* Checks that a local buffer is registered, under its keys if it has any. */
int buffers_check_local(const char *call, const struct photon_buffer_t *, uint64_t size);

/* Where the bytes of a remote buffer are. */
struct place {
    struct ph_address address;
    char *mapped; /* NULL if they have to go through the engine */
};

int buffers_locate_nearby(const char *call, uint64_t size, struct place *);

/* There is at least one byte. Only the owner can check most keys; this checks the rest. */
static inline int buffers_locate(const char *call, int rank, const struct photon_buffer_t *buffer,
                                 uint64_t size, struct place *place)
{
    if (ph_unlikely(!buffer))
        return REFUSE(call, "the remote buffer is NULL; pass the descriptor that its owner sent");
    *place = (struct place){{rank, buffer->priv.key0, buffer->addr - buffer->priv.key1}, nullptr};
    if (rank == ph_job.rank || ph_is_window(buffer->priv.key0))
        return buffers_locate_nearby(call, size, place);
    return PHOTON_OK;
}

/* This rank's own bytes, or NULL if they are not registered under that key. */
static inline char *buffers_resolve(uint64_t key, uint64_t address, uint64_t size)
{
    return ph_region_check(&api.regions[ph_region_slot(key)], key, address, size);
}

#endif
