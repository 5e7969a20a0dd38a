/* Seeded random numbers for property tests. TEST_SEED picks another sequence. */
#ifndef TESTS_UNIT_RANDOM_H
#define TESTS_UNIT_RANDOM_H

#include "transport/base/arithmetic.h"

#include <stdlib.h>

static inline uint64_t random_word(void)
{
    static uint64_t seed, draws;
    const char *given = draws ? nullptr : getenv("TEST_SEED");
    if (given)
        seed = strtoull(given, nullptr, 10);
    return ph_mix(seed, draws++);
}

static inline size_t random_below(size_t bound)
{
    return random_word() % bound;
}

/* From 1 to 2^bits, with every magnitude as likely. */
static inline size_t random_size(unsigned bits)
{
    return 1 + random_below((size_t)1 << random_below(bits + 1));
}

#endif
