/* Ordered point-to-point messages within a group, through the engine. Both sides know the size.
 * A small one is sent at once and kept until it is wanted; for a large one the receiver first says
 * where to put it. */
#ifndef PH_COLLECTIVE_MAIL_H
#define PH_COLLECTIVE_MAIL_H

#include "transport/collective/group.h"

enum { PH_NOBODY = -1 };

/* Sends and receives at once, so that two PEs may swap data. Either rank may be PH_NOBODY. */
void ph_mail_exchange(struct ph_group *, int to, const void *data, size_t bytes, int from,
                      void *buffer, size_t expected_bytes);

static inline void ph_mail_send(struct ph_group *group, int to, const void *data, size_t bytes)
{
    ph_mail_exchange(group, to, data, bytes, PH_NOBODY, nullptr, 0);
}

static inline void ph_mail_receive(struct ph_group *group, int from, void *buffer, size_t bytes)
{
    ph_mail_exchange(group, PH_NOBODY, nullptr, 0, from, buffer, bytes);
}

/* Whether sending that much never waits for the receiver. */
bool ph_mail_is_small(int rank, size_t bytes);

#endif
