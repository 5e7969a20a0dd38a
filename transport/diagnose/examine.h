/* Finds out what this PE's threads are doing. */
#ifndef PH_DIAGNOSE_EXAMINE_H
#define PH_DIAGNOSE_EXAMINE_H

#include "transport/base/waiting.h"
#include "transport/diagnose/stack.h"

/* One thread's state, as it travels to the PE that prints the report. */
struct ph_finding {
    int rank;
    enum { PH_IN_LIBRARY, PH_IN_PROGRAM, PH_UNREACHABLE, PH_SILENT } whereabouts;
    char call[64];                     /* of this library or of the C library; may be empty */
    char variable[64], condition[128]; /* what it waits for; either may be empty */
    struct ph_place origin; /* of the variable's allocation; with no file if there is none */
    size_t element;
    struct ph_company company;
    struct ph_place place; /* in the program */
};

/* Returns at least one, in memory for the caller to free. One thread at a time may call it. */
struct ph_finding *ph_examine(size_t *count);

#endif
