/* The whole library, with the limits that photon_init has settled on. */
#ifndef PHOTON_LIBPHOTON_H
#define PHOTON_LIBPHOTON_H

#include "photon.h"
#include "photon_io.h"

PHOTON_API int _photon_spsize; /* cap.small_pwc_size, or 128 if that is more */
PHOTON_API int _photon_idsize; /* the largest id */

#endif
