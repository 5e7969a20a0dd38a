/* A client's description of a file: its name, the number of frames, and a subarray. */
#ifndef PH_FORWARDER_DESCRIPTION_H
#define PH_FORWARDER_DESCRIPTION_H

#include "transport/base/error.h"

#include <stdint.h>

enum { MAX_NAME = 1024, MAX_DIMENSIONS = 32, MAX_ELEMENT_BYTES = 256 };

/* A subarray as MPI_Type_get_contents gives it: ndims, sizes, subsizes, starts, order. */
struct view {
    int integers[3 * MAX_DIMENSIONS + 2];
    size_t element_bytes;
    bool of_doubles;
};

/* In C order: the last dimension varies fastest. */
struct block {
    int dimensions;
    uint64_t sizes[MAX_DIMENSIONS], subsizes[MAX_DIMENSIONS], starts[MAX_DIMENSIONS];
    uint64_t element_bytes;
    uint64_t bytes, array_bytes;
};

struct description {
    char name[MAX_NAME + sizeof "_2147483647"];
    int frames;
    struct block block;
};

/* The caller frees the result. */
char *description_encode(const char *name, int mode, int frames, const struct view *,
                         size_t *bytes);

/* Trusts nothing. The name is printable, but may still lead anywhere. */
bool description_parse(const void *data, size_t bytes, struct description *, struct ph_error *);

#endif
