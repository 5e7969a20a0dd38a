/* For libphoton-mpi. */
#ifndef PH_FORWARDER_CLIENT_H
#define PH_FORWARDER_CLIENT_H

#include "transport/api/forwarder/description.h"

/* photon_io_init, for a view of 1 to MAX_DIMENSIONS dimensions. */
int ph_forwarder_open_file(const char *call, const char *name, int mode, int frames,
                           const struct view *);

#endif
