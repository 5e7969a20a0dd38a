/* The secret that a user's forwarders and jobs share, and proofs of knowing it. */
#ifndef PH_FORWARDER_SECRET_H
#define PH_FORWARDER_SECRET_H

#include "transport/base/error.h"

#include <stdint.h>

struct secret {
    uint64_t key[2];
};

/* Refuses a file that anyone else owns or can read. */
bool secret_read(struct secret *, bool make_if_absent, struct ph_error *);

/* SipHash-2-4 of that many little-endian words. */
uint64_t secret_sign(const struct secret *, const uint64_t *words, size_t count);

#endif
