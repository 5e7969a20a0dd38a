/* Return codes, request handles and registered memory. Part of <photon.h>. */
#ifndef PHOTON_BUFFER_H
#define PHOTON_BUFFER_H

#include "photon_attributes.h"

#include <stdint.h>

#define PHOTON_OK 0
#define PHOTON_ERROR_NOINIT 1
#define PHOTON_ERROR 2
#define PHOTON_ERROR_RESOURCE 4 /* never returned: what cannot leave yet is queued */

/* A request's handle; 0 is never one. */
typedef uint64_t photon_rid;

/* A region's keys. In a local buffer, two zeros ask the library to look the region up. */
struct photon_buffer_priv_t {
    uint64_t key0, key1;
};

/* The owner's address and keys. Pass it to peers by any means; they may add offsets to `addr`. */
struct photon_buffer_t {
    uintptr_t addr;
    uint64_t size;
    struct photon_buffer_priv_t priv;
};

typedef struct photon_buffer_priv_t *photonBufferPriv;
typedef struct photon_buffer_t *photonBuffer;

/* A range inside a region adds a reference to that region. Both work before photon_init. */
PHOTON_API int photon_register_buffer(void *buf, uint64_t size);
PHOTON_API int photon_unregister_buffer(void *buf, uint64_t size);

/* The keys stay put until the region is unregistered. A miss prints nothing. */
PHOTON_API int photon_get_buffer_private(void *buf, uint64_t size,
                                         const struct photon_buffer_priv_t **pptr);

/* The buffer that a photon_wait_*_buffer_rdma call has matched. */
PHOTON_API int photon_get_buffer_remote(photon_rid request, photonBuffer ret_buf);

#endif
