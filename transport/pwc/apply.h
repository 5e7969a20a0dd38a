/* The target's side: checks each record of a message, carries it out and answers it. Needs the
 * port's lock. */
#ifndef PH_PWC_APPLY_H
#define PH_PWC_APPLY_H

#include "transport/pwc/port.h"

/* Stops at the first record that is malformed or reaches outside a registered region. */
bool ph_apply(struct ph_peer *, const void *records, size_t bytes, struct ph_error *);
void ph_apply_or_end_job(struct ph_peer *, const void *records, size_t bytes);

/* Needs both ports' locks. */
void ph_apply_set_receiver(enum ph_service, ph_receiver *);

#endif
