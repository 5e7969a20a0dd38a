/* Hands file output to an I/O forwarder. See docs/forwarder.md. The calls return PHOTON_OK, or
 * PHOTON_ERROR after a line on standard error. */
#ifndef PHOTON_IO_H
#define PHOTON_IO_H

#include "photon_attributes.h"

#include <stddef.h>

typedef enum {
    PHOTON_CI,
    PHOTON_RI,
    PHOTON_SI,
    PHOTON_FI,
    PHOTON_IO,
    PHOTON_MTU,
    PHOTON_GET_ALIGN,
    PHOTON_PUT_ALIGN,
    PHOTON_COMP_ORDER
} photon_info_t;

/* Announces `niter` frames of this rank's block to the first forwarder, whose rank is nproc, and
 * waits for it to accept. `view` is an MPI subarray datatype. Link with -lphoton-mpi. */
PHOTON_API int photon_io_init(char *file, int amode, void *view, int niter);

enum { PHOTON_IO_ORDER_C, PHOTON_IO_ORDER_FORTRAN };

/* The same without MPI. The arguments are those of MPI_Type_create_subarray. */
PHOTON_API int photon_io_init_subarray(const char *file, int ndims, const int *sizes,
                                       const int *subsizes, const int *starts, int order,
                                       size_t element_bytes, int niter);

/* Succeeds once every frame is on disk under the file's name. */
PHOTON_API int photon_io_finalize(void);

/* Prints a PhotonIOInfo of <photon_xsp_forwarder.h> to standard error. Link with -lphoton-mpi. */
PHOTON_API void photon_io_print_info(void *io);

#endif
