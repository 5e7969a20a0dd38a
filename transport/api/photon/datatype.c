#include "transport/api/photon/datatype.h"

static const struct {
    enum ph_number number;
    size_t width;
} types[PHOTON_DATATYPE_LAST] = {
    [PHOTON_INT8] = {PH_SIGNED, 1},
    [PHOTON_UINT8] = {PH_UNSIGNED, 1},
    [PHOTON_INT16] = {PH_SIGNED, 2},
    [PHOTON_UINT16] = {PH_UNSIGNED, 2},
    [PHOTON_INT32] = {PH_SIGNED, 4},
    [PHOTON_UINT32] = {PH_UNSIGNED, 4},
    [PHOTON_INT64] = {PH_SIGNED, 8},
    [PHOTON_UINT64] = {PH_UNSIGNED, 8},
    [PHOTON_FLOAT] = {PH_REAL, sizeof(float)},
    [PHOTON_DOUBLE] = {PH_REAL, sizeof(double)},
    [PHOTON_FLOAT_COMPLEX] = {PH_COMPLEX, 2 * sizeof(float)},
    [PHOTON_DOUBLE_COMPLEX] = {PH_COMPLEX, 2 * sizeof(double)},
    [PHOTON_LONG_DOUBLE] = {PH_REAL, sizeof(long double)},
    [PHOTON_LONG_DOUBLE_COMPLEX] = {PH_COMPLEX, 2 * sizeof(long double)},
};

size_t datatype_width(uintptr_t type)
{
    return type < PHOTON_DATATYPE_LAST ? types[type].width : 0;
}

const struct ph_reduction *datatype_reduction(uintptr_t type, enum ph_operator op)
{
    return datatype_width(type) ? ph_reduction(types[type].number, types[type].width, op) : nullptr;
}
