/* Atomics. A CPU of the target's node applies every one of them, so all origins agree. */
#ifndef RUNTIME_ATOMIC_H
#define RUNTIME_ATOMIC_H

#include "runtime/runtime.h"

/* The old value, if wanted, is in place after the next quiet. */
void amo_post(const char *call, shmem_ctx_t, const void *address, const struct ph_atomic *,
              void *fetched, int pe);

void amo_fetch(const char *call, shmem_ctx_t, const void *address, const struct ph_atomic *,
               void *fetched, int pe);

#endif
