/* The ways to learn about the job. Internal to transport/boot. */
#ifndef PH_BOOT_SOURCE_H
#define PH_BOOT_SOURCE_H

#include "transport/boot/boot.h"

#include <stdint.h>

struct ph_boot_source {
    void (*publish)(enum ph_topic, const void *data, size_t bytes);
    void (*fetch)(enum ph_topic, int rank, void *data, size_t bytes);
};

struct ph_layout {
    int rank, size;
    uint64_t *hosts; /* by rank, equal for PEs of one host; NULL if there is one host */
};

/* Each returns NULL on failure. */
const struct ph_boot_source *ph_pmix_start(struct ph_layout *, struct ph_error *);
const struct ph_boot_source *ph_gather_start(const struct ph_exchange *, struct ph_layout *);

#endif
