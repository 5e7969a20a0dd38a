/* Fence and quiet. Records keep their order by themselves; a transfer is ordered with nothing, so
 * where a fence separates it from another operation, a gate goes between them in the outbox. A back
 * end that keeps some order by itself is spared those gates. */
#ifndef PH_PWC_ORDER_H
#define PH_PWC_ORDER_H

#include "transport/pwc/stream.h"

void ph_order_before_transfer(struct ph_context *, struct ph_stream *);

#endif
