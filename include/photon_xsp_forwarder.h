/* The I/O forwarder's calls, and the description of a file in MPI's terms. */
#ifndef PHOTON_XSP_FORWARDER_H
#define PHOTON_XSP_FORWARDER_H

#include "photon_xsp.h"

#include <mpi.h>
#include <netinet/in.h>

/* The output of MPI_Type_get_contents, with PhotonMPITypes for the datatypes. */
typedef struct photon_mpi_datatype_t {
    int combiner;
    int nints;
    int *integers;
    int naddrs;
    MPI_Aint *addresses;
    int ndatatypes;
    int *datatypes;
} PhotonMPIDatatype;

typedef struct photon_io_info_t {
    char *fileURI;
    int amode;
    int niter;
    PhotonMPIDatatype view;
} PhotonIOInfo;

#endif
