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

PHOTON_SHMEM_END

#endif
