/* Photon SHMEM's extensions to OpenSHMEM. */
#ifndef PHOTON_SHMEMX_H
#define PHOTON_SHMEMX_H

#include "shmem.h"

PHOTON_SHMEM_BEGIN

/* The bytes that each PE's symmetric heap may grow to, and the bytes allocated from it. */
size_t shmemx_heap_size(void);
size_t shmemx_heap_used(void);

/* Seconds since an arbitrary moment. */
double shmemx_wtime(void);

/* Describes globals, statics or heap memory for the calls of <photon.h>, as the local buffer or
 * the remote one on any PE, with no registration or exchange of keys. Returns 0, or PHOTON_ERROR if
 * the range is not symmetric. A const object may only be read. */
struct photon_buffer_t;
int shmemx_photon_buffer(const void *symmetric, size_t size, struct photon_buffer_t *out);

PHOTON_SHMEM_END

#endif
