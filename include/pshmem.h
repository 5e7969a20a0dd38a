/* The OpenSHMEM profiling interface: each routine again, under a name that starts with p. */
#ifndef PHOTON_PSHMEM_H
#define PHOTON_PSHMEM_H

#ifndef PHOTON_SHMEM_NO_INLINE
#define PHOTON_SHMEM_NO_INLINE
#endif
#include "shmem.h"

PHOTON_SHMEM_BEGIN
#include <photon-shmem/twins.h>
PHOTON_SHMEM_END

#endif
