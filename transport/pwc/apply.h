/* The target's side: checks each record of a message, carries it out and answers it. Needs the
 * port's lock. */
#ifndef PH_PWC_APPLY_H
#define PH_PWC_APPLY_H

#include "transport/pwc/port.h"

/* Stops at the first record that is malformed or reaches outside a registered region. */
bool ph_apply(struct ph_peer *, const void *records, size_t bytes, struct ph_error *);
void ph_apply_or_end_job(struct ph_peer *, const void *records, size_t bytes);

/* Needs every port's lock. */
void ph_apply_set_receiver(enum ph_service, ph_receiver *);

/* The same check for a transfer. NULL means a late write to a region that has been abandoned. */
char *ph_resolve_or_end_job(int rank, bool write, uint64_t key, uint64_t address, size_t bytes);

#endif
