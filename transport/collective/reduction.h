/* How to combine arrays, element by element. */
#ifndef PH_COLLECTIVE_REDUCTION_H
#define PH_COLLECTIVE_REDUCTION_H

#include <stddef.h>

/* A caller may embed this in its own record to supply an operation of its own. */
struct ph_reduction {
    size_t width;
    /* out[i] = a[i] op b[i]; out is a, b, or apart from both. */
    void (*combine)(const struct ph_reduction *, void *out, const void *a, const void *b,
                    size_t count);
};

enum ph_operator { PH_SUM, PH_PROD, PH_MIN, PH_MAX, PH_AND, PH_OR, PH_XOR, PH_OPERATORS };
enum ph_number { PH_SIGNED, PH_UNSIGNED, PH_REAL, PH_COMPLEX };

/* NULL where the operator makes no sense for the type. */
const struct ph_reduction *ph_reduction(enum ph_number, size_t width, enum ph_operator);

#endif
