/* The Photon API: one-sided communication with completion ids. See docs/photon.md.
 * Unless noted, a call returns PHOTON_OK, PHOTON_ERROR_NOINIT before photon_init, or PHOTON_ERROR
 * after a line on standard error. All but photon_init and photon_finalize are thread-safe. */
#ifndef PHOTON_H
#define PHOTON_H

#include "photon_api.h"
#include "photon_atomics.h"
#include "photon_attributes.h"
#include "photon_buffer.h"
#include "photon_collectives.h"
#include "photon_config.h"
#include "photon_wc.h"

#endif
