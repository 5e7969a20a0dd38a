/* The two ids of an operation with completion. */
#ifndef PH_PHOTON_COMPLETION_H
#define PH_PHOTON_COMPLETION_H

#include "transport/api/photon/state.h"

/* Checks the source of a put, or of an operation that counts as one. There is at least one byte. */
int completion_check_source(const char *call, const struct photon_buffer_t *, uint64_t size);

/* Sends the ids of something that the same hold of the context has posted as a message, and that is
 * locally complete. Leaves the context. */
void completion_follow(int rank, uint64_t local, uint64_t remote, int flags);

#endif
