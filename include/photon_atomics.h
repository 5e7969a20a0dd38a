/* Atomic updates. Part of <photon.h>. */
#ifndef PHOTON_ATOMICS_H
#define PHOTON_ATOMICS_H

#include "photon_wc.h"

/* No call takes these. */
#define PHOTON_AMO_FADD 1
#define PHOTON_AMO_CSWAP 2

typedef enum {
    PHOTON_INT8,
    PHOTON_UINT8,
    PHOTON_INT16,
    PHOTON_UINT16,
    PHOTON_INT32,
    PHOTON_UINT32,
    PHOTON_INT64,
    PHOTON_UINT64,
    PHOTON_FLOAT,
    PHOTON_DOUBLE,
    PHOTON_FLOAT_COMPLEX,
    PHOTON_DOUBLE_COMPLEX,
    PHOTON_LONG_DOUBLE,
    PHOTON_LONG_DOUBLE_COMPLEX,
    PHOTON_DATATYPE_LAST
} photon_datatype;

typedef enum {
    PHOTON_ATOMIC_MIN = 1,
    PHOTON_ATOMIC_MAX,
    PHOTON_ATOMIC_SUM,
    PHOTON_ATOMIC_LAST
} photon_atomic_op;

/* Combines the elements in `lbuf->size` bytes into `rbuf`, each atomically. The ids are delivered
 * as for a put. */
PHOTON_API int photon_atomic(int proc, photonBuffer lbuf, photonBuffer rbuf,
                             photon_datatype datatype, photon_atomic_op op, photon_rid local,
                             photon_rid remote, int flags);

#endif
