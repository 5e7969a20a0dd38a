/* Photon's element types, in the terms of the shared reductions. */
#ifndef PH_PHOTON_DATATYPE_H
#define PH_PHOTON_DATATYPE_H

#include "transport/collective/reduction.h"

#include <photon.h>

/* 0 if there is no such type. */
size_t datatype_width(uintptr_t type);

/* NULL if there is no such type, or the operator makes no sense for it. */
const struct ph_reduction *datatype_reduction(uintptr_t type, enum ph_operator);

#endif
