/* Part of <photon_pwc.h>. The name is too common to install beside it, so `pkg-config photon` puts
 * this folder last on the search path. */
#ifndef PHOTON_UTIL_H
#define PHOTON_UTIL_H

/* Rounds s up to a multiple of b, which is a power of two. */
#ifndef ALIGN
#define ALIGN(s, b) (((s) + ((b) - 1)) / (b) * (b))
#endif

#endif
